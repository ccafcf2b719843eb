package lifecycle

import (
	"context"
	"fmt"
	"sync"

	"rnws/internal/op"
	"rnws/internal/syncutil"
	"rnws/lifecycle/cache"
)

// startAttempt publishes the progress and the result of one Metro start to the callers that wait for it.
type startAttempt struct {
	spawned chan struct{} // closed when Metro's first process is spawned
	done    chan struct{} // closed after err is set
	err     error

	mu          sync.Mutex
	events      []progressEvent
	eventAdded  syncutil.Signal // broadcast when an event is appended
	portState   PortState       // the port conflict, if there was one
	cacheResult *cache.Result
}

type progressEvent struct {
	report func(context.Context, string, ...any)
	text   string
}

func newStartAttempt() *startAttempt {
	return &startAttempt{spawned: make(chan struct{}), done: make(chan struct{})}
}

func (a *startAttempt) reportProgress(format string, args ...any) {
	a.publishEvent(progressEvent{op.ReportProgress, fmt.Sprintf(format, args...)}, "")
}

// publishEvent delivers event to all current and future waiters. A non-empty portState is stored for the result.
func (a *startAttempt) publishEvent(event progressEvent, portState PortState) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.events = append(a.events, event)
	if portState != "" {
		a.portState = portState
	}
	a.eventAdded.Broadcast()
}

func (a *startAttempt) setCacheResult(result *cache.Result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cacheResult = result
}

func (a *startAttempt) finish(err error) {
	a.err = err
	close(a.done)
}

// waitForResult reports the attempt's events through ctx until the attempt finishes, or with noWait until Metro is
// spawned.
func (a *startAttempt) waitForResult(ctx context.Context, result StartResult, noWait bool) (StartResult, error) {
	var spawned chan struct{}
	if noWait {
		spawned = a.spawned
	}
	var err error
	reportedCount := 0
	isFinished := false
	for {
		a.mu.Lock()
		newEvents := a.events[reportedCount:]
		eventAdded := a.eventAdded.Next()
		portState := a.portState
		cacheResult := a.cacheResult
		a.mu.Unlock()
		for _, event := range newEvents {
			event.report(ctx, "%s", event.text)
		}
		reportedCount += len(newEvents)
		if portState != "" {
			result = StartResult{WasRunning: result.WasRunning || portState == PortExternalSameProject, PortState: portState}
		}
		if isFinished {
			result.Cache = cacheResult
			return result, err
		}
		select {
		case <-eventAdded:
		case <-spawned:
			isFinished = true
		case <-a.done:
			isFinished = true
			err = a.err
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}
