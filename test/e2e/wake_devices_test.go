//go:build tools && unix

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"rnws/devices"
	"rnws/lifecycle"
)

func TestWakeRestoresCreatedEmulator(t *testing.T) {
	t.Parallel()
	f := newEmulatorFixture(t, "Pixel_8")
	dir := f.addWorktree("alpha")
	f.MustRun(dir, "up", "--device", "android:new")
	assertContains(t, f.MustRun(dir, "suspend"), "shut down Pixel_8")
	assertEqual(t, f.listInstances(), "")

	assertContains(t, f.MustRun(dir, "eval", "PROJECT"), "alpha")
	f.assertOwnVerifiedDevices(t, []string{dir})

	// The platform name selects the restored emulator, and does not boot the user's AVD.
	f.MustRun(dir, "suspend")
	f.MustRun(dir, "up", "--device", "android")
	f.assertOwnVerifiedDevices(t, []string{dir})

	// A wake does not boot an emulator that was released during the suspension.
	serial, _, _ := strings.Cut(f.listInstances(), " ")
	f.MustRun(dir, "suspend")
	assertContains(t, f.MustRun(dir, "release", "--session", "other"), "holds no device")
	for _, deviceName := range []string{"android:new", "android", serial} {
		f.MustFail(devices.ErrHeld, dir, "release", deviceName, "--session", "other")
	}
	assertContains(t, f.MustRun(dir, "release"), "released emulator-")
	assertEqual(t, f.GetStatus(dir).State, lifecycle.StateSuspended)
	f.MustRun(dir, "shutdown", "--keep") // the next supervisor reads the stored record
	f.MustRun(dir, "up")
	assertEqual(t, f.listInstances(), "")

	f.MustRun(dir, "bind", "android:new")
	f.MustRun(dir, "down")
	assertEqual(t, f.listInstances(), "")
}

func TestUsersAppPreventsAutomaticSuspend(t *testing.T) {
	t.Parallel()
	f := newEmulatorFixture(t, "Pixel_8")
	userDir, idleDir := f.addWorktree("user"), f.addWorktree("idle")
	serial := f.emulator.StartExternal("Pixel_8", f.emulator.FirstPort).Serial()
	f.MustRun(userDir, "up", "--device", serial)
	f.RunUp(idleDir)
	for _, dir := range []string{userDir, idleDir} {
		f.ReplaceInFile(filepath.Join(dir, ".rnws", "config.json"), `"appIds"`, `"suspend": {"idleTimeout": "1s"}, "appIds"`)
		f.MustRun(dir, "logs") // reads the configuration
	}
	// userDir has had no call for longer than idleDir.
	f.WaitForOutput(": suspended", idleDir, "status", idleDir)
	assertEqual(t, f.GetStatus(userDir).State, lifecycle.StateReady)

	f.MustRun(userDir, "suspend")
	assertEqual(t, f.listInstances(), serial+" Pixel_8")
	assertEqual(t, f.GetStatus(userDir).State, lifecycle.StateSuspended)
	assertContains(t, f.MustRun(userDir, "eval", "PROJECT"), "user")

	f.MustRun(userDir, "suspend")
	assertContains(t, f.MustRun(userDir, "bind", serial), "proved")
}
