//go:build tools

package android

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/test/require"
)

func (f *fixture) recordChange(change devices.Change) error {
	if !slices.ContainsFunc(f.journal, func(existingChange devices.Change) bool { return existingChange.Kind == change.Kind }) {
		f.journal = append(f.journal, change)
	}
	return nil
}

// dumpSettings reads the phone's state without the driver's parsers.
func (f *fixture) dumpSettings() string {
	result, err := adb.New().Device(f.Serial).RunShell(f.t.Context(), "cmd uimode night; settings get system font_scale; cmd connectivity airplane-mode; "+
		"cmd locale get-app-locales "+bareApp.ID+"; appops get com.android.shell android:mock_location; dumpsys location", nil)
	require.NoError(f.t, err)
	return result.Stdout + strings.Join(slices.Concat(f.GetState().Apps[bareApp.ID].Granted, f.GetState().Files), " ")
}

func TestSettingsAreAppliedAndUndone(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	androidDriver := f.driver.(*driver)
	f.runShell("cmd uimode night auto; settings put system font_scale 1.15; cmd locale set-app-locales " + bareApp.ID + " --locales fr,en-GB; " +
		"pm grant " + bareApp.ID + " android.permission.CAMERA")
	initialSettings := f.dumpSettings()
	values := map[devices.Setting]string{
		devices.DarkMode: devices.On, devices.TextSize: "1.3", devices.Location: "52.5,-13.25", devices.AirplaneMode: devices.On, devices.Locale: "de-DE",
	}
	imagePath := filepath.Join(t.TempDir(), "it's $(a).png")
	require.NoError(t, os.WriteFile(imagePath, []byte(pngSignature), 0o600))
	denyAll := devices.PermissionChange{Name: devices.AllPermissions, Value: "deny"}

	journalErr := errors.New("disk full")
	target := devices.SettingsTarget{DeviceID: f.Serial, App: bareApp, Journal: func(devices.Change) error { return journalErr }}
	for setting, value := range values {
		requireEqual(t, androidDriver.SetSetting(ctx, target, setting, value), journalErr)
	}
	requireEqual(t, androidDriver.AddMedia(ctx, target, imagePath), journalErr)
	_, err := androidDriver.SetPermission(ctx, target, denyAll)
	requireEqual(t, err, journalErr)
	requireEqual(t, f.dumpSettings(), initialSettings)

	target.Journal = f.recordChange
	require.NoError(t, androidDriver.SetSetting(ctx, target, devices.TextSize, "2"))
	for setting, expected := range values {
		require.NoError(t, androidDriver.SetSetting(ctx, target, setting, expected))
		actual, err := androidDriver.GetSetting(ctx, target, setting)
		require.NoError(t, err)
		requireEqual(t, actual, expected)
	}
	require.NoError(t, androidDriver.AddMedia(ctx, target, imagePath))
	for _, change := range []devices.PermissionChange{denyAll, {Name: "location", Value: "inuse"}, {Name: "sms", Value: "allow"}} {
		isApplicable, err := androidDriver.SetPermission(ctx, target, change)
		require.NoError(t, err)
		requireEqual(t, isApplicable, change.Name != "sms")
	}
	requireEqual(t, f.GetState().Apps[bareApp.ID].Granted, "[android.permission.ACCESS_COARSE_LOCATION android.permission.ACCESS_FINE_LOCATION]")
	for _, expected := range []string{"Night mode: yes\n1.3\nenabled\n", "[de-DE]", "Location[fused 52.500000,-13.250000", "/it_s_a_.png"} {
		dump := f.dumpSettings()
		if !strings.Contains(dump, expected) {
			t.Errorf("expected %q in:\n%s", expected, dump)
		}
	}

	for range 2 { // an undo is repeated if the supervisor is killed during it
		f.undoChanges(New())
		requireEqual(t, f.dumpSettings(), initialSettings)
	}
}

func TestLaunchGrantsLocalNetworkAndPassesExtras(t *testing.T) {
	f := newFixture(t, "--api-level=37")
	port := startMetro(t)
	require.NoError(t, f.driver.LaunchApp(t.Context(), f.Serial, devices.LaunchRequest{App: bareApp, Port: port, Journal: f.recordChange, Arguments: []devices.LaunchArgument{
		{Name: "a", Value: true}, {Name: "b", Value: -3}, {Name: "c", Value: int64(1) << 40}, {Name: "d", Value: 0.5}, {Name: "e", Value: `-n '$(x)'; y`},
	}}))
	screen, err := f.driver.GetScreen(t.Context(), f.Serial)
	require.NoError(t, err)
	requireEqual(t, screen.FrontWindow.App, bareApp.ID)
	requireEqual(t, f.Eval("servedBy"), port)
	requireEqual(t, f.GetState().Apps[bareApp.ID].Extras, `map[a:--ez true b:--ei -3 c:--el 1099511627776 d:--ed 0.5 e:--es -n '$(x)'; y]`)
	f.undoChanges(New())
	requireEqual(t, f.GetState().Apps[bareApp.ID].Granted, "[]")
}

func TestSettingThatNeedsNewerAndroidIsUnsupported(t *testing.T) {
	f := newFixture(t, "--api-level=30")
	err := f.driver.(*driver).SetSetting(t.Context(), devices.SettingsTarget{DeviceID: f.Serial, App: bareApp}, devices.Locale, "de")
	requireEqual(t, errors.Is(err, devices.ErrUnsupported), true)
}

func TestWirelessSerials(t *testing.T) {
	for serial, expected := range map[string]bool{
		"192.0.2.7:5555": true, "adb-R5C-aB3._adb-tls-connect._tcp": true, "emulator-5554": false, "R5CR80ZJ": false, "127.0.0.1:5555": false,
	} {
		requireEqual(t, isWirelessSerial(serial), expected)
	}
}
