package timeline

import (
	"context"
	"slices"
	"strings"

	"rnws/devices"
)

// DeviceRef identifies the device of an event, or of a value derived from one. If the device is unknown, as for a
// failed build, DeviceID is empty but Platform may be set.
type DeviceRef struct {
	DeviceLabel string           `json:"device,omitempty" gorm:"column:device"` // for display only
	DeviceID    string           `json:"deviceId,omitempty"`
	Platform    devices.Platform `json:"platform,omitempty"`
}

// NewDeviceRef returns a reference to device, or the zero DeviceRef for the zero Device.
func NewDeviceRef(device devices.Device) DeviceRef {
	if device.Key() == (devices.DeviceKey{}) {
		return DeviceRef{}
	}
	return DeviceRef{DeviceLabel: device.Label(), DeviceID: device.ID, Platform: device.Platform}
}

// DeviceKey returns the identity of the device.
func (r DeviceRef) DeviceKey() devices.DeviceKey {
	return devices.DeviceKey{ID: r.DeviceID, Platform: r.Platform}
}

func (r DeviceRef) getDevice() devices.Device {
	return devices.Device{ID: r.DeviceID, Name: strings.TrimSuffix(r.DeviceLabel, " ("+r.DeviceID+")"), Platform: r.Platform}
}

// WithDevice returns a copy of the event that refers to device.
func (e Event) WithDevice(device devices.Device) Event {
	e.DeviceRef = NewDeviceRef(device)
	return e
}

// ListDevices returns the devices that have stored events. A renamed device appears once per name.
func (l *Log) ListDevices(ctx context.Context) ([]devices.Device, error) {
	if err := l.flush(ctx, false); err != nil {
		return nil, err
	}
	var storedDevices []devices.Device
	_, labelRows := l.tables.getSnapshot()
	for _, row := range labelRows {
		device := row.Labels.getDevice()
		if device.ID != "" && !slices.Contains(storedDevices, device) {
			storedDevices = append(storedDevices, device)
		}
	}
	return storedDevices, nil
}
