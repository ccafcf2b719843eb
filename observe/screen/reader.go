package screen

import (
	"context"
	"errors"
	"fmt"
	"time"

	"rnws/devices"
	"rnws/internal/panics"
	"rnws/observe/inject"
	"rnws/observe/jsruntime"
)

// screenReader reads snapshots from the app and the device, and finds targets in them.
type screenReader struct {
	env Env
	app *jsruntime.Client // nil until resolved, and again after a failed call
}

// getDriver returns the driver and the device ID. The driver is nil if only the app's JavaScript is reachable.
func (sr *screenReader) getDriver() (devices.Driver, string) {
	binding := sr.env.Binding()
	if binding != nil && binding.Driver != nil {
		return binding.Driver, binding.Device.ID
	}
	return nil, ""
}

// getPlatform returns "" if no device is bound.
func (sr *screenReader) getPlatform() devices.Platform {
	binding := sr.env.Binding()
	if binding != nil {
		return binding.Device.Platform
	}
	return ""
}

// getDevice returns the device to which timeline events are attributed.
func (sr *screenReader) getDevice() devices.Device {
	binding := sr.env.Binding()
	if binding != nil {
		return binding.Device
	}
	if sr.app != nil {
		return sr.app.Device()
	}
	return devices.Device{}
}

// Read returns a snapshot of React's tree, or of the native tree if another window is in front.
func (sr *screenReader) Read(ctx context.Context) (*Snapshot, error) {
	return sr.readSnapshot(ctx, false)
}

// ReadNative is like Read, but adds the elements that only the native tree contains. It may take seconds.
func (sr *screenReader) ReadNative(ctx context.Context) (*Snapshot, error) {
	return sr.readSnapshot(ctx, true)
}

func (sr *screenReader) readSnapshot(ctx context.Context, includesNative bool) (*Snapshot, error) {
	var appErr error
	if sr.app == nil || sr.app.CheckRunAlive() != nil {
		sr.app, appErr = sr.env.ResolveRuntime(ctx)
	}
	driver, id := sr.getDriver()
	if driver == nil && appErr != nil {
		return nil, appErr
	}
	if driver == nil && includesNative {
		return nil, devices.ErrUnsupported.New("no native tree is available on %s: rnws can reach only the app's JavaScript", sr.getDevice())
	}
	r, screen, appErr, err := sr.readAppAndDevice(ctx, appErr)
	if appErr != nil && (driver == nil || ctx.Err() != nil || isFatalReadError(appErr, includesNative)) {
		return nil, appErr
	}
	snapshot := &Snapshot{Screen: screen}
	if err := sr.setAbsenceReason(ctx, snapshot, r, appErr, err); err != nil {
		return nil, err
	}
	isReact := snapshot.absenceReason == ""
	var barOccluders []occluder
	if isReact {
		snapshot = r.buildSnapshot(screen)
		barOccluders = sr.addNativeBars(ctx, snapshot, r)
	}
	if includesNative || !isReact && snapshot.absenceState != NotRunning {
		nodes, err := driver.GetNativeTree(ctx, id)
		if err != nil && (includesNative || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			snapshot.absenceReason += "; the native tree is unavailable: " + err.Error()
		}
		snapshot.addNativeNodes(nodes)
	}
	sr.env.Screens().assignRefs(snapshot)
	if isReact {
		snapshot.evaluateTouchability(append(r.listOccluders(snapshot), barOccluders...))
	} else {
		snapshot.evaluateTouchability(nil)
	}
	return snapshot, nil
}

// isFatalReadError reports whether appErr fails a read even though the native tree may be available.
func isFatalReadError(appErr error, includesNative bool) bool {
	return errors.Is(appErr, jsruntime.ErrEvalThrew) || !includesNative && errors.Is(appErr, jsruntime.ErrPaused)
}

// readAppAndDevice reads React's tree and the device's screen metrics concurrently.
func (sr *screenReader) readAppAndDevice(ctx context.Context, resolveErr error) (r *reading, screen devices.Screen, appErr, err error) {
	const readTimeout = 8 * time.Second // a suspended or paused app never responds
	readCtx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var measurement panics.FanOut
	measurement.Go(func() {
		driver, id := sr.getDriver()
		if driver != nil {
			screen, err = driver.GetScreen(ctx, id)
			if sr.isOtherAppInFront(screen) {
				cancel()
			}
		}
	})
	r = &reading{platform: sr.getPlatform()}
	appErr = resolveErr
	if appErr == nil {
		r.Screen, appErr = inject.ReadScreen(readCtx, sr.app)
		if appErr != nil {
			sr.app = nil
		}
	}
	measurement.Wait()
	if driver, id := sr.getDriver(); driver != nil && jsruntime.IsPageBlocked(appErr) { // the first measurement may predate the dialog or navigation that blocks the page
		screen, err = driver.GetScreen(ctx, id)
	}
	return r, screen, appErr, err
}

func (sr *screenReader) isOtherAppInFront(screen devices.Screen) bool {
	app := sr.env.Binding().App()
	return screen.FrontWindow != nil && app.ID != "" && app.Host != devices.Browser && screen.FrontWindow.App != app.ID
}

// setAbsenceReason records in snapshot why React's tree is not displayed, if that is the case.
func (sr *screenReader) setAbsenceReason(ctx context.Context, snapshot *Snapshot, r *reading, appErr, screenErr error) error {
	driver, id := sr.getDriver()
	if driver == nil {
		return nil
	}
	isObscured := sr.isOtherAppInFront(snapshot.Screen)
	if appErr != nil || isObscured {
		app, err := sr.env.Binding().GetOrFindApp(ctx, sr.env.Project(), sr.env.Caller().Environ)
		state := devices.AppState{State: "not-installed"}
		if err == nil {
			state, err = driver.GetAppState(ctx, id, app)
		}
		if err != nil && !errors.Is(err, devices.ErrNotInstalled) {
			return err
		}
		if state.State == "stopped" || state.State == "not-installed" {
			snapshot.absenceState = NotRunning
			snapshot.absenceReason = "the app is " + state.State
			return nil
		}
	}
	frontWindow := snapshot.Screen.FrontWindow
	switch {
	case screenErr != nil:
		return screenErr
	case frontWindow != nil && frontWindow.Page != (devices.PageState{}):
		snapshot.setPageState(frontWindow.Page)
	case isObscured:
		snapshot.absenceState = Background
		snapshot.absenceReason = frontWindow.App + " is in front"
	case errors.Is(appErr, jsruntime.ErrWrongDevice):
		return appErr
	case errors.Is(appErr, jsruntime.ErrPaused):
		snapshot.absenceState = Paused
		snapshot.absenceReason = pausedEvidence
	case appErr != nil:
		snapshot.absenceState = Loading
		snapshot.absenceReason = fmt.Sprint("the app is running, but its JavaScript does not respond: ", appErr)
	case frontWindow == nil && (r.AppState == "background" || r.AppState == "inactive"):
		snapshot.absenceState = Background
		snapshot.absenceReason = "the app's AppState is " + r.AppState
	case frontWindow != nil && frontWindow.IsDialog && !r.hasSecondaryWindow():
		snapshot.absenceReason = "a native dialog is in front"
	}
	return nil
}

func (sr *screenReader) getInputTraits() devices.InputTraits {
	driver, _ := sr.getDriver()
	return devices.GetInputTraits(driver)
}
