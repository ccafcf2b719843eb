package network

import (
	"context"
	"fmt"

	"rnws/observe/timeline"
)

// IsStartEvent reports whether labels are those of the event that a request stores when it starts.
func IsStartEvent(labels timeline.Labels) bool {
	return labels.Kind == timeline.Request && labels.Level == timeline.Debug
}

// EndIndex finds out which requests have ended, for start events in any order. It reads each end event at most once,
// and does not see the ends that are stored after it has reached the newest event.
type EndIndex struct {
	monitor           *Monitor
	endedKeys         map[string]bool
	afterSeq, lastSeq int64 // endedKeys covers the events after afterSeq, up to and including lastSeq
	isComplete        bool  // lastSeq is the newest event
}

// NewEndIndex returns an empty EndIndex. It is not safe for concurrent use.
func (m *Monitor) NewEndIndex() *EndIndex {
	return &EndIndex{monitor: m, endedKeys: map[string]bool{}}
}

// FindUnendedRequest returns the request of startEvent, which is Pending or Unfinished, if its end is not stored.
func (x *EndIndex) FindUnendedRequest(ctx context.Context, startEvent timeline.Event) (request Request, isUnended bool, err error) {
	if x.afterSeq == 0 {
		x.afterSeq, x.lastSeq = startEvent.Seq, startEvent.Seq
	}
	if startEvent.Seq < x.afterSeq {
		query := timeline.Query{Kinds: []timeline.Kind{timeline.Request}, MinLevel: timeline.Info, After: startEvent.Seq, Before: x.afterSeq + 1}
		if err := x.monitor.forEachEvent(ctx, query, x.addEnd); err != nil {
			return Request{}, false, err
		}
		x.afterSeq = startEvent.Seq
	}
	key := getEventKey(startEvent)
	for !x.endedKeys[key] && !x.isComplete {
		const pageSize = 256
		page, err := x.monitor.log.Read(ctx, timeline.Query{Kinds: []timeline.Kind{timeline.Request}, MinLevel: timeline.Info, After: x.lastSeq, Forward: true, Limit: pageSize})
		if err != nil {
			return Request{}, false, err
		}
		for _, event := range page.Events {
			x.addEnd(event)
		}
		x.lastSeq, x.isComplete = page.NextSeq, !page.HasMore
	}
	if x.endedKeys[key] {
		return Request{}, false, nil
	}
	request, isUnended = x.monitor.parseRequest(startEvent)
	return request, isUnended, nil
}

func (x *EndIndex) addEnd(event timeline.Event) bool {
	x.endedKeys[getEventKey(event)] = true
	return true
}

// FormatStartLine is like FormatLine, without the duration, for a request that has not ended.
func (e Exchange) FormatStartLine() string {
	return fmt.Sprintf("%s %s%s %s%s", e.formatMethod(), e.getDisplayURL(), e.formatOperations(), e.formatOutcome(), e.formatNotes())
}
