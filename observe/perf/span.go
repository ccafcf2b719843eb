package perf

import (
	"context"
	"time"

	"rnws/internal/apierror"
	"rnws/observe/screen"
	"rnws/observe/timeline"
)

// AllEventKinds lists the event kinds that describe the app's activity, for a query that needs all of them.
var AllEventKinds = []timeline.Kind{
	timeline.Line, timeline.Exception, timeline.Build, timeline.Gap, timeline.Call, timeline.Crash, timeline.Binding,
	timeline.Request, timeline.Socket, timeline.Route, timeline.Interaction, timeline.Outcome, timeline.Task, timeline.Refresh, screen.ActionEvent,
}

// Bounds is embedded in an operation's input to select a Span.
type Bounds struct {
	Since timeline.Bound `json:"since" help:"start after this seq, or at an age (5m) or a time (14:30)" hint:"seq or age (5m)"`
	Until timeline.Bound `json:"until" help:"end before this seq, or at an age or a time" hint:"seq or age"`
}

// Span is a range of the timeline, with its start and end times.
type Span struct {
	Query    timeline.Query
	From, To time.Time
}

// NewRecentSpan returns the span of the given duration that ends now.
func NewRecentSpan(duration time.Duration) Span {
	now := time.Now()
	return Span{Query: timeline.Query{Since: now.Add(-duration)}, From: now.Add(-duration), To: now}
}

// ResolveSpan converts the bounds to a Span. If Since is empty, the span lasts defaultDuration.
func (b Bounds) ResolveSpan(ctx context.Context, log *timeline.Log, defaultDuration time.Duration) (span Span, err error) {
	if err := span.Query.SetRange(b.Since, b.Until); err != nil {
		return span, err
	}
	readEventTime := func(query timeline.Query, fallback time.Time) time.Time {
		query.Kinds = AllEventKinds
		query.Limit = 1
		page, readErr := log.Read(ctx, query)
		if readErr != nil {
			err = readErr
		}
		if len(page.Events) == 0 {
			return fallback
		}
		return page.Events[0].Time
	}
	span.From = span.Query.Since
	span.To = time.Now()
	if span.Query.Before > 0 {
		span.To = readEventTime(timeline.Query{After: span.Query.Before - 1, Forward: true}, span.To)
	} else if until := span.Query.Until; !until.IsZero() && until.Before(span.To) {
		span.To = until
	}
	if b.Since == "" {
		span.From = span.To.Add(-defaultDuration)
		span.Query.Since = span.From
	} else if span.From.IsZero() {
		span.From = readEventTime(timeline.Query{Before: span.Query.After + 1}, time.Unix(0, 0))
	}
	if err == nil && span.From.After(span.To) {
		err = apierror.InvalidInput.New("the range starts at %s, which is after its end", span.From.Format(time.DateTime)).
			WithNext("pass an earlier --since")
	}
	return span, err
}

// NewQuery returns a query for the span's newest limit events of the given kinds.
func (s Span) NewQuery(limit int, kinds ...timeline.Kind) timeline.Query {
	s.Query.Limit = limit
	s.Query.Kinds = kinds
	return s.Query
}
