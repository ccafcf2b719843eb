package screencmd

import (
	"errors"
	"testing"

	"rnws/internal/apierror"
)

func FuzzStep(f *testing.F) {
	for _, seed := range []string{`tap Sign in`, `type --target='E mail' "a\"b" --submit=true`, `swipe up --x`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if _, err := parseStep(line); err != nil && !errors.Is(err, apierror.InvalidInput) {
			t.Errorf("parseStep(%q) error = %v, expected the code INVALID_INPUT", line, err)
		}
	})
}
