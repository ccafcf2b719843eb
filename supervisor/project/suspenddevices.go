package project

import (
	"context"
	"fmt"
	"slices"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/panics"
	"rnws/observe/app"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
)

// suspendedDevice is a device that was bound when its project was suspended.
type suspendedDevice struct {
	Device       devices.Device  `json:"device"`
	Session      binding.Session `json:"session"`
	IsCreated    bool            `json:"created"` // a suspend shuts the device down, which ends its binding
	IsAppRunning bool            `json:"appRunning"`
	IsHeaded     bool            `json:"headed"`
	Variant      string          `json:"variant,omitempty"` // of the app on a created device; empty if unknown
}

// isManagedDevice reports whether rnws started device for this project, so that an app on it is not a user's own.
func (p *Project) isManagedDevice(device devices.Device) bool {
	if device.Platform == devices.Web {
		return true
	}
	record, isCreated := p.registry.Bindings.Pool.FindByDevice(device.ID)
	return isCreated && record.Root == p.Info().Root
}

func (p *Project) listSuspendedDevices(ctx context.Context) (suspendedDevices []suspendedDevice) {
	apps := p.ListApps()
	for _, deviceBinding := range p.Bindings() {
		device := deviceBinding.Device
		entry := suspendedDevice{Device: device, Session: deviceBinding.Session(), IsCreated: p.registry.Bindings.IsCreated(deviceBinding)}
		if device.Platform == devices.Web {
			entry.IsAppRunning = p.registry.browserDriver.GetPage(device.ID) != nil
			entry.IsHeaded = p.registry.browserDriver.IsHeaded(device.ID)
		} else if deviceBinding.Driver != nil {
			entry.IsAppRunning = slices.ContainsFunc(apps, func(connectedApp jsruntime.App) bool { return connectedApp.Device.ID == device.ID })
		}
		if entry.IsCreated && entry.IsAppRunning {
			entry.Variant = p.NewInstaller(deviceBinding, p.suspension.getState().environ).GetInstalledVariant(ctx)
		}
		suspendedDevices = append(suspendedDevices, entry)
	}
	return suspendedDevices
}

// stopBrowser stops the project's browser, which stays bound.
func (p *Project) stopBrowser(ctx context.Context, suspendedDevices []suspendedDevice) (steps []string, err error) {
	for _, entry := range suspendedDevices {
		if entry.Device.Platform == devices.Web && entry.IsAppRunning {
			if err := p.registry.browserDriver.StopApp(ctx, entry.Device.ID, devices.App{}); err != nil {
				return steps, err
			}
			steps = append(steps, "stopped the browser")
		}
	}
	return steps, nil
}

// restoreDevices calls restoreDevice concurrently, and returns a warning for each failure.
func (p *Project) restoreDevices(ctx context.Context, suspendedDevices []suspendedDevice, request wakeRequest) (warnings []string) {
	errs := make([]error, len(suspendedDevices))
	var tasks panics.FanOut
	for i, entry := range suspendedDevices {
		tasks.Go(func() { errs[i] = p.restoreDevice(ctx, entry, request) })
	}
	tasks.Wait()
	for i, err := range errs {
		if err != nil && ctx.Err() == nil {
			warning := fmt.Sprintf("the wake did not restore %s: %v", suspendedDevices[i].Device.Label(), err)
			p.Timeline.Append(timeline.NewNote(timeline.Warn, "%s", warning))
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// restoreDevice starts and binds a created device, and launches the app that ran on a device that is still bound.
func (p *Project) restoreDevice(ctx context.Context, entry suspendedDevice, request wakeRequest) (err error) {
	environ := request.options.Environ
	deviceBinding := p.registry.Bindings.FindByDevice(entry.Device.ID)
	switch {
	case entry.IsCreated:
		deviceBinding, err = p.restoreCreatedDevice(ctx, entry, environ)
	case deviceBinding == nil || deviceBinding.Root != p.Info().Root:
		return nil
	case entry.Device.Platform != devices.Web && !request.isCommand:
		return nil // the user's app may have sent the request, and is then loading its bundle
	}
	if err != nil || !entry.IsAppRunning {
		return err
	}
	launcher := p.NewLauncher(deviceBinding, environ)
	launcher.IsHeaded = entry.IsHeaded
	_, err = launcher.LockAndRelaunch(ctx)
	return err
}

// restoreCreatedDevice starts and binds a created device, and installs the app, which an emulator has lost. Commands
// wait for the wake, so a build must not run without a timeout.
func (p *Project) restoreCreatedDevice(ctx context.Context, entry suspendedDevice, environ []string) (*binding.Binding, error) {
	ctx, cancel := context.WithTimeout(ctx, app.BuildTimeout)
	defer cancel()
	deviceBinding, err := p.registry.Bindings.AcquireCreated(ctx, p.Info(), entry.Device.Platform, entry.Session, environ)
	if err != nil || !entry.IsAppRunning {
		return deviceBinding, err
	}
	installer := p.NewInstaller(deviceBinding, environ)
	installer.Variant = entry.Variant
	return deviceBinding, installer.EnsureInstalled(ctx)
}
