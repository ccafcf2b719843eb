package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"rnws/supervisor/commands"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/test/monorepo"
)

func TestStatusCreatesNoStateForWorktreeWithoutMetro(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	baseDir := monorepo.New(t)
	mainApp := fakemetro.New(t, fakemetro.Options{Dir: filepath.Join(baseDir, "main")})
	monorepo.Commit(t, mainApp.Root)
	env.RunGit(mainApp.Root, "worktree", "add", "../other")
	otherApp := fakemetro.New(t, fakemetro.Options{Dir: filepath.Join(baseDir, "other")})
	describeOtherWorktree := func() string {
		report := harness.RunJSON[commands.StatusResult](env, mainApp.Root, "status").Projects[1]
		_, err := os.Stat(env.Home.ProjectDir(otherApp.Root))
		return fmt.Sprintf("%s %s on %d, has state directory: %t", report.Branch, report.State, report.Port, err == nil)
	}
	assertEqual(t, describeOtherWorktree(), "other stopped on 0, has state directory: false")
	port := fakemetro.ReservePortRange()
	otherApp.StartExternal(port)
	assertEqual(t, describeOtherWorktree(), fmt.Sprintf("other ready on %d, has state directory: true", port))
}
