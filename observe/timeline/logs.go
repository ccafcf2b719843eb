package timeline

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/textfmt"
)

// Logs defines the `rnws logs` operation.
var Logs = op.Define(op.Spec{
	Name:     "logs",
	Summary:  "Read a project's stored Metro output, console messages and errors",
	Examples: []string{"rnws logs --level warn --since 5m", "rnws logs --follow --grep checkout"},
	Help: "Shows the newest events, oldest first, even after the app or Metro exits. With --since it shows the " +
		"oldest events after that bound: pass a reply's next as --since to page, or 0 to start at the beginning. " +
		"--device selects the events of the named devices, and errors whose device is unknown, such as a failed build.",
	Tool: "logs", Effect: op.Read, Requires: op.Project, Timeout: time.Minute, IsStreaming: true, OmitsResultRecord: true, HasAppData: true, AcceptsDevice: true,
}, runLogs)

type logsEnv interface {
	Caller() op.Caller
	DeviceFilter() DeviceFilter
	Timeline() *Log
}

// Range contains the input fields that filter events by text and time.
type Range struct {
	Grep  string `json:"grep" help:"show only events that contain this text (case-insensitive)" hint:"literal text"`
	Since Bound  `json:"since" help:"start after this seq, or at an age (5m) or a time (14:30, 2027-01-02T14:30:00Z)" hint:"seq or age (5m)"`
	Until Bound  `json:"until" help:"end before this seq, or at an age or a time" hint:"seq or age"`
}

type logsInput struct {
	Range
	Level   string   `json:"level" help:"minimum severity level" hint:"minimum" enum:"debug,info,warn,error" default:"debug"`
	Source  []string `json:"source" help:"show only events from these sources" hint:"only these" enum:"metro,console,native,service,rnws"`
	Stream  string   `json:"stream" help:"show only this output stream of Metro or a service, or all requests (default: only failed requests)" hint:"network: all requests" enum:"stdout,stderr,network"`
	Limit   int      `json:"limit" help:"maximum number of events" hint:"max rows" short:"n" default:"100" min:"1" max:"1000000"`
	Calls   bool     `json:"calls" help:"include the project's rnws calls" hint:"rnws calls too"`
	Summary bool     `json:"summary" help:"group events that differ only in numbers, sorted by severity and count" hint:"group repeats"`
	Follow  bool     `json:"follow" help:"stream new events" short:"f" op:"cli"`
}

// GetTimeout returns 0, which disables the timeout, if Follow is set.
func (input logsInput) GetTimeout(defaultTimeout time.Duration) time.Duration {
	if input.Follow {
		return 0
	}
	return defaultTimeout
}

// Bound is one end of a range of events: a seq, an age or a time.
type Bound string

// UnmarshalJSON accepts a string or a number, because the next field of a reply is a number.
func (b *Bound) UnmarshalJSON(data []byte) error {
	*b = Bound(strings.TrimSpace(strings.Trim(string(data), `"`)))
	return nil
}

func (b Bound) parseSeqOrTime(now time.Time) (seq int64, timestamp time.Time, err error) {
	text := string(b)
	if text == "" {
		return 0, time.Time{}, nil
	}
	if seq, err := strconv.ParseInt(text, 10, 64); err == nil && seq >= 0 {
		return seq, time.Time{}, nil
	}
	if age, err := op.ParseDuration(text); err == nil {
		return 0, now.Add(-age), nil
	}
	today := now.Format(time.DateOnly) + " "
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		for _, candidate := range []string{strings.ToUpper(text), today + text} {
			if timestamp, err := time.ParseInLocation(layout, candidate, now.Location()); err == nil {
				return 0, timestamp, nil
			}
		}
	}
	return 0, time.Time{}, apierror.InvalidInput.New("%.60q is not a seq (120), an age (5m) or a time (14:30, 2027-01-02T14:30:00Z)", text).
		WithNext("rnws logs --help")
}

// BuildQuery returns the query for this range on the devices that device selects.
func (r Range) BuildQuery(device DeviceFilter) (query Query, err error) {
	const maxGrepBytes = 1000
	if len(r.Grep) > maxGrepBytes {
		return query, apierror.InvalidInput.New("grep is %d bytes long; the limit is %d", len(r.Grep), maxGrepBytes).WithNext("pass a shorter --grep text")
	}
	query = Query{Device: device, Grep: r.Grep, Forward: r.Since != ""}
	err = query.SetRange(r.Since, r.Until)
	return query, err
}

// SetRange sets the query's seq and time bounds from since and until.
func (q *Query) SetRange(since, until Bound) (err error) {
	q.After, q.Since, err = since.parseSeqOrTime(time.Now())
	if err != nil {
		return err
	}
	q.Before, q.Until, err = until.parseSeqOrTime(time.Now())
	return err
}

func runLogs(ctx context.Context, env logsEnv, input logsInput) (LogsResult, error) {
	query, err := input.BuildQuery(env.DeviceFilter())
	if err != nil {
		return LogsResult{}, err
	}
	query.Sources = input.Source
	query.MinLevel = ParseLevel(input.Level)
	query.Stream = input.Stream
	query.Calls = input.Calls
	query.Limit = input.Limit
	switch {
	case input.Follow && input.Summary:
		return LogsResult{}, apierror.InvalidInput.New("--follow and --summary cannot be combined").WithNext("omit --follow or --summary")
	case input.Follow:
		return LogsResult{}, StreamEvents(ctx, env.Timeline(), query, "")
	case input.Summary:
		return summarizeEvents(ctx, env.Timeline(), query, env.Caller().MaxReplyBytes)
	}
	page, err := env.Timeline().Read(ctx, query)
	result := LogsResult{Events: page.Events, NextSeq: page.NextSeq, HasMore: page.HasMore, isForward: query.Forward}
	return result.truncateToBudget(env.Caller().MaxReplyBytes), err
}

// StreamEvents emits the events that match query and then each new match, until ctx ends. A non-empty label prefixes
// every line.
func StreamEvents(ctx context.Context, log *Log, query Query, label string) error {
	emitPage := func(page Page) error {
		return op.Emit(ctx, LogsResult{Events: page.Events, NextSeq: page.NextSeq, Project: label})
	}
	if !query.Forward {
		page, err := log.Read(ctx, query)
		if err == nil && len(page.Events) > 0 {
			err = emitPage(page)
		}
		if err != nil {
			return err
		}
		query.After = page.NextSeq
	}
	return log.Follow(ctx, query, emitPage)
}

// LogsResult is one page of `rnws logs`.
type LogsResult struct {
	Events  []Event `json:"events" redact:"-"` // already redacted when the events were stored
	NextSeq int64   `json:"next"`
	HasMore bool    `json:"more"`
	Project string  `json:"project,omitempty"` // set only when several projects share a stream

	Groups            []EventGroup `json:"groups,omitempty" redact:"-"` // replaces Events in a summary
	OmittedGroupCount int          `json:"omitted,omitempty"`           // the number of groups that the limit excluded

	isForward bool
}

// truncateToBudget drops events until the text fits in maxBytes. It drops them in the paging direction, so that the
// next page starts exactly where the text ends.
func (result LogsResult) truncateToBudget(maxBytes int) LogsResult {
	if maxBytes == 0 {
		return result
	}
	const lineOverheadBytes, footerBytes = 28, 100
	replyBudget := textfmt.NewBudget(maxBytes, footerBytes)
	eventCount := 0
	for ; eventCount < len(result.Events); eventCount++ {
		event := result.Events[len(result.Events)-1-eventCount]
		if result.isForward {
			event = result.Events[eventCount]
		}
		lineBytes := lineOverheadBytes + len(event.DeviceLabel) + len(event.Text) + len(continuationIndent)*strings.Count(event.Text, "\n")
		if !replyBudget.Consume(lineBytes) && eventCount > 0 {
			break
		}
	}
	switch {
	case eventCount == len(result.Events):
	case result.isForward:
		result.Events = result.Events[:eventCount]
		result.NextSeq = result.Events[eventCount-1].Seq
		result.HasMore = true
	default:
		result.Events = result.Events[len(result.Events)-eventCount:]
		result.HasMore = true
	}
	return result
}

// continuationIndent prefixes every line of an event after the first, so that event text cannot be mistaken for
// another event.
const continuationIndent = "    "

// Text returns one line per event. Device labels appear only if the events come from several devices.
func (result LogsResult) Text() string {
	if len(result.Groups)+result.OmittedGroupCount > 0 {
		return result.formatSummary()
	}
	if len(result.Events) == 0 {
		return fmt.Sprintf("no events match; later ones: --since %d", result.NextSeq)
	}
	var text []byte
	hasSeveralDevices := result.hasSeveralDevices()
	today := time.Now().Format(time.DateOnly)
	previousDate := ""
	for _, event := range result.Events {
		date := event.Time.Format(time.DateOnly)
		if date != previousDate && (previousDate != "" || date != today) {
			text = append(text, "-- "+date+"\n"...)
			previousDate = date
		}
		if result.Project != "" {
			text = append(text, result.Project+" "...)
		}
		text = event.Time.AppendFormat(text, "15:04:05.000 ")
		text = append(text, string(event.Source)+" "+event.Level.String()+" "...)
		if hasSeveralDevices && event.DeviceLabel != "" {
			text = append(text, "["+event.DeviceLabel+"] "...)
		}
		text = append(append(text, strings.ReplaceAll(event.Text, "\n", "\n"+continuationIndent)...), '\n')
	}
	if slices.ContainsFunc(result.Events, hasBundleStack) {
		text = append(text, "-- rnws errors shows these stacks as source lines\n"...)
	}
	switch {
	case result.HasMore && result.isForward:
		text = fmt.Appendf(text, "-- more follow: --since %d", result.NextSeq)
	case result.HasMore:
		text = fmt.Appendf(text, "-- earlier events: --until %d; later ones: --since %d", result.Events[0].Seq, result.NextSeq)
	}
	return strings.TrimSuffix(string(text), "\n")
}

func (result LogsResult) hasSeveralDevices() bool {
	firstIndex := slices.IndexFunc(result.Events, func(event Event) bool { return event.DeviceLabel != "" })
	return firstIndex >= 0 && slices.ContainsFunc(result.Events, func(event Event) bool {
		return event.DeviceLabel != "" && event.DeviceKey() != result.Events[firstIndex].DeviceKey()
	})
}

// hasBundleStack reports whether event is an app's error whose text has positions in a bundle.
func hasBundleStack(event Event) bool {
	return event.Source == Console && event.Level == Error && strings.Contains(event.Text, ".bundle:")
}
