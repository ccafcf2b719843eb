package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rnws/internal/apierror"
	"rnws/supervisor/commands"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/workspace"
	"rnws/workspace/store"
)

func TestConcurrentUpStartsOneSupervisorAndOneMetro(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{})
	var pendingUps []<-chan harness.Result
	for range 12 {
		pendingUps = append(pendingUps, env.RunAsync(app.Root, "up"))
	}
	for _, pendingUp := range pendingUps {
		assertContains(t, (<-pendingUp).String(), "exit status 0", "ready")
	}
	assertEqual(t, len(app.ListStarts()), 1)
	env.WaitUntil("exactly 1 supervisor is running", func() (any, bool) {
		processes := env.ListProcesses()
		return processes, strings.Count(strings.Join(processes, "\n"), " supervisor") == 1
	})
}

func TestSupervisorKilledDuringStartLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{})
	for _, delayMs := range []time.Duration{0, 15, 25, 40, 80, 200, 500} {
		supervisorPID := env.GetSupervisorPID()
		pendingUp := env.RunAsync(app.Root, "up")
		time.Sleep(delayMs * time.Millisecond) // the delays are arbitrary, and spread over the duration of a Metro start
		env.KillProcess(supervisorPID)
		<-pendingUp

		assertEqual(t, env.RunUp(app.Root).Owner, "rnws")
		env.MustRun(app.Root, "down")
		env.WaitUntil("only the supervisor is running", func() (any, bool) {
			processes := env.ListProcesses()
			return processes, len(processes) == 1
		})
	}
}

func TestFailedStartShowsTheCauseAndOthersStillStart(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir := t.TempDir()
	fakemetro.New(t, fakemetro.Options{Dir: filepath.Join(dir, "good"), Name: "good"})
	fakemetro.New(t, fakemetro.Options{Dir: filepath.Join(dir, "bad"), Name: "bad", Behavior: fakemetro.Behavior{Fail: "broken config"}})
	env.RunGit(dir, "init")

	env.MustFail(workspace.ErrProjectAmbiguous, dir, "up")
	result := env.Run(dir, "up", "--all")
	assertContains(t, result.String(), "exit status 2", "broken config", "good: done")
	assertContains(t, env.MustRun(dir, "status"), "bad: stopped", "good: ready")
	assertContains(t, env.MustRun(dir, "logs", "-p", "bad", "--stream", "stderr"), "broken config")

	oldReport := env.GetStatus(filepath.Join(dir, "good"))
	newReport := harness.RunJSON[commands.StatusResult](env, dir, "restart", "good", "--reset-cache").Projects[0]
	if newReport.Port != oldReport.Port || newReport.PID == oldReport.PID {
		t.Errorf("expected the same port and a new PID after restart; before: %+v, after: %+v", oldReport, newReport)
	}
}

func TestAgentMustQualifyAmbiguousWorktree(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{Dir: filepath.Join(t.TempDir(), "repo")})
	worktreeDir := filepath.Join(filepath.Dir(app.Root), "fix-login")
	env.RunGit(app.Root, "init")
	env.RunGit(app.Root, "add", "--force", ".")
	env.RunGit(app.Root, "commit", "--message=Start")
	env.RunGit(app.Root, "worktree", "add", worktreeDir)
	agent := env.StartAgent(app.Root)

	agent.MustCall("metro_start", nil)
	agent.MustCall("metro_start", harness.Args{"project": "app@fix-login"})
	assertContains(t, agent.MustFail(workspace.ErrProjectAmbiguous, "metro_stop", harness.Args{"project": "app"}), "app@repo", "app@fix-login")
	agent.MustFail(workspace.ErrProjectAmbiguous, "metro_stop", harness.Args{"all": true})
	agent.MustCall("logs", nil)
	agent.MustCall("metro_stop", harness.Args{"project": "app@repo"})
	assertEqual(t, env.GetStatus(worktreeDir).State, "ready")

	port := env.GetStatus(worktreeDir).Port
	env.RunGit(app.Root, "worktree", "remove", "--force", worktreeDir)
	env.WaitUntil("the port of the deleted worktree's Metro is free", func() (any, bool) { return port, !fakemetro.IsListening(port) })
}

func TestStoreWithNewerSchemaIsRejected(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{})
	db, err := store.Open(filepath.Join(env.Home.ProjectDir(app.Root), "project.db"), store.Project)
	if err != nil {
		t.Fatal(err)
	}
	db.Writer.Exec("INSERT INTO migrations (id) VALUES ('999_later')")
	db.Close()

	env.MustFail(store.ErrTooNew, app.Root, "up")
	assertEqual(t, len(app.ListStarts()), 0)
}

func TestInvalidInputReturnsErrorWithNextStep(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{})
	for _, args := range [][]string{{"lgos"}, {"logs", "--loudness", "warn"}, {"logs", "--level", "loud"}, {"eval"}, {"eval", "1", "+", "1"}, {"up", "-C", "missing"}} {
		env.MustFail(apierror.InvalidInput, app.Root, args...)
	}
	env.MustFail(workspace.ErrProjectNotFound, app.Root, "logs", "-p", "other")
	result := env.Run(app.Root, "eval", "1")
	if result.Stdout != "" {
		t.Errorf("expected an empty stdout from a failed command, got %s", result)
	}
	env.StartAgent(app.Root).MustFail(apierror.InvalidInput, "logs", harness.Args{"follow": true})
}

func TestListingNeedsNoSupervisor(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{})
	assertContains(t, env.MustRun(app.Root, "ls"), "app", "bare", "npm")
	entries, _ := os.ReadDir(string(env.Home))
	if len(entries) > 0 {
		t.Errorf("expected an empty RNWS_HOME after ls, got %v", entries)
	}
}

func TestOfficialTypeScriptClientCanUseTheServer(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{})
	assertContains(t, env.MustRun(app.Root, "mcp", "--check"), "ok:", "app: stopped")

	client := exec.Command("node", filepath.Join(harness.GetRepoRoot(), "test", "e2e", "mcp-client.mjs"), env.Binary)
	client.Dir = app.Root
	client.Env = env.Environ
	output, err := client.CombinedOutput()
	if err != nil {
		t.Fatalf("mcp-client.mjs: %v\n%s", err, output)
	}
	assertEqual(t, len(app.ListStarts()), 2)
}
