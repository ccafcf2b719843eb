package jsruntime

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"rnws/internal/cdp"
	"rnws/observe/inject"
)

func TestOnlyUnpatchedHermesV1CrashesOnInterrupt(t *testing.T) {
	for version, expected := range map[string]bool{
		"250829098.0.9": true, "250829098.0.16": true, "250829098.0.17": false, "250829098.1.0": false,
		"260318099.0.1": true, "260318099.0.4": false, "270101099.0.0": false, "for RN 0.84.0": true, "": true,
	} {
		if actual := (engineInfo{IsHermesV1: true, Version: version}).crashesOnInterrupt(); actual != expected {
			t.Errorf("crashesOnInterrupt() for version %q: expected %v, got %v", version, expected, actual)
		}
	}
	for _, engine := range []engineInfo{{IsHermes: true, Version: "0.14.1"}, {IsHermesV1: true, HasStepState: true}, {}} {
		if engine.crashesOnInterrupt() {
			t.Errorf("crashesOnInterrupt() for %+v: expected false, got true", engine)
		}
	}
}

// serveNewSession simulates an engine whose Debugger domain is initially disabled, and whose app hits a breakpoint
// immediately after the guard.
func serveNewSession(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer socket.CloseNow() //nolint:errcheck // the client has disconnected
	sendMessage := func(message cdp.Params) { _ = wsjson.Write(r.Context(), socket, message) }
	pausedEvent := cdp.Params{"method": "Debugger.paused", "params": cdp.Params{"callFrames": []cdp.Params{{"callFrameId": "0"}}}}
	var (
		guardRequestID int
		isEnabled      bool
		request        struct {
			ID     int
			Method string
		}
	)
	for wsjson.Read(r.Context(), socket, &request) == nil {
		response := cdp.Params{"id": request.ID, "result": cdp.Params{}}
		switch request.Method {
		case "Runtime.evaluate":
			guardRequestID = request.ID
			sendMessage(cdp.Params{"method": "Runtime.bindingCalled", "params": cdp.Params{"name": inject.BindingName, "payload": inject.GuardSignal}})
			continue
		case "Debugger.enable":
			isEnabled = true
		case "Debugger.pause", "Debugger.stepOver":
			if isEnabled {
				sendMessage(pausedEvent)
			} else {
				response = cdp.Params{"id": request.ID, "error": cdp.Params{"code": -32600, "message": "Debugger domain not enabled"}}
			}
		case "Debugger.resume":
			sendMessage(cdp.Params{"id": guardRequestID, "result": cdp.Params{"result": cdp.Params{"type": "string", "value": "null"}}})
			sendMessage(pausedEvent)
		}
		sendMessage(response)
	}
}

func TestStepInGuardWhileDebuggingSurvivesANewSessionAndHidesNoBreakpoint(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(serveNewSession))
	defer server.Close()
	socket, _, err := websocket.Dial(t.Context(), server.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	session := newSession(socket, sessionConfig{})
	defer session.conn.Close()
	var eventCount atomic.Int32
	session.addListener(func(string, json.RawMessage) { eventCount.Add(1) })
	session.debugger.isEnabled.Store(true)

	if err := session.guard.initializeStepState(t.Context(), "run", engineInfo{}); err != nil {
		t.Fatal(err)
	}
	if receivedCount := eventCount.Load(); receivedCount != 1 {
		t.Errorf("expected only the breakpoint's Debugger.paused event, got %d events", receivedCount)
	}
}
