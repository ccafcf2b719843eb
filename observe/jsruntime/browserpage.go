package jsruntime

import (
	"context"
	"net"
	"strconv"
	"sync"

	"rnws/devices"
	"rnws/internal/cdp"
	"rnws/observe/inject"
	"rnws/observe/timeline"
)

// browserPage is the browser-specific part of a session. It is nil for a native runtime, and getOrigins,
// getState and cancelWhenBlocked accept a nil receiver.
type browserPage struct {
	conn    *cdp.Conn
	page    devices.Page
	origins []string // the origins under which Metro serves the app
	events  deviceLog

	startScriptIDs sync.Map // maps a script method to the identifier of the script that Client.CallBeforeApp added
}

func newBrowserPage(conn *cdp.Conn, config sessionConfig, events deviceLog) *browserPage {
	if config.page == nil {
		return nil
	}
	_, portText, _ := net.SplitHostPort(config.server.Client.Addr) // the address of a running Metro is valid
	port, _ := strconv.Atoi(portText)
	return &browserPage{conn: conn, page: config.page, origins: devices.GetAppOrigins(port), events: events}
}

// isPageLifecycleEvent reports whether a browser event can mean that a bundle run has ended or started.
func isPageLifecycleEvent(method string) bool {
	return method == "Page.frameNavigated" || method == "Page.domContentEventFired" || method == "Page.javascriptDialogClosed"
}

func (p *browserPage) getOrigins() []string {
	if p == nil {
		return nil
	}
	return p.origins
}

func (p *browserPage) getState() (state devices.PageState) {
	if p != nil {
		state, _ = p.page.GetState()
	}
	return state
}

// cancelWhenBlocked returns a context that is canceled, with the reason as its cause, once the page cannot run the app.
func (p *browserPage) cancelWhenBlocked(ctx context.Context) (context.Context, context.CancelFunc) {
	if p == nil {
		return context.WithCancel(ctx)
	}
	return devices.WatchPage(ctx, p.page, devices.PageState.CheckScript)
}

// installOnNewDocuments installs the script in each later document before the app's code runs.
// A busy page still executes a request that has timed out, so a timeout does not skip the next request.
func (p *browserPage) installOnNewDocuments(ctx context.Context) {
	sendRequest := func(method string, params cdp.Params) {
		ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
		defer cancel()
		ctx, stopWatching := p.cancelWhenBlocked(ctx)
		defer stopWatching()
		_ = p.conn.Call(ctx, method, params, nil) // after a failure, the attach installs the script and reports the gap
	}
	sendRequest("Page.enable", cdp.Params{})
	sendRequest("Page.addScriptToEvaluateOnNewDocument", cdp.Params{"source": inject.DocumentStartScript(p.origins)})
}

// enableWorkerEvents subscribes to the start and the messages of Web Workers, without pausing them or running code in them.
// It returns once the page has replied or the connection has closed.
func (p *browserPage) enableWorkerEvents(ctx context.Context) {
	err := p.conn.Call(ctx, "Log.enable", nil, nil)
	if err == nil {
		params := cdp.Params{"autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true, "filter": []cdp.Params{{"type": "worker"}}}
		err = p.conn.Call(ctx, "Target.setAutoAttach", params, nil)
	}
	if err != nil && p.conn.Err() == nil {
		p.events.appendEvent(timeline.NewGap("the console messages of Web Workers may be missing: %v", err))
	}
}

// logStateChanges appends a note for each dialog and each navigation to a foreign origin, until the connection closes.
func (p *browserPage) logStateChanges() {
	var previousState devices.PageState
	for {
		state, changed := p.page.GetState()
		if state.ForeignURL != "" && previousState.ForeignURL == "" {
			p.events.appendEvent(timeline.NewNote(timeline.Info, "the browser left the app for %s", state.ForeignURL))
		}
		if state.Dialog != nil && state.Dialog != previousState.Dialog && state.ForeignURL == "" {
			description := state.Dialog.String()
			if state.PopupURL != "" { // the dialog's message may come from another site
				description = "a dialog of the window at " + state.PopupURL
			}
			p.events.appendEvent(timeline.NewNote(timeline.Info, "%sdialog) by %s", PauseNotePrefix, description))
		}
		previousState = state
		select {
		case <-changed:
		case <-p.conn.Done():
			return
		}
	}
}
