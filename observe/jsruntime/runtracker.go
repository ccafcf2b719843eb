package jsruntime

import (
	"context"
	"sync"
	"time"

	"rnws/devices"
	"rnws/internal/syncutil"
)

// bundleRun is one execution of an app's bundle. A reload ends it.
type bundleRun struct {
	id         string
	attachTime time.Time
	hasPrelude bool            // if true, the next run sends inject.StartSignal
	ctx        context.Context // canceled when the run ends; its cause is the error for calls in progress
	cancel     context.CancelCauseFunc
}

// runTracker tracks a session's current bundle run.
type runTracker struct {
	changed syncutil.Signal // signaled when the result of getStatus may have changed

	mu          sync.Mutex // guards the fields below
	current     *bundleRun // nil before the first attach, and between a reload and the next attach
	latestID    string     // the ID of the last run that started, even if it has ended
	unusableErr error
}

func (t *runTracker) getCurrent() *bundleRun {
	run, _ := t.getStatus()
	return run
}

// getStatus returns the current run, and the reason why no run can start if there is such a reason.
func (t *runTracker) getStatus() (run *bundleRun, unusableErr error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.current, t.unusableErr
}

func (t *runTracker) getLatestID() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.latestID
}

// reportsReloads reports whether the runtime signals its next run, which makes fast polling unnecessary.
func (t *runTracker) reportsReloads() bool {
	run := t.getCurrent()
	return run != nil && run.hasPrelude
}

func (t *runTracker) setUnusable(err error) {
	t.mu.Lock()
	t.unusableErr = err
	t.mu.Unlock()
	t.changed.Broadcast()
}

func (t *runTracker) startRun(id string, hasPrelude bool) *bundleRun {
	ctx, cancel := context.WithCancelCause(context.Background())
	run := &bundleRun{id: id, attachTime: time.Now(), hasPrelude: hasPrelude, ctx: ctx, cancel: cancel}
	t.mu.Lock()
	t.current = run
	t.latestID = id
	t.unusableErr = nil
	t.mu.Unlock()
	t.changed.Broadcast()
	return run
}

// endRun cancels run with ErrReloaded. It has no effect unless run is the current run.
func (t *runTracker) endRun(run *bundleRun, device devices.Device) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if run == nil || t.current != run {
		return
	}
	run.cancel(ErrReloaded.New("the app on %s reloaded during the call, which may or may not have taken effect", device.Label()).
		WithNext("run it again if that is safe"))
	t.current = nil
}

// close cancels the current run with cause, which also becomes the error of later calls.
func (t *runTracker) close(cause error) {
	t.mu.Lock()
	if t.current != nil {
		t.current.cancel(cause)
	}
	t.current = nil
	t.unusableErr = cause
	t.mu.Unlock()
	t.changed.Broadcast()
}
