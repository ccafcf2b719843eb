package commands

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/lifecycle"
	"rnws/lifecycle/launch"
	"rnws/observe/app"
	"rnws/observe/timeline"
	"rnws/supervisor/project"
	"rnws/workspace"
	"rnws/workspace/prepare"
)

// Up is `rnws up`.
var Up = op.Define(op.Spec{
	Name:     "up",
	Summary:  "Start Metro and record the app; with --device or --web, also prepare the worktree and run the app",
	Hint:     "with device or web, runs the app too",
	Examples: []string{"rnws up --device android", "rnws up --web", "rnws up --all"},
	Help: "Runs the project's start script on a dedicated port, on loopback only. Metro keeps running after the command " +
		"ends. It also succeeds if Metro is already running or is external. With --device or --web it also " +
		"binds the device, sets the app's dev-server address to this Metro, launches it, verifies that it runs there, and waits for its first render.",
	Tool: "metro_start", Effect: op.Act, Timeout: lifecycle.DefaultTimeout, IsStreaming: true, OmitsResultRecord: true, NeedsEnviron: true, HasAppData: true, AcceptsDevice: true,
}, runUp)

// Restart is `rnws restart`.
var Restart = op.Define(op.Spec{
	Name:     "restart",
	Summary:  "Restart a project's Metro",
	Examples: []string{"rnws restart --reset-cache"},
	Help:     "Reuses the options of the last start, except the options passed in this call. Apps that ran on the session's devices are launched again.",
	Tool:     "metro_restart", Effect: op.Destroy, Timeout: lifecycle.DefaultTimeout, IsStreaming: true, OmitsResultRecord: true, NeedsEnviron: true, HasAppData: true,
}, runRestart)

type restartInput struct {
	startInput
	ForceInput
}

func runRestart(ctx context.Context, env env, input restartInput) (StatusResult, error) {
	projects, err := input.openProjects(env)
	if err == nil {
		err = input.requireUnused(env.Caller(), projects)
	}
	if err != nil {
		return StatusResult{}, err
	}
	return input.startProjects(ctx, env, projects, func(ctx context.Context, p *project.Project) (outcome startOutcome, err error) {
		startTime := time.Now()
		activeBindings := listConnectedBindings(p)
		options := input.buildOptions(env.Caller())
		outcome.preparation, err = p.PrepareCheckout(ctx, options, prepare.FindSources(p.Info()))
		if err != nil {
			return outcome, err
		}
		outcome.StartResult, err = p.RestartMetro(ctx, options)
		warnOfLockfileMismatch(ctx, p, options)
		if err == nil && !outcome.WasSuspended && !input.NoWait {
			ctx, cancel := input.withLaunchTimeout(ctx, startTime)
			defer cancel()
			relaunchApps(ctx, env.Caller(), p, activeBindings)
		}
		return outcome, err
	})
}

type startInput struct {
	ProjectSelection
	Port           int      `json:"port" help:"the Metro port; the call fails if this port is unavailable" hint:"exact port" min:"1" max:"65535"`
	WatchFolders   []string `json:"watchFolders" help:"additional directories for Metro to watch" hint:"extra directories"`
	PackageManager string   `json:"packageManager" help:"the package manager for the start script" hint:"runs the script" enum:"npm,yarn,pnpm,bun"`
	ResetCache     bool     `json:"resetCache" help:"clear this project's Metro cache first" hint:"clear Metro's cache"`
	Install        bool     `json:"install" help:"install the dependencies first" hint:"packages first"`
	LAN            *bool    `json:"lan" help:"listen on the network too, for a phone on Wi-Fi; the setting persists until --lan=false" hint:"open to the network"`
	NoWait         bool     `json:"noWait" help:"return after spawning Metro, without waiting until it is ready" hint:"return at spawn"`
	Follow         bool     `json:"follow" help:"stream the logs after the start, until interrupted" short:"f" op:"cli"`
	op.TimeoutInput
}

// cleanupGracePeriod is added to the caller's timeout, so that a start that times out can stop its Metro and report
// the cause.
const cleanupGracePeriod = 5 * time.Second

// GetTimeout returns the timeout of the entire command. Without --timeout, it is the sum of the stages' timeouts.
func (input startInput) GetTimeout(defaultTimeout time.Duration) time.Duration {
	switch {
	case input.Follow:
		return 0
	case input.Timeout > 0:
		return time.Duration(input.Timeout) + cleanupGracePeriod
	case input.Install:
		return defaultTimeout + cleanupGracePeriod + app.LaunchTimeout + prepare.Timeout + lifecycle.InstallTimeout
	default:
		return defaultTimeout + cleanupGracePeriod + app.LaunchTimeout + prepare.Timeout
	}
}

// withLaunchTimeout returns the context for launching apps in a command that started at startTime.
func (input startInput) withLaunchTimeout(ctx context.Context, startTime time.Time) (context.Context, context.CancelFunc) {
	return app.WithLaunchTimeout(ctx, startTime, time.Duration(input.Timeout))
}

func (input startInput) buildOptions(caller op.Caller) launch.Options {
	options := launch.Options{
		Port: input.Port, PackageManager: workspace.PackageManager(input.PackageManager), Timeout: time.Duration(input.Timeout),
		NoWait: input.NoWait, Install: input.Install, ResetCache: input.ResetCache, LAN: input.LAN,
		StopWhenIdle: caller.Frontend == op.MCP, Environ: caller.Environ,
	}
	for _, directory := range input.WatchFolders {
		options.WatchFolders = append(options.WatchFolders, caller.ResolvePath(directory))
	}
	return options
}

// startOutcome is what `up` or `restart` did for one project.
type startOutcome struct {
	lifecycle.StartResult
	preparation prepare.Result
}

type startFunc func(context.Context, *project.Project) (startOutcome, error)

func (input startInput) startProjects(ctx context.Context, env env, projects []*project.Project, startProject startFunc) (StatusResult, error) {
	initialSeqs := make([]int64, len(projects))
	report := newStatusResult(ctx, env, len(projects))
	err := forEachProject(ctx, projects, func(ctx context.Context, i int) error {
		p := projects[i]
		defer p.BeginUse()() // with --follow, the call itself does not prevent a suspend
		initialSeqs[i] = p.Timeline.LatestSeq()
		ctx, stageRecorder := op.WithStageRecorder(ctx)
		result, err := startProject(ctx, p)
		report.Projects[i] = DescribeProject(ctx, env.Registry(), p)
		report.Projects[i].WasAlreadyRunning = result.WasRunning
		report.Projects[i].Cache = result.Cache
		report.Projects[i].Prepared = result.preparation
		report.Projects[i].Stages = stageRecorder.Stages()
		report.Projects[i].showsQRCode = env.Caller().Frontend == op.CLI
		return err
	})
	if err != nil || !input.Follow {
		return report, err
	}
	return report, cmp.Or(op.Emit(ctx, report), streamLogs(ctx, projects, initialSeqs))
}

func streamLogs(ctx context.Context, projects []*project.Project, afterSeqs []int64) error {
	streams, ctx := errgroup.WithContext(ctx)
	for i, p := range projects {
		label := ""
		if len(projects) > 1 {
			label = p.Info().Name
		}
		streams.Go(panics.Wrap(func() error {
			return timeline.StreamEvents(ctx, p.Timeline, timeline.Query{After: afterSeqs[i], Forward: true}, label)
		}))
	}
	return streams.Wait()
}
