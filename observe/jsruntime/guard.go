package jsruntime

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"rnws/internal/cdp"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/observe/inject"
)

// guardTimeout is the maximum time for which a guard blocks the app's JavaScript thread.
const guardTimeout = 2 * time.Second

// engineInfo is the script's description of the JavaScript engine.
type engineInfo struct {
	IsHermes, IsHermesV1 bool
	Version              string
	IsDebuggerAttached   bool // some session has the Debugger domain enabled
	HasStepState         bool // initializeStepState has completed in this run
}

// crashesOnInterrupt reports whether the engine can crash when a request interrupts its built-in promise code.
// Every request except Runtime.evaluate is an interrupt, and so are the start and the end of a session.
func (e engineInfo) crashesOnInterrupt() bool {
	if !e.IsHermesV1 || e.HasStepState {
		return false
	}
	var branch, minor, patch int
	_, _ = fmt.Sscanf(e.Version, "%d.%d.%d", &branch, &minor, &patch) // an unknown version counts as affected
	switch branch {
	case 250829098:
		return minor == 0 && patch < 17
	case 260318099:
		return minor == 0 && patch < 3
	default:
		return branch < 260318099
	}
}

// threadGuard blocks the app's JavaScript thread in a loop of the script, so that requests interrupt
// that loop and not the app's code.
type threadGuard struct {
	conn        *cdp.Conn
	debugger    *debuggerState
	loopStarted syncutil.Signal
	pauseEvents atomic.Pointer[chan json.RawMessage] // set during initializeStepState
}

// runGuarded calls sendRequests while the thread is blocked. One of its requests must call the script's
// releaseThread. guardCtx is canceled when the loop ends. A runtime without bindings cannot be guarded,
// and guardCtx is then already canceled.
func (g *threadGuard) runGuarded(ctx context.Context, runID string, sendRequests func(guardCtx context.Context) error) error {
	loopStarted := g.loopStarted.Next()
	guardCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	loopResult := make(chan error, 1)
	panics.Go(func() { // exits when ctx ends, at the latest
		var reply scriptReply
		err := g.conn.Evaluate(ctx, inject.GuardExpression(runID, guardTimeout), &reply)
		if reply.HasRunEnded {
			err = errBundleNotRunning
		}
		loopResult <- err
		cancel()
	})
	select {
	case <-loopStarted:
		return errors.Join(sendRequests(guardCtx), <-loopResult)
	case <-guardCtx.Done():
		if err := <-loopResult; err != nil {
			return err
		}
		return sendRequests(guardCtx)
	}
}

// initializeStepState makes an affected engine safe from interrupts for the rest of the run. The crash is a null
// pointer in the state that the debugger saves before a step, so one guarded step prevents it. That also covers
// the interrupts that rnws cannot schedule: Metro ending or restarting a session, and requests from other debuggers.
func (g *threadGuard) initializeStepState(ctx context.Context, runID string, engine engineInfo) error {
	isDebugging := g.debugger.isEnabled.Load()
	if g.debugger.hasProxyClient() || engine.IsDebuggerAttached && !isDebugging {
		return nil // another debugger would show the pause to its user, and could keep the app paused
	}
	return g.runGuarded(ctx, runID, func(guardCtx context.Context) error {
		if guardCtx.Err() != nil {
			return nil
		}
		pauseEvents := make(chan json.RawMessage, 1)
		g.pauseEvents.Store(&pauseEvents)
		defer g.pauseEvents.Store(nil)

		// Sent even if isDebugging, because Metro may have replaced the session with one whose Debugger domain is disabled.
		_ = g.conn.Call(guardCtx, "Debugger.enable", nil, nil) // if it fails, the next request fails too
		err := g.stepOnce(guardCtx, pauseEvents)
		g.debugger.isInterruptUnsafe.Store(err != nil)
		resumeMethod := "Debugger.disable"
		if isDebugging {
			resumeMethod = "Debugger.resume"
			g.pauseEvents.Store(nil) // the next pause may be at one of the user's breakpoints
		}
		resumeErr := g.conn.Call(ctx, resumeMethod, nil, nil)
		if errors.Is(err, context.Canceled) && ctx.Err() == nil {
			return nil // the guard timed out on a slow connection, and a retry would block the app again
		}
		return errors.Join(err, resumeErr)
	})
}

// stepOnce pauses the guard's loop, steps once and releases the loop. It leaves the app paused.
func (g *threadGuard) stepOnce(ctx context.Context, pauseEvents <-chan json.RawMessage) error {
	var pause struct {
		CallFrames []struct{ CallFrameID string }
	}
	for _, method := range []string{"Debugger.pause", "Debugger.stepOver"} {
		if err := g.conn.Call(ctx, method, nil, nil); err != nil {
			return err
		}
		select {
		case params := <-pauseEvents:
			if err := json.Unmarshal(params, &pause); err != nil || len(pause.CallFrames) == 0 {
				return fmt.Errorf("the Debugger.paused event after %s has no call frame", method)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return g.conn.Call(ctx, "Debugger.evaluateOnCallFrame", cdp.Params{
		"callFrameId": pause.CallFrames[0].CallFrameID,
		"expression":  inject.FinishStepExpression,
	}, nil)
}

// consumeEvent reports whether initializeStepState caused the event, which must then not reach any listener.
func (g *threadGuard) consumeEvent(method string, params json.RawMessage) bool {
	pauseEvents := g.pauseEvents.Load()
	if pauseEvents == nil || method != "Debugger.paused" && method != "Debugger.resumed" {
		return false
	}
	if method == "Debugger.paused" {
		select {
		case *pauseEvents <- params:
		default:
		}
	}
	return true
}
