//go:build long

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"rnws/locks"
	"rnws/test/harness"
	"rnws/test/monorepo"
)

func TestSupervisorKilledDuringTheCopyLeavesNoPartialDirectory(t *testing.T) {
	const fileCount = 20_000
	env := harness.New(t)
	mainDir := newInstalledRepo(t)
	packageFiles := monorepo.Files{}
	for index := range fileCount {
		packageFiles[fmt.Sprintf("node_modules/react/many/%d.txt", index)] = strconv.Itoa(index)
	}
	monorepo.Add(t, mainDir, packageFiles)
	dir := addUnpreparedWorktree(env, mainDir, "killed")
	supervisorPID := env.GetSupervisorPID()

	results := env.RunAsync(dir, "up")
	env.WaitUntil("the copy has begun", func() (any, bool) {
		return nil, locks.FileExists(filepath.Join(dir, ".rnws/preparing/modules/0/react"))
	})
	env.KillProcess(supervisorPID)
	<-results
	assertEqual(t, locks.FileExists(filepath.Join(dir, "node_modules")), false)
	assertEqual(t, monorepo.RunGit(t, dir, "status", "--porcelain"), "")
	env.GetStatus(dir)
	assertEqual(t, locks.FileExists(filepath.Join(dir, ".rnws")), false)

	env.RunUp(dir)
	entries, err := os.ReadDir(filepath.Join(dir, "node_modules/react/many"))
	env.RequireNoError(err)
	assertEqual(t, len(entries), fileCount)
}
