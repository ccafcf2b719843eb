package android

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/apierror"
	"rnws/internal/lazy"
)

var _ devices.SettingsDriver = (*driver)(nil)

// settingChange is the prefix of a Kind whose Data is a savedSetting.
const settingChange = "android-setting "

// unsetValue is what "settings get" prints for a key that was never set.
const unsetValue = "null"

// savedSetting is a setting's raw Android value. That includes values that SetSetting does not accept, such as the
// night mode "auto" or a list of locales.
type savedSetting struct {
	Setting  devices.Setting `json:"setting"`
	AppID    string          `json:"app,omitempty"` // set only for a per-app setting
	RawValue string          `json:"rawValue"`
}

func getAPILevel(ctx context.Context, device adb.Device) (int, error) {
	output, err := device.RunCommand(ctx, "getprop", "ro.build.version.sdk")
	return int(parseNumber(strings.TrimSpace(output))), err
}

// checkSettingSupported returns ErrUnsupported if the device's Android has no shell command for setting.
func checkSettingSupported(ctx context.Context, device adb.Device, setting devices.Setting) error {
	minAPILevel := map[devices.Setting]int{devices.AirplaneMode: 28, devices.DarkMode: 29, devices.Location: 31, devices.Locale: 33}[setting]
	apiLevel, err := getAPILevel(ctx, device)
	if err == nil && apiLevel < minAPILevel {
		return devices.ErrUnsupported.New("setting %s requires Android API level %d, but %s has level %d", setting, minAPILevel, device.Serial, apiLevel).
			WithNext("use a newer device, or its Settings app")
	}
	return err
}

var (
	nightModePattern    = lazy.Regexp(`(?m)^Night mode: (\w+)`)
	airplaneModePattern = lazy.Regexp(`(?m)^(enable|disable)d\b`)
	fontScalePattern    = lazy.Regexp(`(?m)^(null|[\d.]+)\s*$`)
	appLocalesPattern   = lazy.Regexp(`(?m)^Locales for .* are \[(.*)\]`)
)

// readRawValue returns a copy of s with the value that the device has now.
func (s savedSetting) readRawValue(ctx context.Context, device adb.Device) (savedSetting, error) {
	args := []string{"settings", "get", "system", "font_scale"}
	pattern := fontScalePattern
	switch s.Setting {
	case devices.DarkMode:
		args = []string{"cmd", "uimode", "night"}
		pattern = nightModePattern
	case devices.AirplaneMode:
		args = []string{"cmd", "connectivity", "airplane-mode"}
		pattern = airplaneModePattern
	case devices.Locale:
		args = []string{"cmd", "locale", "get-app-locales", s.AppID}
		pattern = appLocalesPattern
	case devices.TextSize, devices.Location:
	}
	output, err := device.RunCommand(ctx, args...)
	if err != nil {
		return s, err
	}
	if !pattern().MatchString(output) {
		return s, devices.ErrCommand.New("%s did not report %s: %.200s", device.Serial, s.Setting, strings.TrimSpace(output))
	}
	s.RawValue = findFirstGroup(pattern, output)
	return s, nil
}

func (s savedSetting) getWriteArgs() []string {
	switch {
	case s.Setting == devices.DarkMode:
		return []string{"cmd", "uimode", "night", s.RawValue}
	case s.Setting == devices.AirplaneMode:
		return []string{"cmd", "connectivity", "airplane-mode", s.RawValue}
	case s.Setting == devices.Locale && s.RawValue == "":
		return []string{"cmd", "locale", "set-app-locales", s.AppID}
	case s.Setting == devices.Locale:
		return []string{"cmd", "locale", "set-app-locales", s.AppID, "--locales", s.RawValue}
	default:
		// Deleting font_scale would leave the running configuration at the last value.
		return []string{"settings", "put", "system", "font_scale", strings.Replace(s.RawValue, unsetValue, "1.0", 1)}
	}
}

// getValue converts RawValue to the value of devices.Setting.
func (s savedSetting) getValue() string {
	switch s.Setting {
	case devices.DarkMode, devices.AirplaneMode:
		return devices.FormatSwitch(slices.Contains([]string{"yes", "enable"}, s.RawValue))
	case devices.TextSize:
		return strconv.FormatFloat(cmp.Or(parseNumber(s.RawValue), 1), 'f', -1, 32) // Android stores a float
	default:
		firstLocale, _, _ := strings.Cut(s.RawValue, ",")
		return firstLocale
	}
}

func (s savedSetting) withValue(value string) savedSetting {
	switch s.Setting {
	case devices.DarkMode:
		s.RawValue = map[string]string{devices.On: "yes", devices.Off: "no"}[value]
	case devices.AirplaneMode:
		s.RawValue = map[string]string{devices.On: "enable", devices.Off: "disable"}[value]
	default:
		s.RawValue = value
	}
	return s
}

// writeAndVerify writes the value and reads it back, because these commands exit with 0 when a device policy ignores
// them.
func (s savedSetting) writeAndVerify(ctx context.Context, device adb.Device) error {
	if _, err := device.RunCommand(ctx, s.getWriteArgs()...); err != nil {
		return err
	}
	actual, err := s.readRawValue(ctx, device)
	if err == nil && actual.getValue() != s.getValue() {
		return devices.ErrCommand.New("%s of %s: expected %q, got %q", s.Setting, device.Serial, s.getValue(), actual.getValue()).
			WithNext("change the setting in the device's Settings app")
	}
	return err
}

func (d *driver) readSetting(ctx context.Context, target devices.SettingsTarget, setting devices.Setting) (savedSetting, error) {
	record := savedSetting{Setting: setting}
	if setting == devices.Locale {
		if target.App.ID == "" {
			return record, devices.ErrNotInstalled.New("Android sets the locale per app, and no app has been found on %s", target.DeviceID).WithNext("rnws app launch")
		}
		if _, err := d.getInstalledApp(ctx, target.DeviceID, target.App.ID); err != nil {
			return record, err
		}
		record.AppID = target.App.ID
	}
	return record.readRawValue(ctx, d.server.Device(target.DeviceID))
}

func (d *driver) GetSetting(ctx context.Context, target devices.SettingsTarget, setting devices.Setting) (string, error) {
	device := d.server.Device(target.DeviceID)
	if err := checkSettingSupported(ctx, device, setting); err != nil {
		return "", err
	}
	if setting == devices.Location {
		return getMockLocation(ctx, device)
	}
	currentSetting, err := d.readSetting(ctx, target, setting)
	return currentSetting.getValue(), err
}

func (d *driver) SetSetting(ctx context.Context, target devices.SettingsTarget, setting devices.Setting, value string) error {
	device := d.server.Device(target.DeviceID)
	if err := checkSettingSupported(ctx, device, setting); err != nil {
		return err
	}
	if setting == devices.Location {
		return setMockLocation(ctx, device, value, target.Journal)
	}
	if setting == devices.AirplaneMode && value == devices.On && isWirelessSerial(device.Serial) {
		// This is not ErrUnsupported, which a flow would skip.
		return apierror.InvalidInput.New("adb is connected to %s over the network, so airplane mode would disconnect it and could not be undone", device.Serial).
			WithNext("connect the device by USB, and bind that id")
	}
	previousSetting, err := d.readSetting(ctx, target, setting)
	if err != nil {
		return err
	}
	if err := devices.JournalValue(target.Journal, settingChange+string(setting)+" "+previousSetting.AppID, previousSetting); err != nil {
		return err
	}
	return previousSetting.withValue(value).writeAndVerify(ctx, device)
}

// isWirelessSerial reports whether adb's serial is an mDNS name, or an address other than loopback.
// A loopback address is an emulator or a container, whose adb connection needs no radio.
func isWirelessSerial(serial string) bool {
	if strings.Contains(serial, "._adb") {
		return true
	}
	isLoopback := slices.ContainsFunc([]string{"127.", "localhost:", "[::1]:"}, func(prefix string) bool { return strings.HasPrefix(serial, prefix) })
	return strings.Contains(serial, ":") && !isLoopback
}

func (d *driver) undoSetting(ctx context.Context, id string, data []byte) error {
	var record savedSetting
	if err := json.Unmarshal(data, &record); err != nil {
		return err
	}
	device := d.server.Device(id)
	if record.AppID != "" {
		if installedIDs, err := listPackages(ctx, device, record.AppID); err != nil || !slices.Contains(installedIDs, record.AppID) {
			return err
		}
	}
	return record.writeAndVerify(ctx, device)
}
