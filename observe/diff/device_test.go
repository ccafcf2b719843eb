package diff

import (
	"context"
	"slices"
	"testing"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/op"
	"rnws/observe/flow"
	"rnws/observe/flow/maestro"
	"rnws/workspace"
)

// fakeDriver records the calls that stop an app or delete its data.
type fakeDriver struct {
	devices.Driver
	calls []string
}

func (*fakeDriver) FindApp(context.Context, string, workspace.Project, []string) (devices.App, error) {
	return devices.App{}, nil
}

func (d *fakeDriver) StopApp(context.Context, string, devices.App) error {
	d.calls = append(d.calls, "StopApp")
	return nil
}

func (d *fakeDriver) ClearState(context.Context, string, devices.App) error {
	d.calls = append(d.calls, "ClearState")
	return nil
}

type fakeDeviceEnv struct {
	flow.DeviceEnv
	driver *fakeDriver
}

func (e fakeDeviceEnv) Binding() *binding.Binding { return &binding.Binding{Driver: e.driver} }
func (fakeDeviceEnv) Project() workspace.Project  { return workspace.Project{} }
func (fakeDeviceEnv) Caller() op.Caller           { return op.Caller{} }

func TestResetClearsDataOnlyOnACreatedDevice(t *testing.T) {
	for name, testCase := range map[string]struct {
		isDeviceCreated bool
		firstStep       maestro.Step
		expectedCalls   []string
	}{
		"a user's device":                       {false, maestro.Step{Command: "launchApp"}, []string{"StopApp"}},
		"a user's device, without a launch":     {false, maestro.Step{Command: "back"}, []string{"StopApp"}},
		"a user's device, a conditional clear":  {false, maestro.Step{Command: "clearState", When: &maestro.Condition{}}, []string{"StopApp"}},
		"a created device":                      {true, maestro.Step{Command: "launchApp"}, []string{"ClearState"}},
		"a created device that the flow clears": {true, maestro.Step{Command: "clearState"}, nil},
	} {
		driver := &fakeDriver{}
		prepared := flow.Prepared{Bundle: maestro.Bundle{Flow: &maestro.Flow{Steps: []*maestro.Step{&testCase.firstStep}}}}
		err := (&session{isDeviceCreated: testCase.isDeviceCreated}).resetApp(t.Context(), fakeDeviceEnv{driver: driver}, prepared)
		if err != nil || !slices.Equal(driver.calls, testCase.expectedCalls) {
			t.Errorf("%s: expected the calls %q, got %q and error %v", name, testCase.expectedCalls, driver.calls, err)
		}
	}
}
