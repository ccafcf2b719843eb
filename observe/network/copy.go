package network

import (
	"rnws/devices"
	"rnws/observe/timeline"
)

// ListMocks returns the mocks of device with their bodies, oldest first. Only the fields that determine their behavior
// are set.
func (m *Monitor) ListMocks(device devices.DeviceKey) (mocks []Rule) {
	m.rules.mu.Lock()
	defer m.rules.mu.Unlock()
	for _, rule := range m.rules.activeRules {
		if rule.DeviceKey() == device && !rule.StoresBodies {
			mocks = append(mocks, Rule{
				URL: rule.URL, Method: rule.Method, Operation: rule.Operation, Status: rule.Status, Body: rule.Body,
				ContentType: rule.ContentType, Fail: rule.Fail, DelayMs: rule.DelayMs, MaxHits: rule.MaxHits,
			})
		}
	}
	return mocks
}

// ReplaceRules replaces all rules with mocks, which ListMocks returned for another project. They apply to the next run
// of the app on device.
func (m *Monitor) ReplaceRules(owner Owner, device devices.Device, mocks []Rule) error {
	m.rules.removeRules(func(*Rule) bool { return true })
	for _, mock := range mocks {
		mock.DeviceRef = timeline.NewDeviceRef(device)
		if err := m.rules.addRule(owner, &mock); err != nil {
			return err
		}
	}
	return nil
}
