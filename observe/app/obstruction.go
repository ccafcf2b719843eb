package app

import (
	"context"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/op"
)

// obstructionTimeout is longer than the transition from the home screen to the app.
const obstructionTimeout = 6 * time.Second

// systemUIApp owns the lock screen and the notification shade, behind which an app still runs its bundle.
const systemUIApp = "com.android.systemui"

// obstructionMonitor tracks another app's window in front of an Android app that is starting.
type obstructionMonitor struct {
	window    devices.Window // zero while no other app's window is in front
	startTime time.Time
}

// checkFrontWindow reports a new window as progress, and returns an error once a window has stayed for
// obstructionTimeout. No other command can dismiss a dialog while a launch holds the device lock.
func (m *obstructionMonitor) checkFrontWindow(ctx context.Context, binding *binding.Binding, app devices.App) error {
	if binding.Device.Platform != devices.Android {
		return nil
	}
	screen, err := binding.Driver.GetScreen(ctx, binding.Device.ID)
	switch {
	case err != nil: // the launch does not depend on this check
	case screen.FrontWindow == nil || screen.FrontWindow.App == app.ID:
		m.window = devices.Window{}
	case *screen.FrontWindow != m.window:
		m.window = *screen.FrontWindow
		m.startTime = time.Now()
		op.ReportProgress(ctx, "a window of %s is in front of the app: %s", m.window.App, m.window.Title)
	case m.window.App != systemUIApp && time.Since(m.startTime) >= obstructionTimeout:
		return m.newError(binding, app)
	}
	return nil
}

// newError returns nil if no other app's window was in front at the last check.
func (m *obstructionMonitor) newError(binding *binding.Binding, app devices.App) error {
	if m.window == (devices.Window{}) {
		return nil
	}
	return ErrLaunchNotVerified.New("%s has not run its bundle on %s, where a window of %s is in front: %s", app.ID, binding.Device.ID, m.window.App, m.window.Title).
		WithNext("rnws screenshot; dismiss that window, then rnws app launch")
}
