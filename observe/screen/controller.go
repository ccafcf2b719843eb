package screen

import (
	"context"
	"slices"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/op"
	"rnws/observe/errorlog"
	"rnws/observe/jsruntime"
	"rnws/observe/network"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
	"rnws/workspace"
)

// Env is the part of a call's environment that a Controller needs. An operation that sends input must set NeedsDevice,
// and should replace op.Runtime, since a touch may terminate the app.
type Env interface {
	Caller() op.Caller
	Session() binding.Session
	Project() workspace.Project
	Binding() *binding.Binding
	ResolveRuntime(ctx context.Context) (*jsruntime.Client, error)
	LoadSourceMap(ctx context.Context) (*sourcemap.Symbolicator, error)
	Timeline() *timeline.Log
	ErrorMapper() *errorlog.Mapper
	Network() *network.Monitor
	Screens() *Tracker
}

// Controller performs actions on a device's screen for one call and records them in the timeline. It is not safe for
// concurrent use.
type Controller struct {
	*screenReader
	toucher *touchSender
	typer   *textTyper
}

// NewController returns a Controller for the call's device.
func NewController(env Env) *Controller {
	reader := &screenReader{env: env}
	toucher := &touchSender{reader}
	return &Controller{screenReader: reader, toucher: toucher, typer: &textTyper{screenReader: reader, toucher: toucher}}
}

// hasSecondaryWindow reports whether React renders into a window in front of the app's main window.
func (r *reading) hasSecondaryWindow() bool {
	return slices.ContainsFunc(r.Windows[min(1, len(r.Windows)):], func(window devices.Rect) bool { return window.Width*window.Height > 0 })
}

// SwapLastShown records snapshot as the last one shown to this session, and returns the previous one or nil.
func (c *Controller) SwapLastShown(snapshot *Snapshot) *Snapshot {
	return c.env.Screens().swapLastShown(viewerKey{c.env.Session().Key, c.getDevice().Key()}, snapshot)
}
