package android

import (
	"context"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/apierror"
	"rnws/internal/lazy"
)

// expandPermission returns the full permission names for name, which is a full name, a case-insensitive short name
// such as CAMERA, or a group such as location.
func expandPermission(name string) []string {
	if strings.Contains(name, ".") {
		return []string{name}
	}
	members, isGroup := map[string][]string{
		"location":      {"ACCESS_COARSE_LOCATION", "ACCESS_FINE_LOCATION"},
		"microphone":    {"RECORD_AUDIO"},
		"notifications": {"POST_NOTIFICATIONS"},
		"contacts":      {"READ_CONTACTS", "WRITE_CONTACTS"},
		"calendar":      {"READ_CALENDAR", "WRITE_CALENDAR"},
		"photos":        {"READ_MEDIA_IMAGES", "READ_MEDIA_VIDEO", "READ_EXTERNAL_STORAGE"},

		// The additional group names of Maestro.
		"bluetooth":    {"BLUETOOTH_CONNECT", "BLUETOOTH_SCAN"},
		"medialibrary": {"READ_MEDIA_AUDIO", "READ_MEDIA_IMAGES", "READ_MEDIA_VIDEO", "READ_EXTERNAL_STORAGE", "WRITE_EXTERNAL_STORAGE"},
		"phone":        {"CALL_PHONE", "ANSWER_PHONE_CALLS"},
		"sms":          {"READ_SMS", "RECEIVE_SMS", "SEND_SMS"},
		"storage":      {"READ_EXTERNAL_STORAGE", "WRITE_EXTERNAL_STORAGE"},
	}[strings.ToLower(name)]
	if !isGroup {
		members = []string{strings.ToUpper(name)}
	}
	for i, member := range members {
		members[i] = "android.permission." + member
	}
	return members
}

func (d *driver) ChangePermission(ctx context.Context, id string, app devices.App, action, permission string) error {
	pmCommand, isValidAction := map[string]string{"grant": "grant", "revoke": "revoke", "reset": "revoke"}[action]
	if !isValidAction {
		return apierror.InvalidInput.New("%q is not a valid permission action", action).WithNext("use grant, revoke or reset")
	}
	target, err := d.getInstalledApp(ctx, id, app.ID)
	if err != nil {
		return err
	}
	dump, err := target.dumpPackage(ctx)
	if err != nil {
		return err
	}
	// pm can succeed without effect for a permission that the app does not request.
	_, dump, _ = strings.Cut(dump, "requested permissions:")
	requestedNames := strings.Fields(strings.ReplaceAll(dump, ":", " "))
	names := slices.DeleteFunc(expandPermission(permission), func(name string) bool {
		return !packageNamePattern().MatchString(name) || !slices.Contains(requestedNames, name)
	})
	if len(names) == 0 {
		return devices.ErrCommand.New("%s does not request the permission %q", app.ID, permission).
			WithNext("add the permission to the app's manifest, then: rnws run android").WithDetail("unasked", permission)
	}
	for _, name := range names {
		if _, err := target.RunCommand(ctx, "pm", pmCommand, app.ID, name); err != nil {
			return err
		}
		if action == "reset" {
			// This command is missing before Android 11, where revoking is the only possible reset.
			if _, err := target.RunShell(ctx, adb.QuoteArgs("pm", "clear-permission-flags", app.ID, name, "user-set", "user-fixed"), nil); err != nil {
				return err
			}
		}
	}
	if dump, err = target.dumpPackage(ctx); err != nil {
		return err
	}
	isGranted := slices.ContainsFunc(names, func(name string) bool { return strings.Contains(dump, " "+name+": granted=true") })
	if isGranted != (pmCommand == "grant") {
		return devices.ErrCommand.New("%s did not %s %s for %s", id, pmCommand, permission, app.ID)
	}
	return nil
}

// dumpPackage returns the output of "dumpsys package" for the app, without the sections of secondary users.
func (a deviceApp) dumpPackage(ctx context.Context) (string, error) {
	output, err := a.RunCommand(ctx, "dumpsys", "package", a.packageName)
	matchRange := otherUserPattern().FindStringIndex(output)
	if matchRange != nil {
		output = output[:matchRange[0]]
	}
	return output, err
}

var otherUserPattern = lazy.Regexp(`\n\s+User [1-9]\d*: ceDataInode`)
