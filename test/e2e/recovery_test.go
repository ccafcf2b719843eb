package e2e

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"rnws/test/fakemetro"
	"rnws/test/harness"
)

// copyWithNewerBinary returns a copy of env whose binary is a copy with a later modification time, which rnws treats
// as a newer build.
func copyWithNewerBinary(t *testing.T, env *harness.Env) *harness.Env {
	t.Helper()
	newerEnv := *env
	newerEnv.Binary = filepath.Join(t.TempDir(), filepath.Base(env.Binary))
	binaryContent, err := os.ReadFile(env.Binary)
	if err == nil {
		err = os.WriteFile(newerEnv.Binary, binaryContent, 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &newerEnv
}

func TestNewerBinaryReplacesSupervisor(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{})
	slowApp := fakemetro.New(t, fakemetro.Options{Behavior: fakemetro.Behavior{WaitsForRelease: true}})
	metroReport := env.RunUp(app.Root)
	oldSupervisorPID := env.GetSupervisorPID()
	newerEnv := copyWithNewerBinary(t, env)
	agent := env.StartAgent(app.Root)
	env.MustRun(app.Root, "bind", "web", "--no-launch")

	// An upgrade never interrupts a running call.
	pendingUp := env.RunAsync(slowApp.Root, "up")
	env.WaitUntil("the slow Metro has started once", func() (any, bool) { return slowApp.ListStarts(), len(slowApp.ListStarts()) == 1 })
	assertContains(t, newerEnv.Run(app.Root, "status").String(), "exit status 0", "an older supervisor answered")
	slowApp.Release()
	assertContains(t, (<-pendingUp).String(), "exit status 0")
	assertEqual(t, env.GetSupervisorPID(), oldSupervisorPID)

	// The old agent sends calls continuously, so it would win a race to start the next supervisor.
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	calls.Go(func() {
		for ctx.Err() == nil {
			text, isError := agent.Call("metro_start", nil)
			if isError {
				t.Errorf("metro_start failed during the upgrade: %s", text)
			}
			time.Sleep(time.Millisecond)
		}
	})
	env.WaitUntil("the supervisor's PID has changed", func() (any, bool) {
		pid := newerEnv.GetSupervisorPID()
		return pid, pid != oldSupervisorPID
	})
	newSupervisorPID := env.GetSupervisorPID()
	cancel()
	calls.Wait()

	newerInfo, err := os.Stat(newerEnv.Binary)
	env.RequireNoError(err)
	copyPath := filepath.Join(strconv.FormatInt(newerInfo.ModTime().UnixNano(), 10), filepath.Base(env.Binary))
	assertContains(t, strings.Join(env.ListProcesses(), "\n"), copyPath+" supervisor")
	assertContains(t, agent.MustCall("workspace_status", nil), strconv.Itoa(metroReport.PID), "Chromium")
	assertEqual(t, newerEnv.GetSupervisorPID(), newSupervisorPID)
	assertEqual(t, len(app.ListStarts()), 1)
}

// corruptDatabase overwrites a SQLite database and its WAL files in place, as a failing disk would.
func corruptDatabase(t *testing.T, path string) {
	t.Helper()
	for _, name := range []string{path, path + "-wal", path + "-shm"} {
		file, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err == nil {
			info, _ := file.Stat()
			_, _ = file.Write(bytes.Repeat([]byte("?"), int(info.Size())))
			file.Close()
		}
	}
}

func TestCorruptStoresAreQuarantinedWhileMetroRuns(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{})
	metroReport := env.RunUp(app.Root)
	env.MustRun(app.Root, "bind", "web", "--no-launch")
	storePaths := map[string]string{"the store": filepath.Join(env.Home.ProjectDir(app.Root), "project.db"), "the machine's store": env.Home.Path("machine.db")}
	assertRecovered := func(round int) {
		t.Helper()
		events := env.GetLogs(app.Root)
		assertEqual(t, events[0].Kind, "gap")
		fakemetro.Print(t, metroReport.Port, "stdout", "round "+strconv.Itoa(round)+"\n")
		assertLoggedOnce(t, env, app.Root, "round "+strconv.Itoa(round))
		for name, path := range storePaths {
			quarantinedFiles, _ := filepath.Glob(strings.TrimSuffix(path, ".db") + ".damaged-*.db")
			assertEqual(t, len(quarantinedFiles), round)
			assertContains(t, env.WaitForLog(app.Root, name+" was damaged")[0].Text, quarantinedFiles[round-1])
		}
		assertEqual(t, env.GetStatus(app.Root).PID, metroReport.PID)
	}

	// Corrupt the databases while the supervisor has them open.
	previousEvents := env.GetLogs(app.Root)
	corruptDatabase(t, storePaths["the store"])
	fakemetro.Print(t, metroReport.Port, "stdout", "first line after the corruption\n")
	event := assertLoggedOnce(t, env, app.Root, "first line after the corruption")
	if event.Seq <= previousEvents[len(previousEvents)-1].Seq {
		t.Errorf("seq after the recovery = %d, expected more than %d", event.Seq, previousEvents[len(previousEvents)-1].Seq)
	}
	corruptDatabase(t, storePaths["the machine's store"])
	env.RunUp(fakemetro.New(t, fakemetro.Options{}).Root)
	assertRecovered(1)
	env.MustRun(app.Root, "shutdown", "--keep")
	assertContains(t, env.MustRun(app.Root, "status"), "Chromium")

	// Corrupt the databases while no supervisor is running.
	previousEvents = env.GetLogs(app.Root)
	env.MustRun(app.Root, "shutdown", "--keep")
	for _, path := range storePaths {
		corruptDatabase(t, path)
	}
	assertRecovered(2)
	assertContains(t, env.MustRun(app.Root, "logs", "--since", strconv.FormatInt(previousEvents[len(previousEvents)-1].Seq, 10)), "the store was damaged")
}
