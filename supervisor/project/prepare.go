package project

import (
	"context"

	"rnws/lifecycle"
	"rnws/lifecycle/launch"
	"rnws/observe/timeline"
	"rnws/workspace"
	"rnws/workspace/prepare"
)

// PrepareCheckout adds the missing ignored files and node_modules of the project's checkout from sources. options are
// those of the Metro start that follows.
func (p *Project) PrepareCheckout(ctx context.Context, options launch.Options, sources prepare.Sources) (prepare.Result, error) {
	plan := launch.NewInstallPlan(p.Info(), options)
	request := prepare.Request{Project: plan.Project, Sources: sources, Environ: plan.Env, Home: p.registry.home}
	request.Project.PackageManager = plan.GetPackageManager()
	request.RunInstall = func(ctx context.Context, args ...string) error {
		return lifecycle.RunOfflineInstall(ctx, plan, p.stateDir, args)
	}
	result, err := prepare.Run(ctx, request)
	for _, line := range result.FormatLines() {
		p.Timeline.Append(timeline.NewNote(timeline.Info, "%s", line))
	}
	if result.Files != nil { // the files may include .rnws/config.json
		if info, err := workspace.Load(plan.Project.Root); err == nil {
			p.updateInfo(info)
		}
	}
	return result, err
}

// cleanUpAbandonedPreparation stops and undoes a preparation that a previous supervisor did not finish.
func (p *Project) cleanUpAbandonedPreparation() {
	err := lifecycle.StopOrphanedInstall(p.stateDir)
	if err == nil {
		err = prepare.RollBack(p.registry.home, p.info)
	}
	if err != nil {
		p.Timeline.Append(timeline.NewNote(timeline.Error, "cannot undo the incomplete preparation of the worktree: %v", err))
	}
}
