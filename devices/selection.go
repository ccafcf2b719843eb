package devices

import (
	"slices"
	"strings"

	"rnws/internal/op"
)

// DeviceArgument is embedded in the input of a command that takes a device as a positional argument.
type DeviceArgument struct {
	Device string `json:"device" help:"its id, its platform, part of its name, or android:new or ios:new; the same as --device" op:"positional,cli"`
}

// GetDeviceName returns the positional argument, or the value of --device if there is none.
func (a DeviceArgument) GetDeviceName(caller op.Caller) string {
	if a.Device != "" {
		return a.Device
	}
	return caller.Device
}

// Selection is the set of devices that a call's device name matches. The zero value, for a call
// without a device name, includes every device.
type Selection struct {
	Name     string
	Platform Platform // set if Name is a platform; includes devices of that platform that connect later
	Devices  []Device // set if Name is not a platform
}

// Candidates are the devices that a name is resolved against.
type Candidates struct {
	Active []Device // bound for the project, or connected to its Metro
	Stored []Device // with events in the project's store
	Listed []Device // in the inventory
}

// Select resolves name. An ID matches in every group. Any other name is matched against the
// project's devices first, so that an unused simulator or a previously used device with a closer
// name does not take priority over the device on which the app runs.
func (c Candidates) Select(name string) (Selection, error) {
	selection := Selection{Name: strings.TrimSpace(name)}
	if selection.Name == "" {
		return selection, nil
	}
	projectDevices := slices.Concat(c.Active, c.Stored)
	allDevices := slices.Concat(projectDevices, c.Listed)
	matches := filterDevices(allDevices, func(d Device) bool { return d.hasID(selection.Name) })
	platform := Platform(strings.ToLower(selection.Name))
	switch {
	case len(matches) > 0:
	case slices.ContainsFunc(allDevices, func(d Device) bool { return d.RunsOn(platform) }):
		selection.Platform = platform
		return selection, nil
	default:
		matches = slices.Concat(MatchDevices(c.Active, name), MatchDevices(projectDevices, name))
		if len(matches) == 0 {
			matches = MatchDevices(c.Listed, name)
		}
	}
	if len(matches) == 0 {
		return selection, newNotFoundError(selection.Name, deduplicateDevices(allDevices))
	}
	selection.Devices = matches
	return selection, nil
}

func deduplicateDevices(deviceList []Device) (uniqueDevices []Device) {
	for _, device := range deviceList {
		if !slices.ContainsFunc(uniqueDevices, func(d Device) bool { return d.Key() == device.Key() }) {
			uniqueDevices = append(uniqueDevices, device)
		}
	}
	return uniqueDevices
}

// Includes reports whether a call may use device. It compares names as well as keys, because the
// next virtual device that boots reuses an emulator's serial.
func (s Selection) Includes(device Device) bool {
	return s.Name == "" || s.Platform != "" && device.RunsOn(s.Platform) ||
		slices.ContainsFunc(s.Devices, func(d Device) bool { return d.Key() == device.Key() && d.Name == device.Name })
}
