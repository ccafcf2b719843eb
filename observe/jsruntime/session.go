package jsruntime

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"github.com/coder/websocket"

	"rnws/devices"
	"rnws/internal/cdp"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/lifecycle/metro"
	"rnws/observe/console"
	"rnws/observe/inject"
	"rnws/observe/timeline"
)

// Listener receives the engine's CDP events in order. It must not wait for the reply to a request.
type Listener func(method string, params json.RawMessage)

type sessionConfig struct {
	server       Server
	log          *timeline.Log
	echoRecorder *console.EchoRecorder
	hooks        Hooks
	target       metro.Target
	page         devices.Page // nil unless the runtime is in a browser
	device       devices.Device
	// hasReplayOverflowed is true if the previous session ended on a message over the size limit.
	hasReplayOverflowed bool
}

// Session is one CDP connection to one app, which lasts across reloads. It creates the components that
// share the connection and routes events to them. Each component synchronizes its own state.
type Session struct {
	config           sessionConfig
	conn             *cdp.Conn
	heartbeatTrigger syncutil.Trigger
	listeners        sync.Map // keys are *Listener

	page          *browserPage
	receiver      *console.Receiver
	collisions    collisionDetector
	verifier      *deviceVerifier
	events        deviceLog
	runs          *runTracker
	debugger      *debuggerState
	pause         *pauseTracker
	externalPause *externalPauseDetector
	guard         *threadGuard
	replay        *replayReader
	caller        *scriptCaller
	promises      *promiseInspector
}

// deviceLog appends events that are attributed to a session's current device.
type deviceLog struct {
	log      *timeline.Log
	verifier *deviceVerifier
}

func (l deviceLog) appendEvent(event timeline.Event) {
	l.log.Append(event.WithDevice(l.verifier.getDevice()))
}

func newSession(socket *websocket.Conn, config sessionConfig) *Session {
	s := &Session{config: config, heartbeatTrigger: syncutil.NewTrigger(), debugger: &debuggerState{}, pause: newPauseTracker()}
	// The components need the connection, so events wait until the components exist.
	initialized := make(chan struct{})
	defer close(initialized)
	s.conn = cdp.Open(socket, func(method string, params json.RawMessage) {
		<-initialized
		s.handleEvent(method, params)
	})

	s.receiver = console.NewReceiver(config.log, config.echoRecorder, config.hooks.ProcessEvent)
	s.collisions = collisionDetector{log: config.log, inspectorID: config.server.Instance + " " + config.target.DeviceID}
	s.verifier = newDeviceVerifier(s.conn, config, s.receiver, s.collisions)
	s.events = deviceLog{log: config.log, verifier: s.verifier}
	s.page = newBrowserPage(s.conn, config, s.events)
	s.runs = &runTracker{}
	s.externalPause = &externalPauseDetector{
		conn: s.conn, page: s.page, debugger: s.debugger, pause: s.pause, events: s.events, heartbeatTrigger: s.heartbeatTrigger,
	}
	s.guard = &threadGuard{conn: s.conn, debugger: s.debugger}
	s.replay = &replayReader{conn: s.conn, debugger: s.debugger, guard: s.guard}
	s.replay.buffer.SetOverflowed(config.hasReplayOverflowed)
	s.caller = &scriptCaller{conn: s.conn, runs: s.runs, verifier: s.verifier, externalPause: s.externalPause, heartbeatTrigger: s.heartbeatTrigger}
	s.promises = &promiseInspector{conn: s.conn, caller: s.caller}
	return s
}

// Device returns the device that the runtime was last verified to be on, or its remote placeholder.
func (s *Session) Device() devices.Device { return s.verifier.getDevice() }

// CurrentRunID returns the id of the attached bundle run, or "" if there is none.
func (s *Session) CurrentRunID() string {
	if run := s.runs.getCurrent(); run != nil {
		return run.id
	}
	return ""
}

func (s *Session) close() {
	s.conn.Close()
	s.receiver.FlushEndedRun(s.Device())
	s.runs.close(newDisconnectedError(s.Device()))
}

func (s *Session) addListener(listener Listener) (remove func()) {
	s.listeners.Store(&listener, nil)
	return func() { s.listeners.Delete(&listener) }
}

func (s *Session) handleEvent(method string, params json.RawMessage) {
	if isPageLifecycleEvent(method) {
		s.heartbeatTrigger.Fire()
	}
	var call struct{ Name, Payload string }
	if method == "Runtime.bindingCalled" && json.Unmarshal(params, &call) == nil && call.Name == inject.BindingName {
		s.handleBindingCall(call.Payload)
		return
	}
	if s.guard.consumeEvent(method, params) {
		return
	}
	s.replay.buffer.HandleEvent(method, params)
	s.pause.handleEvent(method, params)
	for listener := range s.listeners.Range {
		(*listener.(*Listener))(method, params)
	}
}

func (s *Session) handleBindingCall(payload string) {
	promiseID, isInspectRequest := strings.CutPrefix(payload, inject.InspectPromisePrefix)
	switch {
	case isInspectRequest:
		if run := s.runs.getCurrent(); run != nil && s.page != nil {
			s.promises.startInspection(run, promiseID)
		}
	case payload == inject.StartSignal:
		s.debugger.isInterruptUnsafe.Store(s.debugger.isEngineAffected.Load())
		s.externalPause.setPaused(false)
		s.receiver.FlushEndedRun(s.Device())
		s.receiver.StartBuffering()
		s.heartbeatTrigger.Fire()
	case payload == inject.GuardSignal:
		s.guard.loopStarted.Broadcast()
	default:
		if isPromiseSettled := s.receiver.Receive(payload); isPromiseSettled {
			s.caller.promiseSettled.Broadcast()
		}
	}
}

// waitForRun returns the current bundle run. If there is none, it triggers a heartbeat and waits for the attach.
func (s *Session) waitForRun(ctx context.Context) (*bundleRun, error) {
	for hasTriggered := false; ; hasTriggered = true {
		changed := s.runs.changed.Next()
		run, unusableErr := s.runs.getStatus()
		switch {
		case run != nil:
			return run, nil
		case unusableErr != nil && (hasTriggered || !errors.Is(unusableErr, ErrCannotEvaluate)):
			return nil, unusableErr
		case !hasTriggered:
			s.heartbeatTrigger.Fire()
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// checkBlocked returns the error with which a call would fail immediately, or nil.
func (s *Session) checkBlocked() error {
	if err := context.Cause(s.pause.getRunningContext()); err != nil {
		return err
	}
	return s.page.getState().CheckScript()
}

// preparePage makes the page install the script in each new document, and starts recording its dialogs and workers.
func (s *Session) preparePage(ctx context.Context) {
	panics.Go(s.page.logStateChanges)
	s.page.installOnNewDocuments(ctx)
	panics.Go(func() {
		recorder := console.NewWorkerRecorder(console.WorkerConfig{
			Log: s.config.log, Host: s, ProcessEvent: s.config.hooks.ProcessEvent,
			AppOrigins: s.page.origins, StartsOnForeignOrigin: s.page.getState().ForeignURL != "",
		})
		s.addListener(recorder.HandleEvent)
		s.page.enableWorkerEvents(context.WithoutCancel(ctx))
	})
}

// addProxyClient forwards the engine's events to a debugger that shares the connection, until remove is called.
// The Runtime domain stays enabled meanwhile, because that debugger expects it.
func (s *Session) addProxyClient(forward Listener) (remove func()) {
	s.debugger.proxyClientCount.Add(1)
	var latestTimestamp float64
	removeListener := s.addListener(func(method string, params json.RawMessage) {
		var call cdp.ConsoleCall
		if method == "Runtime.consoleAPICalled" && json.Unmarshal(params, &call) == nil {
			if call.Timestamp <= latestTimestamp && s.replay.buffer.IsCollecting() {
				return // rnws requested this replay, and the proxy client already has the message
			}
			latestTimestamp = call.Timestamp
		}
		forward(method, params)
	})
	return func() {
		removeListener()
		s.debugger.proxyClientCount.Add(-1)
		s.replay.disableRuntimeDomain()
	}
}
