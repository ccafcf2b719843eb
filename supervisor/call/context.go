// Package call owns the state of one call: the project, Metro, binding and runtime that it
// resolves to, and the authorization to use them.
package call

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/op"
	"rnws/internal/redact"
	"rnws/lifecycle"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
	"rnws/supervisor/api"
	"rnws/supervisor/project"
	"rnws/workspace"
)

// Context is the state of one call. Only its artifact list is safe for concurrent use.
type Context struct {
	resolver  *workspace.Resolver
	registry  *project.Registry // nil in the caller's process, where only local operations run
	operation *op.Operation
	caller    op.Caller

	openedProjects []*project.Project // the call is recorded in each of their timelines

	// Each of these fields is set only if the operation requires it.
	project   *project.Project
	session   binding.Session
	metro     lifecycle.Status // the Metro status when the call first resolved it
	selection devices.Selection
	binding   *binding.Binding
	runtime   *jsruntime.Client

	hasCheckedSuspension bool // see wakeProject
	isEndlessStream      bool

	cancel   context.CancelCauseFunc
	cleanups []func()

	artifactsMu   sync.Mutex
	artifactNames []string
}

// New returns the state of a call that has resolved nothing yet.
func New(resolver *workspace.Resolver, registry *project.Registry, operation *op.Operation, caller op.Caller) *Context {
	return &Context{resolver: resolver, registry: registry, operation: operation, caller: caller}
}

// DecodeInput validates args and returns the handler's input. It also applies the input's
// overrides of the operation's effect and of the caller's device.
func (c *Context) DecodeInput(args op.Args) (any, error) {
	input, err := c.operation.Decode(args)
	if err != nil {
		return nil, err
	}
	c.operation = c.operation.ResolveEffect(input)
	if argument, ok := input.(op.DeviceArgument); ok {
		c.caller.Device = argument.GetDeviceName(c.caller)
	}
	return input, nil
}

// Begin returns a context that is also canceled when the call's binding ends. The caller must
// call finish, which releases the device locks that the call has acquired.
func (c *Context) Begin(parent context.Context) (ctx context.Context, finish func()) {
	_, hasDeadline := parent.Deadline()
	c.isEndlessStream = c.operation.IsStreaming && !hasDeadline
	ctx, c.cancel = context.WithCancelCause(parent)
	return ctx, func() {
		c.cancel(nil)
		for _, cleanup := range c.cleanups {
			cleanup()
		}
	}
}

// Operation returns the operation, with the effect that applies to the call's input.
func (c *Context) Operation() *op.Operation { return c.operation }

// Caller returns the caller.
func (c *Context) Caller() op.Caller { return c.caller }

// Registry returns the supervisor's open projects.
func (c *Context) Registry() *project.Registry { return c.registry }

// ActiveProject returns the project that the operation requires, or nil.
func (c *Context) ActiveProject() *project.Project { return c.project }

// OpenedProjects returns every project that the call has passed to OpenProject.
func (c *Context) OpenedProjects() []*project.Project { return c.openedProjects }

// Project returns the description of ActiveProject.
func (c *Context) Project() workspace.Project { return c.project.Info() }

// Session returns the caller's session in ActiveProject.
func (c *Context) Session() binding.Session { return c.session }

// Binding returns the call's binding. It is nil unless the operation needs a device, or has
// resolved a runtime in a project with a bound device.
func (c *Context) Binding() *binding.Binding { return c.binding }

// Runtime returns the result of the last ResolveRuntime, or nil.
func (c *Context) Runtime() *jsruntime.Client { return c.runtime }

// DeviceSelection returns the devices that the caller named. It is set if op.Spec.AcceptsDevice is.
func (c *Context) DeviceSelection() devices.Selection { return c.selection }

// DeviceFilter returns the timeline filter for DeviceSelection.
func (c *Context) DeviceFilter() timeline.DeviceFilter { return c.project.NewDeviceFilter(c.selection) }

// CanReload reports whether the call's session may reload the resolved runtime.
func (c *Context) CanReload() bool { return c.binding == nil || c.binding.IsOwnedBy(c.session) }

// IsDashboardPoll reports whether the call is a read with which the dashboard refreshes itself. Such a
// call is not session activity, and is not recorded, because it would flood the timeline.
func (c *Context) IsDashboardPoll() bool {
	return c.caller.Frontend == op.Dashboard && c.operation.Effect == op.Read
}

// Redactor returns the redactor of the call's project. Unless the call has exactly one project
// it returns nil, which applies only the built-in rules.
func (c *Context) Redactor() *redact.Redactor {
	switch {
	case c.project != nil:
		return c.project.Timeline.Redactor()
	case len(c.openedProjects) == 1:
		return c.openedProjects[0].Timeline.Redactor()
	default:
		return nil
	}
}

// Target returns the call's project, port and device. It is nil for an operation that selects its own projects.
func (c *Context) Target() *api.Target {
	if c.project == nil {
		return nil
	}
	info := c.project.Info()
	target := &api.Target{Project: info.FullName(), Root: info.Root, Port: c.metro.Port}
	if c.runtime != nil {
		target.Device = c.runtime.ShortDeviceName()
	} else if c.binding != nil {
		target.Device = c.binding.Device.ID
	}
	return target
}

// NewArtifact creates an empty artifact file, named as by os.CreateTemp, and adds it to ArtifactNames.
func (c *Context) NewArtifact(pattern string) (*os.File, error) {
	file, err := c.project.NewArtifact(pattern)
	if err == nil {
		c.addArtifactNames(filepath.Base(file.Name()))
	}
	return file, err
}

// ArtifactNames returns the file names of the artifacts that the call has created.
func (c *Context) ArtifactNames() []string {
	c.artifactsMu.Lock()
	defer c.artifactsMu.Unlock()
	return slices.Clone(c.artifactNames)
}

func (c *Context) addArtifactNames(names ...string) {
	c.artifactsMu.Lock()
	defer c.artifactsMu.Unlock()
	c.artifactNames = append(c.artifactNames, names...)
}
