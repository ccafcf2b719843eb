//go:build bench && linux

package bench

import (
	"os/exec"
	"testing"

	"rnws/test/harness"
	"rnws/test/monorepo"
	"rnws/test/require"
)

func init() {
	registerRow(30, "ls", func(t *testing.T) {
		compareWithNPM(t, "`ls` on 500 packages", "ls", monorepo.App, "`npm query .workspace`", "query", ".workspace")
	})
	registerRow(31, "doctor", func(t *testing.T) {
		compareWithNPM(t, "`doctor` on 500 packages", "doctor", "mobile", "`npm ls react --all`", "ls", "react", "--all")
	})
}

func compareWithNPM(t *testing.T, workload, command, expected, npmLabel string, npmArgs ...string) {
	env := harness.New(t)
	dir := t.TempDir()
	require.NoError(t, monorepo.Generate(dir, 500))
	env.RunGit(dir, "init")
	reportComparison(workload, newSpeedupTarget(10), measureMedians(7,
		newCommandRunner(t, "rnws", expected, func() *exec.Cmd { return env.NewCommand(dir, command) }),
		newCommandRunner(t, npmLabel, "@acme/lib-499", func() *exec.Cmd {
			cmd := exec.Command("npm", npmArgs...)
			cmd.Dir, cmd.Env = dir, env.Environ
			return cmd
		}),
	))
}
