// Package idbclient finds and runs the command line client of idb, which sends input to iOS simulators.
package idbclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"rnws/internal/envlist"
)

// MinVersion is the first release that can send input under Xcode 27. Older releases can fail without an error.
const MinVersion = "1.5.1"

// InstallCommand installs the client and its companion.
const InstallCommand = "brew install facebook/fb/idb"

const (
	probeTimeout   = 30 * time.Second
	maxStderrBytes = 600
)

// Client is an idb executable with the environment to run it in.
type Client struct {
	Path    string
	environ []string
}

// Find returns the idb on the PATH of the first environment that contains it.
func Find(environs ...[]string) (Client, error) {
	for _, environ := range environs {
		path := envlist.LookPath(environ, "idb")
		if path != "" {
			return Client{Path: path, environ: environ}, nil // idb looks for its companion on the same PATH
		}
	}
	return Client{}, errors.New("idb is not on the PATH; it is required for touch input, the native tree and video on a simulator")
}

// CheckVersion returns an error if the client is older than MinVersion or does not start.
// idb has no version flag, so the check is for a command that MinVersion added.
func (c Client) CheckVersion(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	stderr, err := c.Run(ctx, nil, "ui", "multi-tap", "--help")
	if err == nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	const usageErrorStatus = 2 // Python's argparse reports an unknown command this way
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok && exitErr.ExitCode() == usageErrorStatus {
		return fmt.Errorf("%s is older than idb %s, which rnws needs", c.Path, MinVersion)
	}
	return fmt.Errorf("%s does not start (%w): %s", c.Path, err, stderr)
}

// Run runs idb with args. It returns the tail of stderr, because a Python traceback ends with the cause.
func (c Client) Run(ctx context.Context, stdout io.Writer, args ...string) (stderrTail string, err error) {
	cmd := exec.CommandContext(ctx, c.Path, args...)
	var stderr strings.Builder
	cmd.Env = slices.Clone(c.environ)
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second
	err = cmd.Run()
	text := strings.TrimSpace(stderr.String())
	return strings.ToValidUTF8(text[max(0, len(text)-maxStderrBytes):], ""), err
}
