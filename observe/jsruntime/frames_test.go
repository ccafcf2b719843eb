package jsruntime

import (
	"strings"
	"testing"
)

func TestExceptionStackOmitsScriptAndEngineFrames(t *testing.T) {
	const appFrame = "load (http://127.0.0.1:8081/index.bundle?dev=true:20:69)"
	formatStack := func(frames ...string) string { return "Error: at (:1:2)\n    at " + strings.Join(frames, "\n    at ") }
	for _, inputStack := range []string{
		formatStack("timed (:41:24)", appFrame, "f (JavaScript:1:20)", "eval (native)", "anonymous (:601:15)", "global (:1:78)"),
		formatStack("?anon_0_"+appFrame, "step (address at InternalBytecode.js:1:6731)", "f (JavaScript:1:20)"),
		formatStack("timed (<anonymous>:41:24)", appFrame, "f (eval at methods.evaluate (:601:15), <anonymous>:1:20)", "eval (<anonymous>)",
			"state.call (<anonymous>:529:84)", "<anonymous>:1:78"),
	} {
		if got := removeInternalFrames(inputStack); got != formatStack(appFrame, "f (JavaScript:1:20)") {
			t.Errorf("removeInternalFrames(%q) = %q, expected only the frames load and f", inputStack, got)
		}
	}
}
