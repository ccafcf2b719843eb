package selftest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"rnws/devices"
	"rnws/observe/inject"
)

func (r *checkRunner) checkListDevices(ctx context.Context) error {
	listedDevices, err := r.driver.ListDevices(ctx)
	isListed := slices.ContainsFunc(listedDevices, func(device devices.Device) bool { return device.ID == r.deviceID && device.State == devices.Ready })
	return cmp.Or(err, expectEqual("listed as ready", isListed, true))
}

func (r *checkRunner) checkWatch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	r.driver.WatchDevices(ctx, func() {})
	if ctx.Err() == nil {
		return errors.New("the watch returned before its context was canceled")
	}
	return inconclusiveError{outcomeAccepted, "no device was attached or detached during the check"}
}

func (r *checkRunner) checkBoot(ctx context.Context) error {
	if r.in.Boot == "" {
		return inconclusiveError{outcomeNotRun, "pass --boot ID"}
	}
	device, err := r.driver.BootDevice(ctx, r.in.Boot, r.launcher.Environ)
	return cmp.Or(err, expectEqual("device state", device.State, devices.Ready))
}

func (r *checkRunner) checkInstall(ctx context.Context) error {
	if r.in.Install == "" {
		return inconclusiveError{outcomeNotRun, "pass --install FILE"}
	}
	return r.driver.InstallApp(ctx, r.deviceID, r.env.Caller().ResolvePath(r.in.Install))
}

func (r *checkRunner) checkFindApp(ctx context.Context) (err error) {
	r.app, err = r.driver.FindApp(ctx, r.deviceID, r.launcher.Project, r.launcher.Environ)
	return err
}

func (r *checkRunner) checkListApps(ctx context.Context) error {
	appIDs, err := r.driver.ListApps(ctx, r.deviceID)
	return cmp.Or(err, expectEqual(r.app.ID+" listed", slices.Contains(appIDs, r.app.ID), true))
}

func (r *checkRunner) checkPermissions(ctx context.Context) error {
	permission := "location"
	switch {
	case r.app.Host == devices.Browser:
		permission = "geolocation"
	case r.app.Host != devices.ExpoGo && r.driver.Platform() == devices.Android:
		return inconclusiveError{outcomeNotRun, "the demo's development build requests no permission; use Expo Go"}
	}
	for _, action := range []string{"grant", "revoke", "reset"} {
		if err := r.driver.ChangePermission(ctx, r.deviceID, r.app, action, permission); err != nil {
			return err
		}
	}
	return markAccepted(nil)
}

func (r *checkRunner) checkStop(ctx context.Context) error {
	if err := r.driver.StopApp(ctx, r.deviceID, r.app); err != nil {
		return err
	}
	return r.waitForAppState(ctx, "stopped")
}

func (r *checkRunner) checkLaunch(ctx context.Context) error {
	launcher := r.launcher
	if err := launcher.RequireMetro(); err != nil {
		return err
	}
	if err := r.driver.LaunchApp(ctx, r.deviceID, devices.LaunchRequest{Project: launcher.Project, App: r.app, Port: launcher.Port, Environ: launcher.Environ, Journal: r.recordChange}); err != nil {
		return err
	}
	return retryUntilSuccess(ctx, func() error {
		return expectEqual("runtime verified on this device", launcher.Runtimes.IsAppResponding(ctx, launcher.Binding.Device), true)
	})
}

func (r *checkRunner) checkExpectNonce(ctx context.Context) error {
	nonce := rand.Text()
	nonceLogged, err := r.driver.WatchForNonce(ctx, r.deviceID, nonce)
	if err != nil {
		return err
	}
	runtime, err := r.env.ResolveRuntime(ctx)
	if err == nil {
		err = inject.LogNonce(ctx, runtime, nonce)
	}
	if err != nil {
		return err
	}
	select {
	case <-nonceLogged:
		return nil
	case <-ctx.Done():
		return errors.New("the nonce that the app logged did not appear in the device's log")
	}
}

func (r *checkRunner) checkOpenURL(ctx context.Context) error {
	const path = "labs/visual"
	link := "demoexpo://" + path
	if r.app.Host == devices.ExpoGo {
		link = fmt.Sprintf("exp://127.0.0.1:%d/--/%s", r.launcher.Port, path)
	}
	openCtx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	err := r.driver.OpenURL(openCtx, r.deviceID, r.app, link)
	if err == nil {
		err = r.newVisibilityCheck("name")(openCtx)
	}
	if err != nil {
		// Later checks need this screen, and fail if the navigation also fails.
		if runtime, err := r.env.ResolveRuntime(ctx); err == nil {
			_, _ = inject.Navigate[struct{}](ctx, runtime, "/"+path, "")
		}
	}
	return err
}

func (r *checkRunner) checkUndo(ctx context.Context) error {
	if len(r.changes) == 0 {
		return inconclusiveError{outcomeNotRun, "the driver changed nothing"}
	}
	for _, change := range slices.Backward(r.changes) {
		if err := r.driver.UndoChange(ctx, r.deviceID, change); err != nil {
			return err
		}
	}
	return nil
}

// checkLogs relaunches the app, which also resets the state that the other checks changed.
func (r *checkRunner) checkLogs(ctx context.Context) error {
	var launchErr error
	logsCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	err := runWithStream(logsCtx, func(ctx context.Context, onData func()) error {
		return r.driver.StreamLogs(ctx, r.deviceID, r.app, 0, func(lines []devices.LogLine, _ int64) {
			if len(lines) > 0 {
				onData()
			}
		})
	}, func(waitForData func() error) error {
		time.Sleep(500 * time.Millisecond) // the driver does not signal when the log stream has started
		_, launchErr = r.launcher.Relaunch(ctx)
		defer time.AfterFunc(10*time.Second, cancel).Stop()
		return waitForData()
	})
	return cmp.Or(launchErr, err)
}
