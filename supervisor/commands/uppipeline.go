package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/lifecycle"
	"rnws/lifecycle/launch"
	"rnws/supervisor/project"
	"rnws/workspace/prepare"
)

// upPipeline runs the stages of `up` for one project. The two rows run concurrently:
//
//	files > dependencies > install > metro --+-- launch
//	device ----------------------- > app ----+
//
// The stage app needs the dependencies, so it also waits for install.
type upPipeline struct {
	input      upInput
	env        env
	project    *project.Project
	deviceName string // empty if the call names no device
	startTime  time.Time

	previousBindings []*binding.Binding // the project's bindings before the call
	outcome          startOutcome
	binding          *binding.Binding
}

func (u *upPipeline) runStages(ctx context.Context) error {
	if u.deviceName == "" {
		err := u.prepareAndStartMetro(ctx, func() {})
		if err == nil && !u.outcome.WasRunning && !u.outcome.WasSuspended && !u.input.NoWait {
			ctx, cancel := u.input.withLaunchTimeout(ctx, u.startTime)
			defer cancel()
			relaunchApps(ctx, u.env.Caller(), u.project, u.project.Bindings())
		}
		return err
	}

	u.previousBindings = u.project.Bindings()
	dependenciesReady := make(chan struct{})
	deviceCtx, cancelDevice := u.withUserTimeout(ctx)
	defer cancelDevice()
	var deviceErr error
	var deviceTask panics.FanOut
	startDeviceTask := func() { deviceTask.Go(func() { deviceErr = u.prepareDevice(deviceCtx, dependenciesReady) }) }
	// A wake restores the project's created device. Before that, a platform name would select or boot another device.
	needsWake := u.project.NeedsWake()
	if !needsWake {
		startDeviceTask()
	}
	// A failure of the device does not cancel Metro's start, which is useful without a device.
	metroErr := u.prepareAndStartMetro(ctx, func() { close(dependenciesReady) })
	if metroErr != nil {
		cancelDevice()
	} else if needsWake {
		startDeviceTask()
	}
	deviceTask.Wait()
	if metroErr != nil && u.binding != nil && !slices.Contains(u.previousBindings, u.binding) {
		if err := u.env.Registry().Bindings.Release(context.WithoutCancel(ctx), u.binding, "Metro did not start"); err != nil {
			op.Warn(ctx, "cannot release %s: %v", u.binding.Device.ID, err)
		}
	}
	if err := cmp.Or(metroErr, deviceErr); err != nil || u.binding.Driver == nil {
		return err
	}
	return op.RunStage(ctx, "launch", u.launchApp)
}

// withUserTimeout returns a context that ends with the caller's --timeout, if there is one.
func (u *upPipeline) withUserTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if u.input.Timeout > 0 {
		return u.input.withLaunchTimeout(ctx, u.startTime)
	}
	return context.WithCancel(ctx)
}

// prepareAndStartMetro calls onDependenciesReady once node_modules no longer changes.
func (u *upPipeline) prepareAndStartMetro(ctx context.Context, onDependenciesReady func()) (err error) {
	options := u.input.buildOptions(u.env.Caller())
	state := u.project.Metro.Status().State
	if state != lifecycle.StateReady && state != lifecycle.StateStarting {
		prepareCtx, cancel := u.withUserTimeout(ctx)
		defer cancel()
		u.outcome.preparation, err = u.project.PrepareCheckout(prepareCtx, options, prepare.FindSources(u.project.Info()))
		if err != nil {
			return err
		}
	}
	if options.Timeout > 0 {
		options.Timeout = max(options.Timeout-time.Since(u.startTime), time.Millisecond)
	}
	platform, _ := devices.ParsePlatformName(u.deviceName)
	if platform != "" || u.deviceName == string(devices.Web) {
		options.WarmUpPlatform = cmp.Or(string(platform), u.deviceName)
	}
	return u.startMetro(ctx, options, state, onDependenciesReady)
}

// startMetro reports Metro's start as the stage metro, preceded by the stage install if the start runs an install.
func (u *upPipeline) startMetro(ctx context.Context, options launch.Options, previousState lifecycle.State, onDependenciesReady func()) error {
	runsInstall := options.Install && previousState != lifecycle.StateReady
	installDone, startDone := make(chan struct{}), make(chan struct{})
	options.OnInstalled = sync.OnceFunc(func() { close(installDone) })
	var startErr error
	var startTask panics.FanOut
	startTask.Go(func() {
		defer close(startDone)
		u.outcome.StartResult, startErr = u.project.StartMetro(ctx, options)
	})
	if runsInstall {
		err := op.RunStage(ctx, "install", func(context.Context) (string, error) {
			select {
			case <-installDone:
				return fmt.Sprintf("ran %s install", cmp.Or(options.PackageManager, u.project.Info().PackageManager)), nil
			case <-startDone:
				return "", startErr
			}
		})
		if err != nil {
			return err
		}
	}
	if previousState == lifecycle.StateStarting { // the start of another call may be running an install
		<-startDone
	}
	onDependenciesReady()
	return op.RunStage(ctx, "metro", func(context.Context) (string, error) {
		warnOfLockfileMismatch(ctx, u.project, options) // also after a copy, which retains existing nested node_modules
		startTask.Wait()
		if u.outcome.WasRunning || options.NoWait {
			return "", startErr
		}
		return fmt.Sprintf("ready on port %d", u.project.Metro.Status().Port), startErr
	})
}

// prepareDevice binds the device, which may boot it, and then makes sure that the native app is installed.
func (u *upPipeline) prepareDevice(ctx context.Context, dependenciesReady <-chan struct{}) error {
	caller := u.env.Caller()
	err := op.RunStage(ctx, "device", func(ctx context.Context) (detail string, err error) {
		u.binding, err = u.input.AcquireDevice(ctx, u.env.Registry().Bindings, caller, u.project.Info(), u.deviceName)
		if err != nil || slices.Contains(u.previousBindings, u.binding) {
			return "", err
		}
		return "bound " + u.binding.Device.Label(), nil
	})
	if err != nil || u.binding.Driver == nil || u.binding.Device.Platform == devices.Web {
		return err
	}
	defer u.binding.BeginActivity(u.binding.Session())()
	select {
	case <-dependenciesReady:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return u.project.NewInstaller(u.binding, caller.Environ).EnsureInstalled(ctx)
}

func (u *upPipeline) launchApp(ctx context.Context) (detail string, err error) {
	launcher := u.project.NewLauncher(u.binding, u.env.Caller().Environ)
	launcher.IsHeaded = u.input.Headed
	ctx, cancel := u.input.withLaunchTimeout(ctx, u.startTime)
	defer cancel()
	defer u.project.Builds.ReportProgress(ctx)()
	result, err := launcher.LockAndEnsureRunning(ctx)
	if err != nil || result.IsAlreadyRunning {
		return "", err
	}
	return result.App.ID + " runs on " + result.Device, nil
}

// warnOfLockfileMismatch warns if the project's installed packages differ from its lockfile.
func warnOfLockfileMismatch(ctx context.Context, p *project.Project, options launch.Options) {
	info := p.Info()
	info.PackageManager = cmp.Or(options.PackageManager, info.PackageManager)
	mismatch := prepare.FindMismatch(info)
	if mismatch != nil {
		op.Warn(ctx, "%s; rnws restart --install installs the lockfile's packages", mismatch)
	}
}

// formatStageTimes returns the duration of each stage as one line, in order of their start.
func formatStageTimes(stages []op.Stage) string {
	var parts []string
	for _, stage := range slices.SortedStableFunc(slices.Values(stages), func(a, b op.Stage) int { return cmp.Compare(a.StartMS, b.StartMS) }) {
		parts = append(parts, fmt.Sprintf("%s %.1fs", stage.Name, float64(stage.DurationMS)/1000))
	}
	return "stages: " + strings.Join(parts, ", ")
}
