//go:build tools && linux

package soak

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

// roleVariable is the environment variable that selects what a copy of the test binary runs.
const roleVariable = "SOAK_ROLE"

func TestMain(m *testing.M) {
	var err error
	switch os.Getenv(roleVariable) {
	case "":
		err = runInNamespaces()
	case "supervisor":
		err = runInstrumentedSupervisor()
	default:
		err = enableLoopback()
		if err == nil {
			os.Exit(m.Run())
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runInNamespaces runs the tests again in new mount, network and PID namespaces. There they can mount a small tmpfs
// and choose PIDs, and cannot see other processes or ports. Every process in the namespace exits with them.
func runInNamespaces() error {
	const initScript = `"$@"; exit $?` // as PID 1, the shell reaps orphaned processes
	cmd := exec.Command("unshare", append([]string{
		"--map-root-user", "--mount", "--net", "--pid", "--mount-proc", "--kill-child", "sh", "-c", initScript, "sh",
	}, os.Args...)...)
	cmd.Env = append(os.Environ(), roleVariable+"=tests")
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &unix.SysProcAttr{Pdeathsig: unix.SIGKILL}
	return cmd.Run()
}

func enableLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	request, _ := unix.NewIfreq("lo") // fails only for a long name
	request.SetUint16(unix.IFF_UP)
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request), unix.Close(socket))
}
