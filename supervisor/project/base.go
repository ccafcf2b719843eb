package project

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/lifecycle"
	"rnws/lifecycle/launch"
	"rnws/locks"
	"rnws/observe/diff"
	"rnws/workspace"
	"rnws/workspace/gitbase"
	"rnws/workspace/prepare"
)

// baseCleanupTimeout limits stopping a base and returning the device, which also happen after a cancellation.
const baseCleanupTimeout = 5 * time.Minute

// BaseRequest is the input of Project.RunOnBase.
type BaseRequest struct {
	Commit  string
	Binding *binding.Binding // the project's binding, whose action lock the caller holds
	Environ []string
}

// baseRun is one use of a repository's base checkout.
type baseRun struct {
	BaseRequest
	project  *Project
	checkout gitbase.Checkout

	base       *Project // nil until it is open
	unpinBuild func()   // set once the base may have replaced the native app
}

// RunOnBase starts the project as of request.Commit in the base checkout, calls use with that project and a binding of
// the device, and stops the base again. The caller then launches p's app.
func (p *Project) RunOnBase(ctx context.Context, request BaseRequest, use func(context.Context, *Project, *binding.Binding) error) (err error) {
	run := &baseRun{BaseRequest: request, project: p, checkout: gitbase.GetCheckout(p.registry.home, p.Info())}
	op.ReportProgress(ctx, "waiting for the base checkout")
	lock, err := prepare.AcquireLock(ctx, run.checkout.GetLockPath())
	if err != nil {
		return err
	}
	defer lock.Unlock() //nolint:errcheck // the OS releases the lock when the supervisor exits
	if err := p.registry.stopBases(ctx, run.checkout); err != nil {
		return err
	}
	if err := run.saveRecord(); err != nil {
		return err
	}
	defer func() {
		cleanupCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), baseCleanupTimeout)
		defer cancel()
		if cleanupErr := run.cleanUp(cleanupCtx); err == nil {
			err = cleanupErr
		} else if cleanupErr != nil {
			op.Warn(ctx, "%s", apierror.From(cleanupErr).Text())
		}
	}()
	if err := run.startBase(ctx); err != nil {
		return err
	}
	defer run.base.BeginUse()()
	baseBinding, endBinding, err := run.bindDevice(ctx)
	if err != nil {
		return err
	}
	defer endBinding()
	if err := run.installBaseApp(ctx, baseBinding); err != nil {
		return err
	}
	return use(ctx, run.base, baseBinding)
}

// startBase checks out the commit, adds the worktree's dependencies and ignored files, and starts its Metro.
func (r *baseRun) startBase(ctx context.Context) error {
	info := r.project.Info()
	var markComplete func() error
	err := op.RunStage(ctx, "checkout", func(ctx context.Context) (detail string, err error) {
		markComplete, err = r.checkout.Update(ctx, gitbase.Repository{Directory: info.Worktree, Environ: r.Environ}, r.Commit)
		return fmt.Sprintf("%.8s", r.Commit), err
	})
	if err != nil {
		return err
	}
	appDirectory, err := filepath.Rel(info.Worktree, info.Root)
	if err != nil {
		return err
	}
	baseInfo, err := workspace.Load(filepath.Join(string(r.checkout), appDirectory))
	if err != nil {
		return diff.ErrBaseFailed.New("commit %.8s has no usable app in %q: %w", r.Commit, appDirectory, err).WithNext("pass a --base that contains the app")
	}
	if r.base, err = r.project.registry.Open(baseInfo); err != nil {
		return err
	}
	options := launch.Options{Environ: gitbase.RemoveRepositoryVariables(r.Environ), SeedRoots: []string{info.Root}, WarmUpPlatform: string(r.Binding.Device.Platform)}
	sources := prepare.Sources{Main: info.Worktree, Checkouts: slices.Concat([]string{info.Worktree}, prepare.FindSources(info).Checkouts)}
	if _, err := r.base.PrepareCheckout(ctx, options, sources); err != nil {
		return err
	}
	if err := op.RunStage(ctx, "metro", func(ctx context.Context) (string, error) { return r.startMetro(ctx, options) }); err != nil {
		return err
	}
	return markComplete()
}

// startMetro installs the base's dependencies first, if no worktree could provide them.
func (r *baseRun) startMetro(ctx context.Context, options launch.Options) (detail string, err error) {
	_, err = r.base.StartMetro(ctx, options)
	if errors.Is(err, launch.ErrDependenciesMissing) {
		options.Install = true
		_, err = r.base.StartMetro(ctx, options)
	}
	if err != nil && ctx.Err() == nil {
		return "", diff.ErrBaseFailed.New("the Metro of commit %.8s did not start in %s: %w", r.Commit, r.base.Info().Root, err).
			WithNext("list the ignored files that the app needs in .worktreeinclude, or pass another --base")
	}
	return fmt.Sprintf("ready on port %d", r.base.Metro.Status().Port), err
}

// bindDevice lends the device to the base. A browser belongs to one project, so the base gets its own instead.
func (r *baseRun) bindDevice(ctx context.Context) (baseBinding *binding.Binding, end func(), err error) {
	registry := r.project.registry
	if r.Binding.Device.Platform != devices.Web {
		baseBinding, end = r.Binding.Lend(r.base.Info())
		return baseBinding, end, nil
	}
	request := binding.Request{Device: registry.browserDriver.GetProjectDevice(r.base.Info()), Session: r.Binding.Session(), Project: r.base.Info()}
	if baseBinding, err = registry.Bindings.Bind(ctx, request); err != nil {
		return nil, nil, err
	}
	return baseBinding, baseBinding.BeginActivity(request.Session), nil // stopping the base releases it
}

func (r *baseRun) saveRecord() error {
	record := baseRunRecord{Root: r.project.Info().Root, DeviceID: r.Binding.Device.ID, HasReplacedApp: r.unpinBuild != nil}
	return locks.WriteRecord(getBaseRunPath(r.checkout), record)
}

// cleanUp stops the base, and installs the project's native app again if the base has replaced it.
func (r *baseRun) cleanUp(ctx context.Context) error {
	var installErr error
	if r.unpinBuild != nil {
		installErr = r.project.reinstallApp(ctx, r.Binding, r.Environ)
		r.unpinBuild()
	}
	if err := r.project.registry.stopBases(ctx, r.checkout); err != nil {
		return errors.Join(installErr, err)
	}
	return errors.Join(installErr, locks.RemoveFile(getBaseRunPath(r.checkout)))
}

// stopBases stops and closes the projects in checkout, so that no list shows them. The caller must hold its lock.
func (r *Registry) stopBases(ctx context.Context, checkout gitbase.Checkout) error {
	var errs []error
	for _, p := range r.ListProjects() {
		root := p.Info().Root
		if !checkout.Contains(root) {
			continue
		}
		unlock := r.lockRoot(root)
		_, err := p.Stop(ctx, lifecycle.StopOptions{})
		if err == nil {
			err = r.closeProject(root)
		}
		unlock()
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// ListLocalValues maps each port and path that differs between the worktrees of a project to a placeholder.
func (p *Project) ListLocalValues() map[string]string {
	placeholders := map[string]string{p.Info().Worktree: "{worktree}", strconv.Itoa(p.Metro.Status().Port): "{metro}"}
	for port, serviceName := range p.Services.MapPorts() {
		placeholders[strconv.Itoa(port)] = "{" + serviceName + "}"
	}
	return placeholders
}
