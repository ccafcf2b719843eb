package debugger

import (
	"context"
	"slices"

	"rnws/internal/cdp"
	"rnws/observe/sourcemap"
)

// continuation is a step across an await. Hermes treats an await as a return to the caller, so the step is implemented
// with temporary breakpoints on the lines that can run after the await.
type continuation struct {
	startPause    *PauseState
	invocationID  string
	breakpointIDs map[scriptLine]string
}

// sendResumeOrStep sends method, a resume or a step, from pause.
func (s *session) sendResumeOrStep(ctx context.Context, pause *PauseState, method string) error {
	if method == stepOverMethod || method == stepIntoMethod {
		s.clearContinuation(ctx)
		nextLines := s.findContinuation(ctx, pause)
		s.continuation = s.newContinuation(ctx, pause, nextLines.Positions)
		if s.continuation != nil && (method == stepOverMethod || nextLines.IsHandler) {
			method = resumeMethod // a step would skip breakpoints within its own statement
		}
	}
	return s.app.CallEngine(ctx, method, nil, nil)
}

func (s *session) findContinuation(ctx context.Context, pause *PauseState) sourcemap.Continuation {
	topFrame := pause.callFrames[0]
	if !sourcemap.IsAsyncBody(topFrame.FunctionName) {
		return sourcemap.Continuation{}
	}
	return s.symbolicator.FindContinuation(ctx, sourcemap.Position{URL: s.getScriptURL(topFrame.Location.ScriptID), Line: topFrame.Location.LineNumber + 1})
}

// newContinuation sets a breakpoint at each of positions in the paused script. It returns nil if no position has code.
func (s *session) newContinuation(ctx context.Context, pause *PauseState, positions []sourcemap.Position) *continuation {
	const maxBreakpoints = 100
	topFrame := pause.callFrames[0]
	pendingStep := &continuation{startPause: pause, breakpointIDs: map[scriptLine]string{}}
	for _, position := range positions {
		line := scriptLine{s.getScriptURL(topFrame.Location.ScriptID), position.Line - 1}
		if s.hasBreakpoint(line) { // Hermes allows only one breakpoint per instruction
			pendingStep.breakpointIDs[line] = ""
			continue
		}
		params := toLocationParams(position)
		params["scriptId"] = topFrame.Location.ScriptID
		breakpointID, resolved := s.sendBreakpoint(ctx, params, "")
		if resolved == nil {
			s.removeFromEngine(ctx, breakpointID)
			continue
		}
		pendingStep.breakpointIDs[line] = breakpointID
		if len(pendingStep.breakpointIDs) == maxBreakpoints {
			break
		}
	}
	if len(pendingStep.breakpointIDs) == 0 {
		return nil
	}
	pendingStep.invocationID = s.getInvocationID(ctx, topFrame)
	return pendingStep
}

// getInvocationID returns an ID that distinguishes concurrent calls of one async function. Hermes V1 creates a closure
// for each call and reports it as the frame's this. On other engines it returns "".
func (s *session) getInvocationID(ctx context.Context, frame callFrame) string {
	var result struct{ HeapSnapshotObjectID string }
	if frame.This.Type == "function" {
		_ = s.app.CallEngine(ctx, "HeapProfiler.getHeapObjectId", cdp.Params{"objectId": frame.This.ObjectID}, &result) // without an ID, any call matches
	}
	return result.HeapSnapshotObjectID
}

// isAwaitingCall reports whether frame belongs to the call that the continuation is waiting for. Without invocation
// IDs, it compares only function names.
func (s *session) isAwaitingCall(ctx context.Context, frame callFrame) bool {
	pendingStep := s.continuation
	if frame.FunctionName != pendingStep.startPause.callFrames[0].FunctionName {
		return false
	}
	invocationID := s.getInvocationID(ctx, frame)
	return invocationID == pendingStep.invocationID || invocationID == "" || pendingStep.invocationID == ""
}

func (s *session) clearContinuation(ctx context.Context) {
	if s.continuation == nil {
		return
	}
	for _, breakpointID := range s.continuation.breakpointIDs {
		s.removeFromEngine(ctx, breakpointID)
	}
	s.continuation = nil
}

// checkContinuation reports whether pause occurred before the awaiting function continued, and must be skipped. isStep
// means that the engine has finished a step. Any other pause ends the continuation.
func (s *session) checkContinuation(ctx context.Context, pause *PauseState, line scriptLine, isStep bool) (isSkipped bool) {
	pendingStep := s.continuation
	functionName := pendingStep.startPause.callFrames[0].FunctionName
	breakpointID, isExpected := pendingStep.breakpointIDs[line]
	depth := len(pause.callFrames) - len(pendingStep.startPause.callFrames)
	switch {
	case isStep && depth >= 0 && s.isAwaitingCall(ctx, pause.callFrames[depth]):
		// A step into a call that precedes the await.
	case isStep:
		return true
	case isExpected && s.isAwaitingCall(ctx, pause.callFrames[0]):
		// The function has different callers after the await. Update the start stack, so that this does not count as a
		// new line.
		s.request.startPause = &PauseState{Stack: slices.Concat(s.request.startPause.Stack[:1], pause.Stack[1:])}
	case breakpointID != "":
		if pause.callFrames[0].FunctionName != functionName { // a nested function, which may run very often
			s.removeFromEngine(ctx, breakpointID)
			delete(pendingStep.breakpointIDs, line)
		}
		return true
	default:
		s.request = pendingRequest{} // paused at a user's breakpoint
	}
	s.clearContinuation(ctx)
	return false
}
