package locks

import (
	"bytes"
	"errors"
	"fmt"
	"os"
)

// Identity identifies one process uniquely. A PID is not sufficient, because the OS reuses PIDs and a process can
// change its command line and working directory.
type Identity struct {
	PID       int    `json:"pid"`
	StartTime string `json:"birth"` // opaque; compared only for equality
}

// Process is one row of the system's process table.
type Process struct {
	Identity
	Name string // executable name, possibly truncated by the OS

	parentPID  int
	sessionID  int   // the Unix session ID; 0 on Windows
	startTicks int64 // start time in OS-specific units, comparable within one boot

	isSuspended bool // stopped by a signal; never set on Windows
}

// EnvironmentContains searches the environment with which the process started, in which
// each KEY=VALUE entry ends with a NUL.
func (p Process) EnvironmentContains(text string) bool {
	return bytes.Contains(readEnvironment(p.PID), []byte(text))
}

// Identify returns the identity of the running process pid. If the process has exited, even as a zombie, the error is
// os.ErrProcessDone.
func Identify(pid int) (Identity, error) {
	process, ok := inspectProcess(pid)
	if !ok {
		return Identity{}, fmt.Errorf("pid %d: %w", pid, os.ErrProcessDone)
	}
	return process.Identity, nil
}

// IsAlive reports whether the process with this identity is still running.
func (id Identity) IsAlive() bool {
	current, err := Identify(id.PID)
	return err == nil && current == id
}

// IsSuspended reports whether the process with this identity is stopped, as by SIGSTOP.
func (id Identity) IsSuspended() bool {
	process, ok := inspectProcess(id.PID)
	return ok && process.Identity == id && process.isSuspended
}

// sendSignal signals the process with this identity, and does nothing if it has exited. It opens the handle before the
// identity check, because on Linux and Windows the handle prevents PID reuse.
func (id Identity) sendSignal(signal os.Signal) error {
	handle, err := os.FindProcess(id.PID)
	if err == nil {
		defer handle.Release() //nolint:errcheck // a release error is not recoverable
	}
	if !id.IsAlive() {
		return nil
	}
	if err == nil {
		err = handle.Signal(signal)
	}
	if errors.Is(err, os.ErrProcessDone) {
		return nil
	}
	return err
}
