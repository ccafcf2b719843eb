// Package devices defines the Driver interface that each platform implements, and the types that
// identify and select devices. Package inventory lists devices, and package binding assigns them to sessions.
package devices

import (
	"context"
	"encoding/json"
	"time"

	"rnws/workspace"
)

// Host is the kind of native program that runs a project's JavaScript.
type Host string

// The hosts.
const (
	ExpoGo    Host = "expo-go"
	DevClient Host = "dev-client"
	BareApp   Host = "bare"
	Browser   Host = "browser"
)

// App is a project's app on one device.
type App struct {
	ID     string `json:"id"`
	Host   Host   `json:"host"`
	Scheme string `json:"scheme,omitempty"` // the URL scheme of a development build
}

// AppState is the process state of an app.
type AppState struct {
	State string `json:"state"` // not-installed, stopped, background, foreground, or running if the platform reports no more detail
	PID   int    `json:"pid,omitempty"`
}

// Change is an undo record for one modification of a device. UndoChange must accept it in a later
// process, and even if the modification was never applied.
type Change struct {
	Kind string          `json:"kind"`
	Data json.RawMessage `json:"data"`
}

// JournalValue passes journal a Change of kind whose Data is the JSON encoding of value.
func JournalValue(journal func(Change) error, kind string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return journal(Change{Kind: kind, Data: data})
}

// LaunchRequest is the input of Driver.LaunchApp.
type LaunchRequest struct {
	Project workspace.Project
	App     App
	Port    int      // Metro's port
	Headed  bool     // show the browser's window
	Environ []string // the caller's environment, for programs that the driver starts

	Arguments  []LaunchArgument // intent extras on Android, process arguments on iOS; a browser ignores them
	InitialURL string           // a browser's first page, in a form that OpenURL accepts; other platforms ignore it

	// Journal durably records a change before it is made. Only the first change of each Kind is
	// stored, because that one has the original state.
	Journal func(Change) error
}

// LaunchArgument is a named value that the app's native code can read at startup.
type LaunchArgument struct {
	Name  string
	Value any // a bool, an int, an int64 or a float64 keeps its type on Android; anything else is passed as a string
}

// LogLine is one message of a device's native log.
type LogLine struct {
	Time    time.Time // converted to the host's clock
	Level   string    // debug, info, warn or error
	Tag     string
	Text    string // the complete message, even if the log splits it into lines
	IsCrash bool   // a crash or an ANR of the app
}

// Driver controls the devices of one platform. Every id parameter is a Device.ID from ListDevices.
// Each action verifies its effect before it returns.
type Driver interface {
	Display
	Platform() Platform

	// ListDevices returns all devices, including those that are shut down. ErrToolMissing implies an empty list.
	ListDevices(ctx context.Context) ([]Device, error)
	// WatchDevices calls onChange whenever the result of ListDevices or GetBootID may have changed, until
	// ctx is canceled. It continues after a restart of the platform's server.
	WatchDevices(ctx context.Context, onChange func())
	// BootDevice starts a Shutdown device and returns it in the Ready state, possibly with a new ID.
	BootDevice(ctx context.Context, id string, environ []string) (Device, error)
	// GetBootID returns a value that changes only when the device reboots.
	GetBootID(ctx context.Context, id string) (string, error)

	// FindApp returns the installed app that runs project.
	FindApp(ctx context.Context, id string, project workspace.Project, environ []string) (App, error)
	// LaunchApp stops the app if it is running, configures its Metro address, and starts it.
	LaunchApp(ctx context.Context, id string, launch LaunchRequest) error
	// UndoChange reverts change. Changes are undone newest first.
	UndoChange(ctx context.Context, id string, change Change) error

	StopApp(ctx context.Context, id string, app App) error
	InstallApp(ctx context.Context, id, path string) error
	// ListApps returns the IDs of the user-installed apps.
	ListApps(ctx context.Context, id string) ([]string, error)
	GetAppState(ctx context.Context, id string, app App) (AppState, error)
	OpenURL(ctx context.Context, id string, app App, url string) error
	// ChangePermission applies action, which is grant, revoke or reset, to permission.
	ChangePermission(ctx context.Context, id string, app App, action, permission string) error
	OpenDevMenu(ctx context.Context, id string, app App) error

	// WatchForNonce returns once it is watching the device's JavaScript log. It closes nonceLogged
	// if nonce appears in that log before ctx is canceled.
	WatchForNonce(ctx context.Context, id, nonce string) (nonceLogged <-chan struct{}, err error)
	// StreamLogs emits the app's native log, without console messages, from position (0 is the current
	// time) until ctx is canceled. No line is lost or repeated when the app restarts or the device
	// reconnects. The position passed to emit resumes after those lines, even in a later process.
	StreamLogs(ctx context.Context, id string, app App, position int64, emit func(lines []LogLine, position int64)) error
}
