package timeline

import (
	"log/slog"

	"rnws/devices"
)

// deviceAlias maps the remote device, under which a runtime's events are stored until its device is verified, to the
// verified device. If the runtime is on none of the local devices, the remote device maps to itself.
type deviceAlias struct {
	RemoteID    string
	RemoteLabel string // older React Native versions number devices sequentially, so RemoteID alone is not unique
	DeviceID    string
	Platform    devices.Platform
}

func (deviceAlias) TableName() string { return "device_aliases" }

// AddDeviceAlias records that the runtime that Metro lists as remote runs on device. A filter for either device then
// selects the events of both, including those already stored.
func (l *Log) AddDeviceAlias(remote, device devices.Device) {
	alias := deviceAlias{RemoteID: remote.ID, RemoteLabel: remote.Label(), DeviceID: device.ID, Platform: device.Platform}
	if err := l.tables.addAlias(alias); err != nil {
		slog.Error("failed to store a device alias", "remote", remote.ID, "device", device.ID, "error", err)
	}
}
