package dashboard

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/supervisor/project"
)

const (
	// livePollInterval limits the queries per second, so that a burst of events does not slow down recording.
	livePollInterval = 40 * time.Millisecond
	// maxRequestedSeqs exceeds the number of rows that the page displays.
	maxRequestedSeqs = 2000
)

// serveHistory responds with a page of the rows that match the request's filter. With the parameter seqs, the page has
// the current state of those rows. With the parameter whole, it has only the expanded row of the seq that precedes the
// parameter before.
func (s *server) serveHistory(w http.ResponseWriter, r *http.Request, p *project.Project) error {
	values := r.URL.Query()
	filter, err := parseEventFilter(r.Context(), values, p)
	if err != nil {
		return err
	}
	var seqs []int64
	for text := range strings.FieldsSeq(values.Get("seqs")) {
		seqs = append(seqs, parseSeq(text))
	}
	var page rowPage
	switch reader := newRowReader(p, filter); {
	case len(seqs) > maxRequestedSeqs:
		err = apierror.InvalidInput.New("seqs: expected at most %d values, got %d", maxRequestedSeqs, len(seqs)).WithNext("reload the page")
	case len(seqs) > 0:
		page, err = reader.readCurrentRows(r.Context(), seqs)
	case values.Has("whole"):
		page, err = reader.readExpandedRow(r.Context(), filter.query.Before-1)
	default:
		page, err = reader.readPage(r.Context())
	}
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(page) // the client may have disconnected
	return nil
}

// streamEvents sends the newest rows after each write. It reads from the store, so a slow
// client blocks no writer: it skips to the newest rows, and fetches older ones on demand.
func (s *server) streamEvents(ctx context.Context, client stream, p *project.Project) error {
	filter, err := parseEventFilter(ctx, client.query, p)
	if err != nil {
		return err
	}
	for isFirst := true; ; isFirst = false {
		nextWrite := p.Timeline.NextWrite()
		page, err := newRowReader(p, filter).readPage(ctx)
		if err == nil && (isFirst || len(page.Rows) > 0) {
			err = client.sendJSON(ctx, page)
		}
		delay := livePollInterval
		if page.HasMore && !isFirst {
			delay *= 8 // events arrive faster than a user can read them
		}
		if err == nil {
			err = syncutil.Sleep(ctx, delay)
		}
		if err != nil {
			return err
		}
		filter.query.After = page.NextSeq
		select {
		case <-nextWrite:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
