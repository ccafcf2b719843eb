package app

import "context"

// PinCachedBuild prevents the eviction of the build that InstallCached would install, until unpin is called. It returns
// build.ErrNotCached if there is none.
func (i Installer) PinCachedBuild(ctx context.Context) (unpin func(), err error) {
	app, err := i.findApp(ctx)
	if err != nil || i.runsInExpoGo(app) {
		return func() {}, err
	}
	if app.ID != "" {
		i.Variant = i.newRequest(ctx).CheckInstalled(ctx, app.ID).Variant
	}
	artifact, err := i.newRequest(ctx).FindCached(ctx)
	return artifact.Release, err
}
