package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"rnws/devices"
	"rnws/internal/cdp"
	"rnws/internal/panics"
)

// dialog is one instance of a browser dialog.
type dialog struct {
	devices.Dialog

	promptText []rune // guarded by its tab's mu
}

func newDialog(dialogType, message, defaultPrompt string) *dialog {
	if dialogType == "beforeunload" { // browsers ignore the page's own text
		message = "Leave this page? Unsaved changes may be lost."
	}
	return &dialog{Dialog: devices.Dialog{Type: dialogType, Message: message}, promptText: []rune(defaultPrompt)}
}

func (t *tab) getDialog() *dialog {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.dialog
}

// openDialog is a dialog with the tab that can close it.
type openDialog struct {
	*dialog

	tab *tab
}

// findDialog returns nil if no dialog is open in the browser with that id.
func (d *Driver) findDialog(id string) *openDialog {
	session := d.getBrowser(id).session.Load()
	if session == nil {
		return nil
	}
	dialogTab := session.findDialogTab()
	if dialogTab != nil {
		currentDialog := dialogTab.getDialog()
		if currentDialog != nil {
			return &openDialog{currentDialog, dialogTab}
		}
	}
	return nil
}

// performGesture presses the button under a tap. Other gestures have no effect, as on a native dialog.
func (o openDialog) performGesture(ctx context.Context, gesture devices.Gesture) error {
	if err := gesture.Validate(o.tab.getSize()); err != nil || gesture.Kind == devices.Swipe || gesture.Kind == devices.Pinch {
		return err
	}
	acceptLabel, _ := o.GetButtonLabels()
	for _, node := range o.getNode().Children {
		if node.Role == "button" && node.Rect.Contains(gesture.Start) {
			return o.closeDialog(ctx, node.Text == acceptLabel)
		}
	}
	return nil
}

// typeText appends text to a prompt's field.
func (o openDialog) typeText(text string) error {
	if o.Type != "prompt" {
		return o.NewError()
	}
	o.tab.updateState(func() { o.promptText = append(o.promptText, []rune(text)...) })
	return nil
}

// pressKeys accepts the dialog on enter, and dismisses it on back.
func (o openDialog) pressKeys(ctx context.Context, keys []devices.Key) error {
	for _, key := range keys {
		switch {
		case key == devices.KeyBack, key == devices.KeyEnter && o.Type != devices.UnknownDialog:
			return o.closeDialog(ctx, key == devices.KeyEnter)
		case key == devices.KeyDelete && o.Type == "prompt":
			o.tab.updateState(func() { o.promptText = o.promptText[:max(0, len(o.promptText)-1)] })
		case key != devices.KeyEnd && key != devices.KeyHideKeyboard:
			return o.NewError()
		}
	}
	return nil
}

// getPromptText returns the text in the field of prompt, which t.mu guards.
func (t *tab) getPromptText(prompt openDialog) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(prompt.promptText)
}

// closeDialog accepts or dismisses the dialog, and returns once the tab no longer reports it.
func (o openDialog) closeDialog(ctx context.Context, shouldAccept bool) error {
	ctx, cancel := context.WithTimeout(ctx, responseTimeout)
	defer cancel()
	page, err := o.tab.connect(ctx)
	if err != nil {
		return err
	}
	if o.Type == devices.UnknownDialog {
		err = dismissByNavigation(ctx, page.Conn)
	} else {
		err = page.Call(ctx, "Page.handleJavaScriptDialog", cdp.Params{"accept": shouldAccept, "promptText": o.tab.getPromptText(o)}, nil)
	}
	if err == nil {
		err = o.tab.waitUntil(ctx, func() bool { return o.tab.dialog != o.dialog })
	}
	if err != nil && o.tab.getDialog() == o.dialog && page.Err() == nil {
		return devices.ErrCommand.New("the browser did not close %s: %w", o.Dialog, err).WithNext("rnws app restart")
	}
	return nil
}

// dismissByNavigation cancels a dialog that page cannot close directly. Chromium cancels a dialog when a navigation
// starts, and keeps the document if the response is 204.
func dismissByNavigation(ctx context.Context, page *cdp.Conn) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{ReadHeaderTimeout: time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNoContent)
	})}
	panics.Go(func() { _ = server.Serve(listener) }) // Serve always returns ErrServerClosed
	return errors.Join(page.Call(ctx, "Page.navigate", cdp.Params{"url": "http://" + listener.Addr().String()}, nil), server.Close())
}
