package dashboard

import (
	"context"
	"errors"
	"slices"
	"testing"

	"rnws/observe/timeline"
	"rnws/observe/timeline/timelinetest"
)

const storedEventCount = 4 * minWindowSize

// newTextReader returns a reader whose text filter matches the events with matchingSeqs. Every tenth event is a call,
// which the store returns whether or not it matches.
func newTextReader(t *testing.T, matchingSeqs []int64) rowReader {
	t.Helper()
	log := timelinetest.Open(t)
	for seq := int64(1); seq <= storedEventCount; seq++ {
		text := "other"
		if slices.Contains(matchingSeqs, seq) {
			text = "searched"
		}
		if seq%10 == 0 {
			log.Append(timeline.CallRecord{Operation: "tap", Result: text}.ToEvent())
		} else {
			log.Append(timeline.NewNote(timeline.Info, "%s", text))
		}
	}
	filter := eventFilter{lowerText: "searched"}
	filter.query = timeline.Query{
		Calls: true, MatchesLabels: filter.matchesLabels, Grep: filter.lowerText, IsGrepExempt: filter.isGrepExempt, Limit: pageSize,
	}
	return rowReader{filter: filter, log: log}
}

// readAllSeqs reads every page of reader as the page's script does, and returns the seqs of the rows.
func readAllSeqs(t *testing.T, reader rowReader) (seqs []int64) {
	t.Helper()
	for {
		page, err := reader.readPage(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, pageRow := range page.Rows {
			seqs = append(seqs, pageRow.Seq)
		}
		switch {
		case !page.HasMore:
			slices.Sort(seqs)
			return seqs
		case reader.filter.query.Forward:
			reader.filter.query.After = page.NextSeq
		default:
			reader.filter.query.Before = page.Rows[0].Seq
		}
	}
}

func TestPagesContainEachMatchOnce(t *testing.T) {
	matchingSeqs := []int64{1, minWindowSize, minWindowSize + 1}
	for seq := int64(5000); seq < 5000+3*pageSize; seq++ {
		matchingSeqs = append(matchingSeqs, seq)
	}
	matchingSeqs = append(matchingSeqs, 3*minWindowSize, 3*minWindowSize+1, storedEventCount)
	reader := newTextReader(t, matchingSeqs)
	sparseQuery := reader.filter.query
	sparseQuery.IsGrepExempt = nil // leaves windows without any event
	for _, query := range []timeline.Query{reader.filter.query, sparseQuery} {
		for _, bounds := range [][2]int64{{0, 0}, {-1, 0}, {1, storedEventCount}, {0, minWindowSize + 1}, {minWindowSize, 5200}, {storedEventCount, 0}} {
			query.After, query.Before = bounds[0], bounds[1]
			expectedSeqs := slices.DeleteFunc(slices.Clone(matchingSeqs), func(seq int64) bool {
				return seq <= query.After || query.Before > 0 && seq >= query.Before || query.IsGrepExempt == nil && seq%10 == 0
			})
			for _, isForward := range []bool{false, true} {
				query.Forward = isForward
				reader.filter.query = query
				seqs := readAllSeqs(t, reader)
				if !slices.Equal(seqs, expectedSeqs) {
					t.Errorf("bounds %v, forward %t: expected seqs %v, got %v", bounds, isForward, expectedSeqs, seqs)
				}
			}
		}
	}
}

func TestRequestStartIsGrepExemptOnlyIfItsRowCanDiffer(t *testing.T) {
	startLabels := timeline.Labels{Source: timeline.Console, Kind: timeline.Request, Level: timeline.Debug, Stream: timeline.Network}
	for text, expected := range map[string]bool{"unfin": true, "pending (mock": true, "netw": true, "/orders": false} {
		isExempt := eventFilter{lowerText: text}.isGrepExempt(startLabels)
		if isExempt != expected {
			t.Errorf("text %q: expected %t, got %t", text, expected, isExempt)
		}
	}
}

func TestCanceledSearchStops(t *testing.T) {
	reader := newTextReader(t, nil)
	page, err := reader.readPage(t.Context()) // also commits the events
	if err != nil || page.NextSeq != storedEventCount {
		t.Fatalf("expected NextSeq %d, got %d and error %v", storedEventCount, page.NextSeq, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := reader.readPage(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("expected context.Canceled, got %v", err)
	}
}
