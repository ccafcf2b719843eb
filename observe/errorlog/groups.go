package errorlog

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
)

// maxReadEvents limits how many of the newest errors are grouped.
const maxReadEvents = 10_000

var errorKinds = []timeline.Kind{timeline.Line, timeline.Exception, timeline.Build, timeline.Crash}

// Group counts the errors that have the same type, normalized message and location. Its message and trace are those of
// the latest error.
type Group struct {
	Type      Type      `json:"type"`
	Message   string    `json:"message"`
	Location  string    `json:"place,omitempty"` // the innermost frame in the app's code
	Count     int       `json:"count"`
	FirstTime time.Time `json:"first"`
	LastTime  time.Time `json:"last"`
	Seq       int64     `json:"seq"` // describes the latest error
	timeline.DeviceRef
	Edit *Edit `json:"edit,omitempty"` // the first edit after the latest error
	Trace
}

// Groups contains the error groups in a range of the timeline.
type Groups struct {
	Groups    []Group `json:"errors" redact:"-"` // latest first; redacted when stored
	NextSeq   int64   `json:"next"`
	IsPartial bool    `json:"partial,omitempty"` // the range contains earlier errors, which are not counted
}

// ReadGroups groups the errors that match the query's bounds, device and text.
func (m *Mapper) ReadGroups(ctx context.Context, query timeline.Query) (Groups, error) {
	m.waitForPendingTraces(ctx)
	query.MinLevel = timeline.Error
	query.Forward = false
	query.Limit = maxReadEvents
	query.Kinds = errorKinds
	page, err := m.log.Read(ctx, query)
	result := Groups{Groups: []Group{}, NextSeq: page.NextSeq, IsPartial: page.HasMore}
	if err != nil || len(page.Events) == 0 {
		return result, err
	}
	traces, err := m.readTraces(ctx, page.Events[0], query.Device)

	indexByKey := map[[5]string]int{}
	for _, event := range slices.Backward(page.Events) {
		group, isError := newGroup(event, traces)
		if !isError {
			continue
		}
		key := [...]string{string(group.Type), timeline.NormalizeText(group.Message), group.Location, group.DeviceID, string(group.Platform)}
		index, ok := indexByKey[key]
		if !ok {
			index = len(result.Groups)
			indexByKey[key] = index
			result.Groups = append(result.Groups, group)
		}
		result.Groups[index].Count++
		result.Groups[index].FirstTime = event.Time
	}
	return result, cmp.Or(err, m.attachEdits(ctx, query, result.Groups))
}

// traceSet contains the traces for a range of errors.
type traceSet struct {
	tracesByID map[string]Trace
	pendingIDs map[string]bool
	isPartial  bool
}

// readTraces reads the traces of oldestError and of later errors. A shared trace can be stored shortly before an error
// that uses it.
func (m *Mapper) readTraces(ctx context.Context, oldestError timeline.Event, device timeline.DeviceFilter) (traceSet, error) {
	pendingIDs := m.getPendingIDs() // read first, so that a trace stored in the meantime is in at least one of the two sets
	page, err := m.log.Read(ctx, timeline.Query{
		Kinds: []timeline.Kind{timeline.Stack}, MinLevel: timeline.Error, Since: oldestError.Time.Add(-10 * traceSharingTTL), Device: device, Limit: maxReadEvents,
	})
	result := traceSet{map[string]Trace{}, pendingIDs, page.HasMore}
	for _, event := range page.Events {
		var trace Trace
		if json.Unmarshal(event.Data, &trace) == nil && trace.ID != "" {
			result.tracesByID[trace.ID] = trace
		}
	}
	return result, err
}

// explainMissingTrace returns the reason why an error that has a stack has no stored trace.
func (t traceSet) explainMissingTrace(event timeline.Event, id string) string {
	switch {
	case t.pendingIDs[id]:
		return "rnws is still reading the app's source map: retry in a moment"
	case id == "" && len(event.Data) > 0:
		return fmt.Sprintf("the error occurred while %d other stacks were waiting to be mapped: reproduce it in isolation", sourcemap.MaxQueuedJobs)
	case id != "" && t.isPartial:
		return "too many later stacks are stored to find this error's stack: reproduce the error"
	default:
		return "rnws could not read the app's source map when the error occurred"
	}
}

// ParseMessage returns the type of an error event and its message without the stack. isError is false for an event that
// `errors` does not list.
func ParseMessage(event timeline.Event) (errorType Type, message string, isError bool) {
	if event.Level < timeline.Error || !slices.Contains(errorKinds, event.Kind) {
		return "", "", false
	}
	group, isError := newGroup(event, traceSet{})
	return group.Type, group.Message, isError
}

func newGroup(event timeline.Event, traces traceSet) (group Group, isError bool) {
	group = Group{Message: event.Text, LastTime: event.Time, Seq: event.Seq, DeviceRef: event.DeviceRef, Trace: Trace{Stack: []sourcemap.Frame{}}}
	switch {
	case event.Kind == timeline.Build:
		group.Type = Build
		group.Message, _ = sourcemap.ParseStack(event.Text) // drop the bundler's internal stack
		return group, true
	case event.Kind == timeline.Crash:
		group.Type = Crash
		return group, true
	case event.Source != timeline.Console || IsRethrownBuildError(event):
		return group, false
	}

	report := parseReport(event)
	data := errorData{Type: report.Type}
	_ = json.Unmarshal(event.Data, &data) // an echo from Metro's output has no Data
	group.Type = data.Type
	group.Message = report.message
	if trace, ok := traces.tracesByID[data.TraceID]; ok {
		group.Trace = trace
	} else if len(report.stack) > 0 {
		group.UnmappedReason = traces.explainMissingTrace(event, data.TraceID)
		for _, position := range report.stack {
			group.Stack = append(group.Stack, sourcemap.NewUnmappedFrame(position))
		}
	}
	if appFrame, ok := sourcemap.FindFirstAppFrame(slices.Concat(group.Stack, group.Components)); ok {
		group.Location = appFrame.Location()
	}
	return group, true
}
