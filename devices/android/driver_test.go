//go:build tools

package android

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"rnws/devices"
	"rnws/test/adbtest"
	"rnws/test/await"
	"rnws/test/require"
)

func (f *fixture) summarizeDevices() map[string]string {
	deviceList, _ := f.driver.ListDevices(f.t.Context())
	summaries := map[string]string{}
	for _, device := range deviceList {
		summaries[device.ID] = fmt.Sprint(device.Name, " ", device.State, " ", device.Hint != "")
	}
	return summaries
}

func (f *fixture) installEmulator(script string) {
	dir := filepath.Join(f.server.Home, "emulator")
	require.NoError(f.t, os.MkdirAll(dir, 0o700))
	const listAVDsScript = `[ "$1" = -list-avds ] && { printf 'INFO    | Storing crashdata\nPixel_8\r\nTablet\n'; exit; }`
	require.NoError(f.t, os.WriteFile(filepath.Join(dir, "emulator"), []byte("#!/bin/sh\n"+listAVDsScript+"\n"+script), 0o700))
}

func TestListDevicesReportsStateAndHint(t *testing.T) {
	f := newFixture(t, "--avd", "Pixel_8")
	f.installEmulator("")
	phone := f.server.StartPhone("--name", "Moto G - 13 - API 33")
	unauthorizedPhone := f.server.StartPhone("--unauthorized")
	requireEqual(t, f.summarizeDevices(), map[string]string{
		f.Serial:                 "Pixel_8 ready false",
		phone.Serial:             "Moto G ready false",
		unauthorizedPhone.Serial: unauthorizedPhone.Serial + " unauthorized true",
		"avd:Tablet":             "Tablet shutdown true",
	})
}

func TestBootDeviceReturnsSerialOrEmulatorOutput(t *testing.T) {
	f := newFixture(t, "--avd", "Pixel_8")
	f.server.RunADB("disconnect", f.Serial)
	// The fake emulator process runs for as long as the simulated phone is connected.
	f.installEmulator(fmt.Sprintf(`[ "$1" = @Tablet ] && { echo "PANIC: no system image"; exit 1; }
		adb connect %[1]s && exec adb -s %[1]s logcat`, f.Serial))
	if _, err := f.driver.BootDevice(t.Context(), "avd:Tablet", os.Environ()); err == nil || !strings.Contains(err.Error(), "no system image") {
		t.Fatalf("BootDevice(avd:Tablet) error = %v, expected the emulator's output", err)
	}
	device, err := f.driver.BootDevice(t.Context(), "avd:Pixel_8", os.Environ())
	require.NoError(t, err)
	requireEqual(t, []any{device.ID, device.State}, []any{f.Serial, devices.Ready})
}

func TestWatchDevicesReportsEachRebootState(t *testing.T) {
	f := newFixture(t, "--name", "Pixel")
	var lastSummary atomic.Value
	runInBackground(t, func(ctx context.Context) {
		f.driver.WatchDevices(ctx, func() {
			bootID, _ := f.driver.GetBootID(ctx, f.Serial)
			lastSummary.Store(bootID + " " + f.summarizeDevices()[f.Serial])
		})
	})
	waitForSummary := func(expected string) {
		t.Helper()
		expected = f.GetState().BootID + " " + expected
		await.Until(t, "the watcher reports "+expected, func() (any, bool) { return lastSummary.Load(), lastSummary.Load() == expected })
	}
	waitForSummary("Pixel ready false")
	f.SendCommand("reboot", adbtest.Fields{"hold": true})
	f.Connect()
	waitForSummary("Pixel booting true")
	f.SendCommand("resume", nil)
	waitForSummary("Pixel ready false")
}

func TestWatchDevicesDoesNotRestartKilledServer(t *testing.T) {
	server := adbtest.Start(t)
	server.Setenv()
	var callCount atomic.Int32
	stop := runInBackground(t, func(ctx context.Context) { New().WatchDevices(ctx, func() { callCount.Add(1) }) })
	await.Until(t, "onChange is called for the first list", func() (int32, bool) { return callCount.Load(), callCount.Load() == 1 })
	server.Kill()
	await.Until(t, "onChange is called for the server's exit", func() (int32, bool) { return callCount.Load(), callCount.Load() == 2 })
	stop()
	requireEqual(t, server.IsListening(), false)
}
