package jsruntime

import (
	"rnws/devices"
	"rnws/lifecycle/metro"
)

// App describes an app that is connected to Metro.
type App struct {
	DeviceLabel string `json:"device"`
	AppID       string `json:"appId"`
	State       string `json:"state"` // attached, connecting, detached or unusable
	Reason      string `json:"reason,omitempty"`
	// BlockedReason is set if a call would fail immediately: the app is paused, or its page shows a dialog or a foreign origin.
	BlockedReason string `json:"blocked,omitempty"`

	Device devices.Device `json:"-"`
	RunID  string         `json:"-"` // set only in StateAttached
}

// StateAttached is the App.State of an app that rnws records and can call.
const StateAttached = "attached"

// targetState is a debug target and the state of rnws's connection to it.
type targetState struct {
	target  metro.Target
	page    devices.Page // nil unless the runtime is in a browser
	session *Session     // nil while disconnected
	// isEvicted is true if the runtime allows only one debugger and may have another. rnws then connects only on demand.
	isEvicted  bool
	lastErr    error          // the error that ended the last session or prevented it from starting
	lastDevice devices.Device // the device when the last session ended
}

// newRemoteDevice returns the placeholder for target's device, which is used until a local device is verified.
func newRemoteDevice(target metro.Target) devices.Device {
	const idLength = 6
	id := target.DeviceID[:min(len(target.DeviceID), idLength)]
	return devices.Device{ID: id, Name: target.DeviceName, Platform: devices.Remote, State: devices.Ready}
}

func (s targetState) isDisconnectedPage() bool { return s.page != nil && s.session == nil }

func (s targetState) getDevice() devices.Device {
	if s.session != nil {
		return s.session.Device()
	}
	return s.lastDevice
}

// getCurrentRun returns nil unless a session is attached to a bundle run.
func (s targetState) getCurrentRun() *bundleRun {
	if s.session == nil {
		return nil
	}
	return s.session.runs.getCurrent()
}

func (s targetState) describeApp() App {
	device := s.getDevice()
	app := App{DeviceLabel: device.Label(), Device: device, AppID: s.target.AppID, State: "connecting"}
	switch {
	case s.isEvicted:
		app.State = "detached"
		app.Reason = "it allows only one debugger, so rnws attaches when a command needs it"
	case s.session != nil:
		run, unusableErr := s.session.runs.getStatus()
		if run != nil {
			app.State = StateAttached
			app.RunID = run.id
		} else if unusableErr != nil {
			app.State = "unusable"
			app.Reason = unusableErr.Error()
		}
		if err := s.session.checkBlocked(); err != nil {
			app.BlockedReason = err.Error()
		}
	case s.lastErr != nil:
		app.Reason = s.lastErr.Error()
	}
	return app
}
