package supervisor

import (
	"context"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/op"
	"rnws/lifecycle/bundle"
	"rnws/observe/app"
	"rnws/observe/coverage"
	"rnws/observe/debugger"
	"rnws/observe/errorlog"
	"rnws/observe/flow"
	"rnws/observe/freshness"
	"rnws/observe/media"
	"rnws/observe/network"
	"rnws/observe/perf"
	"rnws/observe/perf/profile"
	"rnws/observe/screen"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
	"rnws/supervisor/call"
	"rnws/supervisor/commands"
	"rnws/workspace"
)

// environment connects one call to the features. Each handler declares the methods that it
// needs as a small interface, which op.Define matches at run time.
type environment struct {
	*call.Context
	dashboard commands.Dashboard

	isExitRequested bool
}

// These optional interfaces are found by type assertions, which would fail silently.
var (
	_ media.Outliner    = (*environment)(nil)
	_ op.DeviceArgument = devices.DeviceArgument{}
)

func (e *environment) Dashboard() commands.Dashboard { return e.dashboard }
func (e *environment) Bindings() *binding.Manager    { return e.Registry().Bindings }
func (e *environment) Timeline() *timeline.Log       { return e.ActiveProject().Timeline }
func (e *environment) Recorder() *media.Recorder     { return &e.ActiveProject().Recorder }
func (e *environment) Flows() *flow.Store            { return e.ActiveProject().Flows }
func (e *environment) Freshness() *freshness.Tracker { return e.ActiveProject().Freshness }
func (e *environment) Coverage() *coverage.Tracker   { return e.ActiveProject().Coverage }
func (e *environment) Network() *network.Monitor     { return e.ActiveProject().Network }
func (e *environment) Perf() *perf.Monitor           { return &e.ActiveProject().Perf }
func (e *environment) Profiles() *profile.Registry   { return &e.ActiveProject().Profiles }
func (e *environment) Screens() *screen.Tracker      { return e.ActiveProject().Screens }
func (e *environment) Debugger() *debugger.Debugger  { return e.ActiveProject().Debugger }
func (e *environment) ErrorMapper() *errorlog.Mapper { return e.ActiveProject().Errors }

// RequestExit makes the supervisor exit after it has responded to this call.
func (e *environment) RequestExit() { e.isExitRequested = true }

func (e *environment) Launcher() app.Launcher {
	return e.ActiveProject().NewLauncher(e.Binding(), e.Caller().Environ)
}

// WakeProject wakes the call's project if it is suspended. The call must not hold a device's lock.
func (e *environment) WakeProject(ctx context.Context) error {
	return e.ActiveProject().Wake(ctx, e.Caller().Environ)
}

// DescribeStaleNativeCode returns a warning if the call's app was built from other native code, or else "".
func (e *environment) DescribeStaleNativeCode(ctx context.Context) string {
	return e.ActiveProject().DescribeStaleNativeCode(ctx, e.Binding(), e.Caller().Environ)
}

// NetworkOwner returns the owner of the network rules that this call adds.
func (e *environment) NetworkOwner() network.Owner {
	return e.ActiveProject().GetNetworkOwner(e.Binding())
}

// LoadSourceMap returns the symbolicator for the call's runtime.
func (e *environment) LoadSourceMap(ctx context.Context) (*sourcemap.Symbolicator, error) {
	return e.ActiveProject().Sources.GetSymbolicator(ctx, e.Runtime())
}

func (e *environment) WaitForEchoedErrors(ctx context.Context) {
	e.ActiveProject().WaitForEchoedErrors(ctx)
}

// DescribeUndetectedBuildFailures describes the build failures that rnws cannot detect, or returns "".
func (e *environment) DescribeUndetectedBuildFailures(ctx context.Context) string {
	return e.ActiveProject().Builds.DescribeUndetectedFailures(ctx)
}

func (e *environment) Bundler() bundle.Builder {
	return e.ActiveProject().Metro.NewBuilder(e.Project())
}

// ListBundleModules lists the modules that the running Metro of info bundles. It need not be the call's project.
func (e *environment) ListBundleModules(ctx context.Context, info workspace.Project) ([]string, error) {
	p, err := e.OpenProject(info)
	if err != nil {
		return nil, err
	}
	defer p.BeginUse()()
	if err := p.Wake(ctx, e.Caller().Environ); err != nil {
		return nil, err
	}
	if _, _, err := p.GetReadyMetro(ctx); err != nil {
		return nil, err
	}
	if err := p.Metro.Verify(ctx); err != nil {
		return nil, err
	}
	return p.Metro.NewBuilder(info).ListModules(ctx)
}

func (e *environment) Outline(ctx context.Context) []string {
	return screen.ReadOutline(ctx, e.withCall(e.Fork()), e.ActiveProject().RuntimeManager(), e.Redactor())
}

func (e *environment) ForEachDevice(ctx context.Context, handler func(context.Context, flow.DeviceEnv) error) error {
	return e.RunPerDevice(ctx, func(ctx context.Context, deviceCall *call.Context) error {
		return handler(ctx, e.withCall(deviceCall))
	})
}

func (e *environment) withCall(callContext *call.Context) *environment {
	return &environment{Context: callContext, dashboard: e.dashboard}
}
