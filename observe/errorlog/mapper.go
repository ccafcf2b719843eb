package errorlog

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
)

// traceSharingTTL is how long errors with the same stack share one trace. It is short because an edit changes what the
// same positions map to.
const traceSharingTTL = 500 * time.Millisecond

// errorData is the Data of an error event.
type errorData struct {
	Type    Type   `json:"type"`
	TraceID string `json:"trace,omitempty"` // the ID of the error's Trace
}

// Trace contains an error's source-mapped stacks. It is the Data of a Stack event.
type Trace struct {
	ID             string            `json:"trace,omitempty"`
	Stack          []sourcemap.Frame `json:"stack"`
	Components     []sourcemap.Frame `json:"componentStack,omitempty"`
	CodeFrame      string            `json:"codeFrame,omitempty"`
	UnmappedReason string            `json:"unmapped,omitempty"` // why some frames are still bundle positions
}

// Mapper stores a Trace for each error of a project's apps.
type Mapper struct {
	log  *timeline.Log
	maps *sourcemap.Maps

	mu             sync.Mutex        // guards the fields below
	recentTraceIDs map[string]string // trace ids, by bundle run and stack
	resetTime      time.Time         // when recentTraceIDs was last cleared
	pendingIDs     map[string]bool   // the ids of traces that are not stored yet
}

// NewMapper returns a Mapper that stores traces in log.
func NewMapper(log *timeline.Log, sourceMaps *sourcemap.Maps) *Mapper {
	return &Mapper{log: log, maps: sourceMaps, pendingIDs: map[string]bool{}}
}

// ProcessEvent classifies an error before it is stored, and queues its stack for symbolication. It implements
// jsruntime.Hooks.ProcessEvent.
func (m *Mapper) ProcessEvent(event *timeline.Event) {
	if event.Level != timeline.Error || event.Source != timeline.Console || event.Kind != timeline.Line && event.Kind != timeline.Exception {
		return
	}
	report := parseReport(*event)
	if report.Type != Logged {
		event.Kind = timeline.Exception
	}
	event.Text = shortenBundleURLs(unwrapRejection(event.Text))
	event.Data, _ = json.Marshal(errorData{report.Type, m.enqueueTrace(*event, report)}) // cannot fail: the value contains only strings
}

// enqueueTrace returns "" if the error has no stack, or if its bundle run's queue is full.
func (m *Mapper) enqueueTrace(event timeline.Event, report errorReport) (traceID string) {
	if len(report.stack)+len(report.components) == 0 {
		return ""
	}
	key := fmt.Sprint(event.RunID, report.stack, report.components)
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.resetTime) > traceSharingTTL {
		m.recentTraceIDs = map[string]string{}
		m.resetTime = time.Now()
	}
	if m.recentTraceIDs[key] != "" {
		return m.recentTraceIDs[key]
	}
	traceID = rand.Text()[:12]
	labels := timeline.Labels{Source: timeline.Console, Kind: timeline.Stack, Level: timeline.Error, DeviceRef: event.DeviceRef}
	storeTrace := func(ctx context.Context, symbolicator *sourcemap.Symbolicator) {
		data, _ := json.Marshal(newTrace(ctx, symbolicator, traceID, report)) // cannot fail: the value contains only strings and numbers
		m.log.Append(timeline.Event{Labels: labels, Data: data})
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.pendingIDs, traceID)
	}
	if !m.maps.Enqueue(event.RunID, storeTrace) {
		return ""
	}
	m.recentTraceIDs[key] = traceID
	m.pendingIDs[traceID] = true
	return traceID
}

func newTrace(ctx context.Context, symbolicator *sourcemap.Symbolicator, id string, report errorReport) Trace {
	frames, err := symbolicator.Resolve(ctx, slices.Concat(report.stack, report.components))
	trace := Trace{ID: id, Stack: frames[:len(report.stack)], Components: frames[len(report.stack):]}
	if appFrame, ok := sourcemap.FindFirstAppFrame(frames); ok {
		trace.CodeFrame = appFrame.FormatCodeFrame(2)
	}
	if err != nil {
		trace.UnmappedReason = err.Error()
	}
	return trace
}

// waitForPendingTraces waits up to 10 seconds for the queued stacks to be mapped.
func (m *Mapper) waitForPendingTraces(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if len(m.getPendingIDs()) > 0 {
		m.maps.WaitUntilIdle(ctx)
	}
}

// getPendingIDs returns the ids of the traces that are not stored yet.
func (m *Mapper) getPendingIDs() map[string]bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.pendingIDs)
}
