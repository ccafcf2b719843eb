package inventory

import (
	"slices"

	"rnws/devices"
)

// getHardwareIDs returns the hardware ID for each device ID of platform, or nil if its devices have no aliases.
func (inv *Inventory) getHardwareIDs(platform devices.Platform) map[string]string {
	if driver, ok := inv.GetDriver(platform).(devices.AliasDriver); ok {
		return driver.GetHardwareIDs()
	}
	return nil
}

// ListAliasIDs returns the other IDs of the same physical device, sorted, including disconnected ones.
// For example, a phone has a USB serial and a Wi-Fi address.
func (inv *Inventory) ListAliasIDs(device devices.Device) []string {
	hardwareIDs := inv.getHardwareIDs(device.Platform)
	var aliasIDs []string
	for id, hardwareID := range hardwareIDs {
		if id != device.ID && hardwareID == hardwareIDs[device.ID] {
			aliasIDs = append(aliasIDs, id)
		}
	}
	slices.Sort(aliasIDs)
	return aliasIDs
}

// ListKeys returns the key of each device in deviceList, and the keys of its aliases.
func (inv *Inventory) ListKeys(deviceList []devices.Device) (keys []devices.DeviceKey) {
	for _, device := range deviceList {
		keys = append(keys, device.Key())
		for _, aliasID := range inv.ListAliasIDs(device) {
			keys = append(keys, devices.DeviceKey{ID: aliasID, Platform: device.Platform})
		}
	}
	return keys
}
