package binding

import (
	"context"
	"slices"

	"rnws/devices"
	"rnws/workspace"
)

// IsCreated reports whether rnws has created the device of binding for the binding's project.
func (m *Manager) IsCreated(binding *Binding) bool {
	record, isCreated := m.Pool.FindByDevice(binding.Device.ID)
	return isCreated && record.Root == binding.Root
}

// AcquireCreated starts the device that rnws has created for project, or a new one, and binds it to session. It restores
// a binding that Pool.Stop has ended. An emulator starts without the apps that were installed on its last instance.
func (m *Manager) AcquireCreated(ctx context.Context, project workspace.Project, platform devices.Platform, session Session, environ []string) (*Binding, error) {
	return m.Acquire(ctx, Request{Session: session, Project: project}, devices.FormatInstanceName(platform), environ)
}

// SelectCreated returns the Selection of the device that rnws has created for the project at root. If there is none,
// the Selection includes no device.
func (m *Manager) SelectCreated(root string, platform devices.Platform) devices.Selection {
	name := devices.FormatInstanceName(platform)
	device := devices.Device{ID: name, Name: name, Platform: platform}
	record, _ := m.Pool.FindByProject(root, platform)
	if owner, ok := m.Pool.FindByDevice(record.Instance.DeviceID); ok && owner.Root == root {
		device = m.Inventory.GetCurrent(devices.Device{ID: record.Instance.DeviceID, Name: record.Instance.Name, Platform: platform})
	}
	return devices.Selection{Name: name, Devices: []devices.Device{device}}
}

// excludeForeignDevices returns deviceList without the devices that rnws has created for other projects than the one at root.
func (m *Manager) excludeForeignDevices(deviceList []devices.Device, root string) []devices.Device {
	return slices.DeleteFunc(slices.Clone(deviceList), func(device devices.Device) bool {
		record, isCreated := m.Pool.FindByDevice(device.ID)
		return isCreated && record.Root != root
	})
}

// poolBindings implements pool.Bindings.
type poolBindings struct{ *Manager }

func (m poolBindings) GetBoundRoot(deviceID string) string {
	binding := m.FindByDevice(deviceID)
	if binding == nil {
		return ""
	}
	return binding.Root
}

func (m poolBindings) ReleaseDevice(deviceID, reason string) error {
	binding := m.FindByDevice(deviceID)
	if binding == nil {
		return nil
	}
	return m.Release(context.Background(), binding, reason) // without a reporter, since its warnings assume a reconnection
}

func (m poolBindings) DiscardChanges(deviceID string) error {
	_, err := m.runTransition(deviceID, nil, func(slot *slot) error {
		slot.undoneChanges = nil
		return m.store.deleteChanges(deviceID)
	})
	return err
}
