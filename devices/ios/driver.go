// Package ios is the driver for iOS simulators. It runs "xcrun simctl" and idb.
package ios

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"rnws/devices"
	"rnws/internal/syncutil"
	"rnws/locks"
)

// WatchDevices polls the simulators' launchd processes often, which is cheap, and runs simctl rarely.
const (
	processPollInterval     = 500 * time.Millisecond
	listPollInterval        = 15 * time.Second
	missingToolPollInterval = 10 * time.Minute
)

type driver struct {
	mu               sync.Mutex
	launchdProcesses map[string]locks.Identity // by device ID; a simulator's launchd is a host process; guarded by mu
	bootTrigger      syncutil.Trigger          // fired for each new launchd process, to wake WatchDevices

	callerEnviron []string // see storeCallerEnviron; guarded by mu

	screens         sync.Map // the portrait devices.Screen by device ID, which never changes
	orientations    sync.Map // the devices.Orientation that RotateScreen last set, by device ID
	checkedIDBPaths sync.Map // the paths that passed the version check
}

// New returns the driver without starting any process.
func New() devices.Driver {
	return &driver{launchdProcesses: map[string]locks.Identity{}, bootTrigger: syncutil.NewTrigger()}
}

func (d *driver) Platform() devices.Platform { return devices.IOS }

func (d *driver) ListDevices(ctx context.Context) ([]devices.Device, error) {
	output, err := runSimctl(ctx, "list", "devices", "-j")
	if err != nil {
		return nil, err
	}
	return parseDevices(output)
}

func (d *driver) WatchDevices(ctx context.Context, onChange func()) {
	for previousState := ""; ctx.Err() == nil; {
		simulators, err := d.ListDevices(ctx)
		var processes []locks.Identity
		for _, device := range simulators {
			if device.State != devices.Ready {
				continue
			}
			if launchd, err := d.getLaunchd(ctx, device.ID); err == nil {
				processes = append(processes, launchd)
			}
		}
		currentState := fmt.Sprint(simulators, processes)
		if err == nil && currentState != previousState {
			previousState = currentState
			onChange()
		}
		interval := listPollInterval
		if errors.Is(err, devices.ErrToolMissing) {
			interval = missingToolPollInterval
		}
		d.waitForChange(ctx, processes, interval)
	}
}

// waitForChange returns when one of processes exits, a simulator boots, or timeout expires.
func (d *driver) waitForChange(ctx context.Context, processes []locks.Identity, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var ticks <-chan time.Time
	if len(processes) > 0 {
		ticks = time.Tick(processPollInterval)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.bootTrigger:
			return
		case <-ticks:
			if slices.ContainsFunc(processes, func(launchd locks.Identity) bool { return !launchd.IsAlive() }) {
				return
			}
		}
	}
}

func (d *driver) BootDevice(ctx context.Context, id string, environ []string) (devices.Device, error) {
	d.storeCallerEnviron(environ)
	if _, err := runSimctl(ctx, "bootstatus", id, "-b"); err != nil {
		return devices.Device{}, err
	}
	if runtime.GOOS == "darwin" {
		// Opening the window is optional: the simulator also works without one, as over SSH.
		if exec.CommandContext(ctx, "open", "-g", "-a", "Simulator").Run() != nil {
			_ = exec.CommandContext(ctx, "open", "-g", "devices://device/open?id="+id).Run() // Xcode 27 has Device Hub instead
		}
	}
	simulators, err := d.ListDevices(ctx)
	if err != nil {
		return devices.Device{}, err
	}
	for _, device := range simulators {
		if device.ID == id && device.State == devices.Ready {
			_, err := d.getLaunchd(ctx, id)
			return device, err
		}
	}
	return devices.Device{}, devices.ErrNotReady.New("the simulator %s did not start", id).WithNext("xcrun simctl boot %s", id)
}

func (d *driver) GetBootID(ctx context.Context, id string) (string, error) {
	launchd, err := d.getLaunchd(ctx, id)
	if err != nil {
		return "", err
	}
	return strconv.Itoa(launchd.PID) + "/" + launchd.StartTime, nil
}

// getLaunchd returns the simulator's launchd process. It queries the simulator once per boot.
func (d *driver) getLaunchd(ctx context.Context, id string) (locks.Identity, error) {
	d.mu.Lock()
	launchd, isCached := d.launchdProcesses[id]
	d.mu.Unlock()
	if isCached && launchd.IsAlive() {
		return launchd, nil
	}
	output, err := runSimctl(ctx, "spawn", id, "launchctl", "managerpid")
	if err != nil {
		return locks.Identity{}, err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(output)))
	if err == nil {
		launchd, err = locks.Identify(pid)
	}
	if err != nil {
		return locks.Identity{}, devices.ErrNotReady.New("the simulator %s has no launchd: %w", id, err).WithNext("rnws boot %s", id)
	}
	d.mu.Lock()
	d.launchdProcesses[id] = launchd
	d.mu.Unlock()
	d.bootTrigger.Fire()
	return launchd, nil
}
