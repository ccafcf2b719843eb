package ios

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"rnws/devices"
)

var (
	_ devices.MediaDriver       = (*driver)(nil)
	_ devices.KeychainDriver    = (*driver)(nil)
	_ devices.PushDriver        = (*driver)(nil)
	_ devices.PermissionsDriver = (*driver)(nil)
)

// privacyChange is the prefix of a Kind whose Data is a privacyEntry.
const privacyChange = "ios-privacy "

// privacyEntry is an app's permission for one service. simctl cannot read one, so the undo resets it.
type privacyEntry struct {
	AppID   string `json:"app"`
	Service string `json:"service"`
}

// AddMedia is not journalled: simctl cannot delete from the photo library.
func (d *driver) AddMedia(ctx context.Context, target devices.SettingsTarget, path string) error {
	_, err := runSimctl(ctx, "addmedia", target.DeviceID, path)
	return err
}

func (d *driver) ResetKeychain(ctx context.Context, id string) error {
	_, err := runSimctl(ctx, "keychain", id, "reset")
	return err
}

func (d *driver) SendPush(ctx context.Context, id string, app devices.App, payload json.RawMessage) error {
	file, err := os.CreateTemp("", "rnws-push-*.apns")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(payload)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	_, err = runSimctl(ctx, "push", id, app.ID, file.Name())
	return err
}

// getPrivacyService maps one of Maestro's names to a service of "simctl privacy".
func getPrivacyService(change devices.PermissionChange) string {
	name := strings.ToLower(change.Name)
	switch {
	case name == "medialibrary":
		return "media-library"
	case name == "location" && change.Value != "inuse":
		return "location-always"
	default:
		return name
	}
}

func (d *driver) SetPermission(ctx context.Context, target devices.SettingsTarget, change devices.PermissionChange) (bool, error) {
	entry := privacyEntry{AppID: target.App.ID, Service: getPrivacyService(change)}
	if !slices.Contains(privacyServices, entry.Service) || change.Value == "limited" { // simctl has no limited access to photos
		return false, nil
	}
	if err := devices.JournalValue(target.Journal, privacyChange+entry.AppID+" "+entry.Service, entry); err != nil {
		return false, err
	}
	return true, d.ChangePermission(ctx, target.DeviceID, target.App, change.GetAction(), entry.Service)
}

func (d *driver) undoPrivacy(ctx context.Context, id string, data []byte) error {
	var entry privacyEntry
	if err := json.Unmarshal(data, &entry); err != nil {
		return err
	}
	return d.ChangePermission(ctx, id, devices.App{ID: entry.AppID}, "reset", entry.Service)
}
