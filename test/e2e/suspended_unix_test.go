//go:build unix

package e2e

import (
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"rnws/lifecycle"
	"rnws/supervisor/api"
	"rnws/test/fakemetro"
	"rnws/test/harness"
)

// suspendProcess sends SIGSTOP, and returns a function that sends SIGCONT.
func suspendProcess(t *testing.T, pid int) (resume func()) {
	t.Helper()
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	return func() { _ = syscall.Kill(pid, syscall.SIGCONT) } // the process may have been killed
}

func TestCallsToSuspendedSupervisorTimeOutWithItsPID(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{NoScript: true})
	metroReport := env.RunUp(app.Root)
	agent := env.StartAgent(app.Root)
	pid := env.GetSupervisorPID()
	resume := suspendProcess(t, pid)
	defer resume()

	var results []<-chan harness.Result
	for _, args := range [][]string{{"eval", "1", "--timeout", "1s"}, {"status"}, {"logs", "--follow"}, {"down"}} {
		results = append(results, env.RunAsync(app.Root, append(args, "--json")...))
	}
	expected := "(pid " + strconv.Itoa(pid) + ")"
	assertContains(t, agent.MustFail(api.ErrUnresponsive, "evaluate", harness.Args{"expression": "1", "timeout": "1s"}), expected)
	for _, result := range results {
		assertContains(t, env.RequireFailure(api.ErrUnresponsive, <-result).Message, expected)
	}

	// The supervisor must not run the `down` request, whose client has disconnected.
	resume()
	assertContains(t, agent.MustCall("workspace_status", nil), "ready")
	assertEqual(t, env.RunUp(app.Root).PID, metroReport.PID)
}

func TestCallsTimeOutWhileMetroIsSuspended(t *testing.T) {
	t.Parallel()
	behavior := fakemetro.Behavior{Inspector: filepath.Join(harness.GetRepoRoot(), harness.BareApp)}
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{NoScript: true, Behavior: behavior})
	metroReport := env.RunUp(app.Root)
	env.StartPhone(metroReport.Port)
	env.WaitForAttached(app.Root, 1)
	defer suspendProcess(t, metroReport.PID)()

	// A call that waits for Metro's target list must not block other calls.
	pendingEval := env.RunAsync(app.Root, "eval", "1", "--device", "absent", "--timeout", "2m")
	for _, args := range [][]string{{"eval", "1"}, {"reload"}, {"bundle"}, {"eval", "1", "--device", "absent"}} {
		result := env.Run(app.Root, append(args, "--timeout", "500ms")...).String()
		assertContains(t, result, "exit status 2", "is suspended")
		if strings.Contains(result, "the supervisor (pid") {
			t.Errorf("rnws %s exceeded its timeout in the supervisor: %s", args, result)
		}
	}
	env.MustFail(lifecycle.ErrNotResponding, app.Root, "up")
	assertContains(t, env.MustRun(app.Root, "down"), "is free")
	assertEqual(t, (<-pendingEval).ExitCode, 2)
}
