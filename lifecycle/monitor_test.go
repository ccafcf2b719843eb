package lifecycle

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"rnws/internal/apierror"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/ports"
	"rnws/locks"
	"rnws/test/await"
	"rnws/test/fakemetro"
	"rnws/workspace"
	"rnws/workspace/store"
)

func TestCrashedMetroRestartsUpToLimit(t *testing.T) {
	app := newTestEnv(t).newAppWithBehavior(fakemetro.Behavior{Children: []string{"node"}})
	statusBefore := app.mustUp(launch.Options{})
	fakemetro.Crash(t, statusBefore.Port)
	await.Until(t, "Metro has restarted once", func() (Status, bool) {
		status := app.metro.Status()
		return status, status.Restarts == 1
	})
	statusAfter := app.mustUp(launch.Options{})
	app.assertTrue(statusAfter.Port == statusBefore.Port && statusAfter.Instance != statusBefore.Instance && len(app.ListStarts()) == 2, "status after the restart = %+v, expected the same port and a second instance", statusAfter)
	app.assertTrue(app.recorder.hasMessage("exit status 7") && len(app.recorder.findLines("told to exit")) == 1, "messages = %q, expected the exit status, and the final output stored once", app.recorder.messages)

	app.SetBehavior(fakemetro.Behavior{Fail: "out of memory"})
	app.assertNoError(killProcess(statusAfter.PID))
	crashedStatus := app.waitForState(StateCrashed)
	app.assertTrue(crashedStatus.Restarts == maxRestarts && strings.Contains(crashedStatus.Reason, "out of memory"), "status = %+v, expected maxRestarts restarts and the error output as Reason", crashedStatus)
	app.assertCleanedUp()
}

func TestAdoptedMetroStaysCrashedUntilUp(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	statusBefore := app.mustUp(launch.Options{})
	app.metro.Close()
	app.openMetro()
	statusAfter := app.metro.Status()
	app.assertTrue(statusAfter.State == StateReady && statusAfter.PID == statusBefore.PID && statusAfter.Instance == statusBefore.Instance, "status after adoption = %+v, expected StateReady with the same PID and Instance", statusAfter)

	app.assertNoError(killProcess(statusBefore.PID))
	app.waitForState(StateCrashed)
	app.assertCleanedUp()
	app.assertError(app.metro.Verify(t.Context()), ErrNotRunning)
	app.assertTrue(app.mustUp(launch.Options{}).State == StateReady, "status after Up = %+v, expected StateReady", app.metro.Status())
}

func TestUpDetectsExitBeforeMonitor(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	pid := app.mustUp(launch.Options{}).PID
	app.metro.Close()
	app.openMetro()
	app.assertNoError(killProcess(pid))
	app.waitForProcessExit(pid)
	app.assertTrue(isProcessRunning(app.mustUp(launch.Options{}).PID), "status after Up = %+v, expected a running PID", app.metro.Status())
}

func TestDownCancelsStart(t *testing.T) {
	app := newTestEnv(t).newAppWithBehavior(fakemetro.Behavior{WaitsForRelease: true})
	errCh := app.startHeldMetro(launch.Options{})
	app.assertTrue(app.mustDown().WasStopped, "Down during a start: WasStopped = false, expected true")
	app.assertError(<-errCh, apierror.Canceled)
	app.assertCleanedUp()
	app.assertTrue(!app.mustDown().WasStopped, "second Down: WasStopped = true, expected false")
}

func TestRecordWithReusedPIDIsRemoved(t *testing.T) {
	env := newTestEnv(t)
	app := env.newApp(fakemetro.Options{})
	pid := env.newApp(fakemetro.Options{}).StartExternal(env.firstPort)
	reusedIdentity := locks.Identity{PID: pid, StartTime: "0"}
	staleRecord := ownershipRecord{Root: app.Root, Owner: OwnerRnws, Instance: "x", Claim: locks.Claim{Token: "x", Leader: reusedIdentity}, Server: reusedIdentity, Port: env.firstPort, ReadyTime: time.Now()}
	for _, content := range []any{staleRecord, "damaged"} {
		app.metro.Close()
		env.assertNoError(locks.WriteRecord(getRecordPath(app.stateDir), content))
		app.openMetro()
		env.assertTrue(!app.mustDown().WasStopped && isProcessRunning(pid) && !locks.FileExists(getRecordPath(app.stateDir)), "record %v: expected it removed and the unrelated process still running", content)
	}
}

// crashingRecorder kills its own process at a given Recorder call, to simulate a supervisor crash.
type crashingRecorder struct {
	fakeRecorder
	remainingCalls atomic.Int64
}

func (r *crashingRecorder) RecordMessage(string, string) { r.OnStatusChange() }

func (r *crashingRecorder) LoadOffset(string) int64 {
	r.OnStatusChange()
	return 0
}

func (r *crashingRecorder) OnStatusChange() {
	if r.remainingCalls.Add(-1) == 0 {
		_ = killProcess(os.Getpid())
		select {}
	}
}

func TestMain(env *testing.M) {
	if len(os.Args) != 6 || os.Args[1] != "crashing-supervisor" {
		os.Exit(env.Run())
	}
	root := os.Args[2]
	stateDir := os.Args[3]
	firstPort := os.Args[4]
	crashPoint := os.Args[5]
	db, err := store.Open(filepath.Join(stateDir, "machine.db"), store.Machine)
	if err != nil {
		panic(err)
	}
	recorder := &crashingRecorder{}
	callCount, _ := strconv.ParseInt(crashPoint, 10, 64)
	recorder.remainingCalls.Store(callCount)
	metro := New(root, stateDir, ports.NewAllocatorWithFirstPort(db, firstPort), recorder)
	ctx := context.Background()
	if _, err := metro.Up(ctx, workspace.Project{Root: root}, launch.Options{Environ: os.Environ()}); err != nil {
		panic(err)
	}
	_, err = metro.Down(ctx, StopOptions{})
	panic(fmt.Sprint("the crash point was not reached; Down returned ", err))
}

func TestNextSupervisorAdoptsOrCleansUpAfterSIGKILL(t *testing.T) {
	const crashPointCount = 11 // Recorder calls from before the spawn to the end of the stop
	for crashPoint := 1; crashPoint <= crashPointCount; crashPoint++ {
		t.Run(strconv.Itoa(crashPoint), func(t *testing.T) {
			app := newTestEnv(t).newAppWithBehavior(fakemetro.Behavior{Children: []string{"node"}})
			app.metro.Close()
			output, err := exec.Command(os.Args[0], "crashing-supervisor", app.Root, app.stateDir, strconv.Itoa(app.firstPort), strconv.Itoa(crashPoint)).CombinedOutput()
			app.openMetro()
			app.assertTrue(err != nil && len(output) == 0, "supervisor exit error = %v, output = %q; expected a kill with no output", err, output)

			status := app.mustUp(launch.Options{})
			app.assertTrue(status.Owner == OwnerRnws && status.Port == app.firstPort, "status = %+v, expected OwnerRnws on the first port", status)
			for _, start := range app.ListStarts() {
				app.assertTrue(isProcessRunning(start.PID) == (start.PID == status.PID), "pid %d is an orphan", start.PID)
			}
			app.mustDown()
			app.assertCleanedUp()
		})
	}
}
