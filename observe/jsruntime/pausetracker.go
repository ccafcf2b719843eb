package jsruntime

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
)

// PauseNotePrefix starts each timeline note that records a pause of the app's JavaScript by a debugger or a dialog.
const PauseNotePrefix = "paused ("

// pauseTracker tracks whether the app is paused, because Hermes does not reply to a call during a pause. It uses the
// session's Debugger events. externalPauseDetector covers the pauses that send no event to this session.
type pauseTracker struct {
	deferralCount   atomic.Int32 // while positive, a Debugger.paused event does not set the paused state
	pauseEventCount atomic.Int64
	latestContextID atomic.Int64 // the execution context of the last parsed script

	mu              sync.Mutex // guards the fields below
	runningCtx      context.Context
	cancelRunning   context.CancelCauseFunc
	pausedContextID int64 // latestContextID at the last Debugger.paused event
}

func newPauseTracker() *pauseTracker {
	ctx, cancel := context.WithCancelCause(context.Background())
	return &pauseTracker{runningCtx: ctx, cancelRunning: cancel}
}

// getRunningContext returns a context that is canceled, with an ErrPaused as its cause, once the app is paused.
func (p *pauseTracker) getRunningContext() context.Context {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.runningCtx
}

// getPausedContextID returns the execution context in which the app is paused.
func (p *pauseTracker) getPausedContextID() (contextID int64, isPaused bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.pausedContextID, p.runningCtx.Err() != nil
}

// deferDetection makes Debugger.paused events leave the paused state unchanged, until restore is called.
func (p *pauseTracker) deferDetection() (restore func()) {
	p.deferralCount.Add(1)
	return func() { p.deferralCount.Add(-1) }
}

func (p *pauseTracker) handleEvent(method string, params json.RawMessage) {
	switch method {
	case "Debugger.paused":
		p.mu.Lock()
		p.pausedContextID = p.latestContextID.Load()
		p.mu.Unlock()
		p.pauseEventCount.Add(1)
		if p.deferralCount.Load() == 0 {
			p.setPaused(true)
		}
	case "Debugger.resumed":
		p.setPaused(false)
	case "Debugger.scriptParsed": // a reload ends a pause without a Debugger.resumed event
		var script struct{ ExecutionContextID int64 }
		if json.Unmarshal(params, &script) == nil && script.ExecutionContextID > p.latestContextID.Load() {
			p.latestContextID.Store(script.ExecutionContextID) // no race: events are handled sequentially
			p.setPaused(false)
		}
	}
}

func (p *pauseTracker) setPaused(isPaused bool) {
	if isPaused {
		p.setPausedWithCause(ErrPaused.New("the app is paused in the debugger; a call in progress continues when it resumes").
			WithNext("rnws debug status, then rnws debug resume"))
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.runningCtx.Err() != nil {
		p.runningCtx, p.cancelRunning = context.WithCancelCause(context.Background())
	}
}

// setPausedWithCause makes calls fail with cause until the app resumes.
func (p *pauseTracker) setPausedWithCause(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cancelRunning(cause)
}
