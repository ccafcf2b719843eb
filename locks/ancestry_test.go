package locks

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"rnws/test/require"
)

func TestChildOfUserDaemonWithTokenIsNotMember(t *testing.T) {
	outputPath := filepath.Join(t.TempDir(), "out")
	tree, err := Spawn(exec.Command("node", "-e", idleScript), Spec{Stdout: outputPath, Stderr: outputPath, SaveClaim: func(Claim) error { return nil }})
	require.NoError(t, err)
	defer tree.Stop(StopOptions{Kill: true}) //nolint:errcheck // cleanup after a failed assertion

	// The daemon starts a worker with a client's environment. Both exit when the daemon's stdin closes.
	daemon := exec.Command("node", "-e", `
		const env = { ...process.env, `+TokenVariable+`: process.argv[1] };
		const worker = require('node:child_process').spawn('node', ['-e', 'process.stdin.resume()'], { env, stdio: 'inherit' });
		console.log(worker.pid);`, tree.claim.Token)
	Detach(daemon)
	stdin, err := daemon.StdinPipe()
	require.NoError(t, err)
	stdout, err := daemon.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, daemon.Start())
	defer daemon.Wait() //nolint:errcheck // the exit status is irrelevant
	defer stdin.Close()
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	workerPID, err := strconv.Atoi(strings.TrimSpace(line))
	require.NoError(t, err)

	require.NoError(t, tree.Stop(StopOptions{Kill: true}))
	for _, pid := range []int{daemon.Process.Pid, workerPID} {
		if _, err := Identify(pid); err != nil {
			t.Errorf("Identify(%d) error = %v, expected the user's process to be running", pid, err)
		}
	}
}
