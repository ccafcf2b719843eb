package console

import (
	"testing"

	"rnws/observe/timeline"
)

func TestParseEchoSeparatesTagLevelAndText(t *testing.T) {
	for _, testCase := range []struct {
		echo, tag, text string
		level           timeline.Level
	}{
		{" LOG  ERROR in text", "", "ERROR in text", timeline.Info},
		{"Web  WARN  low disk", "Web", "low disk", timeline.Warn},
		{"DOM  ERROR  failed", "DOM", "failed", timeline.Error},
		{"λ  DEBUG  route", "λ", "route", timeline.Debug},
		{" (NOBRIDGE) ERROR  failed", "(NOBRIDGE)", "failed", timeline.Error},
	} {
		if event, tag := parseEcho(testCase.echo); tag != testCase.tag || event.Text != testCase.text || event.Level != testCase.level {
			t.Errorf("parseEcho(%q) = tag %q, level %s, text %q, expected %q, %s, %q", testCase.echo, tag, event.Level, event.Text, testCase.tag, testCase.level, testCase.text)
		}
	}
}
