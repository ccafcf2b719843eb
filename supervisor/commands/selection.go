// Package commands owns the operations that apply to whole projects or combine several features, such as up, down,
// status, bind and release.
package commands

import (
	"cmp"
	"context"
	"strings"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/supervisor/project"
	"rnws/workspace"
)

type env interface {
	Caller() op.Caller
	Registry() *project.Registry
	Dashboard() Dashboard
	// ResolveProject returns the project that selector names.
	ResolveProject(selector string) (workspace.Project, error)
	// OpenProject opens a project, so that the call is recorded in its timeline.
	OpenProject(workspace.Project) (*project.Project, error)
}

// ProjectSelection is the input of an operation that accepts several projects.
type ProjectSelection struct {
	Projects []string `json:"projects" help:"project names or paths (default: the project in the current directory)" op:"positional,cli"`
	All      bool     `json:"all" help:"select every project in this worktree" hint:"whole worktree"`
}

func (s ProjectSelection) isExplicit(caller op.Caller) bool {
	return len(s.Projects) > 0 || caller.Project != ""
}

func (s ProjectSelection) resolveProjects(env env) ([]workspace.Project, error) {
	caller := env.Caller()
	if s.All {
		if len(s.Projects) > 0 {
			return nil, apierror.InvalidInput.New("pass either project names or --all, not both").WithNext("rnws ls")
		}
		return listWorktreeProjects(env)
	}
	selectors := s.Projects
	if len(selectors) == 0 {
		selectors = []string{caller.Project}
	}
	var infos []workspace.Project
	visitedRoots := map[string]bool{}
	for _, selector := range selectors {
		info, err := env.ResolveProject(selector)
		if err != nil {
			return nil, err
		}
		if !visitedRoots[info.Root] {
			visitedRoots[info.Root] = true
			infos = append(infos, info)
		}
	}
	return infos, nil
}

// listWorktreeProjects returns the projects of the caller's worktree. It excludes other worktrees, which other
// sessions may be using.
func listWorktreeProjects(env env) ([]workspace.Project, error) {
	currentWorkspace, err := workspace.DiscoverInWorktree(env.Caller().Dir)
	if err != nil {
		return nil, err
	}
	var infos []workspace.Project
	for _, info := range currentWorkspace.Projects {
		selector := info.Name // the selector is unqualified, because --all does not name a worktree either
		if info.Worktree != currentWorkspace.CurrentWorktree {
			selector = info.Root
			if info.IsLinked || !workspace.IsWithin(info.Worktree, currentWorkspace.CurrentWorktree) {
				continue
			}
		}
		if info, err = env.ResolveProject(selector); err != nil {
			return nil, err
		}
		infos = append(infos, info)
	}
	if len(infos) == 0 {
		return nil, workspace.ErrProjectNotFound.New("there is no Expo or React Native app in %s", currentWorkspace.CurrentWorktree).WithNext("rnws ls")
	}
	return infos, nil
}

// openProjects opens every selected project, so that all are authorized before any is changed.
func (s ProjectSelection) openProjects(env env) ([]*project.Project, error) {
	infos, err := s.resolveProjects(env)
	projects := make([]*project.Project, len(infos))
	for i := 0; err == nil && i < len(infos); i++ {
		projects[i], err = env.OpenProject(infos[i])
	}
	return projects, err
}

// forEachProject runs action for all projects concurrently. A failure does not cancel the others, and the error lists
// the outcome of each.
func forEachProject(ctx context.Context, projects []*project.Project, action func(ctx context.Context, i int) error) error {
	if len(projects) == 1 {
		return action(ctx, 0)
	}
	errs := make([]error, len(projects))
	var tasks panics.FanOut
	for i, p := range projects {
		tasks.Go(func() { errs[i] = panics.Try(func() error { return action(op.WithLabel(ctx, p.Info().Name), i) }) })
	}
	tasks.Wait()

	firstErr := cmp.Or(errs...)
	if firstErr == nil {
		return nil
	}
	outcomes := []string{"not every project succeeded"}
	for i, p := range projects {
		outcome := "done"
		if errs[i] != nil {
			outcome = errs[i].Error()
		}
		outcomes = append(outcomes, p.Info().Name+": "+outcome)
	}
	combinedErr := *apierror.From(firstErr)
	combinedErr.Message = strings.Join(outcomes, "\n")
	return &combinedErr
}
