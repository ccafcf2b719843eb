package web

import (
	"cmp"
	"context"
	"errors"
	"time"

	"rnws/devices"
	"rnws/internal/cdp"
	"rnws/internal/panics"
)

// maxDismissedDialogs is the number of consecutive dialogs that a navigation dismisses before it fails.
const maxDismissedDialogs = 20

// navigateTo returns once the app's tab shows the new document, or a dialog that the document has opened.
func (s *browserSession) navigateTo(ctx context.Context, address string) error {
	err := s.replaceDocument(ctx, "Page.navigate", cdp.Params{"url": address})
	switch {
	case err == nil || errors.Is(err, devices.ErrDialogOpen):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return devices.ErrCommand.New("the browser could not open %s: %w", address, err).WithNext("rnws status")
	}
}

func (t *tab) getAppURL() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.appURL
}

// Reload implements devices.Page. From another origin, it loads the app's latest URL.
func (s *browserSession) Reload(ctx context.Context) error {
	appURL := cmp.Or(s.appTab.getAppURL(), getAppOrigin(int(s.appPort.Load()))+"/")
	if !s.isAppURL(s.appTab.getURL()) || s.appTab.describeForeignDocument() != "" {
		return s.navigateTo(ctx, appURL)
	}
	return s.replaceDocument(ctx, "Page.reload", nil)
}

// replaceDocument closes the popups and the dialogs, and sends a request that unloads the document of the app's tab.
func (s *browserSession) replaceDocument(ctx context.Context, method string, params cdp.Params) error {
	for _, popup := range s.getPopups() {
		if err := s.closePopup(ctx, popup); err != nil {
			return err
		}
	}
	page, err := s.appTab.connect(ctx)
	if err != nil {
		return err
	}
	if err := s.appTab.waitUntil(ctx, func() bool { return s.appTab.isEnabled || s.appTab.dialog != nil }); err != nil {
		return err
	}
	if err := page.dismissDialogs(ctx); err != nil {
		return err
	}
	stop := s.appTab.autoCloseUnloadDialogs(ctx)
	defer stop()
	var result struct{ ErrorText, LoaderID string }
	if err := page.Call(ctx, method, params, &result); err != nil {
		return err
	}
	if result.ErrorText != "" {
		return errors.New(result.ErrorText)
	}
	if method == "Page.navigate" && result.LoaderID == "" { // only the fragment has changed
		return nil
	}
	// The reply can come before the document has changed.
	if err := s.appTab.waitUntil(ctx, func() bool { return !s.appTab.isUnloading }); err != nil {
		return err
	}
	page.waitUntilParsed(ctx)
	return nil
}

// waitUntilParsed waits up to a second for a new document to be parsed. A script, a dialog or a redirect can delay
// that indefinitely.
func (s pageSession) waitUntilParsed(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = s.evaluateScript(ctx, `document.readyState === "loading" && new Promise((resolve) => document.addEventListener("readystatechange", resolve, {once: true}))`)
}

// dismissDialogs cancels the open dialog and those that the same script opens next. Chromium cannot close a dialog
// that opens while a navigation is being committed.
func (s pageSession) dismissDialogs(ctx context.Context) error {
	for range maxDismissedDialogs {
		currentDialog := s.tab.getDialog()
		if currentDialog == nil {
			return nil
		}
		if err := (openDialog{currentDialog, s.tab}).closeDialog(ctx, false); err != nil {
			return err
		}
		// The reply arrives when the script has finished. The request is canceled if the script opens another dialog.
		if err := s.evaluateScript(ctx, "0"); ctx.Err() != nil {
			return err
		}
	}
	return devices.ErrDialogOpen.New("the page has opened %d consecutive dialogs", maxDismissedDialogs).WithNext("rnws app restart")
}

// autoCloseUnloadDialogs accepts beforeunload and dismisses other dialogs, until the next document loads or stop is
// called.
func (t *tab) autoCloseUnloadDialogs(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	t.updateState(func() { t.isUnloading = true })
	panics.Go(func() {
		var currentDialog *dialog
		hasNewDialog := func() bool {
			isNew := t.isUnloading && t.dialog != nil && t.dialog != currentDialog
			currentDialog = t.dialog
			return isNew
		}
		for t.waitUntil(ctx, hasNewDialog) == nil {
			_ = openDialog{currentDialog, t}.closeDialog(ctx, currentDialog.Type == "beforeunload") // after a failure, the navigation times out
		}
	})
	return func() {
		cancel()
		t.updateState(func() { t.isUnloading = false })
	}
}
