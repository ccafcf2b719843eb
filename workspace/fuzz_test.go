package workspace

import (
	"testing"
)

func FuzzConfig(f *testing.F) {
	f.Add([]byte("// the app\n{\"port\": 8090, \"appIds\": {\"ios\": \"a.b\"},}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		_, err := parseConfig(text)
		if _, paddedErr := parseConfig(append([]byte("\r\n// a comment\r\n"), text...)); (err == nil) != (paddedErr == nil) {
			t.Errorf("parseConfig(%q) error = %v, with a leading comment = %v; expected both nil or both non-nil", text, err, paddedErr)
		}
	})
}

func FuzzNegatedGlobNeverMatches(f *testing.F) {
	f.Add(`apps\{a,b}/**`, "apps/a/x")
	f.Fuzz(func(t *testing.T, pattern, dir string) {
		patterns := parseGlobs([]string{"./" + pattern, "!./" + pattern})
		patterns.matchesPrefix(dir)
		if patterns.matches(dir) {
			t.Errorf("negated pattern %q matches %q, expected no match", pattern, dir)
		}
	})
}
