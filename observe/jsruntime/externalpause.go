package jsruntime

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"rnws/internal/cdp"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/observe/inject"
	"rnws/observe/timeline"
)

// stallTimeout is how long a heartbeat may go without a reply before rnws checks whether another debugger has paused Hermes.
const stallTimeout = 300 * time.Millisecond

// externalPauseDetector detects a pause by a debugger that has its own session, whose events rnws does not receive.
type externalPauseDetector struct {
	conn             *cdp.Conn
	page             *browserPage
	debugger         *debuggerState
	pause            *pauseTracker
	events           deviceLog
	heartbeatTrigger syncutil.Trigger

	isPaused            atomic.Bool
	hasExternalDebugger atomic.Bool // the value that the latest heartbeat reported
	probeMu             sync.Mutex  // prevents rnws's debugger from starting during a probe, which ends with Debugger.disable
}

func newExternalPauseError() error {
	return ErrPaused.New("the app is paused in another debugger; a call in progress continues when it resumes").WithNext("resume it in that debugger")
}

// wrapExpression returns an expression that evaluates to {"paused":true} in a paused page, and to expression otherwise.
func (d *externalPauseDetector) wrapExpression(expression string) string {
	if d.page == nil || d.debugger.receivesPauseEvents() {
		return expression
	}
	return inject.IsAppDocumentExpression(d.page.origins) + "&&" + cdp.IsPausedExpression + `?'{"paused":true}':(` + expression + ")"
}

// setPaused records the start or the end of another debugger's pause.
func (d *externalPauseDetector) setPaused(isPaused bool) {
	wasPaused := d.isPaused.Swap(isPaused)
	switch {
	case wasPaused == isPaused:
	case isPaused:
		d.pause.setPausedWithCause(newExternalPauseError())
		d.events.appendEvent(timeline.NewNote(timeline.Info, "%sanother debugger)", PauseNotePrefix))
		d.heartbeatTrigger.Fire()
	default:
		d.pause.setPaused(false)
	}
}

// setDebuggerEnabled records that rnws is about to enable or disable the Debugger domain. It waits for a probe in progress.
func (d *externalPauseDetector) setDebuggerEnabled(isEnabled bool) {
	d.probeMu.Lock()
	defer d.probeMu.Unlock()
	d.debugger.isEnabled.Store(isEnabled)
	d.setPaused(false) // the engine's events, or the next heartbeat, report the pause again
}

// scheduleProbe checks Hermes for a pause unless cancel is called within stallTimeout. It sends nothing
// unless another debugger is attached, because the check interrupts the engine.
func (d *externalPauseDetector) scheduleProbe(ctx context.Context) (cancel func() bool) {
	return time.AfterFunc(stallTimeout, func() {
		if d.hasExternalDebugger.Load() && !d.debugger.isInterruptUnsafe.Load() && !d.isPaused.Load() {
			panics.Go(func() {
				if d.sendProbe(ctx) {
					d.waitForResume(ctx)
				}
			})
		}
	}).Stop
}

// sendProbe enables the Debugger domain, to which a paused Hermes responds with Debugger.paused. It disables the
// domain immediately, because the app would otherwise stay paused after the other debugger disconnects.
func (d *externalPauseDetector) sendProbe(ctx context.Context) (isPaused bool) {
	d.probeMu.Lock()
	defer d.probeMu.Unlock()
	if d.debugger.receivesPauseEvents() {
		return false
	}
	restoreDetection := d.pause.deferDetection() // prevents the event from being attributed to rnws's debugger
	defer restoreDetection()
	previousCount := d.pause.pauseEventCount.Load()
	for _, method := range []string{"Debugger.enable", "Debugger.disable"} {
		callCtx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
		_ = d.conn.Call(callCtx, method, nil, nil) // after a failure no event arrives, and the app counts as busy
		cancel()
	}
	isPaused = d.pause.pauseEventCount.Load() > previousCount
	d.setPaused(isPaused)
	return isPaused
}

// waitForResume sends Runtime.evaluate, to which Hermes replies when the app resumes. If a reload discards
// the request, a heartbeat clears the pause instead.
func (d *externalPauseDetector) waitForResume(ctx context.Context) {
	for d.isPaused.Load() && ctx.Err() == nil && d.conn.Err() == nil {
		attemptCtx, cancel := context.WithTimeout(ctx, attachTimeout)
		if d.conn.Call(attemptCtx, "Runtime.evaluate", cdp.Params{"expression": "0"}, nil) == nil || attemptCtx.Err() == nil {
			d.setPaused(false)
		}
		cancel()
	}
}

// refreshPagePause clears the pause of a page that has resumed since the latest heartbeat. A page sends no event for that.
func (d *externalPauseDetector) refreshPagePause(ctx context.Context) {
	if d.page == nil || !d.isPaused.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	var reply scriptReply
	if d.conn.Evaluate(ctx, d.wrapExpression(`"{}"`), &reply) != nil || !reply.IsPaused { // a paused page replies immediately
		d.setPaused(false)
	}
}
