package devices

import (
	"rnws/internal/apierror"
	"rnws/internal/lazy"
)

// Platform identifies a driver.
type Platform string

// The platforms.
const (
	Android Platform = "android"
	IOS     Platform = "ios"
	Web     Platform = "web"
	// Remote is the platform of a device that no driver controls, such as an iPhone on Wi-Fi.
	// Only its JavaScript runtime is accessible.
	Remote Platform = "remote"
)

// State is a device's availability.
type State string

// The states. Only a Ready device can be bound; a Shutdown device can be booted.
const (
	Ready        State = "ready"
	Booting      State = "booting"
	Shutdown     State = "shutdown"
	Offline      State = "offline"
	Unauthorized State = "unauthorized"
)

// Device is a phone, an emulator, a simulator or a browser.
type Device struct {
	ID       string   `json:"id"` // an adb serial or a simulator's UDID; unique across platforms
	Name     string   `json:"name"`
	Platform Platform `json:"platform"`
	State    State    `json:"state"`
	Hint     string   `json:"remedy,omitempty"` // the step that makes the device Ready
}

// DeviceKey identifies a device. Index per-device state by key, not by label, because a device's name can change.
type DeviceKey struct {
	ID       string
	Platform Platform
}

// Key returns the device's identity.
func (d Device) Key() DeviceKey { return DeviceKey{ID: d.ID, Platform: d.Platform} }

// Label returns "NAME (ID)", which distinguishes devices that have the same name.
func (d Device) Label() string { return d.Name + " (" + d.ID + ")" }

// String returns the device's label.
func (d Device) String() string { return d.Label() }

// RequireReady returns an error with the next step unless the device is Ready.
func (d Device) RequireReady() error {
	switch d.State {
	case Ready:
		return nil
	case Shutdown:
		if d.Platform == Web {
			return ErrToolMissing.New("no Chromium or Chrome was found").WithNext("%s", d.Hint)
		}
		return ErrNotReady.New("%s is shut down", d.Label()).WithNext("rnws boot %s", apierror.QuoteShellArg(d.ID))
	default:
		return ErrNotReady.New("%s is %s", d.Label(), d.State).WithNext("%s", d.Hint)
	}
}

// androidNamePattern matches the device name that React Native for Android sends to Metro: "Pixel 7 - 14 - API 34".
var androidNamePattern = lazy.Regexp(` - API \d+$`)

// RunsOn reports whether platform is the device's platform or, for a Remote device, its operating system.
func (d Device) RunsOn(platform Platform) bool {
	if d.Platform != Remote || platform != Android && platform != IOS {
		return d.Platform == platform
	}
	return androidNamePattern().MatchString(d.Name) == (platform == Android)
}
