package tail

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzOutput(f *testing.F) {
	f.Add([]byte("\x00\x1b[1mBundled\r\n50%"+echoMarker+"\" LOG  a\\nb\"\nrest"), true)
	f.Fuzz(func(t *testing.T, data []byte, isFinal bool) {
		lines, consumedBytes, _ := splitLines(data, false, isFinal)
		if consumedBytes > len(data) || isFinal && consumedBytes != len(data) {
			t.Errorf("splitLines(%q, isFinal=%t) consumed %d bytes, expected at most %d, or exactly that many if isFinal", data, isFinal, consumedBytes, len(data))
		}
		for _, line := range lines {
			if !utf8.ValidString(line.Text) || strings.ContainsAny(line.Text, "\x00\x1b\r") {
				t.Errorf("line text = %q, expected valid UTF-8 without NUL, ESC or CR", line.Text)
			}
		}
	})
}
