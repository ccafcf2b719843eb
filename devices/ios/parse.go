package ios

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"howett.net/plist"

	"rnws/devices"
)

// simulatorEntry is one simulator in the output of "simctl list devices -j".
type simulatorEntry struct {
	UDID, Name, State string
	IsAvailable       any    // a boolean, or YES and NO in Xcode 10
	Availability      string // used before Xcode 10
}

// isAvailable is false if the simulator's runtime is not installed.
func (s simulatorEntry) isAvailable() bool {
	return s.IsAvailable == true || s.IsAvailable == "YES" || s.Availability == "(available)"
}

// parseSimulators parses "simctl list devices -j" into a map by runtime.
func parseSimulators(output []byte) (map[string][]simulatorEntry, error) {
	var listing struct{ Devices map[string][]simulatorEntry }
	if err := json.Unmarshal(output, &listing); err != nil {
		return nil, devices.ErrCommand.New("cannot parse simctl's device list: %w", err)
	}
	return listing.Devices, nil
}

func formatSimulatorName(name, iosVersion string) string { return name + " (iOS " + iosVersion + ")" }

// parseDevices parses "simctl list devices -j". It omits watchOS and tvOS simulators, and those whose runtime is
// unavailable.
func parseDevices(output []byte) ([]devices.Device, error) {
	simulatorsByRuntime, err := parseSimulators(output)
	if err != nil {
		return nil, err
	}
	var availableDevices []devices.Device
	for runtime, simulators := range simulatorsByRuntime {
		version, ok := parseIOSVersion(runtime)
		for _, simulator := range simulators {
			if !ok || !simulator.isAvailable() {
				continue
			}
			device := devices.Device{ID: simulator.UDID, Name: formatSimulatorName(simulator.Name, version), Platform: devices.IOS}
			switch simulator.State {
			case "Booted":
				device.State = devices.Ready
			case "Booting":
				device.State = devices.Booting
				device.Hint = "wait until it has started"
			case "Shutdown":
				device.State = devices.Shutdown
				device.Hint = "rnws boot " + simulator.UDID
			default:
				device.State = devices.Offline
				device.Hint = "wait: it is " + strings.ToLower(simulator.State)
			}
			availableDevices = append(availableDevices, device)
		}
	}
	slices.SortFunc(availableDevices, func(a, b devices.Device) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return availableDevices, nil
}

// parseIOSVersion parses runtime names such as "iOS 12.1" and "com.apple.….iOS-27-2", ignoring a model suffix.
func parseIOSVersion(runtime string) (string, bool) {
	versionText, ok := strings.CutPrefix(strings.TrimPrefix(runtime, "com.apple.CoreSimulator.SimRuntime."), "iOS")
	parts := strings.FieldsFunc(versionText, func(r rune) bool { return r == '-' || r == '.' || r == ' ' })
	return strings.Join(parts[:min(2, len(parts))], "."), ok
}

// appBundle is an installed app.
type appBundle struct {
	Type       string `plist:"ApplicationType"`
	Executable string `plist:"CFBundleExecutable"`
	Path       string `plist:"Path"` // the .app directory on the host
}

// parseApps parses "simctl listapps" into a map by bundle ID.
func parseApps(output []byte) (apps map[string]appBundle, err error) {
	if _, err := plist.Unmarshal(output, &apps); err != nil {
		return nil, devices.ErrCommand.New("cannot parse simctl's app list: %w", err)
	}
	return apps, nil
}

// parsePID returns the PID of the app with bundle ID id in the output of "launchctl list", or 0.
func parsePID(output []byte, id string) int {
	for line := range strings.Lines(string(output)) {
		fields := strings.Fields(line)
		if len(fields) == 3 && strings.HasPrefix(fields[2], "UIKitApplication:"+id+"[") {
			if pid, err := strconv.Atoi(fields[0]); err == nil { // an exited job has the PID "-"
				return pid
			}
		}
	}
	return 0
}
