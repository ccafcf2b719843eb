package ios

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/devices"
)

var _ devices.InstanceDriver = (*driver)(nil)

const createTimeout = time.Minute

func (d *driver) StartInstance(ctx context.Context, request devices.InstanceRequest) (devices.Device, error) {
	instance := request.Instance
	simulators, err := listInstanceSimulators(ctx, instance)
	if err != nil {
		return devices.Device{}, err
	}
	index := slices.IndexFunc(simulators, simulatorEntry.isAvailable)
	if index >= 0 {
		instance.DeviceID = simulators[index].UDID
	} else if instance, err = d.createSimulator(ctx, request); err != nil {
		return devices.Device{}, err
	}
	if err := request.Save(instance); err != nil {
		return devices.Device{}, err
	}
	device, err := d.BootDevice(ctx, instance.DeviceID, request.Environ)
	if err != nil {
		return devices.Device{}, err
	}
	instance.Launchd, err = d.getLaunchd(ctx, device.ID)
	if err != nil {
		return devices.Device{}, err
	}
	return device, request.Save(instance)
}

// createSimulator saves a unique name and then creates a simulator with it, so that a later process can find the
// simulator without its UDID. It replaces a previous simulator whose runtime has been removed.
func (d *driver) createSimulator(ctx context.Context, request devices.InstanceRequest) (devices.Instance, error) {
	output, err := runSimctl(ctx, "list", "runtimes", "-j")
	if err != nil {
		return devices.Instance{}, err
	}
	deviceType, runtime, err := selectTemplate(output, request.Settings.Simulator)
	if err != nil {
		return devices.Instance{}, err
	}
	if err := d.DeleteInstance(ctx, request.Instance); err != nil {
		return devices.Instance{}, err
	}
	uniqueName := fmt.Sprintf("rnws %s %.8s", strings.ReplaceAll(request.Project.FullName(), "@", " "), rand.Text())
	instance := devices.Instance{Name: cmp.Or(request.Instance.Name, uniqueName)}
	if err := request.Save(instance); err != nil {
		return instance, err
	}
	// An interrupted simctl might still create the simulator, after its cleanup has run.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), createTimeout)
	defer cancel()
	output, err = runSimctl(ctx, "create", instance.Name, deviceType, runtime)
	if err != nil {
		return instance, err
	}
	instance.DeviceID = strings.TrimSpace(string(output))
	return instance, nil
}

// selectTemplate parses "simctl list runtimes -j", and returns the identifiers of the model that name selects. An empty
// name selects the newest base iPhone on the newest runtime.
func selectTemplate(output []byte, name string) (deviceType, runtime string, err error) {
	var listing struct {
		Runtimes []struct {
			Identifier           string
			IsAvailable          bool
			SupportedDeviceTypes []struct{ Identifier, Name string }
		}
	}
	if err := json.Unmarshal(output, &listing); err != nil {
		return "", "", devices.ErrCommand.New("cannot parse simctl's runtime list: %w", err)
	}
	var templates []devices.Device
	for _, entry := range listing.Runtimes {
		version, isIOS := parseIOSVersion(entry.Identifier)
		if !isIOS || !entry.IsAvailable {
			continue
		}
		for _, model := range entry.SupportedDeviceTypes {
			id := model.Identifier + " " + entry.Identifier
			templates = append(templates, devices.Device{ID: id, Name: formatSimulatorName(model.Name, version), Platform: devices.IOS, State: devices.Shutdown})
		}
	}
	if len(templates) == 0 {
		return "", "", devices.ErrCannotCreate.New("no iOS simulator runtime is installed").WithNext("xcodebuild -downloadPlatform iOS")
	}
	template, err := devices.SelectDevice(templates, cmp.Or(name, string(devices.IOS)), devices.Shutdown, "")
	if err != nil {
		return "", "", devices.ErrCannotCreate.New(`"devices.simulator" is %q, which does not select exactly one model of an installed iOS runtime`, name).
			WithNext("correct config.json in rnws's state directory; xcrun simctl list devicetypes lists the models")
	}
	deviceType, runtime, _ = strings.Cut(template.ID, " ")
	return deviceType, runtime, nil
}

// listInstanceSimulators returns the simulators with the UDID or the unique name of instance, including unavailable ones.
func listInstanceSimulators(ctx context.Context, instance devices.Instance) ([]simulatorEntry, error) {
	if instance.Name == "" {
		return nil, nil
	}
	output, err := runSimctl(ctx, "list", "devices", "-j")
	if err != nil {
		return nil, err
	}
	simulatorsByRuntime, err := parseSimulators(output)
	var matches []simulatorEntry
	for _, simulators := range simulatorsByRuntime {
		for _, simulator := range simulators {
			if simulator.UDID == instance.DeviceID || simulator.Name == instance.Name {
				matches = append(matches, simulator)
			}
		}
	}
	return matches, err
}

func (d *driver) StopInstance(ctx context.Context, instance devices.Instance) error {
	return forEachStoppedSimulator(ctx, instance, func(string) error { return nil })
}

func (d *driver) DeleteInstance(ctx context.Context, instance devices.Instance) error {
	return forEachStoppedSimulator(ctx, instance, func(udid string) error {
		_, err := runSimctl(ctx, "delete", udid)
		return err
	})
}

// forEachStoppedSimulator shuts down each simulator of instance, and then calls callback with its UDID.
func forEachStoppedSimulator(ctx context.Context, instance devices.Instance, callback func(udid string) error) error {
	simulators, err := listInstanceSimulators(ctx, instance)
	if err != nil {
		return err
	}
	for _, simulator := range simulators {
		if simulator.State != "Shutdown" {
			// ErrNotReady means that the simulator has shut down since the listing.
			if _, err := runSimctl(ctx, "shutdown", simulator.UDID); err != nil && !errors.Is(err, devices.ErrNotReady) {
				return err
			}
		}
		if err := callback(simulator.UDID); err != nil {
			return err
		}
	}
	return nil
}
