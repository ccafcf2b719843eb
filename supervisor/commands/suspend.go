package commands

import (
	"context"
	"strings"
	"time"

	"rnws/internal/op"
	"rnws/lifecycle"
	"rnws/supervisor/project"
)

// Suspend is `rnws suspend`.
var Suspend = op.Define(op.Spec{
	Name:    "suspend",
	Summary: "Free a project's memory until its next use",
	Hint:    "frees memory until next use",
	Help: "Stops the project's Metro, services, browser and the devices that rnws created, as rnws does by itself after 15 idle minutes. " +
		"The supervisor holds the port, and the next bundle request or command that needs Metro wakes the project.",
	Examples: []string{"rnws suspend", "rnws suspend --all"},
	Tool:     "metro_stop", Action: "suspend", Effect: op.Destroy, Timeout: 5 * time.Minute,
}, runSuspend)

type suspendInput struct {
	ProjectSelection
	ForceInput
}

// SuspendResult is the output of Suspend.
type SuspendResult struct {
	Projects []ProjectSuspendResult `json:"projects"`
}

// ProjectSuspendResult is the outcome for one project.
type ProjectSuspendResult struct {
	Name                string          `json:"name"`
	Root                string          `json:"root" redact:"-"`
	State               lifecycle.State `json:"state"`
	Port                int             `json:"port"`
	WasAlreadySuspended bool            `json:"alreadySuspended,omitempty"`
	Steps               []string        `json:"steps"`
}

// Text lists each project's state and steps.
func (r SuspendResult) Text() string {
	var lines []string
	for _, result := range r.Projects {
		headline := result.Name + ": " + string(result.State)
		if result.WasAlreadySuspended {
			headline = result.Name + ": already " + string(result.State)
		}
		lines = append(lines, strings.Join(append([]string{headline}, result.Steps...), "\n  "))
	}
	return strings.Join(lines, "\n")
}

func runSuspend(ctx context.Context, env env, input suspendInput) (SuspendResult, error) {
	projects, err := input.openProjects(env)
	if err == nil {
		err = input.requireUnused(env.Caller(), projects)
	}
	if err != nil {
		return SuspendResult{}, err
	}
	result := SuspendResult{Projects: make([]ProjectSuspendResult, len(projects))}
	return result, forEachProject(ctx, projects, func(ctx context.Context, i int) (err error) {
		p := projects[i]
		p.DiscoverMetro(ctx) // otherwise an external Metro would be reported as not running
		var outcome project.SuspendResult
		// --all skips the projects that have nothing for rnws to stop.
		if !input.All || p.IsUp() && p.Status().Owner != lifecycle.OwnerExternal {
			outcome, err = p.Suspend(ctx, "it was suspended with rnws suspend")
		}
		status := p.Status()
		result.Projects[i] = ProjectSuspendResult{
			Name: getDisplayName(p.Info()), Root: p.Info().Root, State: status.State, Port: status.Port,
			WasAlreadySuspended: outcome.WasSuspended, Steps: append([]string{}, outcome.Steps...),
		}
		return err
	})
}
