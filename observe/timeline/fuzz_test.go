package timeline

import (
	"testing"
	"time"
)

func FuzzBound(f *testing.F) {
	for _, seed := range []string{"120", "5m", "14:30", "2027-01-02t14:30:00z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if seq, timestamp, _ := Bound(text).parseSeqOrTime(time.Unix(1.8e9, 0)); seq < 0 || seq > 0 && !timestamp.IsZero() {
			t.Errorf("Bound(%q).parseSeqOrTime = seq %d and time %v, expected a non-negative seq or a time, not both", text, seq, timestamp)
		}
	})
}
