package locks

import (
	"context"
	"os/exec"
	"testing"
	"time"
)

func TestWaitForExitReturnsOnCancellationAndOnExit(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "node", "-e", "process.stdin.resume()")
	stdin, _ := cmd.StdinPipe() // fails only if the stream is already set
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	identity, err := Identify(cmd.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	identity.WaitForExit(ctx)
	if ctx.Err() == nil || !identity.IsAlive() {
		t.Errorf("expected the wait to end by its timeout, got error %v and IsAlive() = %v", ctx.Err(), identity.IsAlive())
	}
	go stdin.Close()
	identity.WaitForExit(t.Context())
	if identity.IsAlive() {
		t.Error("the wait ended while the process was running")
	}
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}
