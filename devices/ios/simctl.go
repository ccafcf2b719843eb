package ios

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"rnws/devices"
)

// newSimctlCommand returns the command "xcrun simctl args". No shell parses args, on the host or in the simulator.
func newSimctlCommand(ctx context.Context, args ...string) (*exec.Cmd, error) {
	xcrun, err := exec.LookPath("xcrun")
	if err != nil {
		return nil, devices.ErrToolMissing.New("iOS simulators require xcrun, which is not on the PATH").WithNext("use a Mac with Xcode")
	}
	cmd := exec.CommandContext(ctx, xcrun, append([]string{"simctl"}, args...)...)
	// simctl forwards SIGINT to a process that it has spawned; SIGKILL would orphan that process.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second
	return cmd, nil
}

func runSimctl(ctx context.Context, args ...string) ([]byte, error) {
	cmd, err := newSimctlCommand(ctx, args...)
	if err != nil {
		return nil, err
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, newSimctlError(ctx, args, err, stderr.String())
	}
	return output, nil
}

// newSimctlError maps simctl's stderr to an error code.
func newSimctlError(ctx context.Context, args []string, cause error, stderr string) error {
	stderr = strings.Join(strings.Fields(stderr), " ")
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case containsAny(stderr, `unable to find utility "simctl"`, "invalid active developer path", "No developer tools were found"):
		return devices.ErrToolMissing.New("iOS simulators require Xcode, not only its command line tools").
			WithNext("install Xcode, then: sudo xcode-select --switch /Applications/Xcode.app")
	case containsAny(stderr, "current state: Shut", "is not booted", "Invalid device") && len(args) > 1:
		return devices.ErrNotReady.New("the simulator %s is not running: %s", args[1], stderr).WithNext("rnws boot %s", args[1])
	default:
		return devices.ErrCommand.New("simctl %s failed (%w): %.600s", args[0], cause, stderr)
	}
}

func containsAny(text string, substrings ...string) bool {
	for _, substring := range substrings {
		if strings.Contains(text, substring) {
			return true
		}
	}
	return false
}

func hasExitCode(err error, code int) bool {
	exitErr, ok := errors.AsType[*exec.ExitError](err)
	return ok && exitErr.ExitCode() == code
}
