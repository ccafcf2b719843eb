package launch

import (
	"os/exec"
	"syscall"
)

// NewShellCommand returns a command that runs commandLine in cmd.exe. It is passed verbatim, because cmd.exe does not
// parse Go's argument quoting.
func NewShellCommand(commandLine string) *exec.Cmd {
	cmd := exec.Command("cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + commandLine + `"`}
	return cmd
}

// writeShims does nothing on Windows, where programs expect node to be an .exe file.
func writeShims(_, _ string) (string, error) { return "", nil }
