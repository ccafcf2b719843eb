package app

import (
	"cmp"
	"context"
	"errors"

	"rnws/devices"
	"rnws/devices/appid"
	"rnws/devices/binding"
	"rnws/devices/build"
	"rnws/devices/build/fingerprint"
	"rnws/internal/op"
	"rnws/observe/timeline"
	"rnws/workspace"
)

// Installer installs a project's native app on a bound device, and compares the installed app with the checkout. Its
// methods do nothing for a device without native apps, such as a browser. None needs Metro.
type Installer struct {
	Project workspace.Project
	Binding *binding.Binding
	Session binding.Session // the binding's owner when the call began
	Builds  *build.Manager
	Log     *timeline.Log
	Environ []string

	Variant string // see build.Request
	Rebuild bool
	// IsAppConnected is set if an app on the device is connected to the project's Metro, and so is installed.
	IsAppConnected bool
}

func (i Installer) hasNativeApps() bool {
	_, ok := i.Binding.Driver.(devices.NativeAppDriver)
	return ok
}

func (i Installer) newRequest(ctx context.Context) build.Request {
	return build.Request{
		Manager: i.Builds, Project: i.Project, Device: i.Binding.Device, Driver: i.Binding.Driver, Variant: i.Variant, Rebuild: i.Rebuild, Environ: i.Environ,
		OnOutput: func(stream string, lines []string) { i.recordOutput(ctx, stream, lines) },
	}
}

// findApp returns the zero App if no app for the project is installed.
func (i Installer) findApp(ctx context.Context) (devices.App, error) {
	find := i.Binding.FindApp
	if i.IsAppConnected {
		find = i.Binding.GetOrFindApp
	}
	app, err := find(ctx, i.Project, i.Environ)
	if errors.Is(err, devices.ErrNotInstalled) {
		return devices.App{}, nil
	}
	return app, err
}

// runsInExpoGo reports whether the project needs no build of its own on a device whose app is installedApp.
func (i Installer) runsInExpoGo(installedApp devices.App) bool {
	platform := i.Binding.Device.Platform
	isAccepted, isConfigured := appid.AcceptsExpoGo(i.Project, platform)
	if installedApp.ID != "" {
		return isAccepted && installedApp.Host == devices.ExpoGo
	}
	return isConfigured || isAccepted && !fingerprint.HasNativeProject(i.Project, platform)
}

// EnsureInstalled installs a missing app from the cache, the provider or a new build, or installs Expo Go if the
// project runs in it. It replaces an app that was built from other native code only with a cached build, and otherwise
// warns.
func (i Installer) EnsureInstalled(ctx context.Context) error {
	if !i.hasNativeApps() {
		return nil
	}
	return i.runActivity(ctx, func(ctx context.Context) error {
		app, err := i.findApp(ctx)
		switch {
		case err != nil:
			return err
		case i.runsInExpoGo(app):
			return i.ensureExpoGoOrCachedBuild(ctx, app)
		case app.Host == devices.ExpoGo && i.IsAppConnected:
			op.Warn(ctx, "the app runs in Expo Go, which lacks the project's own native code; rnws run %s builds it", i.Binding.Device.Platform)
			return nil
		case app.Host == devices.ExpoGo:
			op.Warn(ctx, `the project has its own app, so rnws installs that; to use Expo Go instead, put {"appIds": {"%s": "%s"}} in .rnws/config.json`, i.Binding.Device.Platform, app.ID)
			return i.installFrom(ctx, i.newRequest(ctx).Obtain)
		case app.ID == "":
			return i.installFrom(ctx, i.newRequest(ctx).Obtain)
		}
		i.replaceStaleApp(ctx, app.ID)
		return context.Cause(ctx)
	})
}

// replaceStaleApp installs the cached build if appID was built from other native code. Otherwise, or if that fails, it
// only warns, because the installed app can still be launched.
func (i Installer) replaceStaleApp(ctx context.Context, appID string) {
	status := i.newRequest(ctx).CheckInstalled(ctx, appID)
	i.Variant = status.Variant
	request := i.newRequest(ctx)
	if status.State == build.Stale && request.MayBeCached(ctx) {
		err := i.installFrom(ctx, request.FindCached)
		if err == nil || ctx.Err() != nil {
			return
		}
		if !errors.Is(err, build.ErrNotCached) {
			op.Warn(ctx, "cannot install the cached build: %v", err)
		}
	}
	if warning := status.FormatWarning(); warning != "" {
		op.Warn(ctx, "%s", warning)
	}
}

// GetNativeKey returns a string that is equal for checkouts whose native code for the device's platform is equal. It
// is empty if the project runs in Expo Go or a browser.
func (i Installer) GetNativeKey(ctx context.Context) (string, error) {
	if !i.hasNativeApps() {
		return "", nil
	}
	app, err := i.findApp(ctx)
	if err != nil || i.runsInExpoGo(app) {
		return "", err
	}
	return i.newRequest(ctx).GetSourceHash(ctx)
}

// InstallCached installs the cached build of the checkout, unless the installed app was built from the same native
// code. It never builds: a miss is build.ErrNotCached, which names the inputs that differ. The caller must not hold the
// device lock.
func (i Installer) InstallCached(ctx context.Context) error {
	if !i.hasNativeApps() {
		return nil
	}
	return i.runActivity(ctx, func(ctx context.Context) error {
		app, err := i.findApp(ctx)
		if err != nil || i.runsInExpoGo(app) {
			return err
		}
		if app.ID != "" && app.Host != devices.ExpoGo {
			status := i.newRequest(ctx).CheckInstalled(ctx, app.ID)
			if status.State == build.Fresh {
				return nil
			}
			i.Variant = status.Variant
		}
		return i.installFrom(ctx, i.newRequest(ctx).FindCached)
	})
}

// CheckNativeCode compares the binding's app with the checkout. It returns nil if the app has no native code of the
// project, as in Expo Go or a browser.
func (i Installer) CheckNativeCode(ctx context.Context) *build.NativeStatus {
	app := i.Binding.App()
	if !i.hasNativeApps() || app.ID == "" || app.Host == devices.ExpoGo {
		return nil
	}
	return new(i.newRequest(ctx).RecheckInstalled(ctx, app.ID))
}

// runActivity calls run with a context that ends with the binding, which does not become idle meanwhile.
func (i Installer) runActivity(ctx context.Context, run func(context.Context) error) error {
	defer i.Binding.BeginActivity(i.Session)()
	ctx, cancel := i.Binding.DeriveContext(ctx)
	defer cancel()
	err := run(ctx)
	return cmp.Or(context.Cause(i.Binding.Context()), err)
}

func (i Installer) runWithDeviceLock(ctx context.Context, run func() error) error {
	unlock, err := i.Binding.LockActions(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// The binding may have been handed off to another session during a build.
	if err := i.Binding.Authorize(i.Session); err != nil {
		return err
	}
	return run()
}

func (i Installer) installFrom(ctx context.Context, obtain func(context.Context) (build.Artifact, error)) error {
	artifact, err := obtain(ctx)
	if err != nil {
		return err
	}
	defer artifact.Release()
	return i.runWithDeviceLock(ctx, func() error {
		return op.RunStage(ctx, "app", func(ctx context.Context) (string, error) {
			wasInstalled, err := i.installArtifact(ctx, artifact)
			return describeInstall(artifact.Origin, artifact.BuiltBy, wasInstalled), err
		})
	})
}

func describeInstall(origin build.Origin, builtBy string, wasInstalled bool) string {
	source := "the provider's build"
	if origin == build.FromCache {
		source = "the cached build of " + builtBy
	}
	switch {
	case origin == build.FromBuild && wasInstalled:
		return "built an app identical to the installed one"
	case origin == build.FromBuild:
		return "built and installed"
	case wasInstalled:
		return "found " + source + " already installed"
	default:
		return "installed " + source
	}
}

// installArtifact installs artifact unless the device has the same bytes, and verifies that it is the app that a
// launch would start. The caller must hold the device lock.
func (i Installer) installArtifact(ctx context.Context, artifact build.Artifact) (wasInstalled bool, err error) {
	device := i.Binding.Device
	request := i.newRequest(ctx)
	if appID := cmp.Or(artifact.AppID, i.Binding.App().ID); appID != "" && artifact.Path != "" {
		installation, err := i.Builds.Cache.Identify(ctx, request.GetInstalledApp(appID))
		wasInstalled = err == nil && installation.Digest == artifact.Digest
	}
	if artifact.Path != "" && !wasInstalled {
		op.ReportProgress(ctx, "installing on %s", device.ID)
		if err := i.Binding.Driver.InstallApp(ctx, device.ID, artifact.Path); err != nil {
			return false, err
		}
	}
	app, err := i.Binding.FindApp(ctx, i.Project, i.Environ)
	if err != nil {
		return false, err
	}
	installedApp := request.GetInstalledApp(app.ID)
	isProjectApp := app.Host != devices.ExpoGo && (artifact.AppID == "" || artifact.AppID == app.ID)
	if isProjectApp && artifact.AppID == "" && artifact.Path != "" {
		installation, err := i.Builds.Cache.Identify(ctx, installedApp)
		isProjectApp = err != nil || installation.Digest == artifact.Digest
	}
	if !isProjectApp {
		return false, ErrLaunchNotVerified.New("%s is installed, but this project's app on %s is %s", cmp.Or(artifact.AppID, "the build"), device.ID, app.ID).
			WithNext(`put {"appIds": {"%s": "%s"}} in .rnws/config.json, then rnws app launch`, device.Platform, cmp.Or(artifact.AppID, "APP_ID"))
	}
	if err := i.Builds.Cache.RecordInstallation(ctx, installedApp, artifact.Digest, artifact.Provenance); err != nil {
		op.Warn(ctx, "cannot record which build %s has: %v", device.ID, err)
	}
	return wasInstalled, nil
}

func (i Installer) recordOutput(ctx context.Context, stream string, lines []string) {
	if len(lines) == 0 {
		return
	}
	events := make([]timeline.Event, len(lines))
	for index, line := range lines {
		labels := timeline.Labels{Source: timeline.Native, Kind: timeline.Line, Level: timeline.Info, Stream: stream, DeviceRef: timeline.NewDeviceRef(i.Binding.Device)}
		if build.IsErrorLine(line) {
			labels.Level = timeline.Error
		}
		events[index] = timeline.Event{Labels: labels, Text: line}
	}
	i.Log.Append(events...)
	op.ReportProgress(ctx, "%.300s", lines[len(lines)-1])
}
