package dashboard

import (
	"context"

	"rnws/observe/timeline"
)

// minWindowSize is the smallest number of seqs that one query of an eventScanner covers.
const minWindowSize = 2048

// eventScanner reads the consecutive pages of a query. SQLite scans each label set until it has found a page of
// matches, so without a bound every page would scan all events of the label sets that lack the query's text. Each query
// is therefore limited to a window of twice the seqs that the previous one covered, which keeps the total cost linear.
type eventScanner struct {
	log        *timeline.Log
	query      timeline.Query // After and Before bound the seqs that remain
	windowSize int64
}

func newEventScanner(log *timeline.Log, query timeline.Query) *eventScanner {
	query.After = max(query.After, 0)
	return &eventScanner{log: log, query: query, windowSize: minWindowSize}
}

// readNextPage returns the next events in the query's direction. HasMore is set while seqs remain to be scanned, so a
// page can be empty without being the last.
func (s *eventScanner) readNextPage(ctx context.Context) (timeline.Page, error) {
	if err := ctx.Err(); err != nil { // Log.Read checks ctx only while it waits for a write
		return timeline.Page{}, err
	}
	if s.query.Forward {
		return s.readNewerPage(ctx)
	}
	return s.readOlderPage(ctx)
}

func (s *eventScanner) readNewerPage(ctx context.Context) (timeline.Page, error) {
	lastSeq := s.query.After + s.windowSize
	windowQuery := s.query
	if windowQuery.Before <= 0 || windowQuery.Before > lastSeq {
		windowQuery.Before = lastSeq + 1
	}
	page, err := s.log.Read(ctx, windowQuery)
	page.HasMore = page.HasMore || page.NextSeq == lastSeq
	s.windowSize = max(minWindowSize, 2*(page.NextSeq-s.query.After))
	s.query.After = page.NextSeq
	return page, err
}

func (s *eventScanner) readOlderPage(ctx context.Context) (timeline.Page, error) {
	lastSeq := s.log.LatestSeq()
	if s.query.Before > 0 {
		lastSeq = min(lastSeq, s.query.Before-1)
	}
	windowQuery := s.query
	windowQuery.After = max(s.query.After, lastSeq-s.windowSize)
	page, err := s.log.Read(ctx, windowQuery)
	if page.HasMore {
		s.query.Before = page.Events[0].Seq
	} else {
		s.query.Before = windowQuery.After + 1
		page.HasMore = windowQuery.After > s.query.After
	}
	s.windowSize = max(minWindowSize, 2*(lastSeq+1-s.query.Before))
	return page, err
}
