package metro

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParseFailureReadsLocationFromCodeFrame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.IntRange(2, 9999).Draw(t, "line")
		column := rapid.IntRange(1, 2000).Draw(t, "column")
		code := rapid.StringMatching(`[a-z ^|>]{0,20}`).Draw(t, "code")
		body, _ := json.Marshal(map[string]string{"type": "UnableToResolveError", "originModulePath": "/a.js", "message": fmt.Sprintf(
			"Unable\n\n\x1b[0m  %4d | %s\r\n\x1b[31m>\x1b[0m %4d | %[2]s\n       | %[4]s^", line-1, code, line, strings.Repeat(" ", column-1))})
		failure := ParseFailure(body)
		if failure.FormatLocation() != fmt.Sprintf("/a.js:%d:%d", line, column) || failure.Message != "Unable" || strings.Contains(failure.CodeFrame, "\x1b") {
			t.Fatalf("ParseFailure() = %+v, expected line %d, column %d and no escape sequences", failure, line, column)
		}
	})
}

func TestParseFailureTruncatesPlainText(t *testing.T) {
	failure := ParseFailure([]byte(strings.Repeat("no entry\n", 1000)))
	if !strings.HasPrefix(failure.Message, "no entry") || len(failure.Message) > 200 || failure.FormatLocation() != "" {
		t.Errorf("ParseFailure(plain text) = %+v, expected a truncated message and no location", failure)
	}
}
