package commands

import (
	"cmp"
	"context"
	"time"

	"rnws/devices"
	"rnws/internal/op"
	"rnws/observe/app"
	"rnws/workspace/prepare"
)

// Run is `rnws run`.
var Run = op.Define(op.Spec{
	Name:     "run",
	Summary:  "Build the native app, install and launch it",
	Hint:     "builds and launches",
	Examples: []string{"rnws run android"},
	Help: "Binds a device, starts Metro, runs the project's own debug build unless any worktree has cached one from the same native inputs, " +
		"installs it only on that device, launches it and verifies that it runs there. " +
		"A running Metro is reused. The build's output is in rnws logs --source native.",
	Tool: "device", Action: "run", Effect: op.Act, Timeout: app.BuildTimeout, NeedsEnviron: true, AcceptsDevice: true, HasAppData: true,
}, runNativeBuild)

type runInput struct {
	Platform string `json:"platform" help:"the target platform" hint:"to build" enum:"android,ios" op:"positional,required"`
	Variant  string `json:"variant" help:"the Gradle variant, such as stagingDebug, or the Xcode scheme" hint:"Gradle variant, Xcode scheme"`
	Rebuild  bool   `json:"rebuild" help:"build even if a cached build matches, and replace that build" hint:"bypass the cache"`
	app.AcquireOptions
	op.TimeoutInput
}

// GetTimeout adds the time that the call may wait in the device's queue.
func (input runInput) GetTimeout(defaultTimeout time.Duration) time.Duration {
	if input.Wait {
		defaultTimeout += app.QueueTimeout
	}
	return input.TimeoutInput.GetTimeout(defaultTimeout)
}

func runNativeBuild(ctx context.Context, env env, input runInput) (app.BuildResult, error) {
	projects, err := ProjectSelection{}.openProjects(env)
	if err != nil {
		return app.BuildResult{}, err
	}
	p := projects[0]
	caller := env.Caller()
	// A wake restores the project's created device, which Acquire then prefers to any other.
	if err := p.Wake(ctx, caller.Environ); err != nil {
		return app.BuildResult{}, err
	}
	bindings := env.Registry().Bindings
	request := input.NewRequest(caller, p.Info())
	request.Platform = devices.Platform(input.Platform)
	binding, err := bindings.Acquire(ctx, request, cmp.Or(caller.Device, input.Platform), caller.Environ)
	if err != nil {
		return app.BuildResult{}, err
	}
	options := startInput{}.buildOptions(caller)
	if !p.IsUp() {
		if _, err := p.PrepareCheckout(ctx, options, prepare.FindSources(p.Info())); err != nil {
			return app.BuildResult{}, err
		}
	}
	builder := p.NewBuilder(binding, options)
	builder.Variant = input.Variant
	builder.Rebuild = input.Rebuild
	return builder.Run(ctx)
}
