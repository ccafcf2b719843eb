package locks

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"rnws/test/require"
)

// The child has no parent and no token, and the claim has no leader, so only the job object identifies it.
func TestJobContainsOrphanWithoutToken(t *testing.T) {
	outputPath := filepath.Join(t.TempDir(), "out")
	var claim Claim
	tree, err := Spawn(exec.Command("node", "-e", `
		delete process.env.`+TokenVariable+`;
		const child = require('node:child_process').spawn('node', ['-e', '`+idleScript+`'], { detached: true, stdio: 'ignore' });
		child.unref();
		process.stdout.write(String(child.pid));`), Spec{Stdout: outputPath, Stderr: outputPath + "2", SaveClaim: func(recordedClaim Claim) error {
		claim.Token = recordedClaim.Token
		return nil
	}})
	require.NoError(t, err)
	<-tree.Exited()
	output, err := os.ReadFile(outputPath)
	require.NoError(t, err)
	pid, err := strconv.Atoi(string(output))
	require.NoError(t, err)
	child, err := Identify(pid)
	require.NoError(t, err)

	adoptedTree := Adopt(claim)
	members, err := adoptedTree.ListMembers()
	require.NoError(t, err)
	if !slices.Contains(listPIDs(members), pid) {
		t.Errorf("Members() = %v, expected pid %d included", members, pid)
	}
	require.NoError(t, adoptedTree.Stop(StopOptions{}))
	if child.IsAlive() {
		t.Errorf("pid %d is running after Stop, expected it to have exited", pid)
		require.NoError(t, child.sendSignal(os.Kill))
	}
}
