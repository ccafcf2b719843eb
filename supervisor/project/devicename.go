package project

import (
	"context"
	"errors"

	"rnws/devices"
	"rnws/observe/timeline"
)

// ResolveDevice returns the devices that name selects for this project. Every front end resolves --device through it.
func (p *Project) ResolveDevice(ctx context.Context, name string) (devices.Selection, error) {
	if name == "" {
		return devices.Selection{}, nil
	}
	if platform, isInstance := devices.ParsePlatformName(name); isInstance {
		return p.registry.Bindings.SelectCreated(p.Info().Root, platform), nil
	}
	selection, err := p.selectKnownDevices(ctx, name)
	if !errors.Is(err, devices.ErrNotFound) {
		return selection, err
	}
	// The device may have connected since the last refresh. If this refresh fails, the previous list remains.
	_ = p.registry.Bindings.Inventory.Refresh(ctx)
	manager := p.RuntimeManager()
	if manager != nil {
		manager.WaitForListing(ctx)
	}
	return p.selectKnownDevices(ctx, name)
}

func (p *Project) selectKnownDevices(ctx context.Context, name string) (devices.Selection, error) {
	storedDevices, err := p.Timeline.ListDevices(ctx)
	if err != nil {
		return devices.Selection{}, err
	}
	bindings := p.registry.Bindings
	candidates := devices.Candidates{Stored: storedDevices}
	for _, binding := range p.Bindings() {
		candidates.Active = append(candidates.Active, binding.Device, bindings.Inventory.GetCurrent(binding.Device))
	}
	for _, app := range p.ListApps() {
		candidates.Active = append(candidates.Active, app.Device)
	}
	browser, hasBrowser := bindings.Inventory.GetBrowser(p.Info())
	if hasBrowser {
		candidates.Listed = append(candidates.Listed, browser)
	}
	for _, entry := range bindings.ListDevices() {
		if entry.Platform != devices.Web {
			candidates.Listed = append(candidates.Listed, entry.Device)
		}
	}
	return candidates.Select(name)
}

// NewDeviceFilter returns the filter for the events of the selected devices, under each of their ids.
func (p *Project) NewDeviceFilter(selection devices.Selection) timeline.DeviceFilter {
	if selection.Platform != "" {
		return timeline.NewPlatformFilter(selection.Platform)
	}
	return timeline.NewDeviceFilter(p.registry.Bindings.Inventory.ListKeys(selection.Devices)...)
}
