package jsruntime

import (
	"context"
	"time"

	"rnws/internal/cdp"
	"rnws/internal/syncutil"
	"rnws/observe/inject"
)

// promisePollInterval is the fallback for a runtime without bindings, which cannot report that a promise has settled.
const promisePollInterval = 500 * time.Millisecond

// scriptReply is the value of an expression that calls the script.
type scriptReply struct {
	inject.Value
	Exception     string `json:"thrown"`
	PendingCallID int    `json:"pending"` // the method returned a promise, whose result inject.PollExpression fetches
	HasRunEnded   bool   `json:"gone"`    // another run evaluated the expression, and the method did not run
	IsPaused      bool   `json:"paused"`  // another debugger has paused the page, and the method did not run
}

// scriptCaller calls the script's methods in a given bundle run, and waits for their promises.
type scriptCaller struct {
	conn             *cdp.Conn
	runs             *runTracker
	verifier         *deviceVerifier
	externalPause    *externalPauseDetector
	heartbeatTrigger syncutil.Trigger
	promiseSettled   syncutil.Signal
}

// callMethod calls method in run. The reply has HasRunEnded only if the method did not start.
func (c *scriptCaller) callMethod(ctx context.Context, run *bundleRun, method string, argument any) (scriptReply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(run.ctx, func() { cancel(context.Cause(run.ctx)) })()
	// Only a heartbeat can detect that a reload has discarded the request.
	stopHeartbeats := c.startFastHeartbeats()
	defer stopHeartbeats()

	promiseSettled := c.promiseSettled.Next()
	reply, err := c.evaluateInRun(ctx, run, inject.CallExpression(run.id, method, argument))
	for err == nil && reply.PendingCallID != 0 {
		select {
		case <-promiseSettled:
		case <-time.After(promisePollInterval):
		case <-ctx.Done():
			return scriptReply{}, context.Cause(ctx)
		}
		promiseSettled = c.promiseSettled.Next()
		reply, err = c.evaluateInRun(ctx, run, inject.PollExpression(run.id, reply.PendingCallID))
		if reply.HasRunEnded {
			return scriptReply{}, context.Cause(run.ctx)
		}
	}
	return reply, err
}

// evaluateInRun evaluates expression, and updates the session if the reply shows a pause or a reload.
func (c *scriptCaller) evaluateInRun(ctx context.Context, run *bundleRun, expression string) (reply scriptReply, err error) {
	err = c.conn.Evaluate(ctx, c.externalPause.wrapExpression(expression), &reply)
	if reply.IsPaused {
		c.externalPause.setPaused(true)
		return reply, newExternalPauseError()
	}
	if reply.HasRunEnded {
		c.runs.endRun(run, c.verifier.getDevice())
		c.heartbeatTrigger.Fire()
	}
	return reply, err
}

// startFastHeartbeats triggers heartbeats until stop is called. It triggers none within the first minHeartbeatInterval.
func (c *scriptCaller) startFastHeartbeats() (stop func()) {
	stopped := make(chan struct{})
	timer := time.AfterFunc(minHeartbeatInterval, func() {
		for interval := minHeartbeatInterval; ; interval = min(2*interval, time.Second) {
			c.heartbeatTrigger.Fire()
			select {
			case <-time.After(interval):
			case <-stopped:
				return
			}
		}
	})
	return func() {
		timer.Stop()
		close(stopped)
	}
}
