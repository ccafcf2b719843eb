package android

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"strings"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/lazy"
)

// locationChange is a Kind whose Data is the shell's previous mode of mockLocationOp, as a JSON string.
const locationChange = "android-location"

const (
	shellPackage   = "com.android.shell"
	mockLocationOp = "android:mock_location"
)

// Test providers work on phones and emulators alike, and unlike an emulator's "geo fix" they can be removed.
var locationProviders = []string{"gps", "network", "fused"}

var (
	appOpModePattern = lazy.Regexp(`MOCK_LOCATION: (\w+)`)
	// Android formats the numbers in the device's locale, so the decimal separator can be a comma.
	mockLocationPattern = lazy.Regexp(`last location=Location\[gps (-?\d+)[.,](\d+),(-?\d+)[.,](\d+) [^\n]*\bmock\b`)
)

// parseMockLocation reads "dumpsys location". It returns false if the GPS provider has no mock location.
func parseMockLocation(dump string) (devices.Coordinates, bool) {
	match := mockLocationPattern().FindStringSubmatch(dump)
	if match == nil {
		return devices.Coordinates{}, false
	}
	return devices.ParseCoordinates(match[1] + "." + match[2] + "," + match[3] + "." + match[4])
}

// getMockLocation never returns the device's real position.
func getMockLocation(ctx context.Context, device adb.Device) (string, error) {
	dump, err := device.RunCommand(ctx, "dumpsys", "location")
	if coordinates, ok := parseMockLocation(dump); ok {
		return coordinates.String(), err
	}
	return "", err
}

func setMockLocation(ctx context.Context, device adb.Device, value string, journal func(devices.Change) error) error {
	enabledOutput, err := device.RunCommand(ctx, "cmd", "location", "is-location-enabled")
	if err != nil {
		return err
	}
	if strings.TrimSpace(enabledOutput) == "false" {
		return devices.ErrCommand.New("location is turned off on %s, so no app would receive a position", device.Serial).
			WithNext("adb -s %s shell cmd location set-location-enabled true", device.Serial)
	}
	appOps, err := device.RunCommand(ctx, "appops", "get", shellPackage, mockLocationOp)
	if err != nil {
		return err
	}
	if err := devices.JournalValue(journal, locationChange, cmp.Or(findFirstGroup(appOpModePattern, appOps), "default")); err != nil {
		return err
	}
	commands := [][]string{{"appops", "set", shellPackage, mockLocationOp, "allow"}}
	for _, provider := range locationProviders {
		commands = append(commands,
			[]string{"cmd", "location", "providers", "add-test-provider", provider},
			[]string{"cmd", "location", "providers", "set-test-provider-enabled", provider, "true"},
			[]string{"cmd", "location", "providers", "set-test-provider-location", provider, "--location", value, "--accuracy", "5"})
	}
	if err := runCommands(ctx, device, commands); err != nil {
		return err
	}
	// Some builds redact the coordinates in the dump. Those cannot be verified.
	const toleranceDegrees = 1e-5
	dump, err := device.RunCommand(ctx, "dumpsys", "location")
	expected, _ := devices.ParseCoordinates(value) // NormalizeSetting has validated value
	actual, isReported := parseMockLocation(dump)
	if isReported && math.Hypot(actual.Latitude-expected.Latitude, actual.Longitude-expected.Longitude) > toleranceDegrees {
		return devices.ErrCommand.New("location of %s: expected %s, got %s", device.Serial, expected, actual).WithNext("stop any mock location app")
	}
	return err
}

func undoMockLocation(ctx context.Context, device adb.Device, data []byte) error {
	var previousMode string
	if err := json.Unmarshal(data, &previousMode); err != nil {
		return err
	}
	// Removing a provider also requires the app op, and the change may have been journalled but never applied.
	commands := [][]string{{"appops", "set", shellPackage, mockLocationOp, "allow"}}
	for _, provider := range locationProviders {
		commands = append(commands, []string{"cmd", "location", "providers", "remove-test-provider", provider})
	}
	return runCommands(ctx, device, append(commands, []string{"appops", "set", shellPackage, mockLocationOp, previousMode}))
}

// runCommands runs commands in order and stops at the first failure.
func runCommands(ctx context.Context, device adb.Device, commands [][]string) error {
	for _, args := range commands {
		if _, err := device.RunCommand(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}
