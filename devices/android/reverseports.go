package android

import (
	"context"
	"sync"

	"rnws/devices"
	"rnws/devices/adb"
)

// reversePorts tracks the device ports that must be forwarded to the same port on the host.
type reversePorts struct {
	bySerial sync.Map // the values are *devicePorts
}

type devicePorts struct {
	// The mutex stays locked during restorePorts, so that a port is never restored after its undo.
	sync.Mutex
	bootIDs map[int]string // indexed by device port
}

func (r *reversePorts) lockDevice(serial string) *devicePorts {
	entry, _ := r.bySerial.LoadOrStore(serial, &devicePorts{bootIDs: map[int]string{}})
	ports := entry.(*devicePorts)
	ports.Lock()
	return ports
}

func (r *reversePorts) trackPort(serial string, change launchChange) {
	ports := r.lockDevice(serial)
	defer ports.Unlock()
	ports.bootIDs[change.Port] = change.BootID
}

func (d *driver) ReversePort(ctx context.Context, target devices.SettingsTarget, port int) error {
	app := deviceApp{d.server.Device(target.DeviceID), target.App.ID}
	return d.reversePorts.addPort(ctx, app, devices.LaunchRequest{Port: port, Journal: target.Journal})
}

func (r *reversePorts) addPort(ctx context.Context, app deviceApp, launch devices.LaunchRequest) (err error) {
	change := launchChange{Setting: reversePortSetting, App: app.packageName, Port: launch.Port}
	if change.BootID, err = readBootID(ctx, app.Device); err != nil {
		return err
	}
	if change.PreviousValue, err = app.GetReversePort(ctx, change.Port); err != nil {
		return err
	}
	if err := change.writeToJournal(launch); err != nil {
		return err
	}
	r.trackPort(app.Serial, change)
	// Set the reverse port even if it exists: newer servers allow only the reverse connections that were requested
	// through them.
	return app.SetReversePort(ctx, change.Port, adb.FormatTCPSpec(change.Port))
}

func (r *reversePorts) removePort(ctx context.Context, app deviceApp, change launchChange) error {
	ports := r.lockDevice(app.Serial)
	delete(ports.bootIDs, change.Port)
	ports.Unlock()

	currentBootID, err := readBootID(ctx, app.Device)
	if err != nil || currentBootID != change.BootID {
		return err
	}
	if app.packageName != "" { // a backend's port can be reversed before an app is known
		if err := app.forceStop(ctx); err != nil {
			return err
		}
	}
	hostSpec, err := app.GetReversePort(ctx, change.Port)
	if err != nil || hostSpec != adb.FormatTCPSpec(change.Port) || hostSpec == change.PreviousValue {
		return err
	}
	return app.SetReversePort(ctx, change.Port, change.PreviousValue)
}

// restorePorts adds the reverse ports that a reconnection removed. It skips a port that is already forwarded, and
// stops tracking ports after a reboot.
func (r *reversePorts) restorePorts(ctx context.Context, device adb.Device) error {
	ports := r.lockDevice(device.Serial)
	defer ports.Unlock()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	for port, originalBootID := range ports.bootIDs {
		currentBootID, err := readBootID(ctx, device)
		if err != nil {
			return err
		}
		if currentBootID != originalBootID {
			delete(ports.bootIDs, port)
			continue
		}
		hostSpec, err := device.GetReversePort(ctx, port)
		if err == nil && hostSpec == "" {
			err = device.SetReversePort(ctx, port, adb.FormatTCPSpec(port))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
