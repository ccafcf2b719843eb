package web

import (
	"context"
	"net/url"
	"slices"

	"rnws/devices"
	"rnws/internal/cdp"
	"rnws/internal/panics"
)

// GetPage returns nil while the browser is not running.
func (d *Driver) GetPage(id string) devices.Page {
	session := d.getBrowser(id).session.Load()
	if session != nil {
		return session
	}
	return nil
}

// getFrontTab returns the newest popup or, without one, the app's tab.
func (s *browserSession) getFrontTab() *tab {
	s.popupsMu.Lock()
	defer s.popupsMu.Unlock()
	if len(s.popups) > 0 {
		return s.popups[len(s.popups)-1]
	}
	return s.appTab
}

// GetState implements devices.Page.
func (s *browserSession) GetState() (devices.PageState, <-chan struct{}) {
	changed := s.changed.Next()
	state := devices.PageState{ForeignURL: s.appTab.describeForeignDocument()}
	frontTab := s.getFrontTab()
	if frontTab.isPopup {
		state.PopupURL = sanitizeURL(frontTab.getURL())
	}
	dialogTab := s.findDialogTab()
	if dialogTab != nil {
		currentDialog := dialogTab.getDialog()
		if currentDialog != nil {
			state.Dialog = &currentDialog.Dialog
		}
	}
	return state, changed
}

// findDialogTab returns the newest tab that has a dialog, or nil. Windows of one site share a renderer,
// so a dialog in any of them can block the others.
func (s *browserSession) findDialogTab() *tab {
	for _, candidate := range slices.Backward(append([]*tab{s.appTab}, s.getPopups()...)) {
		if candidate.getDialog() != nil {
			return candidate
		}
	}
	return nil
}

func (s *browserSession) isAppURL(address string) bool {
	parsedURL, err := url.Parse(address)
	return err == nil && slices.Contains(devices.GetAppOrigins(int(s.appPort.Load())), parsedURL.Scheme+"://"+parsedURL.Host)
}

// sanitizeURL removes the parts of address that may contain credentials or a document's content.
func sanitizeURL(address string) string {
	parsedURL, err := url.Parse(address)
	switch {
	case address == "" || address == blankURL:
		return blankURL
	case err != nil:
		return "an invalid URL"
	case parsedURL.Host == "":
		return parsedURL.Scheme + ":"
	default:
		return (&url.URL{Scheme: parsedURL.Scheme, Host: parsedURL.Host, Path: parsedURL.Path}).String()
	}
}

func (s *browserSession) getPopups() []*tab {
	s.popupsMu.Lock()
	defer s.popupsMu.Unlock()
	return slices.Clone(s.popups)
}

// addPopup tracks a window that a page has opened. It must not block, because the session's read loop calls it.
func (s *browserSession) addPopup(id string) {
	popup := newTab(s, id, true)
	s.popupsMu.Lock()
	s.popups = append(s.popups, popup)
	s.popupsMu.Unlock()
	s.changed.Broadcast()
	panics.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), responseTimeout)
		defer cancel()
		_, _ = popup.connect(ctx) // the next use of the display connects again, and reports a failure
	})
}

func (s *browserSession) removePopup(id string) {
	s.popupsMu.Lock()
	s.popups = slices.DeleteFunc(s.popups, func(popup *tab) bool { return popup.id == id })
	s.popupsMu.Unlock()
	s.changed.Broadcast()
}

func (s *browserSession) closePopup(ctx context.Context, popup *tab) error {
	err := s.conn.Call(ctx, "Target.closeTarget", cdp.Params{"targetId": popup.id}, nil)
	if err != nil && slices.Contains(s.getPopups(), popup) {
		return devices.ErrCommand.New("the browser did not close the window at %s: %w", sanitizeURL(popup.getURL()), err).WithNext("rnws app stop")
	}
	s.removePopup(popup.id)
	return nil
}

// cancelOnDialog returns a context that is canceled once a dialog is open, with ErrDialogOpen as its cause.
func (s *browserSession) cancelOnDialog(ctx context.Context) (context.Context, context.CancelFunc) {
	return devices.WatchPage(ctx, s, func(state devices.PageState) error {
		if state.Dialog == nil {
			return nil
		}
		return state.Dialog.NewError()
	})
}
