//go:build tools && unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"rnws/devices"
	"rnws/test/fakeemulator"
	"rnws/test/harness"
)

type emulatorFixture struct {
	worktreeFixture
	emulator *fakeemulator.Emulator
}

func newEmulatorFixture(t *testing.T, avds ...string) emulatorFixture {
	t.Helper()
	f := emulatorFixture{worktreeFixture: newWorktreeFixture(t)}
	f.emulator = fakeemulator.Install(t, f.StartADB(), avds, "--installed", createdDeviceAppID+":bare")
	f.writeDeviceSettings(fmt.Sprintf(`"firstEmulatorPort": %d`, f.emulator.FirstPort))
	return f
}

// listInstances returns "SERIAL AVD" for each running emulator, sorted.
func (f emulatorFixture) listInstances() string {
	var lines []string
	for _, instance := range f.emulator.ListInstances() {
		lines = append(lines, instance.Serial()+" "+instance.AVD)
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

func TestFourWorktreesGetFourVerifiedEmulators(t *testing.T) {
	t.Parallel()
	f := newEmulatorFixture(t, "Pixel_8", "Android_TV")
	dirs := []string{f.addWorktree("alpha"), f.addWorktree("beta"), f.addWorktree("gamma"), f.addWorktree("delta")}
	results := f.runInEachDirectory(dirs, "up", "--device", "android:new")
	f.requireSuccess(results...)
	assertContains(t, results[0].Stdout+results[0].Stderr, "boot: Pixel_8 (emulator-")
	serials := f.assertOwnVerifiedDevices(t, dirs)
	assertEqual(t, len(f.emulator.ListInstances()), 4)
	for _, instance := range f.emulator.ListInstances() {
		assertContains(t, strings.Join(instance.Args, " "), "-avd Pixel_8 -ports", "-no-snapshot-save -read-only")
	}
	assertContains(t, f.MustRun(dirs[0], "devices"), "created by rnws for app@alpha")

	// The name selects the same device in later calls, and over MCP.
	assertContains(t, f.MustRun(dirs[1], "eval", "PROJECT", "--device", "android:new"), "beta")
	assertContains(t, f.StartAgent(dirs[1]).MustCall("device", harness.Args{"action": "bind", "device": "android:new"}), serials[1])

	// At the limit a request is refused, or waits until `down` frees capacity.
	fifthDir := f.addWorktree("epsilon")
	assertContains(t, f.MustFail(devices.ErrHeld, fifthDir, "bind", "android").Message, "at most 4", "app@alpha")
	pendingResult := f.RunAsync(fifthDir, "bind", "android", "--wait")
	assertContains(t, f.MustRun(dirs[0], "down"), "shut down Pixel_8 ("+serials[0]+")")
	f.requireSuccess(<-pendingResult)
	assertEqual(t, len(f.emulator.ListInstances()), 4)

	// A removed worktree loses its device without a command.
	f.removeWorktree(dirs[2])
	f.WaitUntil("three emulators remain", func() (any, bool) { return f.listInstances(), len(f.emulator.ListInstances()) == 3 })
	f.assertOwnVerifiedDevices(t, []string{dirs[1], dirs[3]})

	f.MustRun(dirs[1], "shutdown", "--force")
	assertEqual(t, f.listInstances(), "")
	assertEqual(t, len(f.listDeviceFiles()), 0)
}

func TestUsersEmulatorIsNeverStopped(t *testing.T) {
	t.Parallel()
	f := newEmulatorFixture(t, "Pixel_8", "Tablet")
	firstDir, secondDir := f.addWorktree("first"), f.addWorktree("second")

	// The user's emulator takes the serial of a created one that has crashed.
	serial := f.bindDevice(secondDir, "android:new")
	f.emulator.Kill(f.emulator.ListInstances()[0])
	userInstance := f.emulator.StartExternal("Pixel_8", f.emulator.FirstPort)
	assertEqual(t, userInstance.Serial(), serial)
	assertEqual(t, getDeviceStatus(f.Env, serial).CreatedFor == nil, true)
	f.MustRun(secondDir, "down")
	assertEqual(t, f.listInstances(), serial+" Pixel_8")

	// A free device is used. The next worktree cannot get an instance of the AVD that is running writable.
	assertEqual(t, f.bindDevice(firstDir, "android"), serial)
	f.writeDeviceSettings(fmt.Sprintf(`"firstEmulatorPort": %d, "avd": "pixel_8"`, f.emulator.FirstPort))
	assertContains(t, f.MustFail(devices.ErrCannotCreate, secondDir, "bind", "android:new").Message, "without -read-only", serial)
	assertContains(t, f.MustFail(devices.ErrHeld, secondDir, "bind", "android").Text(), "app@first", "close that emulator", `set "devices.avd" to another AVD`)
	assertEqual(t, len(f.listDeviceFiles()), 0)

	f.writeDeviceSettings(fmt.Sprintf(`"firstEmulatorPort": %d`, f.emulator.FirstPort))
	createdSerial := f.bindDevice(secondDir, "android")
	assertEqual(t, f.listInstances(), serial+" Pixel_8, "+createdSerial+" Tablet")

	f.removeWorktree(firstDir)
	f.MustRun(secondDir, "gc")
	f.MustRun(secondDir, "shutdown", "--force")
	assertEqual(t, f.listInstances(), serial+" Pixel_8")
}
