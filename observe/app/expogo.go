package app

import (
	"context"
	"errors"
	"fmt"

	"rnws/devices"
	"rnws/devices/appid"
	"rnws/devices/build"
	"rnws/devices/build/fingerprint"
	"rnws/internal/op"
)

// ensureExpoGoOrCachedBuild prepares a project that can run in Expo Go. installedApp is Expo Go, or the zero App. On a
// device with neither, a matching build from another worktree is preferred, since it has all the project's modules.
func (i Installer) ensureExpoGoOrCachedBuild(ctx context.Context, installedApp devices.App) error {
	device := i.Binding.Device
	_, isConfigured := appid.AcceptsExpoGo(i.Project, device.Platform)
	if installedApp.ID == "" {
		if !isConfigured && i.Builds.Cache.HasProject(i.Project.Name, device.Platform) {
			if err := i.installFrom(ctx, i.newRequest(ctx).FindCached); !errors.Is(err, build.ErrNotCached) {
				return err
			}
		}
		return i.installExpoGo(ctx, installedApp, "")
	}
	if i.IsAppConnected {
		return nil
	}
	if !isConfigured && fingerprint.HasNativeProject(i.Project, device.Platform) {
		op.Warn(ctx, "the app runs in Expo Go, which lacks the native code in %s/; rnws run %[1]s builds it", device.Platform)
	}
	version, err := i.Binding.Driver.(devices.NativeAppDriver).GetAppVersion(ctx, device.ID, installedApp.ID)
	if err == nil {
		err = appid.CheckExpoGo(i.Project, device.Platform, version)
	}
	if errors.Is(err, devices.ErrNotInstalled) {
		return i.installExpoGo(ctx, installedApp, version)
	}
	return err
}

// installExpoGo installs the Expo Go for the project's SDK, in place of installedVersion if that is not empty.
func (i Installer) installExpoGo(ctx context.Context, installedApp devices.App, installedVersion string) error {
	return op.RunStage(ctx, "app", func(ctx context.Context) (string, error) {
		device := i.Binding.Device
		sdkVersion, err := appid.ReadSDKVersion(i.Project)
		if err != nil {
			return "", err
		}
		path, release, err := i.newRequest(ctx).DownloadExpoGo(ctx, sdkVersion)
		if err != nil {
			return "", err
		}
		defer release()
		return fmt.Sprintf("installed Expo Go for SDK %d", sdkVersion), i.runWithDeviceLock(ctx, func() error {
			if device.Platform == devices.Android && appid.ParseMajorVersion(installedVersion) > sdkVersion {
				op.Warn(ctx, "removing Expo Go %s and its data from %s, because Android cannot downgrade it", installedVersion, device.ID)
				if err := i.Binding.Driver.(devices.NativeAppDriver).UninstallApp(ctx, device.ID, installedApp.ID); err != nil {
					return err
				}
			}
			op.ReportProgress(ctx, "installing Expo Go on %s", device.ID)
			return i.Binding.Driver.InstallApp(ctx, device.ID, path)
		})
	})
}
