package app

import (
	"context"
	"time"

	"rnws/devices"
)

// variantLookupTimeout allows for hashing an app that another program has installed.
const variantLookupTimeout = 30 * time.Second

// GetInstalledVariant returns the Gradle variant or Xcode scheme of the installed app. It returns "", which selects the
// default, if rnws has no record of the app's build or cannot read the device.
func (i Installer) GetInstalledVariant(ctx context.Context) string {
	if !i.hasNativeApps() {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, variantLookupTimeout)
	defer cancel()
	app, err := i.findApp(ctx)
	if err != nil || app.ID == "" || app.Host == devices.ExpoGo {
		return ""
	}
	installedApp := i.newRequest(ctx).GetInstalledApp(app.ID)
	if !i.Builds.Cache.CanIdentify(installedApp) {
		return ""
	}
	installation, err := i.Builds.Cache.Identify(ctx, installedApp)
	if err != nil || installation.Provenance == nil {
		return ""
	}
	return installation.Provenance.Target.Variant
}
