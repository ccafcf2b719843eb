package jsruntime

import (
	"errors"

	"rnws/devices"
	"rnws/internal/apierror"
)

// Errors from resolving a runtime or calling it.
var (
	ErrNoRuntime      = apierror.Define("NO_RUNTIME", "No app of this project is connected to its Metro.", "rnws up --device DEVICE, or rnws up --web")
	ErrAmbiguous      = apierror.Define("RUNTIME_AMBIGUOUS", "Several apps are connected, and no binding selects one of them.", "select one app with --device; rnws status lists them")
	ErrDisconnected   = apierror.Define("RUNTIME_LOST", "The app exited or disconnected during the call. The call is not retried.", "rnws errors, then rnws app launch")
	ErrReloaded       = apierror.Define("RUNTIME_RELOADED", "The app reloaded during the call. The call is not retried.", "run the command again")
	ErrUnresponsive   = apierror.Define("RUNTIME_UNRESPONSIVE", "The call timed out: the app is busy, paused or still loading, or a promise has not settled.", "pass a longer --timeout, or rnws reload")
	ErrCannotEvaluate = apierror.Define("RUNTIME_CANNOT_EVALUATE", "The runtime does not support evaluating JavaScript for a debugger.", "launch a development build that uses Hermes")
	ErrWrongDevice    = apierror.Define("RUNTIME_MISPLACED", "The runtime is on a different device than the call was authorized for. No code ran.", "rnws status")
	ErrIDCollision    = apierror.Define("RUNTIME_ID_SHARED", "Two devices report the same id to Metro, as cloned emulators do, so their apps cannot be distinguished.", "stop one of the cloned emulators, or wipe its data")
	ErrEvalThrew      = apierror.Define("EVAL_THREW", "The code threw, or its promise was rejected. The message comes from the app.", "correct the expression, and run it again")
	ErrNotReloaded    = apierror.Define("RELOAD_NOT_CONFIRMED", "A reload was requested, but no new run of the bundle was detected.", "rnws app restart")
	ErrPaused         = apierror.Define("APP_PAUSED", "The app is paused in the debugger.", "rnws debug resume")
)

var errBundleNotRunning = errors.New("the bundle has not run yet")

// IsPageBlocked reports whether err means that a dialog or a foreign origin prevents a browser app from running.
func IsPageBlocked(err error) bool {
	return errors.Is(err, devices.ErrDialogOpen) || errors.Is(err, devices.ErrLeftApp)
}

func newDisconnectedError(device devices.Device) error {
	return ErrDisconnected.New("the app on %s is no longer connected", device.Label()).WithNext("rnws logs --level warn")
}
