package ios

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"rnws/devices"
	"rnws/test/fakexcode"
)

func assertEqual(t *testing.T, actual, expected any) {
	t.Helper()
	if fmt.Sprint(actual) != fmt.Sprint(expected) {
		t.Errorf("actual value = %v, expected %v", actual, expected)
	}
}

func TestSettingsAreAppliedAndUndone(t *testing.T) {
	f := newFixture(t, fakexcode.Options{})
	ctx := t.Context()
	iosDriver := f.Driver.(*driver)
	id := f.simulator.UDID
	f.simulator.SetDefault("-g", "AppleLanguages", "(\n    \"en-US\",\n    \"fr\"\n)")
	initialSettings := f.simulator.Settings()
	initialDefaults := f.simulator.ListDefaults()
	target := devices.SettingsTarget{DeviceID: id, App: bareApp, Journal: f.recordChange}
	for _, testCase := range []struct {
		setting         devices.Setting
		value, expected string
	}{
		{devices.DarkMode, devices.On, devices.On}, {devices.TextSize, "1.3", "1.353"}, {devices.Locale, "zh-Hans-CN", "zh-Hans-CN"}, {devices.Location, "-33.9,18.4", ""},
	} {
		f.requireNoError(iosDriver.SetSetting(ctx, target, testCase.setting, testCase.value))
		actual, err := iosDriver.GetSetting(ctx, target, testCase.setting)
		f.requireNoError(err)
		assertEqual(t, actual, testCase.expected)
	}
	f.assertErrorCode(iosDriver.SetSetting(ctx, target, devices.AirplaneMode, devices.On), devices.ErrUnsupported)
	f.requireNoError(iosDriver.RotateScreen(ctx, id, devices.Landscape, f.recordChange))
	f.assertErrorCode(iosDriver.PerformGesture(ctx, id, devices.Gesture{Kind: devices.Tap}), devices.ErrUnsupported)
	assertEqual(t, f.simulator.Settings(), "map[appearance:dark content_size:extra-extra-extra-large location:-33.9,18.4 orientation:LANDSCAPE_LEFT]")
	assertEqual(t, f.simulator.ListDefaults()[1], "-g AppleLocale zh-Hans_CN")

	for _, change := range []devices.PermissionChange{{Name: "location", Value: "always"}, {Name: "notifications", Value: "allow"}} {
		isApplicable, err := iosDriver.SetPermission(ctx, target, change)
		f.requireNoError(err)
		assertEqual(t, isApplicable, change.Name == "location")
	}
	f.requireNoError(iosDriver.SendPush(ctx, id, bareApp, []byte(`{"aps":{}}`)))
	f.requireNoError(iosDriver.ResetKeychain(ctx, id))
	f.requireNoError(iosDriver.AddMedia(ctx, target, "/a.png"))

	nextDriver := New()
	for _, change := range slices.Backward(f.journal) {
		f.requireNoError(nextDriver.UndoChange(ctx, id, change))
	}
	assertEqual(t, f.simulator.Settings(), initialSettings)
	assertEqual(t, f.simulator.ListDefaults(), initialDefaults)
	assertEqual(t, f.simulator.ListActions(), []string{
		"grant location-always " + bareApp.ID, "push " + bareApp.ID + ` {"aps":{}}`, "keychain reset", "addmedia /a.png", "reset location-always " + bareApp.ID,
	})
}

func TestLaunchArgumentsReachEachHost(t *testing.T) {
	f := newFixture(t, fakexcode.Options{})
	arguments := []devices.LaunchArgument{{Name: "isTest", Value: true}, {Name: "count", Value: 3}, {Name: "-user", Value: "ann"}}
	for _, app := range []devices.App{bareApp, devClient, expoGo} {
		f.requireNoError(f.LaunchApp(t.Context(), f.simulator.UDID, devices.LaunchRequest{App: app, Port: 8090, Arguments: arguments, Journal: f.recordChange}))
		_, port := f.simulator.GetAppProcess(app.ID)
		actual := f.simulator.Settings()["arguments"]
		if port != 8090 || !strings.HasSuffix(actual, "isTest true -count 3 -user ann") {
			t.Errorf("%s: port = %d, arguments = %q; expected 8090 and the three launch arguments", app.Host, port, actual)
		}
	}
	expected := expoGo.ID + " EXDevMenuShowFloatingActionButton NO"
	if !slices.Contains(f.simulator.ListDefaults(), expected) {
		t.Errorf("expected %q in the user defaults %q", expected, f.simulator.ListDefaults())
	}
}

func TestOldIDBIsRejected(t *testing.T) {
	f := newFixture(t, fakexcode.Options{HasOldIDB: true})
	if err := f.TypeText(t.Context(), f.simulator.UDID, "a"); err == nil || !strings.Contains(err.Error(), "older than idb 1.5.1") {
		t.Errorf("TypeText with an old idb: expected a version error, got %v", err)
	}
}

func TestIDBIsFoundOnCallerPath(t *testing.T) {
	f := newFixture(t, fakexcode.Options{})
	_, err := f.GetScreen(t.Context(), f.simulator.UDID) // caches the size, so that PerformGesture needs no xcrun
	f.requireNoError(err)
	_, err = f.BootDevice(t.Context(), f.simulator.UDID, os.Environ())
	f.requireNoError(err)
	t.Setenv("PATH", t.TempDir())
	f.requireNoError(f.PerformGesture(t.Context(), f.simulator.UDID, devices.Gesture{Kind: devices.DoubleTap, Start: devices.Point{X: 5, Y: 6}}))
	assertEqual(t, f.simulator.ListActions(), "[multi-tap 5 6]")
}
