package timeline

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"rnws/workspace"
)

// appendEventsAt stores one batch with an event for each offset from startTime, and returns the events.
func appendEventsAt(t *testing.T, log *Log, startTime time.Time, offsets []time.Duration) (events []Event) {
	t.Helper()
	for _, offset := range offsets {
		event := newLine(Info, fmt.Sprint("event ", log.LatestSeq()+int64(len(events))))
		event.Time = startTime.Add(offset)
		events = append(events, event)
	}
	if err := log.AppendAndWait(slices.Clone(events)...); err != nil {
		t.Fatal(err)
	}
	return events
}

func TestUntilDoesNotScanLaterEvents(t *testing.T) {
	const batchCount, batchSize = 50, 100
	log, db := openTestLog(t, t.TempDir(), workspace.Retention{})
	startTime := time.Now().Add(-time.Hour)
	for i := range batchCount {
		appendEventsAt(t, log, startTime, slices.Repeat([]time.Duration{time.Duration(i) * time.Second}, batchSize))
	}
	// Every row now satisfies the time condition, so a query returns exactly the rows that it scans.
	if err := db.Writer.Exec("UPDATE events SET time = 0").Error; err != nil {
		t.Fatal(err)
	}
	for _, batchIndex := range []int{0, 9, 24} {
		matchCount := (batchIndex + 1) * batchSize
		scannedCount := len(readTexts(t, log, Query{Until: startTime.Add(time.Duration(batchIndex) * time.Second)}))
		if scannedCount < matchCount || scannedCount > matchCount+eventsPerTimeBound {
			t.Errorf("Until at batch %d scanned %d rows, expected %d to %d", batchIndex, scannedCount, matchCount, matchCount+eventsPerTimeBound)
		}
	}
}

func TestUntilFindsEventsThatWereStoredLate(t *testing.T) {
	const batchCount = 40
	random := rand.New(rand.NewPCG(1, 0))
	log, _ := openTestLog(t, t.TempDir(), workspace.Retention{})
	startTime := time.Now().Add(-time.Hour).Truncate(time.Millisecond)
	var events []Event
	for i := range batchCount {
		offsets := slices.Repeat([]time.Duration{time.Duration(i) * time.Second}, 1+random.IntN(eventsPerTimeBound))
		if random.IntN(4) == 0 {
			offsets[random.IntN(len(offsets))] -= time.Duration(random.IntN(10)) * time.Second
		}
		events = append(events, appendEventsAt(t, log, startTime, offsets)...)
	}
	for second := -1; second <= batchCount; second++ {
		query := Query{Until: startTime.Add(time.Duration(second) * time.Second), Limit: 20}
		var expected []string
		for _, event := range events {
			if !event.Time.After(query.Until) {
				expected = append(expected, event.Text)
			}
		}
		expected = expected[max(0, len(expected)-query.Limit):]
		if got := readTexts(t, log, query); !slices.Equal(got, expected) {
			t.Errorf("texts until second %d = %q, expected %q", second, got, expected)
		}
	}
}
