// Package app manages a project's app on a bound device: it builds and launches it, verifies the launch, changes its
// settings and records its native log.
package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
	"rnws/workspace"
)

// ErrLaunchNotVerified reports that the app's runtime did not connect after a launch.
var ErrLaunchNotVerified = apierror.Define("LAUNCH_NOT_PROVED", "The app was started, but no runtime on that device connected to this project's Metro.", "rnws screenshot, and rnws logs --level warn")

// LaunchTimeout allows for a first bundle with a cold cache.
const LaunchTimeout = 5 * time.Minute

// WithLaunchTimeout returns the context for a launch. A positive userTimeout counts from commandStartTime; otherwise
// LaunchTimeout counts from now.
func WithLaunchTimeout(ctx context.Context, commandStartTime time.Time, userTimeout time.Duration) (context.Context, context.CancelFunc) {
	if userTimeout > 0 {
		return context.WithDeadline(ctx, commandStartTime.Add(userTimeout))
	}
	return context.WithTimeout(ctx, LaunchTimeout)
}

// Launcher launches a project's app from its Metro on a bound device.
type Launcher struct {
	Project  workspace.Project
	Runtimes *jsruntime.Manager // nil if Metro is not ready, also if it has exited since the call resolved it
	Timeline *timeline.Log
	Port     int
	Binding  *binding.Binding
	Environ  []string
	IsHeaded bool

	ReverseBackendPorts func(context.Context, *binding.Binding) // called before each launch; may be nil

	Arguments  []devices.LaunchArgument // passed by Relaunch, and by EnsureRunning only if it launches the app
	InitialURL string                   // see devices.LaunchRequest.InitialURL
}

// LaunchResult describes a verified launch.
type LaunchResult struct {
	Device           string      `json:"device"`
	App              devices.App `json:"app"`
	Port             int         `json:"port"`
	IsAlreadyRunning bool        `json:"alreadyRunning,omitempty"`
	Milliseconds     int64       `json:"milliseconds"`
}

// Text names the app, the device and the Metro port.
func (r LaunchResult) Text() string {
	if r.IsAlreadyRunning {
		return fmt.Sprintf("%s is already running on %s from port %d, proved", r.App.ID, r.Device, r.Port)
	}
	return fmt.Sprintf("%s runs on %s from port %d, proved, in %d ms", r.App.ID, r.Device, r.Port, r.Milliseconds)
}

// RequireMetro fails if Runtimes is nil.
func (l Launcher) RequireMetro() error {
	if l.Runtimes == nil {
		return ErrLaunchNotVerified.New("Metro exited before the app was launched").WithNext("rnws status")
	}
	return nil
}

// EnsureRunning launches the app unless it is already in the foreground and connected to this Metro. The caller must
// hold the device lock.
func (l Launcher) EnsureRunning(ctx context.Context) (LaunchResult, error) {
	if err := l.RequireMetro(); err != nil {
		return LaunchResult{}, err
	}
	binding := l.Binding
	if !l.IsHeaded && l.Runtimes.IsAppResponding(ctx, binding.Device) {
		app, err := binding.GetOrFindApp(ctx, l.Project, l.Environ)
		if err != nil {
			return LaunchResult{}, err
		}
		if state, err := binding.Driver.GetAppState(ctx, binding.Device.ID, app); err == nil && (state.State == "foreground" || state.State == "running") {
			return LaunchResult{Device: binding.Device.ID, App: app, Port: l.Port, IsAlreadyRunning: true}, nil
		}
	}
	return l.Relaunch(ctx)
}

// Relaunch restarts the app on this Metro, and returns once its runtime is verified to be on this device. The caller
// must hold the device lock.
func (l Launcher) Relaunch(ctx context.Context) (LaunchResult, error) {
	if err := l.RequireMetro(); err != nil {
		return LaunchResult{}, err
	}
	binding := l.Binding
	startTime := time.Now()
	app, err := binding.FindApp(ctx, l.Project, l.Environ)
	if err == nil {
		err = l.stopOtherApps(ctx, app)
	}
	if err != nil {
		return LaunchResult{}, err
	}
	if l.ReverseBackendPorts != nil {
		l.ReverseBackendPorts(ctx, binding)
	}
	op.ReportProgress(ctx, "launching %s on %s", app.ID, binding.Device.ID)
	launch := devices.LaunchRequest{Project: l.Project, App: app, Port: l.Port, Headed: l.IsHeaded, Environ: l.Environ, Arguments: l.Arguments, InitialURL: l.InitialURL, Journal: binding.JournalChange}
	if err := binding.Driver.LaunchApp(ctx, binding.Device.ID, launch); err != nil {
		if binding.Device.Platform == devices.Web && errors.Is(err, context.DeadlineExceeded) {
			// With static rendering, Metro builds the whole app before it sends the page.
			err = apierror.Timeout.New("the browser did not load the page from port %d before the timeout; Metro may still be bundling", l.Port).
				WithNext("rnws logs --source metro shows when the build has ended; then rnws app launch")
		}
		return LaunchResult{}, err
	}
	op.ReportProgress(ctx, "waiting for the app to run its bundle")
	if err := l.waitForRuntime(ctx, app, startTime); err != nil {
		return LaunchResult{}, err
	}
	return LaunchResult{Device: binding.Device.ID, App: app, Port: l.Port, Milliseconds: time.Since(startTime).Milliseconds()}, nil
}

// stopOtherApps stops the device's other apps that run this project, such as Expo Go after a development build is
// installed. Their runtimes would be mistaken for that of app.
func (l Launcher) stopOtherApps(ctx context.Context, app devices.App) error {
	binding := l.Binding
	for _, otherApp := range l.Runtimes.ListApps() {
		if otherApp.Device.ID != binding.Device.ID || otherApp.AppID == app.ID || binding.Device.Platform == devices.Web {
			continue
		}
		installedIDs, err := binding.Driver.ListApps(ctx, binding.Device.ID)
		if err == nil && slices.Contains(installedIDs, otherApp.AppID) {
			op.Warn(ctx, "stopping %s on %s, which also runs this project", otherApp.AppID, binding.Device.ID)
			err = binding.Driver.StopApp(ctx, binding.Device.ID, devices.App{ID: otherApp.AppID})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// waitForRuntime waits until a runtime on the device responds. Any runtime counts, since the launch terminated the
// previous ones.
func (l Launcher) waitForRuntime(ctx context.Context, app devices.App, startTime time.Time) error {
	binding := l.Binding
	var obstruction obstructionMonitor
	for lastCheckTime := time.Now(); ctx.Err() == nil; time.Sleep(50*time.Millisecond + time.Since(startTime)/50) {
		if l.Runtimes.IsAppResponding(ctx, binding.Device) {
			return nil
		}
		if l.Runtimes.Context().Err() != nil {
			return ErrLaunchNotVerified.New("Metro exited while %s was starting", app.ID).WithNext("rnws status")
		}
		cause := l.Runtimes.FindBuildFailureCause(startTime)
		if cause != "" {
			return ErrLaunchNotVerified.New("the bundle does not build: %s", cause).WithNext("fix the code, then rnws app launch")
		}
		if time.Since(lastCheckTime) > 2*time.Second {
			if state, err := binding.Driver.GetAppState(ctx, binding.Device.ID, app); err == nil && state.State == "stopped" {
				return ErrLaunchNotVerified.New("%s exited on %s during startup", app.ID, binding.Device.ID).WithNext("rnws logs --level error")
			}
			if err := obstruction.checkFrontWindow(ctx, binding, app); err != nil {
				return err
			}
			lastCheckTime = time.Now()
		}
	}
	if !errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return context.Cause(ctx)
	}
	if err := obstruction.newError(binding, app); err != nil {
		return err
	}
	return ErrLaunchNotVerified.New("%s was started on %s, but has not run a bundle from port %d; a release build does not load bundles from Metro", app.ID, binding.Device.ID, l.Port).
		WithNext("rnws screenshot, and rnws logs --level warn")
}

// LockAndEnsureRunning locks the device, calls EnsureRunning and waits for the first render.
func (l Launcher) LockAndEnsureRunning(ctx context.Context) (LaunchResult, error) {
	return l.launchWithLock(ctx, l.EnsureRunning)
}

// LockAndRelaunch locks the device, calls Relaunch and waits for the first render.
func (l Launcher) LockAndRelaunch(ctx context.Context) (LaunchResult, error) {
	return l.launchWithLock(ctx, l.Relaunch)
}

func (l Launcher) launchWithLock(ctx context.Context, launch launchFunc) (LaunchResult, error) {
	defer l.Binding.BeginActivity(l.Binding.Session())()
	ctx, cancel := l.Binding.DeriveContext(ctx)
	defer cancel()
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		ctx, cancel = WithLaunchTimeout(ctx, time.Now(), 0)
		defer cancel()
	}
	unlock, err := l.Binding.LockActions(ctx)
	if err != nil {
		return LaunchResult{}, err
	}
	defer unlock()
	launchResult, err := l.LaunchAndRender(ctx, launch)
	bindingErr := context.Cause(l.Binding.Context())
	if bindingErr != nil {
		return LaunchResult{}, bindingErr
	}
	return launchResult, err
}
