package android

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/apierror"
	"rnws/locks"
)

// avdPrefix starts the device ID of an AVD that is shut down, which has no serial.
const avdPrefix = "avd:"

const emulatorLogTailBytes = 1000

func newShutdownDevice(avd string) devices.Device {
	id := avdPrefix + avd
	return devices.Device{ID: id, Name: avd, Platform: devices.Android, State: devices.Shutdown, Hint: "rnws boot " + id}
}

// listAVDs returns the names of the virtual devices that can be started for this server.
func (d *driver) listAVDs(ctx context.Context, environ []string) []string {
	program, err := adb.FindTool(environ, "emulator", "emulator")
	if err != nil || !d.server.IsLocal() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "-list-avds")
	cmd.Env = environ
	cmd.WaitDelay = time.Second
	locks.Detach(cmd)
	output, _ := cmd.Output() // a failure must not prevent the listing of attached devices
	var names []string
	for line := range strings.Lines(string(output)) {
		// AVD names have no spaces, unlike the log lines that some versions mix into the output.
		fields := strings.Fields(line)
		if len(fields) == 1 {
			names = append(names, fields[0])
		}
	}
	return names
}

func (d *driver) BootDevice(ctx context.Context, id string, environ []string) (devices.Device, error) {
	avd, isAVD := strings.CutPrefix(id, avdPrefix)
	var exitErrs <-chan error
	for {
		attachedDevices, err := d.listAttached(ctx)
		if err != nil {
			return devices.Device{}, err
		}
		isAttached := false
		for _, device := range attachedDevices {
			if device.ID != id && (!isAVD || device.avd != avd) {
				continue
			}
			isAttached = true
			if device.State == devices.Ready {
				return device.Device, nil
			}
			if !isAVD && device.State != devices.Booting {
				return devices.Device{}, devices.ErrNotReady.New("device %s is %s", id, device.State).WithNext("%s", device.Hint)
			}
		}
		if !isAttached && !isAVD {
			return devices.Device{}, apierror.InvalidInput.New("%s is not a virtual device that can be booted", id).WithNext("rnws devices")
		}
		if !isAttached && exitErrs == nil {
			exitErrs, err = startEmulator(avd, environ)
			if err != nil {
				return devices.Device{}, err
			}
		}
		select {
		case err := <-exitErrs:
			return devices.Device{}, err
		case <-ctx.Done():
			return devices.Device{}, ctx.Err()
		case <-time.After(bootPollInterval):
		}
	}
}

// startEmulator starts a detached emulator that outlives this process. The channel receives an error when it exits.
func startEmulator(avd string, environ []string) (<-chan error, error) {
	program, err := adb.FindTool(environ, "emulator", "emulator")
	if err != nil {
		return nil, err
	}
	// Log to a file, because a pipe would break when this process exits.
	logFile, err := os.CreateTemp("", "rnws-emulator-*.log")
	if err != nil {
		return nil, err
	}
	os.Remove(logFile.Name())
	cmd := exec.Command(program, "@"+avd)
	cmd.Env = environ
	cmd.Dir = os.TempDir()
	cmd.Stdout = logFile
	cmd.Stderr = logFile
	locks.Detach(cmd)
	if err := cmd.Start(); err != nil {
		logFile.Close()
		return nil, devices.ErrCommand.New("the emulator did not start: %w", err)
	}
	exitErrs := make(chan error, 1)
	go func() {
		defer logFile.Close()
		_ = cmd.Wait()
		exitErrs <- devices.ErrCommand.New("the emulator exited (%s) before %s had booted: %s",
			cmd.ProcessState, avd, readLogTail(logFile)).WithNext("emulator @%s", avd)
	}()
	return exitErrs, nil
}

// readLogTail returns the end of an emulator's output, or "" if logFile cannot be read.
func readLogTail(logFile *os.File) string {
	tail := make([]byte, emulatorLogTailBytes)
	logSize, _ := logFile.Seek(0, io.SeekEnd)
	tailSize, _ := logFile.ReadAt(tail, max(0, logSize-emulatorLogTailBytes))
	return strings.TrimSpace(string(tail[:tailSize]))
}
