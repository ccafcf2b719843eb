// Package gc removes the state of deleted projects and expired artifacts, and enforces the state directory's size limit.
package gc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"rnws/internal/op"
	"rnws/observe/timeline"
	"rnws/supervisor/project"
	"rnws/workspace"
	"rnws/workspace/budget"
)

// Collect is `rnws gc`.
var Collect = op.Define(op.Spec{
	Name:     "gc",
	Summary:  "Remove deleted worktrees' state and expired artifacts",
	Hint:     "deletes stale state",
	Examples: []string{"rnws gc --dry-run"},
	Help: "Removes the logs, Metro cache, port and created devices of each project whose directory has been deleted, in all workspaces, and the " +
		"artifacts that are older than their project's retention. A project whose disk is not mounted is skipped and reported. " +
		"It also removes the base checkouts and cached results that rnws diff has not used for a week. " +
		"Then it enforces budgets.stateMegabytes, as the supervisor also does by itself.",
	Tool: "metro_stop", Action: "gc", Effect: op.Destroy, Timeout: 10 * time.Minute,
}, runCollect)

type env interface {
	Registry() *project.Registry
}

type collectInput struct {
	DryRun    bool        `json:"dryRun" help:"list the files to remove without removing them" hint:"gc only lists"`
	OlderThan op.Duration `json:"olderThan" help:"remove artifacts older than this duration, regardless of the retention setting" op:"cli"`
	Unmounted bool        `json:"unmounted" help:"also treat projects on unmounted disks as deleted" op:"cli"`
}

func runCollect(ctx context.Context, env env, in collectInput) (CollectResult, error) {
	report := CollectResult{DryRun: in.DryRun, FreedItems: []Item{}, SkippedItems: []Item{}}
	in.collectDiffEntries(ctx, env.Registry().ListDiffEntries(), &report)
	in.collectDevices(ctx, env.Registry().Bindings.Pool, &report)
	in.collectBuilds(env.Registry().BuildCache, &report)
	for _, dir := range env.Registry().ListStateDirs() {
		if ctx.Err() != nil {
			return CollectResult{}, ctx.Err()
		}
		item, err := in.collectProject(ctx, env.Registry(), dir)
		if err != nil {
			item.Reason = err.Error()
			report.SkippedItems = append(report.SkippedItems, item)
		} else if item.Kind != "" {
			report.FreedItems = append(report.FreedItems, item)
			report.Bytes += item.Bytes
		}
	}
	evictions, err := enforceSizeLimit(ctx, env.Registry(), in.DryRun)
	report.addEvictions(evictions)
	warning := env.Registry().SizeLimiter.GetWarning()
	if warning != "" && (err != nil || !in.DryRun) {
		op.Warn(ctx, "%s", warning)
	}
	return report, ctx.Err()
}

func readValidOrigin(dir string) (workspace.Origin, error) {
	origin, err := workspace.ReadOrigin(dir)
	if err != nil || workspace.GetSiblingDir(dir, origin.Root) != dir {
		return origin, errors.New("the state directory's origin file is missing or invalid")
	}
	return origin, nil
}

// collectProject removes the expired data in the project state directory dir. If it returns an error, the item was
// skipped.
func (in collectInput) collectProject(ctx context.Context, registry *project.Registry, dir string) (Item, error) {
	origin, err := readValidOrigin(dir)
	if err != nil {
		return Item{Kind: State, Name: filepath.Base(dir), Path: dir, Bytes: budget.MeasurePath(dir).FileBytes}, err
	}
	isDeleted, checkErr := origin.IsDeleted()
	if !isDeleted && checkErr == nil {
		return in.collectExpiredArtifacts(origin, project.GetArtifactDir(dir))
	}
	item := Item{Kind: State, Name: origin.Name, Root: origin.Root, Path: dir, Port: registry.GetReservedPort(origin.Root)}
	item.Bytes = budget.MeasurePath(dir).FileBytes
	if checkErr != nil && (!in.Unmounted || !project.IsDeleted(origin.Root)) {
		return item, checkErr
	}
	if in.DryRun {
		return item, nil
	}
	op.ReportProgress(ctx, "removing the state of %s", origin.Name)
	return item, registry.RemoveProject(ctx, origin.Root)
}

func (in collectInput) collectExpiredArtifacts(origin workspace.Origin, dir string) (Item, error) {
	artifacts, _ := os.ReadDir(dir) // the directory does not exist until the first artifact
	if len(artifacts) == 0 {
		return Item{}, nil
	}
	item := Item{Kind: Artifacts, Name: origin.Name, Root: origin.Root, Path: dir}
	maxAge := in.OlderThan
	if maxAge == 0 {
		info, err := workspace.Load(origin.Root)
		if err := cmp.Or(err, info.Err()); err != nil {
			item.Files = len(artifacts)
			item.Bytes = budget.MeasurePath(dir).FileBytes
			return item, fmt.Errorf("cannot read the retention setting of %s: %w", origin.Root, err)
		}
		maxAge = cmp.Or(info.Config.Retention.MaxAge, op.Duration(timeline.DefaultMaxAge))
	}
	var errs []error
	for _, artifact := range artifacts {
		path := filepath.Join(dir, artifact.Name())
		size := budget.MeasurePath(path)
		if time.Since(size.ModTime) > time.Duration(maxAge) {
			item.Files++
			item.Bytes += size.FileBytes
			if !in.DryRun {
				errs = append(errs, os.RemoveAll(path))
			}
		}
	}
	if item.Files == 0 {
		return Item{}, nil
	}
	return item, errors.Join(errs...)
}
