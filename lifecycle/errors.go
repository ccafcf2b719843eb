package lifecycle

import "rnws/internal/apierror"

// These errors are returned when Metro is started, probed or stopped.
var (
	ErrStartFailed             = apierror.Define("METRO_START_FAILED", "Metro exited before it was ready, or served another project.", "rnws logs --source metro")
	ErrStartUnsupported        = apierror.Define("START_COMMAND_UNSUPPORTED", "The start command prevents rnws from setting Metro's port, or from removing a flag that opens a device.", "let the start script pass on NODE_OPTIONS, or use RCT_METRO_PORT in it")
	ErrStartTimeout            = apierror.Define("METRO_START_TIMEOUT", "Metro was not ready within the timeout, and was stopped.", "rnws logs --source metro, then rnws up --timeout 5m")
	ErrStopFailed              = apierror.Define("METRO_STOP_FAILED", "A process in Metro's process tree is still running after the last signal.", "rnws down --kill")
	ErrNotRunning              = apierror.Define("METRO_GONE", "The recorded Metro process is not running.", "rnws up")
	ErrNotResponding           = apierror.Define("METRO_NOT_ANSWERING", "Metro's process is running, but does not respond as this project's Metro.", "rnws restart")
	ErrExternal                = apierror.Define("METRO_EXTERNAL", "This Metro was not started by rnws, so rnws does not restart it.", "stop that Metro where it was started, then rnws up")
	ErrOptionsDiffer           = apierror.Define("METRO_OPTIONS_DIFFER", "Metro is already running with options that differ from the requested ones.", "rnws restart, with the new options")
	ErrWrongBind               = apierror.Define("METRO_WRONG_BIND", "Metro listened on a network address without --lan, or only on loopback with --lan.", "remove the host option from the start script, then rnws up")
	ErrWatchFoldersUnsupported = apierror.Define("WATCH_FOLDERS_UNSUPPORTED", "The start command does not allow rnws to add watch folders.", "add the directories to watchFolders in the project's Metro config")
	ErrInstallFailed           = apierror.Define("INSTALL_FAILED", "The package manager could not install the project's packages.", "fix the cause in the message, then rnws up --install")
)

// These errors are returned when a service is started or stopped.
var (
	ErrServiceStartFailed  = apierror.Define("SERVICE_START_FAILED", "A service exited before it was ready, or could not be started.", "rnws logs --source service")
	ErrServiceStartTimeout = apierror.Define("SERVICE_START_TIMEOUT", "A service was not ready within its timeout, and was stopped.", "rnws logs --source service")
	ErrServiceStopFailed   = apierror.Define("SERVICE_STOP_FAILED", "A service still has a process or an open port after its stop command and the last signal.", "stop the service yourself and repeat rnws down, or drop its record with rnws down --kill")
)
