package debugger

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"rnws/internal/cdp"
	"rnws/lifecycle/metro"
	"rnws/observe/jsruntime"
)

// proxy lets DevTools share rnws's connection to one app. It listens on loopback and serves one client at a time. A
// client must present the token, and a browser client must have Metro's origin.
type proxy struct {
	debugger *Debugger
	app      *jsruntime.Client
	token    string
	address  string
	ctx      context.Context

	serveMu     sync.Mutex // held while a client is being served
	evictMu     sync.Mutex // guards evictClient
	evictClient context.CancelFunc
}

// getOrStartProxy returns the app's proxy, which closes when the connection or the binding ends.
func (d *Debugger) getOrStartProxy(binding context.Context, app *jsruntime.Client) (*proxy, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if p := d.proxies[app.Device().Key()]; p != nil && p.ctx.Err() == nil && p.app.Done() == app.Done() {
		return p, nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	proxyCtx, cancel := context.WithCancel(binding)
	p := &proxy{debugger: d, app: app, token: rand.Text(), ctx: proxyCtx, evictClient: func() {}}
	p.address = listener.Addr().String() + "/" + p.token
	d.proxies[app.Device().Key()] = p

	server := &http.Server{Handler: p, ReadHeaderTimeout: 10 * time.Second}
	d.tasks.Go(func() { _ = server.Serve(listener) }) // returns when the server is closed
	d.tasks.Go(func() {
		select {
		case <-proxyCtx.Done():
		case <-app.Done():
		case <-d.ctx.Done():
		}
		cancel()
		_ = server.Close()
	})
	return p, nil
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte("/"+p.token)) != 1 {
		http.Error(w, "invalid token: run rnws devtools to get the URL", http.StatusForbidden)
		return
	}
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: []string{p.app.Metro().Addr}})
	if err != nil {
		return // Accept has already written the error response
	}
	defer socket.CloseNow() //nolint:errcheck // nothing is left to send
	socket.SetReadLimit(metro.MaxMessageBytes)

	ctx, disconnectClient := context.WithCancel(p.ctx)
	defer disconnectClient()
	p.evictMu.Lock()
	p.evictClient()
	p.evictClient = disconnectClient
	p.evictMu.Unlock()
	p.serveMu.Lock()
	defer p.serveMu.Unlock()
	p.serveClient(ctx, socket)
}

func (p *proxy) serveClient(ctx context.Context, socket *websocket.Conn) {
	sendMessage := func(message map[string]any) {
		// Disconnect a client that stops reading, because it would block event capture.
		writeCtx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		data, _ := json.Marshal(message)                        // cannot fail: the values were decoded from JSON
		_ = socket.Write(writeCtx, websocket.MessageText, data) // on failure, the Read below fails too
	}
	var breakpointIDs sync.Map // the breakpoints that this client has set
	defer p.resetEngine(&breakpointIDs)
	removeClient := p.app.AddProxyClient(func(method string, params json.RawMessage) {
		if len(params) == 0 {
			params = json.RawMessage("{}")
		}
		sendMessage(map[string]any{"method": method, "params": params})
	})
	defer removeClient()
	for {
		var request struct {
			ID     int64
			Method string
			Params json.RawMessage
		}
		_, data, err := socket.Read(ctx)
		if err != nil || json.Unmarshal(data, &request) != nil {
			return
		}
		if request.Method == "Debugger.enable" { // an engine reports its scripts only when its debugger goes from disabled to enabled
			_ = p.app.StopDebugging(ctx) // on failure, Debugger.enable fails too
		}
		err = p.app.ForwardRequest(request.Method, request.Params, func(result json.RawMessage, engineErr *cdp.Error) {
			if engineErr != nil {
				sendMessage(map[string]any{"id": request.ID, "error": engineErr})
				return
			}
			var breakpointResult struct{ BreakpointID string }
			if len(result) < 4096 && json.Unmarshal(result, &breakpointResult) == nil && breakpointResult.BreakpointID != "" {
				breakpointIDs.Store(breakpointResult.BreakpointID, nil)
			}
			sendMessage(map[string]any{"id": request.ID, "result": result})
		})
		if err != nil {
			return
		}
	}
}

// resetEngine clears a client's debugger state, as the engine does when a debugger disconnects, and then restores
// rnws's own breakpoints.
func (p *proxy) resetEngine(breakpointIDs *sync.Map) {
	ctx, cancel := context.WithTimeout(p.debugger.ctx, backgroundTimeout)
	defer cancel()
	for id := range breakpointIDs.Range {
		_ = p.app.CallEngine(ctx, "Debugger.removeBreakpoint", cdp.Params{"breakpointId": id}, nil) // the client may have removed the breakpoint
	}
	_ = p.app.CallEngine(ctx, "Debugger.setPauseOnExceptions", cdp.Params{"state": "none"}, nil) // a disconnected app has no state to reset
	// Hermes retains these two settings when its debugger is disabled.
	_ = p.app.CallEngine(ctx, "Debugger.setBreakpointsActive", cdp.Params{"active": true}, nil)
	_ = p.app.CallEngine(ctx, "Debugger.setBlackboxPatterns", cdp.Params{"patterns": []string{}}, nil)
	_ = p.app.StopDebugging(ctx)
	p.debugger.reconnectSession(ctx, p.app, true)
}
