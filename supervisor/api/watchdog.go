package api

import (
	"cmp"
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
)

const (
	watchdogInterval = 500 * time.Millisecond
	// maxPingDelay is how long a supervisor may take to respond to a ping during any call.
	maxPingDelay = 10 * time.Second
	// maxOverduePingDelay replaces maxPingDelay once the call's timeout has passed.
	maxOverduePingDelay = 1500 * time.Millisecond
	// replyGracePeriod lets a supervisor that responds to pings report the timeout itself, with its cause.
	replyGracePeriod = 5 * time.Second
)

// watchdog cancels a call that the supervisor fails to finish. It counts its own ticks instead of reading the clock,
// so that time during which the client was suspended is excluded.
type watchdog struct {
	// getTimeouts returns the caller's timeout and the supervisor's. Zero is no limit.
	getTimeouts func() (caller, supervisor time.Duration)
	// ping blocks until the supervisor responds. It fails if none accepts the connection.
	ping func(context.Context) error

	isPrinting atomic.Bool // the client is handling a frame, and cannot read the reply
}

// waitForFailure returns ErrUnresponsive or apierror.Timeout with the time waited, or "" once ctx has ended.
func (w *watchdog) waitForFailure(ctx context.Context) (apierror.Code, time.Duration) {
	ticker := time.NewTicker(watchdogInterval)
	defer ticker.Stop()
	var (
		callerTimeout, supervisorTimeout time.Duration
		elapsed, pingStart               time.Duration
		pingDone                         chan struct{} // nil while no ping is in flight
	)
	for {
		select {
		case <-ctx.Done():
			return "", elapsed
		case <-pingDone:
			pingDone = nil
			continue
		case <-ticker.C:
		}
		if w.isPrinting.Load() {
			continue
		}
		if elapsed == 0 { // most calls end before the first tick, and skip this decoding
			callerTimeout, supervisorTimeout = w.getTimeouts()
		}
		elapsed += watchdogInterval
		maxDelay := maxPingDelay
		if callerTimeout > 0 && elapsed > callerTimeout {
			maxDelay = maxOverduePingDelay
		}
		switch {
		case pingDone != nil && elapsed-pingStart >= maxDelay:
			return ErrUnresponsive, elapsed
		case supervisorTimeout > 0 && elapsed >= supervisorTimeout+replyGracePeriod:
			return apierror.Timeout, elapsed
		case pingDone == nil:
			done := make(chan struct{})
			go func() {
				defer close(done)
				_ = w.ping(ctx) // a supervisor that is starting refuses the connection, and has startTimeout
			}()
			pingDone = done
			pingStart = elapsed
		}
	}
}

// ParseTimeouts returns the timeout that the caller expects, and the one that the supervisor
// applies, which is longer where the timeout argument covers one phase of the operation.
func ParseTimeouts(operation *op.Operation, args op.Args) (callerTimeout, supervisorTimeout time.Duration) {
	supervisorTimeout = operation.Timeout
	if input, err := operation.Decode(args); err == nil {
		supervisorTimeout = operation.GetTimeout(input)
	}
	if supervisorTimeout == 0 {
		return 0, 0
	}
	var timeout op.Duration
	_ = json.Unmarshal(args["timeout"], &timeout) // the timeout argument is optional
	return cmp.Or(time.Duration(timeout), supervisorTimeout), supervisorTimeout
}

// startWatchdog returns the context and the frame handler for one call. The context's
// cause is the reason why the watchdog canceled the call. The caller must call stop.
func (c *Client) startWatchdog(ctx context.Context, operation *op.Operation, request Request, onFrame func(Frame)) (_ context.Context, _ func(Frame), stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watchdog{
		getTimeouts: func() (time.Duration, time.Duration) {
			callerTimeout, supervisorTimeout := ParseTimeouts(operation, request.Args)
			if request.ShouldWake && supervisorTimeout > 0 {
				return callerTimeout + WakeTimeout, supervisorTimeout + WakeTimeout
			}
			return callerTimeout, supervisorTimeout
		},
		ping: func(ctx context.Context) error { return sendPing(ctx, c.home) },
	}
	go func() {
		code, elapsed := w.waitForFailure(ctx)
		if code != "" {
			cancel(newNoReplyError(c.home, code, operation, elapsed))
		}
	}()
	return ctx, func(frame Frame) {
		w.isPrinting.Store(true)
		defer w.isPrinting.Store(false)
		onFrame(frame)
	}, func() { cancel(nil) }
}
