package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"rnws/internal/op"
	"rnws/observe/firstrender"
	"rnws/observe/jsruntime"
	"rnws/observe/network"
)

// Reload is `rnws reload`.
var Reload = op.Define(op.Spec{
	Name:     "reload",
	Summary:  "Reload the app's JavaScript and wait until it runs",
	Hint:     "JS only",
	Examples: []string{"rnws reload"},
	Help:     "On a bound device, an app that is not connected or does not reload is restarted instead, and the reply reports the restart.",
	Tool:     "app", Action: "reload", Effect: op.Act, Requires: op.Metro, Replaces: op.Runtime, Timeout: LaunchTimeout, NeedsEnviron: true, AcceptsDevice: true,
}, runReload)

// reloadTimeout limits a reload when a restart is available as a fallback. Otherwise the limit is three times as long.
const reloadTimeout = 30 * time.Second

type reloadEnv interface {
	Launcher() Launcher
	Network() *network.Monitor
	ResolveRuntime(context.Context) (*jsruntime.Client, error)
}

// ReloadResult is the output of Reload.
type ReloadResult struct {
	Device       string `json:"device"`
	Milliseconds int64  `json:"milliseconds"`
	Restarted    bool   `json:"restarted"`
	Reason       string `json:"reason,omitempty"` // why the app was restarted
}

// Text reports the duration and, after a restart, the reason.
func (r ReloadResult) Text() string {
	if r.Restarted {
		return fmt.Sprintf("restarted the app instead, in %d ms: %s", r.Milliseconds, r.Reason)
	}
	return fmt.Sprintf("reloaded in %d ms", r.Milliseconds)
}

func runReload(ctx context.Context, env reloadEnv, _ op.TimeoutInput) (ReloadResult, error) {
	startTime := time.Now()
	result, waitForRender, err := reloadOrRestart(ctx, env, startTime)
	if err != nil {
		return ReloadResult{}, err
	}
	warnOfRenderFailure(ctx, waitForRender(ctx))
	result.Milliseconds = time.Since(startTime).Milliseconds()
	return result, nil
}

// reloadOrRestart reloads the bundle, or restarts the app if the reload fails and a driver is available. It returns
// a function that waits for the first render of the new bundle run.
func reloadOrRestart(ctx context.Context, env reloadEnv, startTime time.Time) (result ReloadResult, waitForRender func(context.Context) error, err error) {
	runtime, err := env.ResolveRuntime(ctx)
	launcher := env.Launcher()
	canRestart := launcher.Runtimes != nil && launcher.Binding != nil && launcher.Binding.Driver != nil
	if err == nil {
		env.Network().SyncRules(ctx, runtime) // a restarted supervisor must read the mocks' bodies from the bundle run before it ends
		env.Network().ReloadAllowlist()       // the next bundle's prelude must contain the current allowlist
		env.Network().WarnIfStartupIsUnmocked(ctx, runtime.Device().Key())
		timeout := 3 * reloadTimeout
		if canRestart {
			timeout = reloadTimeout
		}
		reloadCtx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		afterSeq := launcher.Timeline.LatestSeq()
		if err = runtime.Reload(reloadCtx); err == nil {
			renderWaiter := firstrender.Waiter{Log: launcher.Timeline, After: afterSeq, GetRuntime: env.ResolveRuntime}
			return ReloadResult{Device: runtime.ShortDeviceName()}, renderWaiter.Wait, nil
		}
	}
	if !canRestart || ctx.Err() != nil || !isFixableByRestart(err) || launcher.Runtimes.FindBuildFailureCause(startTime) != "" {
		return ReloadResult{}, nil, err
	}
	afterSeq := launcher.Timeline.LatestSeq()
	launchResult, restartErr := launcher.Relaunch(ctx)
	if restartErr != nil {
		return ReloadResult{}, nil, restartErr
	}
	waitForRender = func(ctx context.Context) error { return launcher.waitForRender(ctx, launchResult.App, afterSeq) }
	return ReloadResult{Device: launchResult.Device, Restarted: true, Reason: err.Error()}, waitForRender, nil
}

// warnOfRenderFailure reports err, from the wait for the first render, as a warning: the reload itself has succeeded.
func warnOfRenderFailure(ctx context.Context, err error) {
	if errors.Is(err, firstrender.ErrCrashed) {
		op.Warn(ctx, "%v; see rnws errors", err)
	} else if err != nil {
		op.Warn(ctx, "the app's first render was not checked: %v", err)
	}
}

func isFixableByRestart(err error) bool {
	for _, code := range []error{jsruntime.ErrNoRuntime, jsruntime.ErrDisconnected, jsruntime.ErrUnresponsive, jsruntime.ErrNotReloaded, jsruntime.ErrAmbiguous} {
		if errors.Is(err, code) {
			return true
		}
	}
	return false
}
