package timelineview

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/perf"
	"rnws/observe/timeline"
)

// Mark is `rnws timeline mark`.
var Mark = op.Define(op.Spec{
	Name: "timeline mark", Summary: "Start a named span of the timeline",
	Hint:     "starts a span",
	Examples: []string{"rnws timeline mark checkout"},
	Help:     "The span lasts until the session's next mark. A mark without a name only ends the current span.",
	Tool:     "profile", Action: "mark", Effect: op.Act, Requires: op.Project, Timeout: 10 * time.Second,
}, runMark)

const markPrefix = "mark: "

// MarkResult is the output of Mark, and the Data of its event.
type MarkResult struct {
	Span    string `json:"span"`
	Session string `json:"session"`
}

// Text returns the command that shows the span.
func (r MarkResult) Text() string {
	if r.Span == "" {
		return "ended the span"
	}
	return "began a span; see it with: rnws timeline --span " + apierror.QuoteShellArg(r.Span)
}

type markEnv interface {
	Session() binding.Session
	Timeline() *timeline.Log
}

type markInput struct {
	Span string `json:"span" help:"the name of the span to start" hint:"mark's name" op:"positional"`
}

func runMark(_ context.Context, env markEnv, input markInput) (MarkResult, error) {
	const maxNameBytes = 100
	result := MarkResult{Span: strings.TrimSpace(input.Span), Session: env.Session().Name}
	if len(result.Span) > maxNameBytes {
		return result, apierror.InvalidInput.New("span: expected at most %d bytes, got %d", maxNameBytes, len(result.Span)).WithNext("use a shorter name")
	}
	event := timeline.NewNote(timeline.Info, "%s%s", markPrefix, cmp.Or(result.Span, "end of the span"))
	event.Data, _ = json.Marshal(result) // cannot fail: the value contains only strings
	return result, env.Timeline().AppendAndWait(event)
}

func findSpanBounds(ctx context.Context, log *timeline.Log, name string) (perf.Bounds, error) {
	const pageSize = 1000
	query := timeline.Query{Sources: []string{string(timeline.Rnws)}, Kinds: []timeline.Kind{timeline.Line}, Grep: markPrefix, Limit: pageSize}
	nextMarkBounds := map[string]timeline.Bound{} // keyed by session
	for {
		page, err := log.Read(ctx, query)
		for _, event := range slices.Backward(page.Events) {
			var mark MarkResult
			query.Before = event.Seq
			if json.Unmarshal(event.Data, &mark) != nil {
				continue
			}
			if strings.EqualFold(mark.Span, strings.TrimSpace(name)) {
				return perf.Bounds{Since: newTimeBound(event.Time), Until: nextMarkBounds[mark.Session]}, nil
			}
			nextMarkBounds[mark.Session] = newTimeBound(event.Time)
		}
		if err != nil || !page.HasMore {
			return perf.Bounds{}, cmp.Or[error](err, ErrNotRecorded.New("no span named %.100q is stored", name).WithNext("rnws timeline mark %s", apierror.QuoteShellArg(name)))
		}
	}
}
