package call

import (
	"cmp"
	"context"
	"errors"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/observe/jsruntime"
)

// resolveSelection resolves the caller's device name, once per call.
func (c *Context) resolveSelection(ctx context.Context) error {
	if c.selection.Name != "" {
		return nil
	}
	selection, err := c.project.ResolveDevice(ctx, c.caller.Device)
	if err == nil {
		c.selection = selection
	}
	return err
}

// acquireBinding sets c.binding, unless the project has no binding. An action also acquires
// the device's action lock until the call finishes.
func (c *Context) acquireBinding(ctx context.Context) error {
	if c.binding != nil {
		return nil
	}
	if err := c.resolveSelection(ctx); err != nil {
		return err
	}
	binding, err := c.newAuthorizer().selectBinding(c.project.Info(), c.selection)
	if binding == nil {
		return err
	}
	c.binding = binding
	stopWatching := context.AfterFunc(binding.Context(), func() { c.cancel(context.Cause(binding.Context())) })
	c.cleanups = append(c.cleanups, func() { stopWatching() })
	if !c.IsDashboardPoll() {
		c.cleanups = append(c.cleanups, binding.BeginActivity(c.session))
	}
	if c.operation.Effect == op.Read || c.operation.IsConcurrent {
		return nil
	}
	unlock, err := binding.LockActions(ctx)
	if err == nil {
		c.cleanups = append(c.cleanups, unlock)
	}
	return err
}

// RequireDevice sets Binding, and fails unless its device is ready and has a driver.
// A handler calls it if only some of its inputs need a device.
func (c *Context) RequireDevice(ctx context.Context) error {
	if err := c.wakeProject(ctx); err != nil {
		return err
	}
	if err := c.acquireBinding(ctx); err != nil {
		return err
	}
	switch {
	case c.binding == nil:
		return binding.NewNoBindingError(c.project.Info())
	case c.binding.Driver == nil:
		return devices.ErrUnsupported.New("rnws cannot drive %s, only the app's JavaScript on it", c.binding.Device.Label()).
			WithNext("bind an Android device that adb lists, an iOS simulator or the browser")
	default:
		return c.registry.Bindings.Inventory.GetCurrent(c.binding.Device).RequireReady()
	}
}

// ResolveRuntime returns the runtime that the call may use. A handler calls it if the runtime is
// optional, or after replacing it. Binding is set even if no runtime is connected.
func (c *Context) ResolveRuntime(ctx context.Context) (*jsruntime.Client, error) {
	c.runtime = nil
	manager, metroErr := c.resolveMetro(ctx)
	bindingErr := c.acquireBinding(ctx)
	err := cmp.Or(metroErr, bindingErr)
	switch {
	case err != nil:
	case c.binding != nil:
		c.runtime, err = c.resolveBoundRuntime(ctx, manager)
	default:
		c.runtime, err = c.resolveUnboundRuntime(ctx, manager)
	}
	return c.runtime, err
}

func (c *Context) resolveBoundRuntime(ctx context.Context, manager *jsruntime.Manager) (*jsruntime.Client, error) {
	runtime, err := manager.ResolveRuntimeOnDevice(ctx, c.binding.Device, c.binding.App().ID)
	if !errors.Is(err, jsruntime.ErrNoRuntime) {
		return runtime, err
	}
	description := c.registry.FindForeignMetro(c.binding)
	if description != "" {
		return nil, jsruntime.ErrNoRuntime.New("%s", description).WithNext("rnws app launch")
	}
	device := c.registry.Bindings.Inventory.GetCurrent(c.binding.Device)
	if c.binding.Driver != nil && device.State != devices.Ready {
		return nil, device.RequireReady()
	}
	return nil, err
}

func (c *Context) resolveUnboundRuntime(ctx context.Context, manager *jsruntime.Manager) (*jsruntime.Client, error) {
	runtime, err := manager.ResolveOnlyRuntime(ctx, c.selection)
	if err != nil {
		return nil, err
	}
	if err := c.newAuthorizer().authorizeUnboundRuntime(c.project.Info(), runtime.Device()); err != nil {
		return nil, err
	}
	return runtime, nil
}

// CheckBinding returns the reason if the call's binding has ended.
func (c *Context) CheckBinding() error {
	if c.binding == nil {
		return nil
	}
	return context.Cause(c.binding.Context())
}

// Lifetimes returns the contexts that limit background work started by this call.
func (c *Context) Lifetimes() binding.Lifetimes {
	ownerCtx := context.Background()
	manager := c.project.RuntimeManager()
	if c.binding != nil {
		ownerCtx = c.binding.Context()
	} else if manager != nil {
		ownerCtx = manager.Context()
	}
	return c.registry.Bindings.GetLifetimes(ownerCtx, c.session)
}

// Fork returns a Context with the same project and binding, for an optional read. The Metro and
// runtime that the fork resolves do not become targets of c. The call must have a binding.
func (c *Context) Fork() *Context {
	fork := c.newChild()
	fork.selection = c.selection
	fork.binding = c.binding
	fork.runtime = c.runtime
	return fork
}

func (c *Context) newChild() *Context {
	child := New(c.resolver, c.registry, c.operation, c.caller)
	child.project = c.project
	child.session = c.session
	child.metro = c.metro
	child.hasCheckedSuspension = c.hasCheckedSuspension
	return child
}

// RunPerDevice calls handler concurrently for the named device, or else for every device of the
// session. Each gets its own Context, so that losing one device cancels only its handler.
func (c *Context) RunPerDevice(ctx context.Context, handler func(context.Context, *Context) error) error {
	if err := c.wakeProject(ctx); err != nil {
		return err
	}
	var deviceNames []string
	for _, binding := range c.project.Bindings() {
		if binding.IsOwnedBy(c.session) {
			deviceNames = append(deviceNames, binding.Device.ID)
		}
	}
	if c.caller.Device != "" || len(deviceNames) == 0 {
		deviceNames = []string{c.caller.Device}
	}
	errs := make([]error, len(deviceNames))
	var tasks panics.FanOut
	for i, deviceName := range deviceNames {
		child := c.newChild()
		child.caller.Device = deviceName
		tasks.Go(func() {
			errs[i] = panics.Try(func() error { return child.runOnDevice(ctx, handler) })
			c.addArtifactNames(child.ArtifactNames()...)
		})
	}
	tasks.Wait()
	return errors.Join(errs...)
}

func (c *Context) runOnDevice(ctx context.Context, handler func(context.Context, *Context) error) error {
	ctx, finish := c.Begin(ctx)
	defer finish()
	if err := c.RequireDevice(ctx); err != nil {
		return err
	}
	return handler(ctx, c)
}
