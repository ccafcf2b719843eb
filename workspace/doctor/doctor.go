// Package doctor checks an app's installed packages for problems that would break it at run time, mainly a second copy
// of React in its bundle.
package doctor

import (
	"context"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/workspace"
	"rnws/workspace/doctor/importgraph"
	"rnws/workspace/doctor/resolver"
)

// Check is `rnws doctor`.
var Check = op.Define(op.Spec{
	Name:     "doctor",
	Summary:  "Find duplicate React and other errors in an app's installed packages",
	Hint:     "Find duplicate React and other package errors",
	Examples: []string{"rnws doctor --why"},
	Help: "Follows the app's imports as Metro would, and reports each singleton package that would be bundled twice, " +
		"with the importers of each copy and the fix. If static analysis is inconclusive, it runs the app's Metro config. The exit status is 1 if there is an error finding.",
	Tool:   "doctor",
	Effect: op.Read, IsLocal: true, NeedsEnviron: true, Timeout: 10 * time.Minute,
}, runDoctor)

// Env is the part of the call context that Check uses.
type Env interface {
	Caller() op.Caller
	// ListBundleModules returns the real paths of the modules in the bundle that the
	// project's running Metro builds.
	ListBundleModules(ctx context.Context, project workspace.Project) (paths []string, err error)
}

// Input contains the arguments of Check.
type Input struct {
	All    bool `json:"all" help:"check every app in this worktree" hint:"whole worktree"`
	Bundle bool `json:"bundle" help:"use the modules that the running Metro bundles" hint:"ask Metro" op:"live"`
	Why    bool `json:"why" help:"add the package manager's why output for React and each duplicate" hint:"add why output"`
}

func runDoctor(ctx context.Context, env Env, input Input) (Report, error) {
	projects, warnings, err := selectProjects(env.Caller(), input.All)
	if err != nil {
		return Report{}, err
	}
	report := Report{Severity: OK, Findings: []Finding{}, Projects: []ProjectSummary{}, Tools: getHostEnvironment(env.Caller()).findTools(ctx)}
	for _, warning := range warnings {
		op.Warn(ctx, "%s", warning)
	}
	for _, project := range projects {
		op.ReportProgress(ctx, "checking %s", project.FullName())
		if err := project.Err(); err != nil {
			projectErr := apierror.From(err)
			report.addFindings(project, Finding{Code: string(projectErr.Code), Severity: Error, Message: projectErr.Message, Paths: []string{project.Root}, Fix: projectErr.Next})
			continue
		}
		if err := report.checkProject(ctx, env, project, input); err != nil {
			return Report{}, err
		}
	}
	return report, nil
}

func selectProjects(caller op.Caller, includesAll bool) (projects []workspace.Project, warnings []string, err error) {
	if includesAll {
		currentWorkspace, err := workspace.DiscoverInWorktree(caller.Dir)
		if err != nil {
			return nil, nil, err
		}
		if localProjects := currentWorkspace.ListLocalProjects(); len(localProjects) > 0 {
			return localProjects, currentWorkspace.Warnings, nil
		}
		// With no project to check, doctor must fail rather than pass. Resolve returns the error.
	}
	project, err := workspace.NewResolver().Resolve(caller.Dir, caller.Project)
	return []workspace.Project{project}, nil, err
}

// analysis is the input of the checks for one project.
type analysis struct {
	project         workspace.Project
	graph           *importgraph.Graph
	bundledPackages []*importgraph.Package // the packages that are, or may be, in the bundle
	isFromBundle    bool                   // bundledPackages comes from a bundle that Metro built
}

func (r *Report) checkProject(ctx context.Context, env Env, project workspace.Project, input Input) error {
	nodeVersion := make(chan string, 1)
	panics.Go(func() {
		defer close(nodeVersion)
		nodeVersion <- getHostEnvironment(env.Caller()).getNodeVersion(ctx, project.Root)
	})

	graph, err := importgraph.Trace(ctx, project)
	if err != nil {
		return err
	}
	e := analysis{project: project, graph: graph, bundledPackages: graph.Packages, isFromBundle: input.Bundle}
	summary := ProjectSummary{Name: project.FullName(), Root: project.Root, Source: "static", Note: graph.PinningNote}
	if input.Bundle {
		modules, err := env.ListBundleModules(ctx, project)
		if err != nil {
			return err
		}
		e.bundledPackages = graph.FindOwners(modules)
		summary.Source = "bundle"
		summary.Note = ""
	}
	installationFindings := e.checkInstallation()
	var configFindings []Finding
	if uncertainty := e.findUncertainty(); uncertainty != "" && installationFindings == nil {
		op.ReportProgress(ctx, "loading the Metro config of %s, since %s", project.FullName(), uncertainty)
		var resolvedGraph *importgraph.Graph
		resolvedGraph, configFindings = traceWithMetro(ctx, project, resolver.Options{Environ: getHostEnvironment(env.Caller()), ConfigTimeout: resolver.ConfigTimeout})
		if resolvedGraph != nil {
			e.graph = resolvedGraph
			e.bundledPackages = resolvedGraph.Packages
			summary.Source = "config"
			summary.Note = ""
		}
	}
	singletons := e.findSingletons()
	summary.Copies = e.describeCopies(singletons)
	summary.Node = <-nodeVersion

	r.addFindings(project, installationFindings...)
	r.addFindings(project, e.checkLockfile()...)
	r.addFindings(project, configFindings...)
	r.addFindings(project, e.reportDuplicates(singletons)...)
	r.addFindings(project, e.checkRenderer()...)
	r.addFindings(project, e.checkOtherCheckouts()...)
	r.addFindings(project, e.checkNodeVersion(summary.Node)...)
	if input.Why {
		summary.WhyOutput = getHostEnvironment(env.Caller()).runWhy(ctx, project, singletons)
	}
	r.Projects = append(r.Projects, summary)
	return ctx.Err()
}
