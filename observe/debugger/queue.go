package debugger

import (
	"encoding/json"
	"slices"
	"sync"
)

// engineEvent is a CDP event of the Debugger domain.
type engineEvent struct {
	method string
	params json.RawMessage
}

// eventQueue buffers events between the connection's reader, which must not wait for a session's
// lock, and the session. The zero value is ready to use.
type eventQueue struct {
	mu     sync.Mutex
	events []engineEvent
}

func (q *eventQueue) pushEvent(event engineEvent) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.events = append(q.events, event)
}

// drainEvents removes and returns all events, oldest first.
func (q *eventQueue) drainEvents() []engineEvent {
	q.mu.Lock()
	defer q.mu.Unlock()
	events := q.events
	q.events = nil
	return events
}

func (q *eventQueue) hasEvent(isMatch func(engineEvent) bool) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.ContainsFunc(q.events, isMatch)
}
