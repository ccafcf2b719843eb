package debugger

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/cdp"
	"rnws/observe/inject"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
)

// Errors from debug commands.
var (
	ErrNotPaused       = apierror.Define("APP_NOT_PAUSED", "The command needs an app that is paused in the debugger.", "rnws debug pause")
	ErrRequestRejected = apierror.Define("DEBUGGER_REFUSED", "The app's engine rejected a debugger request.", "rnws debug status")
)

// PauseState describes why and where the app is paused.
type PauseState struct {
	Reason    string            `json:"reason"` // breakpoint, step, pause or exception
	Exception string            `json:"exception,omitempty"`
	Stack     []sourcemap.Frame `json:"stack"` // indexed by frame number

	callFrames []callFrame
}

type scriptLocation struct {
	ScriptID                 string
	LineNumber, ColumnNumber int
}

type callFrame struct {
	CallFrameID, FunctionName string
	Location                  scriptLocation
	This                      cdp.RemoteObject
	ScopeChain                []struct {
		Type   string
		Object cdp.RemoteObject
	}
}

// pendingRequest is a pause or step that the user has requested and that has not completed.
type pendingRequest struct {
	method     string
	startPause *PauseState
	stepCount  int
	needsRetry bool // the pause must be requested again after the app resumes
}

const (
	pauseMethod    = "Debugger.pause"
	resumeMethod   = "Debugger.resume"
	stepOverMethod = "Debugger.stepOver"
	stepIntoMethod = "Debugger.stepInto"
	// maxEngineSteps limits the engine steps that one user step may take.
	maxEngineSteps = 200
)

// onPause handles Debugger.paused. It stays paused where the user would expect it, and resumes or steps from any other
// pause.
func (s *session) onPause(ctx context.Context, params json.RawMessage) {
	var event struct {
		Reason     string
		CallFrames []callFrame
		Data       struct{ Description string }
	}
	if json.Unmarshal(params, &event) != nil || len(event.CallFrames) == 0 {
		return
	}
	pause := &PauseState{Reason: "breakpoint", callFrames: event.CallFrames[:min(len(event.CallFrames), 200)]}
	positions := make([]sourcemap.Position, len(pause.callFrames))
	for i, call := range pause.callFrames {
		positions[i] = sourcemap.Position{
			Function: call.FunctionName, URL: s.getScriptURL(call.Location.ScriptID), Line: call.Location.LineNumber + 1, Column: call.Location.ColumnNumber + 1,
		}
	}
	pause.Stack, _ = s.symbolicator.Resolve(ctx, positions) // on failure, the frames are shown unmapped
	if event.Reason == "exception" || event.Reason == "promiseRejection" {
		pause.Reason = "exception"
		pause.Exception, _ = sourcemap.ParseStack(event.Data.Description)
	}

	// Ignore the caller's cancellation, which would leave the app paused without a report.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), backgroundTimeout)
	defer cancel()
	line := scriptLine{positions[0].URL, positions[0].Line - 1}
	isStep := event.Reason == "step"
	nextMethod := resumeMethod
	switch {
	case pause.Reason == "exception":
		nextMethod = s.evaluatePause(pause, line)
	case s.isEntryLine(line) && !isStep:
	case s.continuation != nil && s.checkContinuation(ctx, pause, line, isStep):
	case isStep && s.request.method == "" && !s.app.HasProxyClient(): // Hermes ends an interrupt of its promise code with a step
	case isStep && s.request.startPause != nil && s.findContinuation(ctx, pause).IsHandler:
		nextMethod = strings.Replace(s.request.method, "stepOut", "stepOver", 1)
	default:
		nextMethod = s.evaluatePause(pause, line)
	}
	if nextMethod != "" {
		_ = s.sendResumeOrStep(ctx, pause, nextMethod) // fails if another debugger has already resumed the app
		return
	}
	s.pause = pause
	s.request = pendingRequest{}
	if pause.Reason != "step" {
		s.log.Append(timeline.NewNote(timeline.Info, "paused (%s) at %s", pause.Reason, pause.Stack[0].Location()).WithDevice(s.app.Device()))
	}
}

// evaluatePause returns the method with which to leave pause, or "" to stay paused. It also sets pause.Reason.
func (s *session) evaluatePause(pause *PauseState, line scriptLine) string {
	_, hasAppFrame := sourcemap.FindFirstAppFrame(pause.Stack)

	switch {
	case pause.Reason == "exception":
		// Libraries and the injected script routinely throw and catch exceptions.
		if s.exceptionMode == "all" && (!hasAppFrame || line.url == "") {
			s.request.needsRetry = s.request.method == pauseMethod
			return resumeMethod
		}
	case s.request.method == pauseMethod:
		pause.Reason = "pause"
		return s.evaluateRequestedPause(pause, line)
	case s.request.method != "":
		pause.Reason = "step"
		return s.evaluateStep(pause, line)
	case slices.Contains(s.staleLines, line) && !slices.ContainsFunc(s.breakpoints, func(b *Breakpoint) bool { return b.scriptLine == line }):
		return resumeMethod // the breakpoint belongs to the code before an edit
	}
	return ""
}

// evaluateRequestedPause moves a requested pause out of the injected script. An idle app runs only that script, and
// every timer callback starts in it.
func (s *session) evaluateRequestedPause(pause *PauseState, line scriptLine) string {
	if line.url != "" {
		return ""
	}
	isTimer := slices.ContainsFunc(pause.callFrames, func(call callFrame) bool { return call.FunctionName == inject.TimerWrapper })
	s.request.stepCount++
	if isTimer && s.request.stepCount <= maxEngineSteps {
		return stepIntoMethod
	}
	s.request = pendingRequest{method: pauseMethod, needsRetry: true}
	return resumeMethod
}

// onResume repeats a pause request that was skipped. The engine ignores the request while it is still paused.
func (s *session) onResume(ctx context.Context) {
	s.pause = nil
	if s.request.needsRetry {
		s.request.needsRetry = false
		_ = s.app.CallEngine(ctx, pauseMethod, nil, nil) // runEventLoop detects a disconnected app
	}
}

// evaluateStep continues stepping until another source line is reached. That line must be app code if the step started
// in app code.
func (s *session) evaluateStep(pause *PauseState, line scriptLine) string {
	topFrame := pause.Stack[0]
	startStack := s.request.startPause.Stack
	_, hasAppFrame := sourcemap.FindFirstAppFrame(pause.Stack)
	isSameLine := len(pause.Stack) == len(startStack) && topFrame.Path == startStack[0].Path && topFrame.Line == startStack[0].Line
	s.request.stepCount++
	switch {
	case s.request.stepCount > maxEngineSteps || s.hasBreakpoint(line) && !isSameLine:
		return ""
	case isSameLine || topFrame.Path == "" && line.url != "" && hasAppFrame: // the second condition matches compiler-generated code
		return strings.Replace(s.request.method, "stepOut", "stepOver", 1)
	case topFrame.IsAppCode || !startStack[0].IsAppCode && line.url != "":
		return ""
	case hasAppFrame:
		return "Debugger.stepOut"
	default:
		s.request = pendingRequest{}
		return resumeMethod
	}
}

// hasBreakpoint reports whether line has an unconditional user breakpoint.
func (s *session) hasBreakpoint(line scriptLine) bool {
	return slices.ContainsFunc(s.breakpoints, func(b *Breakpoint) bool { return b.scriptLine == line && b.Log == "" && b.Condition == "" })
}

// resumeOrphanedPause resumes the app after the pause's owner has disconnected. It leaves the app paused while
// DevTools is connected.
func (s *session) resumeOrphanedPause(ctx context.Context) {
	s.request = pendingRequest{}
	if s.pause == nil || s.app.HasProxyClient() && s.binding.Err() == nil {
		return
	}
	_ = s.resumeOrStep(ctx, resumeMethod) // a disconnected app is not paused
	s.pause = nil
	s.log.Append(timeline.NewNote(timeline.Info, "resumed the app, since the session that debugged it has ended").WithDevice(s.app.Device()))
}

func (s *session) requirePause() error {
	if s.pause == nil {
		return ErrNotPaused.New("the app is not paused").WithNext("rnws debug break FILE:LINE, or rnws debug pause")
	}
	return nil
}

// resumeOrStep sends method, and returns once other calls would see the app as running.
func (s *session) resumeOrStep(ctx context.Context, method string) error {
	if err := s.requirePause(); err != nil {
		return err
	}
	if err := s.sendResumeOrStep(ctx, s.pause, method); err != nil {
		return ErrRequestRejected.New("%s: %w", method, err).WithNext("rnws debug status")
	}
	if method != resumeMethod {
		s.request = pendingRequest{method: method, startPause: s.pause}
	}
	s.pause = nil
	for startTime := time.Now(); !s.hasResumed() && time.Since(startTime) < time.Second; { // Debugger.resumed arrives after the response
		time.Sleep(time.Millisecond)
	}
	return nil
}

func (s *session) hasResumed() bool {
	return s.queue.hasEvent(func(event engineEvent) bool { return event.method == "Debugger.resumed" })
}

// waitUntil blocks until isSatisfied returns true or timeout elapses. It calls isSatisfied with s.mu held.
func (s *session) waitUntil(ctx context.Context, timeout time.Duration, isSatisfied func() bool) {
	deadline := time.After(timeout)
	for {
		var changed <-chan struct{}
		isDone := true
		_ = s.runLocked(ctx, func() error { // fails only if ctx is canceled
			changed = s.changeSignal.Next()
			isDone = isSatisfied()
			return nil
		})
		if isDone {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			return
		case <-ctx.Done():
			return
		}
	}
}
