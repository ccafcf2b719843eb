package android

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/apierror"
	"rnws/internal/lazy"
)

var _ devices.PermissionsDriver = (*driver)(nil)

// grantsChange is the prefix of a Kind whose Data is a savedGrants.
const grantsChange = "android-permissions "

// From API level 37, a debug build of React Native prompts for this permission before it loads a bundle.
const (
	localNetworkPermission = "android.permission.ACCESS_LOCAL_NETWORK"
	localNetworkAPILevel   = 37
)

var runtimePermissionPattern = lazy.Regexp(`(?m)^\s+([\w.]+): granted=(true|false)`)

// savedGrants is the state of an app's runtime permissions before the binding changed them.
type savedGrants struct {
	AppID     string          `json:"app"`
	IsGranted map[string]bool `json:"granted"`
}

// readGrants returns whether each runtime permission that the app requests is granted.
func (a deviceApp) readGrants(ctx context.Context) (map[string]bool, error) {
	dump, err := a.dumpPackage(ctx)
	_, dump, _ = strings.Cut(dump, "runtime permissions:")
	isGranted := map[string]bool{}
	for _, match := range runtimePermissionPattern().FindAllStringSubmatch(dump, -1) {
		isGranted[match[1]] = match[2] == "true"
	}
	return isGranted, err
}

// writeGrants changes the permissions in which expected differs from current. It ignores pm's failures, because a
// device policy can lock a permission; a caller that needs the result reads it back.
func (a deviceApp) writeGrants(ctx context.Context, currentGrants, expectedGrants map[string]bool) error {
	for _, name := range slices.Sorted(maps.Keys(expectedGrants)) {
		isGranted, isRequested := currentGrants[name]
		if !isRequested || isGranted == expectedGrants[name] {
			continue
		}
		pmCommand := map[bool]string{true: "grant", false: "revoke"}[expectedGrants[name]]
		if _, err := a.RunShell(ctx, adb.QuoteArgs("pm", pmCommand, a.packageName, name), nil); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) SetPermission(ctx context.Context, target devices.SettingsTarget, change devices.PermissionChange) (bool, error) {
	app, err := d.getInstalledApp(ctx, target.DeviceID, target.App.ID)
	if err != nil {
		return false, err
	}
	currentGrants, err := app.readGrants(ctx)
	if err != nil {
		return false, err
	}
	if err := devices.JournalValue(target.Journal, grantsChange+app.packageName, savedGrants{AppID: app.packageName, IsGranted: currentGrants}); err != nil {
		return false, err
	}
	if change.Name != devices.AllPermissions {
		err := d.ChangePermission(ctx, target.DeviceID, target.App, change.GetAction(), change.Name)
		if err != nil && apierror.From(err).Details["unasked"] != nil {
			return false, nil
		}
		return true, err
	}
	expectedGrants := map[string]bool{}
	for name := range currentGrants {
		// Revoking this permission would stop the app, and block its next start with a prompt.
		expectedGrants[name] = change.GetAction() == "grant" || name == localNetworkPermission
	}
	return true, app.writeGrants(ctx, currentGrants, expectedGrants)
}

// grantLocalNetwork does nothing if the app does not request the permission.
func (a deviceApp) grantLocalNetwork(ctx context.Context, journal func(devices.Change) error) error {
	currentGrants, err := a.readGrants(ctx)
	isGranted, isRequested := currentGrants[localNetworkPermission]
	if err != nil || isGranted || !isRequested {
		return err
	}
	// Journal only this permission, so that permissions which the user grants later outlive the binding.
	previousState := savedGrants{AppID: a.packageName, IsGranted: map[string]bool{localNetworkPermission: false}}
	if err := devices.JournalValue(journal, grantsChange+a.packageName+" "+localNetworkPermission, previousState); err != nil {
		return err
	}
	return a.writeGrants(ctx, currentGrants, map[string]bool{localNetworkPermission: true})
}

func (d *driver) undoGrants(ctx context.Context, id string, data []byte) error {
	var previousState savedGrants
	if err := json.Unmarshal(data, &previousState); err != nil {
		return err
	}
	app, err := d.getInstalledApp(ctx, id, previousState.AppID)
	if errors.Is(err, devices.ErrNotInstalled) {
		return nil
	}
	if err != nil {
		return err
	}
	currentGrants, err := app.readGrants(ctx)
	if err != nil {
		return err
	}
	return app.writeGrants(ctx, currentGrants, previousState.IsGranted)
}
