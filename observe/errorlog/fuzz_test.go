package errorlog

import (
	"testing"

	"rnws/observe/timeline"
)

func FuzzReport(f *testing.F) {
	f.Add("Uncaught (in promise, id: 0): TypeError: no\n    at f (http://h/a.bundle:1:2)")
	f.Add(`failed {"error":"Error: no\n at g (a:1:2)","cause":{},"componentStack":"at A (b:3:4)"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if report := parseReport(timeline.Event{Text: text}); len(report.stack) > maxFrames || len(report.components) > maxFrames {
			t.Errorf("parseReport(%q) = %+v, expected at most %d frames per stack", text, report, maxFrames)
		}
	})
}
