package timeline

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"rnws/devices"
	"rnws/workspace"
)

var (
	pixel  = devices.Device{ID: "emulator-5554", Name: "Pixel_7", Platform: devices.Android}
	iPhone = devices.Device{ID: "0A1B2C3D-0000-4000-8000-00000000000A", Name: "iPhone 16 (iOS 18.0)", Platform: devices.IOS}
)

func (fakeLogsEnv) DeviceFilter() DeviceFilter { return DeviceFilter{} }

func newRemoteAndroid(id string) devices.Device {
	return devices.Device{ID: id, Name: "Pixel 7 - 14 - API 34", Platform: devices.Remote}
}

func assertTexts(t *testing.T, log *Log, filter DeviceFilter, expected ...string) {
	t.Helper()
	if got := readTexts(t, log, Query{Device: filter}); !slices.Equal(got, expected) {
		t.Errorf("event texts for filter %+v: expected %q, got %q", filter, expected, got)
	}
}

func TestDeviceFilterExcludesOnlyEventsOfOtherDevices(t *testing.T) {
	log, _ := openTestLog(t, t.TempDir(), workspace.Retention{})
	sameNameDevice, renamedDevice := pixel, pixel
	sameNameDevice.ID, renamedDevice.Name = "emulator-55540", "sdk_gphone64"
	newMetroEvent := func(level Level, platform devices.Platform, text string) Event {
		return Event{Labels: Labels{Source: Metro, Kind: Build, Level: level, DeviceRef: DeviceRef{Platform: platform}}, Text: text}
	}
	log.Append(
		newLine(Info, "pixel").WithDevice(pixel), newLine(Info, "renamed").WithDevice(renamedDevice), newLine(Error, "same name").WithDevice(sameNameDevice), newLine(Error, "iphone").WithDevice(iPhone),
		newMetroEvent(Info, "", "built"), newMetroEvent(Error, "", "build failed"), newMetroEvent(Error, devices.IOS, "ios build failed"),
		newLine(Info, "echo"), NewGap("gap"),
	)
	assertTexts(t, log, NewDeviceFilter(pixel.Key()), "pixel", "renamed", "build failed", "echo", "gap")
	assertTexts(t, log, NewPlatformFilter(devices.Android), "pixel", "renamed", "same name", "build failed", "echo", "gap")
	assertTexts(t, log, NewDeviceFilter(iPhone.Key()), "iphone", "build failed", "ios build failed", "echo", "gap")
}

func TestDeviceFilterResolvesRemoteIDAliases(t *testing.T) {
	directory := t.TempDir()
	log, db := openTestLog(t, directory, workspace.Retention{})
	verifiedRemote, unmatchedRemote, crashedRemote := newRemoteAndroid("aaaaaa"), newRemoteAndroid("bbbbbb"), newRemoteAndroid("cccccc")
	log.Append(
		newLine(Info, "before").WithDevice(verifiedRemote), newLine(Info, "after").WithDevice(pixel), newLine(Error, "elsewhere").WithDevice(unmatchedRemote),
		newLine(Info, "starting").WithDevice(crashedRemote), newLine(Error, "crashed").WithDevice(crashedRemote),
	)
	log.AddDeviceAlias(verifiedRemote, verifiedRemote)
	log.AddDeviceAlias(verifiedRemote, pixel)
	log.AddDeviceAlias(unmatchedRemote, unmatchedRemote)
	log.Close()
	db.Close()

	log, _ = openTestLog(t, directory, workspace.Retention{})
	assertTexts(t, log, NewDeviceFilter(pixel.Key()), "before", "after", "crashed")
	assertTexts(t, log, NewDeviceFilter(verifiedRemote.Key()), "before", "after")
	assertTexts(t, log, NewDeviceFilter(unmatchedRemote.Key()), "elsewhere")
	assertTexts(t, log, NewDeviceFilter(iPhone.Key()))
	assertTexts(t, log, NewPlatformFilter(devices.Android), "before", "after", "elsewhere", "starting", "crashed")
}

func TestEventsWithOnlyALabelAreMigrated(t *testing.T) {
	sqlDump, err := os.ReadFile("testdata/labelled_store.sql")
	if err != nil {
		t.Fatal(err)
	}
	directory := t.TempDir()
	legacyDB, err := sql.Open("sqlite", filepath.Join(directory, "project.db"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := legacyDB.Exec(string(sqlDump)); err != nil {
		t.Fatal(err)
	}
	legacyDB.Close()

	log, _ := openTestLog(t, directory, workspace.Retention{})
	log.Append(newLine(Info, "new").WithDevice(pixel))
	remote := newRemoteAndroid("a1b2c3")
	expected := []devices.Device{
		remote, pixel, iPhone,
		{ID: "adb-R58M-x1 (2)._adb-tls-connect._tcp", Name: "moto g (5)", Platform: devices.Android},
		{ID: "127.0.0.1:5555", Name: "moto g (5)", Platform: devices.Android},
		{ID: "web-0123abcd", Name: "Chromium", Platform: devices.Web},
		{ID: "0", Name: "Ada’s iPhone", Platform: devices.Remote},
	}
	if storedDevices, err := log.ListDevices(t.Context()); err != nil || !slices.Equal(storedDevices, expected) {
		t.Errorf("ListDevices() = %#v, %v, expected %#v, nil", storedDevices, err, expected)
	}
	assertTexts(t, log, DeviceFilter{}, "bundled", "before", "after", "simulator", "mdns", "tcp", "browser", "wifi", "own browser", "new")
	assertTexts(t, log, NewDeviceFilter(pixel.Key()), "before", "after", "new")
	assertTexts(t, log, NewPlatformFilter(devices.IOS), "simulator", "wifi")
	assertTexts(t, log, NewPlatformFilter(devices.Web), "browser", "own browser")
	if !log.Marker("placed:TOKEN a1b2c3d4e5 emulator-5554").IsSet() {
		t.Error("the verified-device marker of emulator-5554 is not set, expected the migration to rename its key")
	}
	if position, _ := log.GetCursor("runtime:LOAD"); position != 7 {
		t.Errorf("GetCursor(runtime:LOAD) = %d, expected 7", position)
	}
}
