package redact

import (
	"strings"
	"testing"
)

func FuzzAPasswordIsMaskedAmongAnyLines(f *testing.F) {
	f.Add(`{"token":["a\"b"]} Bearer abcdefghijkl`, "https://me:pw@host a@b.com secret='x")
	f.Fuzz(func(t *testing.T, prefix, suffix string) {
		const secret = "Zq7wXk2pLm9v"
		got := Text(prefix + "\n{\"password\":\"" + secret + "\"}\n" + suffix)
		if strings.Contains(got, secret) && !strings.Contains(prefix+suffix, secret) {
			t.Errorf("Text() = %q, expected the password to be redacted", got)
		}
	})
}
