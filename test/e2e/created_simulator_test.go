//go:build tools && unix

package e2e

import (
	"slices"
	"testing"

	"rnws/test/fakexcode"
)

// simulatorFixture has one booted simulator that belongs to the user.
type simulatorFixture struct {
	worktreeFixture
	xcode         *fakexcode.Xcode
	userSimulator *fakexcode.Simulator
}

func newSimulatorFixture(t *testing.T) simulatorFixture {
	t.Helper()
	xcode := fakexcode.New(t, fakexcode.Options{Phone: true})
	f := simulatorFixture{worktreeFixture: newWorktreeFixture(t), xcode: xcode, userSimulator: xcode.Add("rnws app feature")}
	f.Environ = append(f.Environ, "PATH="+xcode.Path())
	f.userSimulator.Boot()
	return f
}

// listCreated returns the simulators other than the user's, which must still be booted.
func (f simulatorFixture) listCreated() []*fakexcode.Simulator {
	f.T.Helper()
	simulators := f.xcode.ListSimulators()
	if !slices.Contains(simulators, f.userSimulator) || !f.userSimulator.IsBooted() {
		f.T.Fatal("the user's simulator was shut down or deleted")
	}
	return simulators[1:]
}

func (f simulatorFixture) countBooted() int {
	f.T.Helper()
	return len(slices.DeleteFunc(f.listCreated(), func(simulator *fakexcode.Simulator) bool { return !simulator.IsBooted() }))
}

func TestSimulatorWithUnrecordedUDIDIsReusedAndDeleted(t *testing.T) {
	t.Parallel()
	checkSimulatorAfterKill(t, "create", true)
}

// checkSimulatorAfterKill takes a simulator through its life cycle, and kills the supervisor during subcommand.
func checkSimulatorAfterKill(t *testing.T, subcommand string, isAfterEffect bool) {
	f := newSimulatorFixture(t)
	dir := f.addWorktree("feature")
	supervisorPID := f.GetSupervisorPID()
	reached, killed := make(chan struct{}), make(chan struct{})
	f.xcode.Interrupt(subcommand, isAfterEffect, func() {
		close(reached)
		<-killed
	})
	// runStep repeats the command if the supervisor was killed during it.
	runStep := func(dir string, args ...string) {
		t.Helper()
		pendingResult := f.RunAsync(dir, args...)
		select {
		case result := <-pendingResult:
			f.requireSuccess(result)
		case <-reached:
			reached = nil
			f.KillProcess(supervisorPID)
			close(killed)
			<-pendingResult
			f.MustRun(dir, args...)
		}
	}
	runStep(dir, "bind", "ios:new")
	assertEqual(t, len(f.listCreated()), 1)
	assertEqual(t, f.countBooted(), 1)
	runStep(dir, "down")
	assertEqual(t, f.countBooted(), 0)
	f.removeWorktree(dir)
	runStep(f.mainDir, "gc")
	assertEqual(t, len(f.listCreated()), 0)
	assertEqual(t, len(f.listDeviceFiles()), 0)
	assertEqual(t, reached == nil, true)
}
