package require

import (
	"strings"
	"testing"
)

// Contains ends the test unless text contains substring.
func Contains(t testing.TB, text, substring string) {
	t.Helper()
	if !strings.Contains(text, substring) {
		t.Fatalf("expected %q in:\n%s", substring, text)
	}
}
