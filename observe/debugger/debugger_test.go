package debugger

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/observe/inject"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
)

func TestBreakpointFollowsItsLineAfterInsertions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		otherLines := rapid.SliceOf(rapid.SampledFrom([]string{"", "}", "other();"}))
		linesBefore := otherLines.Draw(t, "before")
		linesAfter := otherLines.Draw(t, "after")
		previousLine := rapid.IntRange(1, 100).Draw(t, "previousLine")
		if got := findNearestLine(slices.Concat(linesBefore, []string{"target();"}, linesAfter), "target();", previousLine); got != len(linesBefore)+1 {
			t.Fatalf("findNearestLine() = %d, expected %d", got, len(linesBefore)+1)
		}
		if got := findNearestLine(linesBefore, "target();", previousLine); got != previousLine {
			t.Fatalf("findNearestLine() without a matching line = %d, expected %d", got, previousLine)
		}
	})
}

func TestVariableIsRedactedByName(t *testing.T) {
	s := session{log: new(timeline.Log)}
	if got := string(s.redactVariable("password", json.RawMessage(`"hunter2"`))); strings.Contains(got, "hunter2") {
		t.Errorf("redactVariable(password) = %s, expected the value redacted", got)
	}
	if got := string(s.redactVariable("drink", json.RawMessage(`"tea"`))); got != `"tea"` {
		t.Errorf("redactVariable(drink) = %s, expected the value unchanged", got)
	}
}

func TestPauseAtStaleBreakpointLineIsResumed(t *testing.T) {
	oldLine := scriptLine{"bundle", 10}
	currentLine := scriptLine{"bundle", 14}
	s := &session{breakpoints: []*Breakpoint{{scriptLine: currentLine}}, engineState: engineState{staleLines: []scriptLine{oldLine, currentLine}}}
	evaluateAtLine := func(line scriptLine) string {
		return s.evaluatePause(&PauseState{Stack: []sourcemap.Frame{{IsAppCode: true}}}, line)
	}
	oldLineMethod := evaluateAtLine(oldLine)
	currentLineMethod := evaluateAtLine(currentLine)
	if oldLineMethod != resumeMethod || currentLineMethod != "" {
		t.Errorf("evaluatePause() = %q at the old line and %q at the current line, expected a resume and no request", oldLineMethod, currentLineMethod)
	}
}

func TestPauseInInjectedScriptContinuesToAppCode(t *testing.T) {
	s := &session{engineState: engineState{request: pendingRequest{method: pauseMethod}}}
	timerPause := &PauseState{callFrames: []callFrame{{FunctionName: "now"}, {FunctionName: inject.TimerWrapper}}}
	if method := s.evaluatePause(timerPause, scriptLine{}); method != "Debugger.stepInto" || s.request.needsRetry {
		t.Errorf("evaluatePause() in a timer = %q, expected Debugger.stepInto with no retry", method)
	}
	if method := s.evaluatePause(&PauseState{callFrames: []callFrame{{FunctionName: "heartbeat"}}}, scriptLine{}); method != resumeMethod || !s.request.needsRetry {
		t.Errorf("evaluatePause() in the injected script = %q, needsRetry = %v, expected a resume and a retry", method, s.request.needsRetry)
	}
	if method := s.evaluatePause(timerPause, scriptLine{url: "http://localhost/index.bundle"}); method != "" {
		t.Errorf("evaluatePause() in app code = %q, expected no request", method)
	}
}

func TestNewBreakpointConflictsOnlyWhereItMayResolve(t *testing.T) {
	lines := []string{"a", "b", "c", "d", "e", "f", "g"}
	s := session{breakpoints: []*Breakpoint{
		{path: "x", Line: 1, lineText: "a"}, {path: "x", Line: 6, lineText: "f"}, {path: "x", Line: 5, lineText: "e"}, {path: "y", Line: 3, lineText: "c"},
		{path: "x", Line: 2, lineText: "g"}, {path: "x", Line: 4, lineText: "d", PendingReason: "not loaded"},
	}}
	var lineTexts []string
	for _, breakpoint := range s.findConflictingBreakpoints(&Breakpoint{path: "x", Line: 3}, lines) {
		lineTexts = append(lineTexts, breakpoint.lineText)
	}
	if strings.Join(lineTexts, "") != "gde" { // the moved breakpoint, the pending one, and the next one that is set
		t.Errorf("findConflictingBreakpoints() returned the lines %q, expected g, d and e", lineTexts)
	}
}
