package app

import (
	"context"
	"errors"
	"time"

	"rnws/devices"
	"rnws/internal/op"
	"rnws/internal/syncutil"
	"rnws/observe/firstrender"
	"rnws/observe/jsruntime"
)

const (
	// linkDelay is the time allowed for a running app to receive a link and navigate.
	linkDelay = 300 * time.Millisecond
	// linkLaunchTimeout limits the wait for a link's app to run its bundle. A release build never loads a bundle from
	// Metro.
	linkLaunchTimeout = 30 * time.Second
)

type launchFunc func(context.Context) (LaunchResult, error)

// LaunchAndRender calls launch, and then waits for the app's first render.
func (l Launcher) LaunchAndRender(ctx context.Context, launch launchFunc) (LaunchResult, error) {
	if err := l.RequireMetro(); err != nil {
		return LaunchResult{}, err
	}
	startTime := time.Now()
	afterSeq := l.Timeline.LatestSeq()
	launchResult, err := launch(ctx)
	if err == nil {
		err = l.waitForRender(ctx, launchResult.App, afterSeq)
	}
	if err != nil {
		return LaunchResult{}, err
	}
	if !launchResult.IsAlreadyRunning {
		launchResult.Milliseconds = time.Since(startTime).Milliseconds()
	}
	return launchResult, nil
}

func (l Launcher) waitForRender(ctx context.Context, app devices.App, afterSeq int64) error {
	renderWaiter := firstrender.Waiter{Log: l.Timeline, After: afterSeq, GetRuntime: func(ctx context.Context) (*jsruntime.Client, error) {
		return l.Runtimes.ResolveRuntimeOnDevice(ctx, l.Binding.Device, app.ID)
	}}
	err := renderWaiter.Wait(ctx)
	if errors.Is(err, jsruntime.ErrDisconnected) || errors.Is(err, jsruntime.ErrNoRuntime) {
		return ErrLaunchNotVerified.New("%s exited on %s before it rendered", app.ID, l.Binding.Device.ID).WithNext("rnws logs --level error")
	}
	return err
}

// openLink opens url and, if the project's app handles it, waits for that app to render.
func (l Launcher) openLink(ctx context.Context, app devices.App, url string) error {
	binding := l.Binding
	startTime := time.Now()
	afterSeq := l.Timeline.LatestSeq()
	if err := binding.Driver.OpenURL(ctx, binding.Device.ID, app, url); err != nil || l.Runtimes == nil {
		return err
	}
	if err := syncutil.Sleep(ctx, linkDelay); err != nil {
		return err
	}
	if state, err := binding.Driver.GetAppState(ctx, binding.Device.ID, app); err == nil && state.State != "foreground" && state.State != "running" {
		op.Warn(ctx, "%s is not in the foreground (%s), so its render was not checked", app.ID, state.State)
		return nil
	}
	launchCtx, cancel := context.WithTimeout(ctx, linkLaunchTimeout)
	defer cancel()
	if err := l.waitForRuntime(launchCtx, app, startTime); err != nil {
		if launchCtx.Err() == nil || ctx.Err() != nil {
			return err
		}
		op.Warn(ctx, "%s has not run a bundle from port %d within %s, so its render was not checked", app.ID, l.Port, linkLaunchTimeout)
		return nil
	}
	return l.waitForRender(ctx, app, afterSeq)
}
