package perf

import (
	"context"
	"slices"
	"strings"
	"time"

	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
)

// Pauses are the times at which a debugger or a browser dialog stopped the app's JavaScript.
type Pauses []time.Time

// ReadPauses returns the pauses that began in span.
func ReadPauses(ctx context.Context, log *timeline.Log, span Span) (Pauses, error) {
	query := span.NewQuery(MaxEventsPerRead, timeline.Line)
	query.Sources = []string{string(timeline.Rnws)}
	query.Grep = jsruntime.PauseNotePrefix
	page, err := log.Read(ctx, query)
	return FindPauses(page.Events), err
}

// FindPauses returns the pauses that events record.
func FindPauses(events []timeline.Event) (pauses Pauses) {
	for _, event := range events {
		if event.Source == timeline.Rnws && event.Kind == timeline.Line && strings.HasPrefix(event.Text, jsruntime.PauseNotePrefix) {
			pauses = append(pauses, event.Time)
		}
	}
	return pauses
}

// HasPauseDuring reports whether a pause started within durationMs of start. The length of such an interval does not
// measure the app's speed.
func (p Pauses) HasPauseDuring(start time.Time, durationMs float64) bool {
	const clockToleranceMs = 50
	return slices.ContainsFunc(p, func(pause time.Time) bool {
		offsetMs := toMilliseconds(pause.Sub(start))
		return offsetMs > -clockToleranceMs && offsetMs < durationMs+clockToleranceMs
	})
}
