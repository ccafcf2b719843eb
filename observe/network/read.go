package network

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"rnws/internal/apierror"
	"rnws/observe/timeline"
)

// ErrRequestNotFound is returned for an ID that is not a stored request.
var ErrRequestNotFound = apierror.Define("REQUEST_NOT_FOUND", "No stored request has that id.", "rnws net")

// ReadRequests returns the newest rangeQuery.Limit requests in a range of the timeline, ordered by their end. It uses
// Device, After, Before, Since, Until and Limit of rangeQuery. A request is included if its start or its end is in the
// range, and is returned in its latest state.
func (m *Monitor) ReadRequests(ctx context.Context, rangeQuery timeline.Query) ([]Request, error) {
	var requests []Request
	err := m.forEachRequest(ctx, rangeQuery, true, func(request Request) bool {
		requests = append(requests, request)
		return len(requests) != rangeQuery.Limit
	})
	slices.SortFunc(requests, func(a, b Request) int { return int(a.ID - b.ID) })
	return requests, err
}

// forEachRequest visits each request once, newest first, until visit returns false. A request that ends after the
// range is visited only if includesLateEnds is set.
func (m *Monitor) forEachRequest(ctx context.Context, query timeline.Query, includesLateEnds bool, visit func(Request) bool) error {
	hasUpperBound := query.Before > 0 || !query.Until.IsZero()
	query.Kinds = []timeline.Kind{timeline.Request}
	endedKeys := map[string]bool{}
	var readErr error
	err := m.forEachEvent(ctx, query, func(event timeline.Event) bool {
		if event.Level == timeline.Debug && endedKeys[getEventKey(event)] {
			delete(endedKeys, getEventKey(event))
			return true
		}
		request, isValid := m.parseRequest(event)
		if request.hasEnded() {
			endedKeys[request.Key] = true
		} else if hasUpperBound {
			request, readErr = m.findLatestState(ctx, request)
		}
		return readErr == nil && (!isValid || !includesLateEnds && request.ID != event.Seq || visit(request))
	})
	return cmp.Or(err, readErr)
}

// forEachEvent visits the events that query selects, newest first, until visit returns false.
func (m *Monitor) forEachEvent(ctx context.Context, query timeline.Query, visit func(timeline.Event) bool) error {
	const firstPageSize = 128
	const maxPageSize = 2000
	query.Forward = false
	query.Limit = firstPageSize
	for {
		page, err := m.log.Read(ctx, query)
		if err != nil {
			return err
		}
		for _, event := range slices.Backward(page.Events) {
			if !visit(event) {
				return nil
			}
		}
		if !page.HasMore {
			return nil
		}
		query.Before = page.Events[0].Seq
		query.Limit = min(4*query.Limit, maxPageSize)
	}
}

// getEventKey extracts the key, which is the first JSON member of event.Data. This avoids decoding half of all events.
func getEventKey(event timeline.Event) string {
	const prefixLength = len(`{"key":"`)
	key := event.Data[min(prefixLength, len(event.Data)):]
	return string(key[:max(0, slices.Index(key, '"'))])
}

func (r Request) hasEnded() bool { return r.State != Pending && r.State != Unfinished }

func (m *Monitor) parseRequest(event timeline.Event) (request Request, isValid bool) {
	request = Request{ID: event.Seq, DeviceRef: event.DeviceRef}
	isValid = json.Unmarshal(event.Data, &request.Exchange) == nil
	request.StartTime = event.Time.Add(-request.Duration())
	switch {
	case request.State != Pending:
	case m.runs.isLive(request.RunID()):
		request.Milliseconds = float64(time.Since(request.StartTime).Milliseconds())
	default:
		request.State = Unfinished
	}
	return request, isValid
}

// findLatestState returns the stored end of startRequest, or startRequest itself if it has not ended.
func (m *Monitor) findLatestState(ctx context.Context, startRequest Request) (Request, error) {
	query := timeline.Query{
		Kinds: []timeline.Kind{timeline.Request}, MinLevel: timeline.Info,
		After: startRequest.ID, Forward: true, Limit: 64,
	}
	for ; ; query.Limit = 1000 {
		page, err := m.log.Read(ctx, query)
		if index := slices.IndexFunc(page.Events, func(event timeline.Event) bool { return getEventKey(event) == startRequest.Key }); index >= 0 {
			endRequest, _ := m.parseRequest(page.Events[index])
			return endRequest, nil
		}
		if err != nil || !page.HasMore {
			return startRequest, err
		}
		query.After = page.NextSeq
	}
}

// findRequest returns the latest state of the request whose start or end event has the sequence number id.
func (m *Monitor) findRequest(ctx context.Context, id int64) (Request, error) {
	page, err := m.log.Read(ctx, timeline.Query{Kinds: []timeline.Kind{timeline.Request}, After: id - 1, Before: id + 1, Limit: 1})
	if err != nil {
		return Request{}, err
	}
	if len(page.Events) == 0 || page.Events[0].Seq != id {
		return Request{}, ErrRequestNotFound.New("no stored request has the id %d", id).WithNext("rnws net")
	}
	request, _ := m.parseRequest(page.Events[0])
	if request.hasEnded() {
		return request, nil
	}
	return m.findLatestState(ctx, request)
}

// ReadGaps returns the messages of the latest few distinct gaps in a range of the timeline.
func (m *Monitor) ReadGaps(ctx context.Context, rangeQuery timeline.Query) ([]string, error) {
	const maxGaps = 3
	page, err := m.log.Read(ctx, timeline.Query{
		Kinds: []timeline.Kind{timeline.Gap}, Limit: 20,
		After: rangeQuery.After, Before: rangeQuery.Before, Since: rangeQuery.Since, Until: rangeQuery.Until,
	})
	gaps := []string{}
	for _, event := range slices.Backward(page.Events) {
		if len(gaps) < maxGaps && !slices.Contains(gaps, event.Text) {
			gaps = append(gaps, event.Text)
		}
	}
	return gaps, err
}
