package lifecycle

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	psprocess "github.com/shirou/gopsutil/v3/process"

	"rnws/internal/syncutil"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/ports"
	"rnws/locks"
)

const (
	processScanInterval = 100 * time.Millisecond
	portScanInterval    = time.Second // on macOS each scan runs lsof
)

// preloadHint is the next step for a start command that prevents the preload from loading in Metro.
const preloadHint = `make the start command run Metro on Node and pass NODE_OPTIONS on, as in NODE_OPTIONS="$NODE_OPTIONS --max-old-space-size=4096"`

// startCheck detects a starting Metro that cannot become ready on its port, so that the start fails before the timeout
// and, if possible, before Metro binds a port or opens a device.
type startCheck struct {
	tree          *locks.Tree
	root          string
	port          int
	preloadOption string

	violators          map[locks.Identity]bool // result of the previous scan
	unrelatedListeners map[ports.Listener]bool // listeners that responded and are not this project's Metro
}

// scanUntilFailure returns the first violation, or nil when ctx is canceled.
func (c *startCheck) scanUntilFailure(ctx context.Context) error {
	c.unrelatedListeners = map[ports.Listener]bool{}
	lastPortScan := time.Now()
	for syncutil.Sleep(ctx, processScanInterval) == nil {
		members, _ := c.tree.ListMembers()
		if err := c.checkProcesses(ctx, members); err != nil {
			return err
		}
		if time.Since(lastPortScan) >= portScanInterval {
			if err := c.checkPorts(ctx, members); err != nil {
				return err
			}
			lastPortScan = time.Now()
		}
	}
	return nil
}

func (c *startCheck) checkProcesses(ctx context.Context, members []locks.Process) error {
	previousViolators := c.violators
	c.violators = map[locks.Identity]bool{}
	for _, member := range members {
		// Bun ignores NODE_OPTIONS, and with --bun runs as node from a directory that it adds to PATH.
		isBun := strings.TrimSuffix(member.Name, ".exe") == "bun" || member.EnvironmentContains(string(filepath.Separator)+"bun-node")
		if !isBun && member.EnvironmentContains(c.preloadOption) {
			continue
		}
		argv, _ := (&psprocess.Process{Pid: int32(member.PID)}).CmdlineSliceWithContext(ctx)
		args, isCLI := launch.ParseCLIArguments(argv)
		if !isCLI {
			continue
		}
		violation := launch.DescribeViolation(args, c.port, member.EnvironmentContains("RCT_METRO_PORT="+strconv.Itoa(c.port)+"\x00"))
		// A single scan can combine the environment from before an exec with the arguments from after it, so two
		// consecutive scans must agree.
		c.violators[member.Identity] = violation != ""
		if violation != "" && previousViolators[member.Identity] {
			cause := "removes rnws's preload from both NODE_OPTIONS and PATH"
			if isBun {
				cause = "runs Metro on Bun, which does not load rnws's preload"
			}
			return ErrStartUnsupported.New("the start command of %s %s, so Metro was stopped: %s", c.root, cause, violation).WithNext(preloadHint)
		}
	}
	return nil
}

func (c *startCheck) checkPorts(ctx context.Context, members []locks.Process) error {
	if ports.FindListeningAddr(c.port) != "" {
		return nil
	}
	for _, member := range members {
		for _, listener := range ports.ListListeners(ctx, member.PID) {
			if listener.Port == c.port || c.unrelatedListeners[listener] {
				continue
			}
			probeCtx, cancel := context.WithTimeout(ctx, externalProbeTimeout)
			owner, err := probeStatus(probeCtx, listener, ports.FindListeningAddr(listener.Port), c.root)
			cancel()
			if owner.isMetro && (owner.root == c.root || owner.root == "") {
				return ErrStartUnsupported.New("the start command of %s ran Metro on port %d instead of port %d, so it was stopped", c.root, listener.Port, c.port).
					WithDetail("port", listener.Port).WithNext("make the start command use RCT_METRO_PORT, or run rnws up --port %d", listener.Port)
			}
			c.unrelatedListeners[listener] = err == nil
		}
	}
	return nil
}
