package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/textfmt"
)

// newSettingsSpec fills in the fields that the settings commands share.
func newSettingsSpec(spec op.Spec) op.Spec {
	spec.Tool = "device"
	spec.Effect = cmp.Or(spec.Effect, op.Act)
	spec.Requires = op.Project
	spec.Timeout = 2 * time.Minute
	spec.NeedsDevice = true
	spec.NeedsEnviron = true
	return spec
}

// SettingsResult is the output of ShowSettings and SetSettings.
type SettingsResult struct {
	Device   string         `json:"device"`
	Settings []SettingValue `json:"settings"`
}

// SettingValue is one setting of a device.
type SettingValue struct {
	Name        devices.Setting `json:"name"`
	Value       string          `json:"value"`                 // empty if it is unset or cannot be read back
	Unavailable string          `json:"unavailable,omitempty"` // why the device does not support the setting
}

// Text returns a row per setting.
func (r SettingsResult) Text() string {
	var rows [][]string
	for _, setting := range r.Settings {
		text := cmp.Or(setting.Value, "-")
		if setting.Unavailable != "" {
			text = "unavailable: " + setting.Unavailable
		}
		rows = append(rows, []string{string(setting.Name), text})
	}
	return textfmt.FormatTable(rows)
}

// ShowSettings is `rnws settings`.
var ShowSettings = op.Define(newSettingsSpec(op.Spec{
	Name: "settings", Action: "settings", Summary: "Show the device's dark mode, text size, location, airplane mode and locale",
	Examples: []string{"rnws settings"},
	Effect:   op.Read,
	Help:     "A dash means that the setting is unset, or that the platform cannot read it back.",
}), runShowSettings)

func runShowSettings(ctx context.Context, env env, _ struct{}) (SettingsResult, error) {
	binding := env.Launcher().Binding
	result := SettingsResult{Device: binding.Device.ID}
	for _, name := range devices.AllSettings() {
		value, err := binding.GetSetting(ctx, name)
		setting := SettingValue{Name: name, Value: value}
		if errors.Is(err, devices.ErrUnsupported) || errors.Is(err, devices.ErrNotInstalled) {
			setting = SettingValue{Name: name, Unavailable: err.Error()}
		} else if err != nil {
			return SettingsResult{}, err
		}
		result.Settings = append(result.Settings, setting)
	}
	return result, nil
}

type setSettingsInput struct {
	DarkMode     string `json:"darkMode" help:"enable or disable dark mode" hint:"dark theme" enum:"on,off"`
	TextSize     string `json:"textSize" help:"the font scale, where 1 is the default; iOS uses the nearest supported size" hint:"scale, as 1.3"`
	Location     string `json:"location" help:"LATITUDE,LONGITUDE in degrees" hint:"LAT,LON"`
	AirplaneMode string `json:"airplaneMode" help:"block all network access except to Metro" hint:"only Metro reachable" enum:"on,off"`
	Locale       string `json:"locale" help:"a language tag, such as de-DE" hint:"as de-DE"`
}

// SetSettings is `rnws settings set`.
var SetSettings = op.Define(newSettingsSpec(op.Spec{
	Name: "settings set", Action: "set", Summary: "Change the device's settings until the device is released",
	Hint:     "until release",
	Examples: []string{"rnws settings set --dark-mode on --text-size 1.3"},
	Help:     "Each setting is read back where the platform allows, and restored when the binding ends.",
}), runSetSettings)

func runSetSettings(ctx context.Context, env env, in setSettingsInput) (SettingsResult, error) {
	values := map[devices.Setting]string{
		devices.DarkMode: in.DarkMode, devices.TextSize: in.TextSize, devices.Location: in.Location,
		devices.AirplaneMode: in.AirplaneMode, devices.Locale: in.Locale,
	}
	launcher := env.Launcher()
	result := SettingsResult{Device: launcher.Binding.Device.ID}
	if in.Locale != "" && launcher.Binding.Device.Platform == devices.Android { // Android sets the locale per app
		if _, err := launcher.Binding.GetOrFindApp(ctx, launcher.Project, launcher.Environ); err != nil {
			return SettingsResult{}, err
		}
	}
	// An invalid value or an unsupported setting fails the call before anything changes.
	for _, name := range devices.AllSettings() {
		if values[name] == "" {
			continue
		}
		value, err := devices.NormalizeSetting(name, values[name])
		if err != nil {
			return SettingsResult{}, err
		}
		if _, err := launcher.Binding.GetSetting(ctx, name); err != nil {
			return SettingsResult{}, err
		}
		result.Settings = append(result.Settings, SettingValue{Name: name, Value: value})
	}
	if len(result.Settings) == 0 {
		return SettingsResult{}, apierror.InvalidInput.New("expected at least one setting, got none").WithNext("rnws settings set --dark-mode on")
	}
	for index, setting := range result.Settings {
		if err := launcher.Binding.SetSetting(ctx, setting.Name, setting.Value); err != nil {
			return SettingsResult{}, err
		}
		actual, err := launcher.Binding.GetSetting(ctx, setting.Name)
		if err != nil {
			return SettingsResult{}, err
		}
		result.Settings[index].Value = cmp.Or(actual, setting.Value)
	}
	if in.Locale != "" {
		op.Warn(ctx, "most apps read the locale only at startup: rnws app restart")
	}
	return result, nil
}

// DeviceActionResult is the output of AddMedia and ResetKeychain.
type DeviceActionResult struct {
	Device  string `json:"device"`
	Outcome string `json:"done"`
}

// Text returns the device and the outcome.
func (r DeviceActionResult) Text() string { return r.Device + ": " + r.Outcome }

type addMediaInput struct {
	Files []string `json:"files" help:"the image and video files to add" hint:"images, videos" op:"positional,required"`
}

// AddMedia is `rnws settings add-media`.
var AddMedia = op.Define(newSettingsSpec(op.Spec{
	Name: "settings add-media", Action: "add-media", Summary: "Add images or videos to the device's photo library",
	Examples: []string{"rnws settings add-media fixtures/avatar.png"},
	Help:     "On Android the files are deleted when the binding ends. An iOS simulator retains the files.",
}), func(ctx context.Context, env env, in addMediaInput) (DeviceActionResult, error) {
	binding := env.Launcher().Binding
	paths := make([]string, len(in.Files))
	for index, file := range in.Files {
		paths[index] = env.Caller().ResolvePath(file)
	}
	return DeviceActionResult{binding.Device.ID, "added " + strings.Join(in.Files, ", ")}, binding.AddMedia(ctx, paths...)
})

// ResetKeychain is `rnws settings reset-keychain`.
var ResetKeychain = op.Define(newSettingsSpec(op.Spec{
	Name: "settings reset-keychain", Action: "reset-keychain", Summary: "Clear an iOS simulator's keychain",
	Examples: []string{"rnws settings reset-keychain"},
	Effect:   op.Destroy,
	Help:     "Deletes the items of every app on the simulator. This cannot be undone.",
}), func(ctx context.Context, env env, _ struct{}) (DeviceActionResult, error) {
	binding := env.Launcher().Binding
	return DeviceActionResult{binding.Device.ID, "reset the keychain"}, binding.ResetKeychain(ctx)
})

type pushInput struct {
	Payload string `json:"payload" help:"an APNs payload in JSON, or the text of an alert" hint:"APNs JSON or text" op:"positional,required,secret"`
}

// Push is `rnws app push`.
var Push = op.Define(newAppSpec("push", op.Spec{
	Summary:  "Send a push notification to the app on an iOS simulator",
	Hint:     "iOS only",
	Examples: []string{`rnws app push "Your order has shipped"`},
	Help:     "The simulator shows the notification only if the app has permission for notifications.",
}), func(ctx context.Context, env env, in pushInput) (ActionResult, error) {
	payload, err := parsePushPayload(in.Payload)
	if err != nil {
		return ActionResult{}, err
	}
	return runOnApp(ctx, env, "sent the notification", func(_ devices.Driver, _ string, app devices.App) error {
		return env.Launcher().Binding.SendPush(ctx, app, payload)
	})
})

func parsePushPayload(text string) (json.RawMessage, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if !strings.HasPrefix(text, "{") {
		return json.Marshal(map[string]any{"aps": map[string]string{"alert": text}})
	}
	var fields map[string]json.RawMessage
	err := json.Unmarshal([]byte(text), &fields)
	if err == nil && fields["aps"] == nil {
		err = errors.New(`the JSON object has no "aps" key`)
	}
	if err != nil {
		return nil, apierror.InvalidInput.New("invalid push payload: %w", err).WithNext(`pass a payload such as {"aps":{"alert":"Hello"}}`)
	}
	return json.RawMessage(text), nil
}
