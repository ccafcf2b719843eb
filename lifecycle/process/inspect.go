package process

import (
	"context"
	"os/exec"
	"runtime"
	"strconv"
	"strings"

	psprocess "github.com/shirou/gopsutil/v3/process"
)

// GetCommandLine returns the command line of the process pid, or "".
func GetCommandLine(pid int) string {
	line, _ := (&psprocess.Process{Pid: int32(pid)}).Cmdline()
	return strings.TrimSpace(line)
}

// GetWorkingDir returns the real path of the working directory of the process pid, or "".
func GetWorkingDir(ctx context.Context, pid int) string {
	if pid == 0 {
		return ""
	}
	if runtime.GOOS == "darwin" { // gopsutil needs cgo to read a working directory
		output, _ := exec.CommandContext(ctx, "/usr/sbin/lsof", "-a", "-p", strconv.Itoa(pid), "-d", "cwd", "-Fn").Output()
		return parseLsofName(string(output))
	}
	dir, _ := (&psprocess.Process{Pid: int32(pid)}).CwdWithContext(ctx)
	return strings.TrimSuffix(dir, `\`)
}

// parseLsofName returns the name field of lsof -F output, in which non-ASCII bytes are escaped as \xNN.
func parseLsofName(output string) string {
	_, name, _ := strings.Cut(strings.TrimSuffix(output, "\n"), "\nn")
	if unescapedName, err := strconv.Unquote(`"` + strings.ReplaceAll(name, `"`, `\"`) + `"`); err == nil {
		return unescapedName
	}
	return name
}
