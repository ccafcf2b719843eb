//go:build unix

package locks

import (
	"os/exec"
	"syscall"
)

var stopSignals = []stopSignal{{"SIGTERM", syscall.SIGTERM}, {"SIGINT", syscall.SIGINT}, {"SIGKILL", syscall.SIGKILL}}

// resumeSuspended lets a stopped process handle the signal that it has just been sent.
func resumeSuspended(identity Identity) { _ = identity.sendSignal(syscall.SIGCONT) } // if this signal fails, Stop escalates to SIGKILL

// Detach configures cmd to run independently of this process and its terminal.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// startInNewGroup starts cmd as the leader of a new session.
func startInNewGroup(cmd *exec.Cmd, _ string) error {
	Detach(cmd)
	return cmd.Start()
}

// listJobMembers returns nil on Unix, where trees are tracked by session.
func listJobMembers(string) []int { return nil }
