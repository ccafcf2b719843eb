package errorlog

import (
	"strings"
	"testing"

	"rnws/observe/timeline"
)

func TestHermesStacksStartAtTheThrow(t *testing.T) {
	const location = " (" + bundleURL + ":1:2)"
	cases := []struct {
		message  string
		frames   []string
		expected string
	}{
		{"Uncaught ApiError: failed", []string{"BaseError" + location, "ApiError" + location, "loadCart" + location}, "loadCart"},
		{"TypeError: failed", []string{"NetworkError" + location, "App" + location}, "NetworkError App"}, // a component whose name ends in Error
		{"ApiError: failed", []string{"ApiError" + location}, "ApiError"},
		{"TypeError: failed", []string{
			"?anon_2_later" + location, "next (native)", "step (address at InternalBytecode.js:1:6731)", "apply (native)", "onPress" + location,
		}, "?anon_2_later apply onPress"},
		{"RangeError: deep", []string{"deep" + location + "\n    ... skipping 220 frames", "main" + location}, "deep main"},
	}
	for _, testCase := range cases {
		report := parseReport(timeline.Event{Text: testCase.message + "\n    at " + strings.Join(testCase.frames, "\n    at ")})
		var names []string
		for _, frame := range report.stack {
			names = append(names, frame.Function)
		}
		if got := strings.Join(names, " "); got != testCase.expected || report.message != testCase.message {
			t.Errorf("parseReport(%q): expected frames %q, got frames %q and message %q", testCase.message, testCase.expected, got, report.message)
		}
	}
}
