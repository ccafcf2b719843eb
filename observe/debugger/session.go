package debugger

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"rnws/devices/binding"
	"rnws/internal/cdp"
	"rnws/internal/syncutil"
	"rnws/observe/jsruntime"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
)

// backgroundTimeout limits requests to the engine that no caller is waiting for.
const backgroundTimeout = 30 * time.Second

// session is the debugging state of one binding: its breakpoints, its exception mode and the current pause.
type session struct {
	log          *timeline.Log
	maps         *sourcemap.Maps
	binding      context.Context // canceled when the binding ends
	shutdown     context.Context // canceled by Debugger.Close
	doneCh       chan struct{}   // closed once the session has undone its changes
	wakeTrigger  syncutil.Trigger
	changeSignal syncutil.Signal // broadcast when the engine's state changes
	queue        eventQueue

	// mu guards the fields below. It is held during requests to the engine, so waiting for it can be canceled.
	mu            syncutil.Mutex
	client        context.Context // the caller that owns the pause; canceled when it disconnects
	breakpoints   []*Breakpoint
	exceptionMode string
	// entryBreakpointID is assigned by the engine. Like the user's breakpoints, the entry breakpoint survives
	// Debugger.disable.
	entryBreakpointID string
	engineState
}

// engineState mirrors the debugger in the app's engine. It is zero while that debugger is disabled.
type engineState struct {
	app                   *jsruntime.Client
	removeListener        func()
	restorePauseDetection func()
	symbolicator          *sourcemap.Symbolicator
	releaseMaps           func() // releases symbolicator's maps; nil unless the session created them

	executionContextID int            // the execution context of scripts
	scripts            []parsedScript // the scripts served by Metro, oldest first
	isStale            bool           // new scripts were parsed after the breakpoints were set
	staleLines         []scriptLine   // the previous lines of breakpoints that were moved or removed

	pause        *PauseState
	request      pendingRequest
	continuation *continuation
}

type parsedScript struct {
	ScriptID, URL      string
	ExecutionContextID int
}

func newSession(d *Debugger, lifetimes binding.Lifetimes) *session {
	return &session{
		log: d.log, maps: d.maps, shutdown: d.ctx, binding: lifetimes.Binding, client: lifetimes.Client, exceptionMode: "none",
		doneCh: make(chan struct{}), wakeTrigger: syncutil.NewTrigger(),
	}
}

// runEventLoop processes the engine's events until the binding ends, and then removes the breakpoints and resumes the
// app.
func (s *session) runEventLoop() {
	for isClosing := false; !isClosing; {
		isClosing = s.waitForWork()
		ctx, cancel := context.WithTimeout(context.Background(), backgroundTimeout)
		_ = s.runLocked(ctx, func() error {
			if isClosing {
				s.removeBreakpoints(ctx, func(*Breakpoint) bool { return true })
				s.exceptionMode = "none"
			}
			if isClosing || s.client.Err() != nil {
				s.resumeOrphanedPause(ctx)
			}
			s.syncHiddenBreakpoints(ctx)
			if s.app != nil && !s.isNeeded() {
				s.disconnect(ctx)
			}
			return nil
		})
		cancel()
	}
}

// waitForWork blocks until the session has an event or a disconnect to handle, and reports whether the session must close.
func (s *session) waitForWork() (isClosing bool) {
	var clientDone, appDone <-chan struct{}
	_ = s.mu.Lock(context.Background()) // cannot fail: the context is never canceled
	if s.client.Err() == nil || s.pause != nil && !s.app.HasProxyClient() {
		clientDone = s.client.Done()
	}
	if s.app != nil {
		appDone = s.app.Done()
	}
	s.mu.Unlock()
	select {
	case <-s.wakeTrigger:
	case <-clientDone:
	case <-appDone:
	case <-s.binding.Done():
		return true
	case <-s.shutdown.Done():
		return true
	}
	return false
}

// runLocked acquires s.mu, processes the queued events, and calls work.
func (s *session) runLocked(ctx context.Context, work func() error) error {
	if err := s.mu.Lock(ctx); err != nil {
		return err
	}
	defer s.mu.Unlock()
	s.processEvents(ctx)
	defer s.syncHiddenBreakpoints(ctx)
	return work()
}

// syncHiddenBreakpoints updates the internal breakpoints (entry and continuation) to match the session's state.
func (s *session) syncHiddenBreakpoints(ctx context.Context) {
	if s.app == nil || ctx.Err() != nil {
		return
	}
	if s.request.startPause == nil {
		s.clearContinuation(ctx)
	}
	s.syncEntryBreakpoint(ctx)
}

func (s *session) isNeeded() bool {
	return len(s.breakpoints) > 0 || s.exceptionMode != "none" || s.pause != nil || s.request.method != ""
}

// connect enables the engine's debugger, unless it is already enabled for app.
func (s *session) connect(ctx context.Context, app *jsruntime.Client) error {
	if s.app != nil && s.app.Done() == app.Done() {
		return nil
	}
	s.resetEngineState()
	symbolicator, err := s.maps.GetSymbolicator(ctx, app)
	if err != nil {
		return err
	}
	if app.HasProxyClient() { // an engine reports its scripts only when its debugger goes from disabled to enabled
		_ = app.StopDebugging(ctx) // on failure, Debugger.enable fails too
	}
	s.app = app
	s.symbolicator = symbolicator
	s.restorePauseDetection = app.DeferPauseDetection()
	s.removeListener = app.AddListener(func(method string, params json.RawMessage) {
		if strings.HasPrefix(method, "Debugger.") {
			s.queue.pushEvent(engineEvent{method, params})
			s.wakeTrigger.Fire()
		}
	})
	if err := app.CallEngine(ctx, "Debugger.enable", nil, nil); err != nil {
		s.resetEngineState()
		return ErrRequestRejected.New("Debugger.enable failed: %w", err).WithNext("run a development build with Hermes")
	}
	// The engine may still have the previous breakpoints. Remove them now, before it can reuse their IDs for new ones.
	s.removeEntryBreakpoint(ctx)
	for _, b := range s.breakpoints {
		s.unsetBreakpoint(ctx, b)
	}
	s.processEvents(ctx)
	return nil
}

// disconnect disables the engine's debugger. It first resets the exception mode, which on Hermes the next debugger
// would inherit.
func (s *session) disconnect(ctx context.Context) {
	_ = s.sendExceptionMode(ctx) // a disconnected app has no state to reset
	if !s.app.HasProxyClient() {
		_ = s.app.StopDebugging(ctx)
	}
	s.resetEngineState()
}

func (s *session) resetEngineState() {
	if s.removeListener != nil {
		s.removeListener()
		s.restorePauseDetection()
	}
	if s.releaseMaps != nil {
		s.releaseMaps()
	}
	for _, b := range s.breakpoints {
		b.PendingReason = "rnws is not connected to the app's debugger"
	}
	s.engineState = engineState{}
	s.queue.drainEvents()
	s.changeSignal.Broadcast()
}

func (s *session) sendExceptionMode(ctx context.Context) error {
	return s.app.CallEngine(ctx, "Debugger.setPauseOnExceptions", cdp.Params{"state": s.exceptionMode}, nil)
}

func (s *session) processEvents(ctx context.Context) {
	if s.app == nil {
		return
	}
	select {
	case <-s.app.Done():
		s.resetEngineState()
		return
	default:
	}
	events := s.queue.drainEvents()
	for _, event := range events {
		switch event.method {
		case "Debugger.scriptParsed":
			s.addScript(event.params)
		case "Debugger.breakpointResolved":
			for _, b := range s.breakpoints {
				b.isResolved = b.isResolved || b.isResolvedBy(event)
			}
		case "Debugger.paused":
			s.relocateBreakpoints(ctx)
			s.onPause(ctx, event.params)
		case "Debugger.resumed":
			s.onResume(ctx)
		}
	}
	s.relocateBreakpoints(ctx)
	if len(events) > 0 {
		s.app.SetPaused(s.pause != nil)
		s.changeSignal.Broadcast()
	}
}

func (s *session) addScript(params json.RawMessage) {
	var script parsedScript
	if json.Unmarshal(params, &script) != nil {
		return
	}
	// A new execution context indicates a reload. A web page has other contexts besides the app's, so there only a
	// bundle counts; on a device, an evaluated script counts too.
	isBundle := sourcemap.IsBundle(script.URL)
	if s.executionContextID != 0 && script.ExecutionContextID != s.executionContextID && (isBundle || !s.app.IsPage()) {
		if s.releaseMaps != nil {
			s.releaseMaps()
		}
		s.executionContextID = script.ExecutionContextID
		s.scripts = nil
		s.pause = nil
		s.request = pendingRequest{}
		s.continuation = nil // the reload removed its breakpoints, and Hermes reuses their IDs
		s.symbolicator, s.releaseMaps = s.maps.NewTemporarySymbolicator(s.app)
		for _, b := range s.breakpoints {
			b.isResolved = false
		}
	}
	if isBundle {
		s.executionContextID = script.ExecutionContextID
		s.scripts = append(s.scripts, script)
		s.isStale = true
	}
}

// getScriptURL returns the URL of scriptID, or "" if Metro did not serve that script.
func (s *session) getScriptURL(scriptID string) string {
	if index := slices.IndexFunc(s.scripts, func(script parsedScript) bool { return script.ScriptID == scriptID }); index >= 0 {
		return s.scripts[index].URL
	}
	return ""
}
