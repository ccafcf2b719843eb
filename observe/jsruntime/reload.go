package jsruntime

import (
	"context"
	"errors"
	"time"

	"rnws/internal/cdp"
	"rnws/internal/op"
	"rnws/observe/inject"
)

const (
	reloadPollInterval = 25 * time.Millisecond
	// unlistedTimeout is how long a reloading app may be missing from Metro's target list.
	unlistedTimeout = 10 * time.Second
)

func reloadApp(ctx context.Context, client *Client) error {
	// Pin the current run, to distinguish it from the new one. A timeout is ignored, because an app
	// that hangs or has no bundle does not reply, and still needs the reload.
	pinCtx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err := inject.Evaluate(pinCtx, client, "0")
	if errors.Is(err, ErrDisconnected) || errors.Is(err, ErrIDCollision) || errors.Is(err, ErrWrongDevice) {
		return err
	}

	startTime := time.Now()
	previousContextID := client.session.pause.latestContextID.Load()
	if err := requestReload(ctx, client); err != nil {
		return client.translateError(err)
	}
	op.ReportProgress(ctx, "waiting for the app to run again")
	return waitForNewRun(ctx, client, startTime, previousContextID)
}

func requestReload(ctx context.Context, client *Client) error {
	if page := client.session.config.page; page != nil {
		return page.Reload(ctx)
	}
	if client.Target().SupportsPageReload {
		if err := client.session.conn.Call(ctx, "Page.reload", cdp.Params{"ignoreCache": false}, nil); !cdp.IsUnsupported(err) {
			return err
		}
	}
	if len(client.connector.targets.listApps()) > 1 {
		return ErrAmbiguous.New("this version of React Native can reload only all connected apps together").
			WithNext("reload from the app's developer menu")
	}
	return client.Metro().ReloadAll(ctx)
}

func waitForNewRun(ctx context.Context, client *Client, startTime time.Time, previousContextID int64) error {
	connector, session := client.connector, client.session
	for lastListedTime := startTime; ; {
		connector.pollTrigger.Fire()
		isListed, hasNewRun := pollReloadingApp(ctx, client, startTime)
		if hasNewRun {
			return nil
		}
		if isListed {
			lastListedTime = time.Now()
		}
		pausedContextID, isPaused := session.pause.getPausedContextID()
		if isPaused && pausedContextID > previousContextID {
			op.Warn(ctx, "the app has reloaded, and is paused in its start-up: rnws debug status")
			return nil
		}
		if session.page.getState().CheckScript() != nil { // the new document has opened a dialog or redirected
			return nil
		}
		if cause := connector.builds.findFailureCause(startTime); cause != "" {
			return ErrNotReloaded.New("the bundle does not build: %s", cause).WithNext("fix the code, then rnws reload")
		}
		if time.Since(lastListedTime) > unlistedTimeout {
			return newDisconnectedError(session.Device())
		}
		select {
		case <-time.After(reloadPollInterval + time.Since(startTime)/20):
		case <-connector.tasks.ctx.Done():
			return newDisconnectedError(session.Device())
		case <-ctx.Done():
			return ErrNotReloaded.New("the app on %s has not run its bundle since the reload request", client.device).
				WithNext("rnws logs --level warn")
		}
	}
}

// pollReloadingApp triggers a heartbeat on every target of client's app, because some hosts create a new target
// for a reload. hasNewRun is true if one of them has attached to a different run since startTime.
func pollReloadingApp(ctx context.Context, client *Client, startTime time.Time) (isListed, hasNewRun bool) {
	previousRun := client.pinnedRun.Load()
	for _, state := range client.connector.targets.getSnapshot() {
		if state.target.DeviceID != client.Target().DeviceID {
			continue
		}
		isListed = true
		if state.session != nil {
			state.session.heartbeatTrigger.Fire()
		}
		if state.isEvicted && state.target != client.Target() {
			client.connector.forceConnect(ctx, state.target)
		}
		run := state.getCurrentRun()
		if run != nil && run.attachTime.After(startTime) && (previousRun == nil || run.id != previousRun.id) {
			return true, true
		}
	}
	return isListed, false
}
