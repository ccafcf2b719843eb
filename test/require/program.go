package require

import (
	"bytes"
	"os/exec"
	"testing"
)

// RunProgram runs command in directory and returns its standard output. It ends the test if command fails. With a nil
// environ, the program inherits the test's environment.
func RunProgram(t testing.TB, directory string, environ []string, command ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = directory, environ, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q failed: %v\n%.10000s\n%s", command, err, stdout, &stderr)
	}
	return stdout
}
