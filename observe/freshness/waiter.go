package freshness

import (
	"context"
	"time"

	"rnws/internal/op"
	"rnws/internal/syncutil"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
)

const (
	// renderDelay is how long after a Fast Refresh event the script considers the update rendered.
	renderDelay = 55 * time.Millisecond
	// Each check is a Runtime.evaluate, whose memory Hermes retains. Without an event, checks back off between these
	// intervals.
	minCheckInterval = 250 * time.Millisecond
	maxCheckInterval = 2 * time.Second
)

// Waiter is the state of one `wait --fresh`.
type Waiter struct {
	tracker   *Tracker
	canReload func() bool

	runID        string          // recorded by the previous check, if its result was not Fresh
	nextEvent    <-chan struct{} // closed by the first Fast Refresh event since the previous check began
	interval     time.Duration
	reloadReason string
}

// WaitStatus is the result of one check of a Waiter.
type WaitStatus struct {
	CheckResult
	IsFinal     bool // the code is not fresh, and waiting will not change that
	HasReloaded bool // this wait has reloaded the app
}

// NewWaiter starts a wait. It reloads the app at most once, and only if canReload returns true.
func (t *Tracker) NewWaiter(canReload func() bool) *Waiter {
	return &Waiter{tracker: t, canReload: canReload}
}

// Check compares the app's code with the files on disk. After a result that is not Fresh, the next call first blocks
// until the status may have changed.
func (w *Waiter) Check(ctx context.Context, app *jsruntime.Client) (WaitStatus, error) {
	runID, err := app.WaitForRunID(ctx)
	if err != nil {
		return WaitStatus{}, err
	}
	if runID == w.runID {
		w.waitForChange(ctx, runID)
	} else {
		w.interval = minCheckInterval
	}
	result := w.checkRun(ctx, runID)
	isFinal := result.isUntrackable
	if result.hasFailedBuild {
		// The fix may have been saved just before the call, in a file that the app does not have yet.
		if err := app.Metro().WaitForWatcher(ctx); err != nil {
			return WaitStatus{}, err
		}
		result = w.checkRun(ctx, runID)
		isFinal = result.hasFailedBuild
	}
	if result.needsReload && w.reloadReason == "" && w.canReload() {
		w.reloadReason = result.Reason
		op.Warn(ctx, "reloading the app, because %s", result.Reason)
		w.tracker.log.Append(timeline.NewNote(timeline.Warn, "wait --fresh reloads the app, because %s", result.Reason).WithDevice(app.Device()))
		if err := app.Reload(ctx); err != nil {
			return WaitStatus{}, err
		}
	}
	return WaitStatus{result, isFinal, w.reloadReason != ""}, ctx.Err()
}

func (w *Waiter) checkRun(ctx context.Context, runID string) CheckResult {
	w.runID = runID
	w.nextEvent = w.tracker.refreshEvents.Next()
	result := w.tracker.CheckRun(ctx, runID)
	if result.State == Fresh {
		w.runID = ""
	} else if result.isRendering {
		w.interval = renderDelay
	}
	return result
}

func (w *Waiter) waitForChange(ctx context.Context, runID string) {
	run := w.tracker.findRun(ctx, runID)
	if run == nil {
		return
	}
	select {
	case <-w.nextEvent:
		_ = syncutil.Sleep(ctx, renderDelay) // the caller checks ctx
		w.interval = minCheckInterval
	case <-time.After(w.interval):
		w.interval = min(w.interval*3/2, maxCheckInterval)
	case <-run.ctx.Done():
	case <-ctx.Done():
	}
}
