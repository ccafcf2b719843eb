package workspace

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"rnws/internal/op"
	"rnws/internal/textfmt"
)

// List is the operation `rnws ls`.
var List = op.Define(op.Spec{
	Name:     "ls",
	Summary:  "List the Expo and React Native apps in every git worktree",
	Hint:     "all projects",
	Examples: []string{"rnws ls"},
	Help:     "Shows the apps under the working directory, or the app that contains that directory, and the same apps in the repo's other worktrees.",
	Tool:     "workspace_status",
	Action:   "ls",
	Effect:   op.Read,
	IsLocal:  true,
	Timeout:  time.Minute,
}, runList)

type listEnv interface{ Caller() op.Caller }

// ListResult is the result of List.
type ListResult struct {
	Projects []Project `json:"projects"`
	Warnings []string  `json:"warnings"`

	dir string
}

func runList(_ context.Context, env listEnv, _ struct{}) (ListResult, error) {
	discover := Discover
	if home, err := FindHome(); err == nil {
		discover = home.Discover
	}
	workspace, err := discover(env.Caller().Dir)
	if err != nil {
		return ListResult{}, err
	}
	return ListResult{Projects: append([]Project{}, workspace.ListNearbyProjects()...), Warnings: append([]string{}, workspace.Warnings...), dir: workspace.dir}, nil
}

// Text returns a table of the projects, followed by the warnings.
func (r ListResult) Text() string {
	rows := [][]string{{"PROJECT", "KIND", "MANAGER", "BRANCH", "PATH"}}
	for _, project := range r.Projects {
		path := project.Root
		if relativePath, err := filepath.Rel(r.dir, path); err == nil && len(relativePath) < len(path) {
			path = relativePath
		}
		branch := cmp.Or(project.Branch, project.Commit[:min(len(project.Commit), 8)], "-")
		rows = append(rows, []string{project.FullName(), string(project.Kind), string(project.PackageManager), branch, path})
	}
	lines := []string{textfmt.FormatTable(rows)}
	if len(r.Projects) == 0 {
		lines[0] = "No Expo or React Native apps here."
	}
	for _, warning := range r.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	return strings.Join(lines, "\n")
}
