package web

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"rnws/devices"
	"rnws/internal/cdp"
	"rnws/internal/panics"
)

// tab is the driver's CDP session with one window. It connects when the window opens, because Chromium reports a
// dialog to, and lets it be closed by, only a session that existed before the dialog.
type tab struct {
	session *browserSession
	id      string // the CDP target ID
	isPopup bool

	connectMu sync.Mutex // guards conn
	conn      *cdp.Conn

	mu     sync.Mutex // guards the fields below
	url    string
	appURL string // the latest url that belonged to the app
	dialog *dialog
	size   devices.Screen // the latest measurement
	// isErrorPage is true if url could not be loaded.
	isErrorPage bool
	// isEnabled is true once the renderer has replied to Page.enable, and so reports navigations.
	isEnabled bool
	// isUnloading is true while the driver replaces the document, during which it closes the document's dialogs.
	isUnloading bool
}

func newTab(session *browserSession, id string, isPopup bool) *tab {
	size := devices.Screen{Width: screenWidth, Height: screenHeight, Scale: pixelRatio}
	return &tab{session: session, id: id, isPopup: isPopup, size: size}
}

func (t *tab) getSocketURL() string { return t.session.baseURL + "/devtools/page/" + t.id }

// updateState calls mutate under t.mu, then wakes the goroutines that watch the session's state.
func (t *tab) updateState(mutate func()) {
	t.mu.Lock()
	mutate()
	t.mu.Unlock()
	t.session.changed.Broadcast()
}

func (t *tab) getURL() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.url
}

// describeForeignDocument returns the sanitized URL of a document that is not the app's, or "".
func (t *tab) describeForeignDocument() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.isErrorPage:
		return sanitizeURL(t.url) + " (which did not load)"
	case t.session.appPort.Load() == 0 || t.url == "" || t.url == blankURL || t.session.isAppURL(t.url):
		return ""
	default:
		return sanitizeURL(t.url)
	}
}

// connect returns the tab's connection, and opens one if there is none. It does not wait for the
// renderer, which may be blocked.
func (t *tab) connect(ctx context.Context) (pageSession, error) {
	t.connectMu.Lock()
	defer t.connectMu.Unlock()
	if t.conn != nil && t.conn.Err() == nil {
		return pageSession{t.conn, t}, nil
	}
	conn, err := dialCDP(ctx, t.getSocketURL(), t.onEvent)
	if err != nil {
		return pageSession{}, devices.ErrCommand.New("cannot connect to the browser's page: %w", err).WithNext("rnws app launch")
	}
	t.conn = conn
	t.updateState(func() {
		t.dialog = nil // the new connection cannot close an earlier dialog
		t.isEnabled = false
	})
	panics.Go(func() {
		select {
		case <-t.session.conn.Done():
			conn.Close()
		case <-conn.Done():
		}
	})
	_ = conn.Forward("Page.enable", nil, func(json.RawMessage, *cdp.Error) { // the next request reports a failure
		t.updateState(func() {
			t.isEnabled = true
			if t.dialog != nil && t.dialog.Type == devices.UnknownDialog {
				t.dialog = nil
			}
		})
		panics.Go(func() { t.readURL(context.Background(), conn) }) // a navigation may have committed in between
	})
	panics.Go(func() { t.detectUnknownDialog(conn) })
	t.readURL(ctx, conn)
	if t.isPopup { // a new window does not get the phone's size from the browser's flags
		metrics, _ := json.Marshal(cdp.Params{"width": screenWidth, "height": screenHeight, "deviceScaleFactor": pixelRatio, "mobile": false})
		_ = conn.Forward("Emulation.setDeviceMetricsOverride", metrics, func(json.RawMessage, *cdp.Error) {})
	}
	return pageSession{conn, t}, nil
}

// readURL sets the URL of a document that was loaded before Page.enable took effect. The browser process replies, not the renderer.
func (t *tab) readURL(ctx context.Context, conn *cdp.Conn) {
	previousURL := t.getURL()
	var history struct {
		CurrentIndex int
		Entries      []struct{ URL string }
	}
	err := conn.Call(ctx, "Page.getNavigationHistory", nil, &history)
	index := history.CurrentIndex
	if err == nil && index >= 0 && index < len(history.Entries) {
		t.updateState(func() {
			if t.url == previousURL {
				t.setURL(history.Entries[index].URL)
			}
		})
	}
}

// setURL requires t.mu.
func (t *tab) setURL(url string) {
	t.url = url
	if t.session.isAppURL(url) && !t.isErrorPage {
		t.appURL = url
	}
}

func (t *tab) onEvent(method string, params json.RawMessage) {
	var event struct {
		Type, Message, DefaultPrompt string
		FrameID, URL                 string
		Frame                        struct{ ParentID, URL, URLFragment, UnreachableURL string }
	}
	if json.Unmarshal(params, &event) != nil {
		return
	}
	switch method {
	case "Page.javascriptDialogOpening":
		t.updateState(func() { t.dialog = newDialog(event.Type, event.Message, event.DefaultPrompt) })
	case "Page.javascriptDialogClosed":
		t.updateState(func() { t.dialog = nil })
	case "Page.navigatedWithinDocument":
		if event.FrameID == t.id {
			t.updateState(func() { t.setURL(event.URL) })
		}
	case "Page.frameNavigated":
		frame := event.Frame
		if frame.ParentID == "" {
			url := frame.URL + frame.URLFragment
			if frame.UnreachableURL != "" {
				url = frame.UnreachableURL
			}
			t.updateState(func() {
				t.isUnloading = false
				t.isErrorPage = frame.UnreachableURL != ""
				t.setURL(url)
			})
		}
	}
}

// detectUnknownDialog detects a dialog that opened before conn, which no request reports. A renderer that a dialog
// blocks does not reply to Page.enable and uses no CPU, whereas a busy renderer uses the CPU.
func (t *tab) detectUnknownDialog(conn *cdp.Conn) {
	const (
		sampleInterval = 750 * time.Millisecond
		maxIdleCPUTime = 30 * time.Millisecond
	)
	for conn.Err() == nil {
		startCPUTime, startErr := t.session.getRendererCPUTime()
		ctx, cancel := context.WithTimeout(context.Background(), sampleInterval)
		err := t.waitUntil(ctx, func() bool { return t.isEnabled })
		cancel()
		if err == nil {
			return
		}
		endCPUTime, endErr := t.session.getRendererCPUTime()
		if startErr != nil || endErr != nil || (endCPUTime-startCPUTime).Abs() > maxIdleCPUTime {
			continue
		}
		t.readURL(context.Background(), conn)
		if strings.HasPrefix(t.getURL(), "http") { // otherwise the window is still waiting for its first response
			t.updateState(func() {
				if !t.isEnabled && t.dialog == nil {
					t.dialog = newDialog(devices.UnknownDialog, "", "")
				}
			})
			return
		}
	}
}

// waitUntil blocks until isSatisfied, which runs under t.mu, returns true.
func (t *tab) waitUntil(ctx context.Context, isSatisfied func() bool) error {
	for {
		changed := t.session.changed.Next()
		t.mu.Lock()
		isDone := isSatisfied()
		t.mu.Unlock()
		if isDone {
			return nil
		}
		select {
		case <-changed:
		case <-t.session.conn.Done():
			return t.session.conn.Err()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
