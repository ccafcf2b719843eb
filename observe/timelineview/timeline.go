// Package timelineview implements `timeline`, which shows a range of a project's events as causes and effects.
package timelineview

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/perf"
	"rnws/observe/timeline"
)

// ErrNotRecorded distinguishes a range that was not recorded from a range in which nothing happened.
var ErrNotRecorded = apierror.Define("EVIDENCE_NOT_RECORDED", "Nothing was recorded in the range, or its events have been deleted.", "select another range with --since")

// Timeline is `rnws timeline`.
var Timeline = op.Define(op.Spec{
	Name: "timeline", Summary: "Show recent events, grouped by the action that caused them",
	Hint:     "events by cause",
	Examples: []string{"rnws timeline --since 1m"},
	Help: "Shows the last 5 minutes. Each event is indented under the call, press or Fast Refresh that immediately preceded it, " +
		"which indicates a likely cause, not a verified cause. An export is a ZIP file with every event of the range, and its profiles.",
	Tool: "perf", Action: "timeline", Effect: op.Read, Requires: op.Project, Timeout: 3 * time.Minute,
	AcceptsDevice: true, OmitsResultRecord: true, HasAppData: true,
}, runTimeline)

type timelineEnv interface {
	Caller() op.Caller
	DeviceFilter() timeline.DeviceFilter
	Timeline() *timeline.Log
	Perf() *perf.Monitor
	NewArtifact(pattern string) (*os.File, error)
}

type timelineInput struct {
	perf.Bounds
	Span       string `json:"span" help:"show the latest span with this name; see timeline mark" hint:"a mark's name"`
	Session    string `json:"by" help:"show this session's calls and the events in their time range; status lists the session names" op:"cli"`
	Limit      int    `json:"limit" help:"maximum number of events; the newest are shown" short:"n" default:"200" min:"1" max:"100000" op:"cli"`
	Export     bool   `json:"export" help:"save the range as one redacted file" hint:"save to a file"`
	Unredacted bool   `json:"unredacted" help:"also export the artifacts that cannot be redacted: screenshots, videos, heap snapshots and traces" op:"cli"`
}

// maxEvents limits the events that are read for one range.
const maxEvents = 100_000

func runTimeline(ctx context.Context, env timelineEnv, input timelineInput) (TimelineResult, error) {
	span, err := input.resolveSpan(ctx, env.Timeline())
	if err != nil {
		return TimelineResult{}, err
	}
	query := span.NewQuery(maxEvents, perf.AllEventKinds...)
	if !input.Export {
		query.MinLevel = timeline.Info
		query.Limit = min(maxEvents, 10*input.Limit) // most calls are read-only, and buildEntries omits them
	}
	query.Device = env.DeviceFilter()
	page, err := env.Timeline().Read(ctx, query)
	if err != nil {
		return TimelineResult{}, err
	}
	span.Query.Device = query.Device
	wasRecording, err := env.Perf().WasRecording(ctx, env.Timeline(), span)
	if err != nil {
		return TimelineResult{}, err
	}
	if !wasRecording && !slices.ContainsFunc(page.Events, func(event timeline.Event) bool { return event.Source != timeline.Rnws }) {
		return TimelineResult{}, ErrNotRecorded.New("recording was inactive from %s to %s", span.From.Format(time.DateTime), span.To.Format(time.DateTime)).
			WithNext("rnws up, open the app, and repeat the steps")
	}
	result := TimelineResult{From: span.From, To: span.To, Entries: buildEntries(page.Events, input.Session), HasMore: page.HasMore}
	if !wasRecording {
		op.Warn(ctx, "no app was being recorded in this range")
	}
	if input.Export {
		return exportRange(env, result, page.Events, input)
	}
	return result.truncate(input.Limit, env.Caller().MaxReplyBytes), nil
}

func (input timelineInput) resolveSpan(ctx context.Context, log *timeline.Log) (perf.Span, error) {
	bounds := input.Bounds
	var err error
	switch {
	case input.Span != "" && bounds != perf.Bounds{}:
		err = apierror.InvalidInput.New("span cannot be combined with since or until").WithNext("omit --since and --until")
	case input.Span != "":
		bounds, err = findSpanBounds(ctx, log, input.Span)
	case input.Session != "" && bounds == perf.Bounds{}:
		bounds, err = findSessionBounds(ctx, log, input.Session)
	}
	if err != nil {
		return perf.Span{}, err
	}
	return bounds.ResolveSpan(ctx, log, 5*time.Minute)
}

func newTimeBound(instant time.Time) timeline.Bound {
	return timeline.Bound(instant.Format(time.RFC3339Nano))
}

// findSessionBounds returns the range from a session's first stored call to the effects of its last call.
func findSessionBounds(ctx context.Context, log *timeline.Log, session string) (perf.Bounds, error) {
	query := timeline.Query{Kinds: []timeline.Kind{timeline.Call}, Grep: " by " + session + ": ", Limit: 1}
	lastPage, lastErr := log.Read(ctx, query)
	query.Forward = true
	firstPage, err := log.Read(ctx, query)
	if err := cmp.Or(lastErr, err); err != nil {
		return perf.Bounds{}, err
	}
	if len(firstPage.Events) == 0 || len(lastPage.Events) == 0 {
		return perf.Bounds{}, ErrNotRecorded.New("no call of a session named %.100q is stored", session).WithNext("rnws logs --calls shows the sessions' names")
	}
	return perf.Bounds{Since: newTimeBound(newEntry(firstPage.Events[0]).Time), Until: newTimeBound(lastPage.Events[0].Time.Add(effectWindow))}, nil
}
