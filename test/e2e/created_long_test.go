//go:build tools && long && unix

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"rnws/devices"
	"rnws/test/fakeemulator"
	"rnws/test/harness"
)

func TestKilledSupervisorLeaksNoEmulator(t *testing.T) {
	t.Parallel()
	f := newEmulatorFixture(t, "Pixel_8")
	dir := f.addWorktree("feature")
	killSupervisorAt := func(step fakeemulator.Step, args ...string) (unblock func()) {
		supervisorPID := f.GetSupervisorPID()
		waitUntilReached, unblock := f.emulator.Block(step)
		pendingResult := f.RunAsync(dir, args...)
		waitUntilReached()
		f.KillProcess(supervisorPID)
		<-pendingResult
		assertEqual(t, len(f.emulator.ListInstances()), 1)
		return unblock
	}
	assertCleanedUp := func() {
		t.Helper()
		f.waitUntilNoRecords()
		assertEqual(t, f.listInstances(), "")
	}

	// The next supervisor stops a booting emulator that no call requests.
	unblock := killSupervisorAt(fakeemulator.Boot, "bind", "android:new")
	f.GetSupervisorPID()
	assertCleanedUp()
	unblock()

	// It adopts one that is requested again, and later one that is bound.
	f.RunUp(dir)
	unblock = killSupervisorAt(fakeemulator.Boot, "bind", "android:new")
	emulatorPID := f.emulator.ListInstances()[0].PID
	unblock()
	serial := f.bindDevice(dir, "android:new")
	f.KillProcess(f.GetSupervisorPID())
	assertEqual(t, f.bindDevice(dir, "android"), serial)
	assertEqual(t, len(f.emulator.ListInstances()), 1)
	assertEqual(t, f.emulator.ListInstances()[0].PID, emulatorPID)

	// It completes an interrupted stop: the emulator ignores SIGTERM until it is killed.
	unblock = killSupervisorAt(fakeemulator.Stop, "down")
	f.MustRun(dir, "down")
	assertCleanedUp()
	unblock()

	// `down` interrupts a boot.
	waitUntilReached, _ := f.emulator.Block(fakeemulator.Boot)
	pendingResult := f.RunAsync(dir, "--json", "bind", "android:new")
	waitUntilReached()
	f.MustRun(dir, "down")
	f.RequireFailure(devices.ErrEnded, <-pendingResult)
	assertCleanedUp()
}

func TestFourWorktreesGetFourVerifiedSimulators(t *testing.T) {
	t.Parallel()
	f := newSimulatorFixture(t)
	assertEqual(t, f.bindDevice(f.addWorktree("user"), "ios"), f.userSimulator.UDID)
	dirs := []string{f.addWorktree("alpha"), f.addWorktree("beta"), f.addWorktree("gamma"), f.addWorktree("delta")}
	f.requireSuccess(f.runInEachDirectory(dirs, "bind", "ios")...)
	assertEqual(t, len(f.listCreated()), 4)
	for _, simulator := range f.listCreated() {
		assertEqual(t, simulator.Model, "iPhone 16")
		simulator.Install(devices.App{ID: createdDeviceAppID, Host: devices.BareApp})
	}
	f.requireSuccess(f.runInEachDirectory(dirs, "up", "--device", "ios:new")...)
	udids := f.assertOwnVerifiedDevices(t, dirs)

	// `down` shuts the simulator down, and the next `up` reuses it with its app.
	f.MustRun(dirs[0], "down")
	assertEqual(t, f.countBooted(), 3)
	f.RunUp(dirs[0], "--device", "ios")
	assertEqual(t, f.assertOwnVerifiedDevices(t, dirs[:1])[0], udids[0])

	f.removeWorktree(dirs[1])
	f.WaitUntil("the simulator of the removed worktree is deleted", func() (any, bool) { return len(f.listCreated()), len(f.listCreated()) == 3 })

	// With no supervisor running, `gc` precedes the first sweep.
	f.MustRun(dirs[0], "shutdown", "--force")
	assertEqual(t, f.countBooted(), 0)
	f.removeWorktree(dirs[2])
	assertContains(t, f.MustRun(dirs[0], "gc"), "app@gamma: the device rnws app gamma", udids[2])
	assertEqual(t, len(f.listCreated()), 2)
}

func TestKilledSupervisorLeaksNoSimulator(t *testing.T) {
	t.Parallel()
	for _, subcommand := range []string{"create", "bootstatus", "shutdown", "delete"} {
		for _, isAfterEffect := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s afterEffect=%t", subcommand, isAfterEffect), func(t *testing.T) {
				checkSimulatorAfterKill(t, subcommand, isAfterEffect)
			})
		}
	}
}

func TestConcurrentRequestsBootTheDefaultEmulatorOnce(t *testing.T) {
	t.Parallel()
	f := newEmulatorFixture(t, "Pixel_8", "Tablet")
	dirs := []string{f.addWorktree("alpha"), f.addWorktree("beta"), f.addWorktree("gamma")}
	f.requireSuccess(f.runInEachDirectory(dirs, "bind", "android")...)
	assertEqual(t, len(f.emulator.ListInstances()), 3)
	f.MustRun(dirs[0], "shutdown", "--force")
	assertEqual(t, f.listInstances(), fmt.Sprintf("emulator-%d Pixel_8", f.emulator.FirstPort+18))
}

func TestCreatedEmulatorGetsItsBuildBackAfterSuspend(t *testing.T) {
	t.Parallel()
	f := emulatorFixture{worktreeFixture: worktreeFixture{Env: harness.New(t)}}
	f.emulator = fakeemulator.Install(t, f.StartADB(), []string{"Pixel_8"})
	f.writeDeviceSettings(fmt.Sprintf(`"firstEmulatorPort": %d`, f.emulator.FirstPort))
	dir := f.CopyApp(harness.DemoExpo)
	f.WriteFile(filepath.Join(writeFakeAndroidProject(t, dir), "mode"), "succeed")

	f.MustRun(dir, "run", "android", "--device", "android:new")
	assertEqual(t, isBindingVerified(f.Env, dir), true)
	f.MustRun(dir, "suspend")
	assertEqual(t, f.listInstances(), "")
	assertEqual(t, f.MustRun(dir, "eval", "6 * 7"), "42")
	assertEqual(t, isBindingVerified(f.Env, dir), true)
	assertEqual(t, len(f.emulator.ListInstances()), 1)
	assertEqual(t, len(f.GetLogs(dir, "--grep", "Task :app:preBuild")), 1)
}
