package console

import (
	"strings"
	"testing"
)

func FuzzEcho(f *testing.F) {
	f.Add("Web  WARN  low disk")
	f.Fuzz(func(t *testing.T, echo string) {
		if event, tag := parseEcho(echo); !strings.HasSuffix(echo, event.Text) || !strings.Contains(echo, tag) {
			t.Errorf("parseEcho(%q) = text %q and tag %q, expected substrings of the input", echo, event.Text, tag)
		}
	})
}
