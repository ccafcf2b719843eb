package workspace

import "fmt"

// DeviceSettings configure the emulators and simulators that rnws creates.
type DeviceSettings struct {
	MaxRunning        int    `json:"maxRunning"` // per platform; 0 disables their creation
	AVD               string `json:"avd"`
	Simulator         string `json:"simulator"` // a model, such as "iPhone 17" or "iPhone 17 (iOS 26.0)"
	FirstEmulatorPort int    `json:"firstEmulatorPort"`
}

const (
	maxRunningDevices = 32
	minEmulatorPort   = 1024
	maxEmulatorPort   = 65000
)

// newDefaultDeviceSettings leaves ports 5554 to 5559 to the user's own emulators, which take the lowest free port.
func newDefaultDeviceSettings() DeviceSettings {
	return DeviceSettings{MaxRunning: 4, FirstEmulatorPort: 5560}
}

func (s DeviceSettings) validate() error {
	switch {
	case s.MaxRunning < 0 || s.MaxRunning > maxRunningDevices:
		return fmt.Errorf(`"devices.maxRunning" must be from 0 to %d, got %d`, maxRunningDevices, s.MaxRunning)
	case s.FirstEmulatorPort < minEmulatorPort || s.FirstEmulatorPort > maxEmulatorPort || s.FirstEmulatorPort%2 != 0:
		return fmt.Errorf(`"devices.firstEmulatorPort" must be an even number from %d to %d, got %d`, minEmulatorPort, maxEmulatorPort, s.FirstEmulatorPort)
	default:
		return nil
	}
}
