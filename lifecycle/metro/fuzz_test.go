package metro

import (
	"strings"
	"testing"
	"time"
)

func FuzzResponses(f *testing.F) {
	f.Add([]byte(`[{"title":"React Native","webSocketDebuggerUrl":"ws://h/inspector/debug?device=a&page=1"}]`))
	f.Add([]byte(`{"type":"bundling_error","error":"\u001b[31mno","message":"bad\n> 2 | a\n    | ^"}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		targets, _ := ParseTargets(body)
		for _, target := range targets {
			if !strings.HasPrefix(target.Path, "/") {
				t.Errorf("target path = %q, expected a leading slash", target.Path)
			}
		}
		var decoder EventDecoder
		event, _ := decoder.DecodeSocketMessage(body, time.Now())
		logEvent, _ := decoder.DecodeExpoLogLine(body)
		recordEvent, _ := ParseBuildRecord(body)
		failure := ParseFailure(body)
		if failure.Type == "" || strings.Contains(event.Text+logEvent.Text+recordEvent.Text+failure.Message+failure.CodeFrame, "\x1b") {
			t.Errorf("event = %+v, failure = %+v; expected a failure type and no escape sequences", event, failure)
		}
	})
}

func FuzzRootHeaderMatchesDecodedDirectory(f *testing.F) {
	f.Add("/apps/50% off/caf%C3%A9")
	f.Fuzz(func(t *testing.T, header string) {
		status := (Status{RootHeader: header})
		if !status.MatchesDirectory(status.DecodeRoot()) {
			t.Errorf("MatchesDirectory(%q) = false, expected true", status.DecodeRoot())
		}
	})
}
