package binding

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/internal/apierror"
)

// The methods in this file call the optional driver interfaces, and return ErrUnsupported if the
// driver does not implement one. Those that change the device require LockActions.

func (b *Binding) newSettingsTarget() devices.SettingsTarget {
	return devices.SettingsTarget{DeviceID: b.Device.ID, Root: b.Root, App: b.App(), Journal: b.JournalChange}
}

// GetSetting returns the current value of setting.
func (b *Binding) GetSetting(ctx context.Context, setting devices.Setting) (string, error) {
	driver, ok := b.Driver.(devices.SettingsDriver)
	if !ok {
		return "", devices.ErrUnsupported.New("%s cannot be read on %s", setting, b.Device.ID).WithNext("use the device's Settings app")
	}
	return driver.GetSetting(ctx, b.newSettingsTarget(), setting)
}

// SetSetting changes setting until the binding ends. The app need not be running.
func (b *Binding) SetSetting(ctx context.Context, setting devices.Setting, value string) error {
	value, err := devices.NormalizeSetting(setting, value)
	if err != nil {
		return err
	}
	driver, ok := b.Driver.(devices.SettingsDriver)
	if !ok {
		return devices.ErrUnsupported.New("%s cannot be set on %s", setting, b.Device.ID).WithNext("use the device's Settings app")
	}
	return driver.SetSetting(ctx, b.newSettingsTarget(), setting, value)
}

// SetPermissions applies changes until the binding ends, AllPermissions first. The app need not be
// running. A flow lists the permissions of every platform, so those that do not apply to this
// device are returned in skippedNames.
func (b *Binding) SetPermissions(ctx context.Context, app devices.App, changes []devices.PermissionChange) (skippedNames []string, err error) {
	driver, ok := b.Driver.(devices.PermissionsDriver)
	if !ok {
		return nil, devices.ErrUnsupported.New("permissions cannot be set on %s", b.Device.ID).WithNext("use the device's Settings app")
	}
	var wildcardChanges, namedChanges []devices.PermissionChange
	for _, change := range changes {
		change.Value = strings.ToLower(strings.TrimSpace(change.Value))
		switch {
		case change.GetAction() == "":
			return nil, apierror.InvalidInput.New("%q is not a valid value for the permission %s", change.Value, change.Name).
				WithNext("use allow, deny or unset")
		case strings.EqualFold(change.Name, devices.AllPermissions):
			wildcardChanges = []devices.PermissionChange{{Name: devices.AllPermissions, Value: change.Value}}
		default:
			namedChanges = append(namedChanges, change)
		}
	}
	target := b.newSettingsTarget()
	target.App = app
	for _, change := range slices.Concat(wildcardChanges, namedChanges) {
		isApplicable, err := driver.SetPermission(ctx, target, change)
		if err != nil {
			return nil, err
		}
		if !isApplicable {
			skippedNames = append(skippedNames, change.Name)
		}
	}
	return skippedNames, nil
}

// ClearState stops app and deletes its data. That includes its Metro address, which LaunchApp sets again.
func (b *Binding) ClearState(ctx context.Context, app devices.App) error {
	if driver, ok := b.Driver.(devices.ResetDriver); ok {
		return driver.ClearState(ctx, b.Device.ID, app)
	}
	return devices.ErrUnsupported.New("an app's data cannot be cleared on %s", b.Device.ID)
}

// AddMedia adds the images and videos at the absolute paths to the device's media library.
func (b *Binding) AddMedia(ctx context.Context, paths ...string) error {
	driver, ok := b.Driver.(devices.MediaDriver)
	if !ok {
		return devices.ErrUnsupported.New("%s has no media library", b.Device.ID).WithNext("use an Android device or an iOS simulator")
	}
	extensions := []string{".gif", ".heic", ".jpeg", ".jpg", ".mov", ".mp4", ".png", ".webp"}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return apierror.InvalidInput.New("%w", err).WithNext("pass the path of an image or a video")
		}
		if !info.Mode().IsRegular() || !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
			return apierror.InvalidInput.New("%s is not an image or a video", path).WithNext("pass a file of type %s", strings.Join(extensions, ", "))
		}
	}
	for _, path := range paths {
		if err := driver.AddMedia(ctx, b.newSettingsTarget(), path); err != nil {
			return err
		}
	}
	return nil
}

// ResetKeychain deletes the keychain items of all apps on an iOS simulator. It cannot be undone.
func (b *Binding) ResetKeychain(ctx context.Context) error {
	if driver, ok := b.Driver.(devices.KeychainDriver); ok {
		return driver.ResetKeychain(ctx, b.Device.ID)
	}
	return devices.ErrUnsupported.New("%s has no keychain; only iOS simulators have a keychain", b.Device.ID).
		WithNext("clear the app's data with a flow's clearState")
}

// SendPush delivers an APNs payload to app on an iOS simulator.
func (b *Binding) SendPush(ctx context.Context, app devices.App, payload json.RawMessage) error {
	if driver, ok := b.Driver.(devices.PushDriver); ok {
		return driver.SendPush(ctx, b.Device.ID, app, payload)
	}
	return devices.ErrUnsupported.New("a push notification cannot be simulated on %s, only on iOS simulators", b.Device.ID).
		WithNext("send the notification through the app's push service")
}

// CanReversePorts reports whether the device needs ReversePort to reach a port of the host.
func (b *Binding) CanReversePorts() bool {
	_, ok := b.Driver.(devices.ReverseDriver)
	return ok
}

// ReversePort forwards port on the device to the same port on the host, until the binding ends.
func (b *Binding) ReversePort(ctx context.Context, port int) error {
	if driver, ok := b.Driver.(devices.ReverseDriver); ok {
		return driver.ReversePort(ctx, b.newSettingsTarget(), port)
	}
	return devices.ErrUnsupported.New("a port cannot be reversed to %s", b.Device.ID)
}
