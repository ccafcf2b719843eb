package ios

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"rnws/devices"
	"rnws/devices/internal/artifact"
)

var _ devices.NativeAppDriver = (*driver)(nil)

// GetInstallID combines the bundle's path, which has a new UUID after each installation, with the executable's mtime,
// which also changes if a tool copies a build over the installed bundle.
func (d *driver) GetInstallID(ctx context.Context, id, appID string) (string, error) {
	bundle, err := findBundle(ctx, id, appID)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(filepath.Join(bundle.Path, bundle.Executable)); err == nil {
		return fmt.Sprintf("%s %d", bundle.Path, info.ModTime().UnixNano()), nil
	}
	return bundle.Path, nil
}

func (d *driver) HashApp(ctx context.Context, id, appID string) (string, error) {
	bundle, err := findBundle(ctx, id, appID)
	if err != nil {
		return "", err
	}
	digest, _, err := artifact.Hash(bundle.Path)
	return digest, err
}

func (d *driver) GetAppVersion(ctx context.Context, id, appID string) (string, error) {
	bundle, err := findBundle(ctx, id, appID)
	if err != nil {
		return "", err
	}
	info, err := readInfoPlist(bundle.Path)
	return info.CFBundleShortVersionString, err
}

func (d *driver) UninstallApp(ctx context.Context, id, appID string) error {
	_, err := runSimctl(ctx, "uninstall", id, appID)
	return err
}
