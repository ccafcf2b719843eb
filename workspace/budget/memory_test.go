package budget

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"testing"
)

func TestMemoryIncludesDescendantsAndExcludesTheSessionOfAnExternalProcess(t *testing.T) {
	const childScript = `globalThis.data = Buffer.alloc(200e6, 1); console.log('ready'); process.stdin.resume()`
	cmd := exec.CommandContext(t.Context(), "node", "-e", `require('child_process').spawn(process.execPath, ['-e', process.argv[1]], { stdio: 'inherit' })`, childScript)
	stdin, _ := cmd.StdinPipe() // both calls fail only if the stream is already set
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := errors.Join(stdin.Close(), cmd.Wait()); err != nil {
			t.Error(err)
		}
	}()
	if !bufio.NewScanner(stdout).Scan() {
		t.Fatal("the child exited before it was ready")
	}
	ballast := bytes.Repeat([]byte{1}, 200e6) // this process is in the same session
	parent, self := ProcessRoot{PID: cmd.Process.Pid}, ProcessRoot{PID: os.Getpid()}
	var sampler MemorySampler
	parentBytes := sampler.MeasureTrees(t.Context(), []ProcessRoot{parent})[parent]
	selfBytes := sampler.MeasureTrees(t.Context(), []ProcessRoot{self})[self]
	if parentBytes < 200e6 || parentBytes > 380e6 || selfBytes < parentBytes+int64(len(ballast))*9/10 {
		t.Errorf("expected 200 to 380 MB for the subtree and 200 MB more for this process, got %d and %d bytes", parentBytes, selfBytes)
	}
	runtime.KeepAlive(ballast)
}
