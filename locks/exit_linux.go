package locks

import (
	"context"
	"os"

	"golang.org/x/sys/unix"
)

// waitForExitEvent waits on a pidfd, which becomes readable when the process exits. It returns immediately if the
// kernel has no pidfds.
func (id Identity) waitForExitEvent(ctx context.Context) {
	descriptor, err := unix.PidfdOpen(id.PID, 0)
	if err != nil {
		return
	}
	_ = unix.SetNonblock(descriptor, true) // with a blocking descriptor, Read below fails immediately
	file := os.NewFile(uintptr(descriptor), "pidfd")
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	if conn, err := file.SyscallConn(); err == nil {
		// The identity is checked after the open, so the descriptor cannot belong to a process that reused the PID.
		_ = conn.Read(func(uintptr) bool { return !id.IsAlive() }) // after an error, WaitForExit polls
	}
}
