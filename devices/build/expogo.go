package build

import (
	"context"

	"rnws/devices"
	"rnws/devices/build/buildcache"
	"rnws/devices/build/internal/scripts"
	"rnws/internal/op"
)

// DownloadExpoGo returns the path of the Expo Go for sdkVersion, which the project's Expo CLI downloads into its own
// cache. The caller must call release after installing it.
func (r Request) DownloadExpoGo(ctx context.Context, sdkVersion int) (path string, release func(), err error) {
	// Expo CLI rewrites the same file for every project.
	key := buildcache.Key{Target: buildcache.Target{Platform: r.Device.Platform, Variant: string(devices.ExpoGo)}}
	release, err = r.Manager.Cache.LockKey(ctx, key, r.Project.FullName(), func(owner string) {
		op.ReportProgress(ctx, "waiting for the installation of Expo Go by %s", owner)
	})
	if err != nil {
		return "", nil, err
	}
	op.ReportProgress(ctx, "downloading Expo Go for SDK %d", sdkVersion)
	path, err = scripts.Run[string](ctx, r.newScriptCall(expoGoModule, map[string]any{"sdkVersion": sdkVersion}))
	if err != nil {
		release()
		if ctx.Err() != nil {
			return "", nil, context.Cause(ctx)
		}
		return "", nil, devices.ErrNotInstalled.New("%s has no Expo Go for SDK %d, and Expo CLI cannot download it: %w", r.Device.ID, sdkVersion, err).
			WithNext("download https://expo.dev/go?sdkVersion=%d&platform=%s&device=false, then rnws app install FILE; or rnws run %[2]s", sdkVersion, r.Device.Platform)
	}
	return path, release, nil
}
