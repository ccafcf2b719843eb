package android

import (
	"context"
	"strings"

	"rnws/devices"
	"rnws/devices/adb"
)

var _ devices.NativeAppDriver = (*driver)(nil)

// findAPKPath returns the path of the app's base APK on the device.
func (d *driver) findAPKPath(ctx context.Context, id, appID string) (string, error) {
	app, err := d.getApp(id, appID)
	if err != nil {
		return "", err
	}
	// For a missing package, the command prints nothing and exits with status 1.
	result, err := app.RunShell(ctx, adb.QuoteArgs("cmd", "package", "path", appID), nil)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(result.Stdout) {
		if path, ok := strings.CutPrefix(strings.TrimSpace(line), "package:"); ok {
			return path, nil
		}
	}
	if result.CombinedOutput() != "" {
		return "", devices.ErrCommand.New("cannot find the APK of %s on %s: %s", appID, id, result.CombinedOutput())
	}
	return "", devices.ErrNotInstalled.New("%s is not installed on %s", appID, id).WithNext("rnws run android")
}

func (d *driver) GetInstallID(ctx context.Context, id, appID string) (string, error) {
	path, err := d.findAPKPath(ctx, id, appID)
	// From Android 8 on, each installation has a directory with a random base64 suffix. Earlier, two names alternate.
	if err != nil || strings.Contains(path, "==/") {
		return path, err
	}
	return d.HashApp(ctx, id, appID)
}

func (d *driver) HashApp(ctx context.Context, id, appID string) (string, error) {
	path, err := d.findAPKPath(ctx, id, appID)
	if err != nil {
		return "", err
	}
	output, err := d.server.Device(id).RunCommand(ctx, "sha256sum", path)
	digest, _, _ := strings.Cut(output, " ")
	return digest, err
}

func (d *driver) GetAppVersion(ctx context.Context, id, appID string) (string, error) {
	app, err := d.getApp(id, appID)
	if err != nil {
		return "", err
	}
	dump, err := app.dumpPackage(ctx)
	return findFirstGroup(versionNamePattern, dump), err
}

func (d *driver) UninstallApp(ctx context.Context, id, appID string) error {
	app, err := d.getApp(id, appID)
	if err != nil {
		return err
	}
	output, err := app.RunCommand(ctx, "pm", "uninstall", appID)
	if err == nil && !strings.Contains(output, "Success") {
		return devices.ErrCommand.New("%s failed to uninstall %s: %s", id, appID, strings.TrimSpace(output))
	}
	return err
}
