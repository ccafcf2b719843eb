package diff

import (
	"context"
	"errors"
	"slices"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/observe/flow"
	"rnws/observe/flow/maestro"
	"rnws/observe/network"
)

// deviceState is the state of the session's device, apart from the app's data, that every run starts from.
type deviceState struct {
	Identity string // the device's ID, or only the platform for a browser, since all projects' browsers are equal
	Settings map[devices.Setting]string
	Screen   devices.Screen // only the size, scale and orientation; zero for a browser, which starts at a fixed size
	Mocks    []network.Rule
}

func readDeviceState(ctx context.Context, env flow.DeviceEnv) (deviceState, error) {
	deviceBinding := env.Binding()
	state := deviceState{
		Identity: string(deviceBinding.Device.Platform), Settings: map[devices.Setting]string{}, Mocks: env.Network().ListMocks(deviceBinding.Device.Key()),
	}
	for _, setting := range devices.AllSettings() {
		value, err := deviceBinding.GetSetting(ctx, setting)
		if err == nil && value != "" { // a setting that the device lacks, or cannot report, is not restored
			state.Settings[setting] = value
		}
	}
	if deviceBinding.Device.Platform == devices.Web {
		return state, context.Cause(ctx)
	}
	state.Identity += " " + deviceBinding.Device.ID
	screen, err := deviceBinding.Driver.GetScreen(ctx, deviceBinding.Device.ID)
	state.Screen = devices.Screen{Width: screen.Width, Height: screen.Height, Scale: screen.Scale, Orientation: screen.Orientation}
	return state, err
}

// applyTo changes the settings and the orientation of the binding's device where they differ from s.
func (s deviceState) applyTo(ctx context.Context, deviceBinding *binding.Binding) error {
	for setting, value := range s.Settings {
		if currentValue, err := deviceBinding.GetSetting(ctx, setting); err == nil && currentValue == value {
			continue
		}
		if err := deviceBinding.SetSetting(ctx, setting, value); err != nil && !errors.Is(err, devices.ErrUnsupported) {
			return err
		}
	}
	if s.Screen.Orientation == "" {
		return nil
	}
	screen, err := deviceBinding.Driver.GetScreen(ctx, deviceBinding.Device.ID)
	if err != nil || screen.Orientation == s.Screen.Orientation {
		return err
	}
	return deviceBinding.Driver.RotateScreen(ctx, deviceBinding.Device.ID, s.Screen.Orientation, deviceBinding.JournalChange)
}

// changesDevice reports whether a step of the flow changes a part of deviceState.
func changesDevice(prepared flow.Prepared) (isChanging bool) {
	commands := []string{"setDarkMode", "toggleDarkMode", "setAirplaneMode", "toggleAirplaneMode", "setLocation", "travel", "setOrientation"}
	prepared.Walk(func(step *maestro.Step) { isChanging = isChanging || slices.Contains(commands, step.Command) })
	return isChanging
}

// resetApp stops the app, so that no run continues the previous one. It deletes the app's data only on a device that rnws
// has created, and only if the flow's first step does not.
func (s *session) resetApp(ctx context.Context, env flow.DeviceEnv, prepared flow.Prepared) error {
	firstStep := slices.Concat(prepared.OnStart, prepared.Steps)[0]
	clearsState := firstStep.Command == "clearState" || firstStep.Command == "launchApp" && firstStep.Args["clearState"] == "true"
	isUnconditional := firstStep.When == nil && firstStep.OtherAppID == ""
	if isUnconditional && clearsState {
		return nil
	}
	restartsApp := isUnconditional && firstStep.Command == "launchApp" && firstStep.Args["stopApp"] == ""
	if driver, ok := env.Binding().Driver.(devices.SiteDataDriver); ok && restartsApp && driver.TryClearSiteData(ctx, env.Binding().Device.ID) {
		return nil
	}
	app, err := env.Binding().GetOrFindApp(ctx, env.Project(), env.Caller().Environ)
	if err != nil {
		return err
	}
	if !s.isDeviceCreated {
		return env.Binding().Driver.StopApp(ctx, env.Binding().Device.ID, app)
	}
	return env.Binding().ClearState(ctx, app)
}
