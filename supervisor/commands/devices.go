package commands

import (
	"context"
	"slices"
	"strings"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/textfmt"
)

// ListDevices is `rnws devices`.
var ListDevices = op.Define(op.Spec{
	Name:     "devices",
	Summary:  "List devices, with the session that holds each one and the sessions that wait for it",
	Examples: []string{"rnws devices"},
	Help: "Lists Android devices and emulators, iOS simulators and rnws's running browsers. Other devices with a " +
		"connected app are listed as remote. Starts the adb server if necessary.",
	Tool: "workspace_status", Action: "devices", Effect: op.Read, Timeout: time.Minute,
}, runListDevices)

// Boot is `rnws boot`.
var Boot = op.Define(op.Spec{
	Name:     "boot",
	Summary:  "Start an emulator or simulator",
	Examples: []string{`rnws boot "iPhone 16"`},
	Help:     "Returns once the device is ready. Succeeds if the device is already running.",
	Tool:     "device", Action: "boot", Effect: op.Act, Timeout: 5 * time.Minute, NeedsEnviron: true, AcceptsDevice: true,
}, runBoot)

type deviceListEnv interface {
	Caller() op.Caller
	Bindings() *binding.Manager
}

// DeviceList is the result of ListDevices and Boot.
type DeviceList struct {
	Devices []binding.DeviceStatus `json:"devices"`
}

// Text returns a table with one row per device.
func (l DeviceList) Text() string {
	if len(l.Devices) == 0 {
		return "no devices; rnws up --web runs the app in a browser"
	}
	var rows [][]string
	for _, device := range l.Devices {
		var notes []string
		if device.CreatedFor != nil {
			notes = append(notes, "created by rnws for "+device.CreatedFor.Project)
		}
		if device.Holder != "" {
			notes = append(notes, "held by "+device.OwnerDescription())
		}
		if len(device.Waiters) > 0 {
			notes = append(notes, "waiting: "+strings.Join(device.Waiters, ", "))
		}
		if device.Hint != "" && device.State != devices.Shutdown {
			notes = append(notes, device.Hint)
		}
		rows = append(rows, []string{device.ID, device.Name, string(device.Platform), string(device.State), strings.Join(notes, "; ")})
	}
	return textfmt.FormatTable(rows)
}

func runListDevices(ctx context.Context, env deviceListEnv, _ struct{}) (DeviceList, error) {
	env.Bindings().Inventory.RefreshOrWarn(ctx)
	return DeviceList{Devices: env.Bindings().ListDevices()}, nil
}

type bootInput struct {
	devices.DeviceArgument
	op.TimeoutInput
}

func runBoot(ctx context.Context, env deviceListEnv, input bootInput) (DeviceList, error) {
	if platform, isInstance := devices.ParsePlatformName(input.GetDeviceName(env.Caller())); isInstance {
		name := devices.FormatInstanceName(platform)
		return DeviceList{}, apierror.InvalidInput.New("%s belongs to a project, so boot cannot start it", name).WithNext("rnws bind %s", name)
	}
	inventory := env.Bindings().Inventory
	inventory.RefreshOrWarn(ctx)
	candidates := slices.DeleteFunc(inventory.ListManaged(), func(device devices.Device) bool { return device.Platform == devices.Web })
	device, err := devices.SelectDevice(candidates, input.GetDeviceName(env.Caller()), devices.Shutdown, "boot")
	if err == nil {
		device, err = inventory.EnsureBooted(ctx, device, env.Caller().Environ)
	}
	return DeviceList{Devices: []binding.DeviceStatus{env.Bindings().GetDeviceStatus(device)}}, err
}
