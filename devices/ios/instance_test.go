package ios

import (
	"testing"

	"rnws/devices"
	"rnws/test/fakexcode"
	"rnws/workspace"
)

func TestStartInstanceReplacesUnusableSimulator(t *testing.T) {
	f := newFixture(t, fakexcode.Options{})
	request := devices.InstanceRequest{Project: workspace.Project{Name: "app", Worktree: "/fix"}, Settings: workspace.DeviceSettings{Simulator: "iphone"}}
	request.Save = func(instance devices.Instance) error {
		request.Instance = instance
		return nil
	}
	instanceDriver := f.Driver.(devices.InstanceDriver)
	_, err := instanceDriver.StartInstance(t.Context(), request)
	f.assertErrorCode(err, devices.ErrCannotCreate)

	request.Settings.Simulator = "iPhone 16 Pro"
	startSimulator := func() *fakexcode.Simulator {
		t.Helper()
		previousID := request.Instance.DeviceID
		device, err := instanceDriver.StartInstance(t.Context(), request)
		f.requireNoError(err)
		simulators := f.xcode.ListSimulators()
		if len(simulators) != 2 || simulators[1].UDID != device.ID || device.ID == previousID || simulators[1].Model != "iPhone 16 Pro" {
			t.Fatalf("StartInstance = %v with %d simulators, expected a new iPhone 16 Pro beside the user's simulator", device, len(simulators))
		}
		return simulators[1]
	}
	startSimulator().RemoveRuntime()
	f.xcode.Delete(startSimulator())
	startSimulator()
}
