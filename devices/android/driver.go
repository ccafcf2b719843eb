// Package android is the driver for Android phones and emulators. It uses the adb server's socket protocol.
package android

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
)

const (
	probeTimeout     = 3 * time.Second
	pollInterval     = 100 * time.Millisecond
	bootPollInterval = 500 * time.Millisecond
	effectTimeout    = 10 * time.Second

	bootIDFile = "/proc/sys/kernel/random/boot_id"
)

type driver struct {
	server       *adb.Server
	reversePorts reversePorts
	hardware     hardwareRegistry

	consolePortMu sync.Mutex // locked from the choice of an instance's ports until they are recorded
}

// New returns the driver for the adb server that this process's environment specifies.
func New() devices.Driver { return &driver{server: adb.New()} }

func (*driver) Platform() devices.Platform { return devices.Android }

func (d *driver) ListDevices(ctx context.Context) ([]devices.Device, error) {
	attachedDevices, err := d.listAttached(ctx)
	if err != nil {
		return nil, err
	}
	var deviceList []devices.Device
	for _, device := range attachedDevices {
		deviceList = append(deviceList, device.Device)
	}
	for _, avd := range d.listAVDs(ctx, os.Environ()) {
		if !slices.ContainsFunc(attachedDevices, func(device attachedDevice) bool { return device.avd == avd }) {
			deviceList = append(deviceList, newShutdownDevice(avd))
		}
	}
	return deviceList, nil
}

type attachedDevice struct {
	devices.Device
	avd, hardwareSerial, bootID string
}

func (d *driver) listAttached(ctx context.Context) ([]attachedDevice, error) {
	entries, err := d.server.ListDevices(ctx)
	if err != nil {
		return nil, err
	}
	attachedDevices := make([]attachedDevice, len(entries))
	var probes panics.FanOut
	for i, entry := range entries {
		probes.Go(func() { attachedDevices[i], _ = d.probeDevice(ctx, entry) })
	}
	probes.Wait()
	d.hardware.recordListing(attachedDevices)
	return attachedDevices, ctx.Err()
}

// probeDevice reads the boot state, name and identity of an online device. If the probe times out, the device keeps
// adb's state and isProbed is false.
func (d *driver) probeDevice(ctx context.Context, entry adb.Entry) (device attachedDevice, isProbed bool) {
	device.Device = newDevice(entry)
	if entry.State != adb.Online {
		return device, true
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	const probeCommand = "getprop sys.boot_completed; getprop ro.product.model; getprop ro.boot.qemu.avd_name; getprop ro.kernel.qemu.avd_name; " +
		"getprop ro.serialno; cat " + bootIDFile
	result, err := d.server.Device(entry.Serial).RunShell(ctx, probeCommand, nil)
	values := strings.Split(result.Stdout, "\n")
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return device, false
	case err != nil || len(values) < 6:
		device.State = devices.Offline
		device.Hint = "reconnect it; rnws needs Android 7 or later"
		return device, false
	case values[0] != "1":
		device.State = devices.Booting
		device.Hint = "wait until it has booted"
	}
	device.avd = cmp.Or(values[2], values[3])
	device.hardwareSerial = values[4]
	device.bootID = values[5]
	device.Name = cmp.Or(device.avd, values[1], device.Name)
	return device, true
}

func newDevice(entry adb.Entry) devices.Device {
	device := devices.Device{ID: entry.Serial, Name: cmp.Or(entry.Model, entry.Serial), Platform: devices.Android, State: devices.Offline}
	switch entry.State {
	case adb.Online:
		device.State = devices.Ready
	case "unauthorized", "authorizing":
		device.State = devices.Unauthorized
		device.Hint = "unlock it and allow USB debugging"
	case "no permissions":
		device.State = devices.Unauthorized
		device.Hint = "add a udev rule for it, and join the plugdev group"
	case "offline", "connecting":
		device.Hint = "wait if it is starting; else reconnect it, or run: adb reconnect offline"
	default:
		device.Hint = "it is in " + entry.State + " mode: start Android on it"
	}
	return device
}

func (d *driver) WatchDevices(ctx context.Context, onChange func()) {
	// The trigger serializes the calls of onChange, and a slow call does not block the tracking.
	changeTrigger := syncutil.NewTrigger()
	var workers panics.Group
	defer workers.Wait()
	workers.Go(func() {
		cancelPrevious := func() {}
		d.server.TrackDevices(ctx, func(entries []adb.Entry) {
			cancelPrevious()
			listingCtx, cancel := context.WithCancel(ctx)
			cancelPrevious = cancel
			for _, entry := range entries {
				if entry.State == adb.Online {
					workers.Go(func() { d.initializeDevice(listingCtx, entry, changeTrigger.Fire) })
				}
			}
			changeTrigger.Fire()
		})
	})
	for {
		select {
		case <-changeTrigger:
			onChange()
		case <-ctx.Done():
			return
		}
	}
}

// initializeDevice polls an online device until it has booted, which adb does not report. It then restores the
// device's reverse ports and calls onReady.
func (d *driver) initializeDevice(ctx context.Context, entry adb.Entry, onReady func()) {
	for delay := bootPollInterval; ; delay = min(delay+bootPollInterval, 10*bootPollInterval) {
		device, isProbed := d.probeDevice(ctx, entry)
		if isProbed && device.State == devices.Ready && d.reversePorts.restorePorts(ctx, d.server.Device(entry.Serial)) == nil {
			onReady()
			return
		}
		if syncutil.Sleep(ctx, delay) != nil {
			return
		}
	}
}

func (d *driver) GetBootID(ctx context.Context, id string) (string, error) {
	return readBootID(ctx, d.server.Device(id))
}

func readBootID(ctx context.Context, device adb.Device) (string, error) {
	output, err := device.RunCommand(ctx, "cat", bootIDFile)
	return strings.TrimSpace(output), err
}
