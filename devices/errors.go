package devices

import "rnws/internal/apierror"

// Errors that drivers return.
var (
	ErrUnsupported  = apierror.Define("UNSUPPORTED_ON_PLATFORM", "The platform does not support the operation. The message names an alternative.", "select a device of another platform with --device; rnws devices lists them")
	ErrToolMissing  = apierror.Define("TOOL_MISSING", "A program that the platform requires, such as adb, xcrun or Chromium, was not found.", "install the program that the message names; rnws doctor lists the missing tools")
	ErrNotReady     = apierror.Define("DEVICE_NOT_READY", "The device is offline, unauthorized or shut down.", "rnws devices")
	ErrCommand      = apierror.Define("DEVICE_COMMAND_FAILED", "A command on the device or its tool failed, or its effect could not be verified.", "check the device with rnws devices, then try again")
	ErrNotInstalled = apierror.Define("APP_NOT_INSTALLED", "The project's app is not installed on the device.", "rnws up --device DEVICE")
	ErrCannotType   = apierror.Define("TEXT_NOT_TYPABLE", "The device's input method does not support a character in the text. Nothing was typed.", "type only ASCII text into this field")
	ErrNoTree       = apierror.Define("NATIVE_TREE_UNAVAILABLE", "The platform returned no accessibility tree. The screen is not necessarily blank.", "rnws screenshot")
)

// Errors for a name that does not select exactly one device.
var (
	ErrNotFound  = apierror.Define("DEVICE_NOT_FOUND", "No device has that id or name.", "rnws devices")
	ErrAmbiguous = apierror.Define("DEVICE_AMBIGUOUS", "Several devices match. Select one by its id.", "select one by its id with --device; rnws devices lists them")
)

// Errors for a session that may not use a device.
var (
	ErrHeld     = apierror.Define("DEVICE_HELD", "Another session holds the device, or is ahead in the queue for it.", "rnws bind DEVICE --wait")
	ErrNotBound = apierror.Define("DEVICE_NOT_BOUND", "The call requires a device that is bound for this project.", "rnws bind")
	ErrEnded    = apierror.Define("BINDING_ENDED", "The binding ended during the call, because of a release, a takeover, a disconnection or a reboot.", "rnws bind")
)

// ErrShuttingDown is the cause of a binding's context when the supervisor exits. The binding stays stored.
var ErrShuttingDown = ErrEnded.New("the supervisor is exiting; the next supervisor restores the binding").WithNext("rnws status")

// Errors for a browser in which the app's JavaScript cannot run.
var (
	ErrDialogOpen = apierror.Define("DIALOG_OPEN", "A browser dialog (alert, confirm, prompt or beforeunload) blocks the app's JavaScript until it is closed.", "rnws tap OK, or rnws tap Cancel")
	ErrLeftApp    = apierror.Define("PAGE_LEFT_APP", "The browser has navigated from the app to another origin.", "rnws key back, or rnws reload")
)
