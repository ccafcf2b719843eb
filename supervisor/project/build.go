package project

import (
	"context"
	"slices"

	"rnws/devices/binding"
	"rnws/devices/build"
	"rnws/lifecycle/launch"
	"rnws/observe/app"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
)

func (p *Project) openNativeBuilds() {
	p.Native = build.NewManager(p.stateDir, p.registry.BuildCache)
	p.Native.AcquireSlot = p.registry.BuildSlots.Acquire
	if err := p.Native.StopOrphans(); err != nil {
		p.Timeline.Append(timeline.NewNote(timeline.Error, "cannot stop a build that a previous supervisor left running: %v", err))
	}
}

// NewInstaller returns an installer of the project's native app for the binding's device.
func (p *Project) NewInstaller(binding *binding.Binding, environ []string) app.Installer {
	installer := app.Installer{Project: p.Info(), Binding: binding, Session: binding.Session(), Builds: p.Native, Log: p.Timeline, Environ: environ}
	if manager := p.RuntimeManager(); manager != nil {
		installer.IsAppConnected = slices.ContainsFunc(manager.ListApps(), func(connectedApp jsruntime.App) bool { return connectedApp.Device.ID == binding.Device.ID })
	}
	return installer
}

// NewBuilder returns a builder for a native build on the binding's device. The builder starts Metro with options.
func (p *Project) NewBuilder(binding *binding.Binding, options launch.Options) app.Builder {
	return app.Builder{Installer: p.NewInstaller(binding, options.Environ), GetLauncher: func(ctx context.Context) (app.Launcher, error) {
		_, err := p.StartMetro(ctx, options)
		launcher := p.NewLauncher(binding, options.Environ)
		if err == nil && launcher.Runtimes == nil {
			err = app.ErrLaunchNotVerified.New("Metro stopped immediately after it became ready").WithNext("rnws status")
		}
		return launcher, err
	}}
}

// DescribeStaleNativeCode returns a warning if the app on the device of binding, which may be nil, was built from other
// native code. Otherwise it returns "".
func (p *Project) DescribeStaleNativeCode(ctx context.Context, binding *binding.Binding, environ []string) string {
	if binding == nil {
		return ""
	}
	if status := p.NewInstaller(binding, environ).CheckNativeCode(ctx); status != nil {
		return status.FormatWarning()
	}
	return ""
}
