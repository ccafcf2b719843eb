package timeline

import (
	"slices"

	"rnws/devices"
)

// DeviceFilter selects the events of some devices. The zero value selects every event.
//
// A filter excludes an error, a gap or a console message only if it is known to belong to another
// device or platform. Otherwise a query for one device would report no errors after a failed build.
type DeviceFilter struct {
	keys     []devices.DeviceKey
	platform devices.Platform
}

// NewDeviceFilter returns the filter for the devices with these keys. A zero key is ignored.
func NewDeviceFilter(keys ...devices.DeviceKey) DeviceFilter {
	return DeviceFilter{keys: slices.DeleteFunc(slices.Clone(keys), func(key devices.DeviceKey) bool { return key == devices.DeviceKey{} })}
}

// NewPlatformFilter returns the filter for every device of platform.
func NewPlatformFilter(platform devices.Platform) DeviceFilter {
	return DeviceFilter{platform: platform}
}

// IsZero reports whether the filter selects every event.
func (f DeviceFilter) IsZero() bool { return len(f.keys) == 0 && f.platform == "" }

// Includes reports whether the filter selects device.
func (f DeviceFilter) Includes(device devices.Device) bool {
	return f.IsZero() || f.platform != "" && device.RunsOn(f.platform) || slices.Contains(f.keys, device.Key())
}

func (f DeviceFilter) matches(labels Labels, aliases []deviceAlias) bool {
	isErrorOrGap := labels.Level >= Error || labels.Kind == Gap
	switch {
	case f.IsZero():
		return true
	case labels.DeviceID == "":
		return (isErrorOrGap || labels.Source == Console) && f.mayRunOn(labels.Platform)
	case f.Includes(labels.getDevice()):
		return true
	}
	isVerified := false
	for _, alias := range aliases {
		if alias.RemoteLabel == labels.DeviceLabel && alias.RemoteID == labels.DeviceID {
			if f.Includes(devices.Device{ID: alias.DeviceID, Platform: alias.Platform}) && alias.Platform != devices.Remote {
				return true
			}
			isVerified = true
		}
		if alias.DeviceID == labels.DeviceID && slices.Contains(f.keys, devices.DeviceKey{ID: alias.RemoteID, Platform: devices.Remote}) {
			return true
		}
	}
	// An app that exited before device verification, as in a startup crash, may have run on any device of its
	// platform.
	return isErrorOrGap && labels.Platform == devices.Remote && !isVerified && slices.ContainsFunc(f.keys, func(key devices.DeviceKey) bool {
		return key.Platform != devices.Remote && labels.getDevice().RunsOn(key.Platform)
	})
}

// mayRunOn reports whether a selected device can have platform, which is empty if it is unknown.
func (f DeviceFilter) mayRunOn(platform devices.Platform) bool {
	isCompatible := func(selectedPlatform devices.Platform) bool {
		return selectedPlatform == platform || selectedPlatform == devices.Remote && platform != devices.Web
	}
	return platform == "" || isCompatible(f.platform) || slices.ContainsFunc(f.keys, func(key devices.DeviceKey) bool { return isCompatible(key.Platform) })
}
