package commands

import (
	"context"
	"slices"
	"strings"
	"time"

	"rnws/devices/binding"
	"rnws/internal/op"
	"rnws/lifecycle"
	"rnws/supervisor/project"
)

// Down is `rnws down`.
var Down = op.Define(op.Spec{
	Name:     "down",
	Summary:  "Stop a project's services, and its Metro if rnws started it",
	Examples: []string{"rnws down", "rnws down --all"},
	Help:     "Releases the project's devices first, and shuts down those that rnws created for it. Returns once every process has exited and the port is free. It also ends a suspension. Logs are kept. An external Metro is never signalled.",
	Tool:     "metro_stop", Effect: op.Destroy, Timeout: time.Minute,
}, runDown)

// Shutdown is `rnws shutdown`.
var Shutdown = op.Define(op.Spec{
	Name:     "shutdown",
	Summary:  "Stop every Metro that rnws started, in all workspaces, and the supervisor",
	Hint:     "all workspaces",
	Examples: []string{"rnws shutdown"},
	Tool:     "metro_stop", Action: "shutdown", Effect: op.Destroy, Timeout: time.Minute,
}, runShutdown)

// ForceInput lets a call stop a Metro that another session uses.
type ForceInput struct {
	Force bool `json:"force" help:"stop Metro even if another session is using it" op:"cli"`
}

// requireUnused checks all projects before any is stopped.
func (f ForceInput) requireUnused(caller op.Caller, projects []*project.Project) error {
	for _, p := range projects {
		if err := p.RequireUnused(binding.GetCallerSession(caller, p.Info())); err != nil && !f.Force {
			return err
		}
	}
	return nil
}

// StopInput is the input of the operations that stop a Metro.
type StopInput struct {
	Kill    bool        `json:"kill" help:"kill Metro immediately, without a grace period" hint:"no grace period"`
	Timeout op.Duration `json:"timeout" help:"the grace period after each signal" hint:"grace period"`
	ForceInput
}

// GetTimeout adds the grace period of each of the three signals.
func (s StopInput) GetTimeout(defaultTimeout time.Duration) time.Duration {
	return defaultTimeout + 3*time.Duration(s.Timeout)
}

type downInput struct {
	ProjectSelection
	StopInput
}

// StopResult is the output of Down and Shutdown.
type StopResult struct {
	Projects []ProjectStopResult `json:"projects"`

	isShutdown bool
}

// ProjectStopResult is the outcome for one project's Metro.
type ProjectStopResult struct {
	Name      string   `json:"name"`
	Root      string   `json:"root" redact:"-"`
	IsStopped bool     `json:"stopped"`
	Steps     []string `json:"steps"`
	Reason    string   `json:"reason,omitempty"` // why nothing was stopped
}

// Text lists each project's outcome and steps.
func (s StopResult) Text() string {
	var lines []string
	for _, projectResult := range s.Projects {
		outcome := "stopped"
		if !projectResult.IsStopped {
			outcome = projectResult.Reason
		}
		lines = append(lines, strings.Join(append([]string{projectResult.Name + ": " + outcome}, projectResult.Steps...), "\n  "))
	}
	if s.isShutdown {
		lines = append(lines, "supervisor: stopped")
	}
	return strings.Join(lines, "\n")
}

func runDown(ctx context.Context, env env, input downInput) (StopResult, error) {
	projects, err := input.openProjects(env)
	if err != nil {
		return StopResult{}, err
	}
	return input.stopProjects(ctx, env.Caller(), projects)
}

type shutdownEnv interface {
	env
	// RequestExit makes the supervisor exit after it has responded to this call.
	RequestExit()
}

type shutdownInput struct {
	Keep bool `json:"keep" help:"leave Metros and bindings unchanged, for the next supervisor to adopt" hint:"leave Metros running"`
	StopInput
}

func runShutdown(ctx context.Context, env shutdownEnv, input shutdownInput) (StopResult, error) {
	projects := slices.DeleteFunc(env.Registry().ListProjects(), func(p *project.Project) bool { return input.Keep || !p.HasProcesses() && len(p.Bindings()) == 0 })
	result, err := input.stopProjects(ctx, env.Caller(), projects)
	if err == nil && !input.Keep {
		_, err = env.Registry().Bindings.Pool.Stop(ctx, "") // the devices of projects that were not up
	}
	if err == nil {
		result.isShutdown = true
		env.RequestExit()
	}
	return result, err
}

func (s StopInput) stopProjects(ctx context.Context, caller op.Caller, projects []*project.Project) (StopResult, error) {
	if err := s.requireUnused(caller, projects); err != nil {
		return StopResult{}, err
	}
	result := StopResult{Projects: make([]ProjectStopResult, len(projects))}
	return result, forEachProject(ctx, projects, func(ctx context.Context, i int) error {
		p := projects[i]
		info := p.Info()
		p.DiscoverMetro(ctx) // otherwise an external Metro would be reported as not running
		metroResult, err := p.Stop(ctx, lifecycle.StopOptions{Kill: s.Kill, Timeout: time.Duration(s.Timeout)})
		result.Projects[i] = ProjectStopResult{
			Name: getDisplayName(info), Root: info.Root, IsStopped: metroResult.WasStopped, Steps: append([]string{}, metroResult.Steps...), Reason: metroResult.Reason,
		}
		return err
	})
}
