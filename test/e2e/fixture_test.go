package e2e

import (
	"path/filepath"
	"testing"

	"rnws/test/harness"
)

// fixture is a project with a running app. Its methods run rnws in the project's directory.
type fixture struct {
	*harness.Env
	dir string
}

// forTest returns a copy of the fixture that reports failures to the subtest t.
func (f fixture) forTest(t *testing.T) fixture { return fixture{f.ForTest(t), f.dir} }

// mustRun runs a command that must succeed, and returns its trimmed stdout.
func (f fixture) mustRun(args ...string) string {
	f.T.Helper()
	return f.MustRun(f.dir, args...)
}

// writeFile writes the file at relativePath in the project.
func (f fixture) writeFile(relativePath, content string) {
	f.T.Helper()
	f.WriteFile(filepath.Join(f.dir, relativePath), content)
}

// waitUntilFresh waits until the app runs the current version of every source file.
func (f fixture) waitUntilFresh() {
	f.T.Helper()
	f.mustRun("wait", "--fresh", "--timeout", "60s")
}

// restoreSourceOnCleanup restores relativePaths in reverse order when the test ends, and then waits until the app is fresh.
func (f fixture) restoreSourceOnCleanup(relativePaths ...string) {
	f.T.Helper()
	f.T.Cleanup(f.waitUntilFresh)
	for _, relativePath := range relativePaths {
		f.RestoreOnCleanup(filepath.Join(f.dir, relativePath))
	}
}

// popRoutesOnCleanup navigates back to the first route when the test ends.
func (f fixture) popRoutesOnCleanup() {
	f.T.Cleanup(func() {
		f.WaitUntil("route back fails because the stack has one route", func() (any, bool) {
			result := f.Run(f.dir, "route", "back")
			return result, result.ExitCode != 0
		})
	})
}
