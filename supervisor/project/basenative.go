package project

import (
	"cmp"
	"context"
	"errors"

	"rnws/devices/binding"
	"rnws/devices/build"
	"rnws/internal/apierror"
	"rnws/internal/op"
)

// installBaseApp installs the base's cached build if its native code differs from the project's. It changes nothing
// unless the project's build is cached too, since cleanUp must install that again.
func (r *baseRun) installBaseApp(ctx context.Context, baseBinding *binding.Binding) error {
	installer, baseInstaller := r.project.NewInstaller(r.Binding, r.Environ), r.base.NewInstaller(baseBinding, r.Environ)
	key, err := installer.GetNativeKey(ctx)
	baseKey, baseErr := baseInstaller.GetNativeKey(ctx)
	if err := cmp.Or(err, baseErr); err != nil {
		op.Warn(ctx, "the base runs in the installed app, but its native code could not be compared: %v", err)
		return context.Cause(ctx)
	}
	if key == baseKey {
		return nil
	}
	unpin, err := installer.PinCachedBuild(ctx)
	if err != nil {
		return explainNativeDifference(err, "this worktree's app could not be installed again afterwards")
	}
	r.unpinBuild = unpin
	if err := r.saveRecord(); err != nil {
		return err
	}
	err = baseInstaller.InstallCached(ctx)
	if errors.Is(err, build.ErrNotCached) {
		return explainNativeDifference(err, "the base's app is not built").
			WithNext("run rnws run %s in a worktree at commit %.8s, or pass a --base with equal native code", r.Binding.Device.Platform, r.Commit)
	}
	return err
}

func explainNativeDifference(err error, consequence string) *apierror.Error {
	explained := *apierror.From(err)
	explained.Message = "the base has other native code, and " + consequence + ": " + explained.Message
	return &explained
}

// reinstallApp installs the project's cached build, unless the device has it. The caller must hold the action lock.
func (p *Project) reinstallApp(ctx context.Context, deviceBinding *binding.Binding, environ []string) error {
	loan, end := deviceBinding.Lend(p.Info()) // the installer acquires the action lock of its binding
	defer end()
	return p.NewInstaller(loan, environ).InstallCached(ctx)
}
