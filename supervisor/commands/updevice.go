package commands

import (
	"context"
	"slices"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/app"
	"rnws/observe/jsruntime"
	"rnws/supervisor/project"
)

type upInput struct {
	startInput
	Web    bool `json:"web" help:"also run the app in the project's browser, as --device web does" hint:"run in a browser"`
	Headed bool `json:"headed" help:"with --web, show the browser's window" op:"cli"`
	app.AcquireOptions
}

// GetTimeout adds the time for a native build, and the time that the call may wait in the device's queue. Metro's start
// and the launch have their own timeouts.
func (input upInput) GetTimeout(defaultTimeout time.Duration) time.Duration {
	defaultTimeout += app.BuildTimeout
	if input.Wait {
		defaultTimeout += app.QueueTimeout
	}
	return input.startInput.GetTimeout(defaultTimeout)
}

func runUp(ctx context.Context, env env, input upInput) (StatusResult, error) {
	device := env.Caller().Device
	if input.Web {
		device = string(devices.Web)
	}
	projects, err := input.openProjects(env)
	if err != nil {
		return StatusResult{}, err
	}
	if device != "" && (input.NoWait || len(projects) > 1 && !input.Web) {
		return StatusResult{}, apierror.InvalidInput.New("--device requires exactly one project and a ready Metro").WithNext("specify one project, and omit --no-wait")
	}
	return input.startProjects(ctx, env, projects, func(ctx context.Context, p *project.Project) (startOutcome, error) {
		pipeline := &upPipeline{input: input, env: env, project: p, deviceName: device, startTime: time.Now()}
		err := pipeline.runStages(ctx)
		return pipeline.outcome, err
	})
}

// listConnectedBindings returns the bindings whose apps are connected to the project's Metro, or all bindings if Metro
// is not ready.
func listConnectedBindings(p *project.Project) []*binding.Binding {
	manager := p.RuntimeManager()
	return slices.DeleteFunc(p.Bindings(), func(b *binding.Binding) bool {
		return manager != nil && !slices.ContainsFunc(manager.ListApps(), func(a jsruntime.App) bool { return a.Device.ID == b.Device.ID })
	})
}

// relaunchApps relaunches the app on each of bindings that the caller's session owns. An app loaded from a previous
// Metro would receive no updates, and may connect to another port.
func relaunchApps(ctx context.Context, caller op.Caller, p *project.Project, bindings []*binding.Binding) {
	for _, deviceBinding := range bindings {
		if deviceBinding.Driver == nil || !deviceBinding.IsOwnedBy(binding.GetCallerSession(caller, p.Info())) {
			continue
		}
		if _, err := p.NewLauncher(deviceBinding, caller.Environ).LockAndRelaunch(ctx); err != nil {
			op.Warn(ctx, "%s", apierror.From(err).Text())
		}
	}
}
