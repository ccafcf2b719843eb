package textfmt

import "testing"

func TestCountAgreesWithItsNoun(t *testing.T) {
	for count, expected := range []string{"0 responses, 0 entries are", "1 response, 1 entry is", "2 responses, 2 entries are"} {
		if got := FormatCount(count, "response") + ", " + FormatAgreement(count, "entry is", "entries are"); got != expected {
			t.Errorf("count %d: got %q, expected %q", count, got, expected)
		}
	}
}
