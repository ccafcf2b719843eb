package devices

import (
	"context"
	"fmt"

	"rnws/internal/panics"
)

// Page is the page of a running browser.
type Page interface {
	// GetState returns the current state, and a channel that is closed when it may have changed.
	GetState() (PageState, <-chan struct{})
	// Reload loads the app again, even if a dialog, a pop-up or another site covers it.
	Reload(ctx context.Context) error
}

// PageState describes what a browser shows instead of the app or above it. The zero value means that only the app is
// visible. URLs omit the query and the fragment, which may contain another site's credentials.
type PageState struct {
	Dialog     *Dialog // the front window's open dialog
	ForeignURL string  // the document that has replaced the app
	PopupURL   string  // the front window's document, if that window was opened by a page
}

// Dialog is a browser's modal dialog.
type Dialog struct {
	Type    string // alert, confirm, prompt, beforeunload or UnknownDialog
	Message string
}

// UnknownDialog is the Type of a dialog that opened while rnws was not connected to its window.
const UnknownDialog = "unknown"

// GetButtonLabels returns the labels of the dialog's buttons. A label is empty if there is no such button.
func (d Dialog) GetButtonLabels() (acceptLabel, dismissLabel string) {
	switch d.Type {
	case "alert":
		return "OK", ""
	case "beforeunload":
		return "Leave", "Cancel"
	case UnknownDialog:
		return "", "Cancel"
	default:
		return "OK", "Cancel"
	}
}

// String returns a noun phrase for error messages.
func (d Dialog) String() string {
	if d.Type == UnknownDialog {
		return "a dialog that opened while rnws was not connected"
	}
	return fmt.Sprintf("the browser's %s dialog %q", d.Type, d.Message)
}

// NewError returns the ErrDialogOpen for the dialog, with the commands that close it.
func (d Dialog) NewError() error {
	err := ErrDialogOpen.New("the page is blocked by %s", d)
	acceptLabel, dismissLabel := d.GetButtonLabels()
	if acceptLabel == "" || dismissLabel == "" {
		return err.WithNext("rnws tap %s", acceptLabel+dismissLabel)
	}
	return err.WithNext("rnws tap %s, or rnws tap %s", acceptLabel, dismissLabel)
}

// CheckScript returns an error if the app's JavaScript cannot run in this state.
func (s PageState) CheckScript() error {
	switch {
	case s.Dialog != nil:
		return s.Dialog.NewError()
	case s.ForeignURL != "":
		return ErrLeftApp.New("the browser has left the app for %s", s.ForeignURL).WithNext("rnws screen, rnws key back or rnws reload")
	default:
		return nil
	}
}

// WatchPage returns a context that is canceled once check returns an error for the page's state. That error is its
// cause.
func WatchPage(ctx context.Context, page Page, check func(PageState) error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	state, changed := page.GetState()
	if err := check(state); err != nil {
		cancel(err)
	}
	panics.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
			}
			state, changed = page.GetState()
			if err := check(state); err != nil {
				cancel(err)
			}
		}
	})
	return ctx, func() { cancel(nil) }
}

// GetAppOrigins returns the origins under which a browser can load the Metro on port. rnws opens the first.
func GetAppOrigins(port int) []string {
	return []string{fmt.Sprint("http://127.0.0.1:", port), fmt.Sprint("http://localhost:", port), fmt.Sprint("http://[::1]:", port)}
}
