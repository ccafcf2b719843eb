//go:build tools && unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"rnws/observe/app"
	"rnws/test/fakemetro"
	"rnws/test/harness"
)

const createdDeviceAppID = "com.example.app"

// worktreeFixture is a git repository whose worktrees each have a fake Metro with React Native's real inspector proxy.
type worktreeFixture struct {
	*harness.Env
	mainDir string
}

func newWorktreeFixture(t *testing.T) worktreeFixture {
	t.Helper()
	f := worktreeFixture{Env: harness.New(t), mainDir: t.TempDir()}
	f.RunGit(f.mainDir, "init")
	f.RunGit(f.mainDir, "commit", "--allow-empty", "--message=Start")
	return f
}

// addWorktree returns the directory of a new worktree, whose bundle sets the global PROJECT to name.
func (f worktreeFixture) addWorktree(name string) string {
	f.T.Helper()
	dir := filepath.Join(f.T.TempDir(), name)
	f.RunGit(f.mainDir, "worktree", "add", "--detach", dir)
	behavior := fakemetro.Behavior{Inspector: filepath.Join(harness.GetRepoRoot(), harness.BareApp)}
	project := fakemetro.New(f.T, fakemetro.Options{Dir: dir, Behavior: behavior, NoScript: true})
	project.Write(".rnws/config.json", fmt.Appendf(nil, `{"appIds": {"android": %[1]q, "ios": %[1]q}}`, createdDeviceAppID))
	return project.Root
}

func (f worktreeFixture) removeWorktree(dir string) {
	f.T.Helper()
	f.RunGit(f.mainDir, "worktree", "remove", "--force", dir)
}

func (f worktreeFixture) writeDeviceSettings(settings string) {
	f.T.Helper()
	f.WriteFile(f.Home.Path("config.json"), `{"devices": {`+settings+`}}`)
}

// bindDevice runs `rnws bind`, and returns the device's ID.
func (f worktreeFixture) bindDevice(dir string, args ...string) string {
	f.T.Helper()
	return harness.RunJSON[app.BindResult](f.Env, dir, append([]string{"bind"}, args...)...).Device.ID
}

// runInEachDirectory runs one command in all dirs concurrently, and returns the results in the order of dirs.
func (f worktreeFixture) runInEachDirectory(dirs []string, args ...string) []harness.Result {
	var pendingResults []<-chan harness.Result
	for _, dir := range dirs {
		pendingResults = append(pendingResults, f.RunAsync(dir, args...))
	}
	results := make([]harness.Result, len(dirs))
	for i, pendingResult := range pendingResults {
		results[i] = <-pendingResult
	}
	return results
}

func (f worktreeFixture) requireSuccess(results ...harness.Result) {
	f.T.Helper()
	for _, result := range results {
		if result.ExitCode != 0 {
			f.T.Fatalf("expected exit status 0, got %s", result)
		}
	}
}

// assertOwnVerifiedDevices checks that each of dirs runs its own bundle on a verified device that rnws created for it.
func (f worktreeFixture) assertOwnVerifiedDevices(t *testing.T, dirs []string) (deviceIDs []string) {
	t.Helper()
	for _, dir := range dirs {
		bindings := f.GetStatus(dir).Bindings
		if len(bindings) != 1 || !bindings[0].IsVerified {
			t.Fatalf("bindings of %s = %+v, expected one verified binding", dir, bindings)
		}
		status := getDeviceStatus(f.Env, bindings[0].Device)
		if status.CreatedFor == nil || status.CreatedFor.Worktree != dir {
			t.Fatalf("createdFor of %s = %+v, expected the worktree %s", status.ID, status.CreatedFor, dir)
		}
		assertContains(t, f.MustRun(dir, "eval", "PROJECT"), filepath.Base(dir))
		deviceIDs = append(deviceIDs, status.ID)
	}
	return deviceIDs
}

// listDeviceFiles returns the names of the records and logs of the created devices.
func (f worktreeFixture) listDeviceFiles() (names []string) {
	entries, _ := os.ReadDir(f.Home.Path("devices")) // the directory may not exist yet
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (f worktreeFixture) waitUntilNoRecords() {
	f.T.Helper()
	f.WaitUntil("no created device is recorded", func() (any, bool) {
		names := f.listDeviceFiles()
		return names, len(names) == 0
	})
}
