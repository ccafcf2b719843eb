package call

import (
	"context"

	"rnws/internal/op"
	"rnws/supervisor/api"
)

// wakeProject wakes the call's project if it is suspended. A call that has no environment fails with api.ErrSuspended
// instead, and its client repeats it with api.Request.ShouldWake, which has its own timeout.
//
// Only the first call of wakeProject has an effect. Later the call may hold a device's lock, which a wake needs.
func (c *Context) wakeProject(ctx context.Context) error {
	if c.hasCheckedSuspension || c.IsDashboardPoll() {
		return nil
	}
	if c.caller.Environ == nil && c.project.NeedsWake() {
		return c.project.NewSuspendedError()
	}
	c.hasCheckedSuspension = true
	if c.isEndlessStream {
		c.cleanups = append(c.cleanups, c.project.BeginUse())
	}
	return c.project.Wake(ctx, c.caller.Environ)
}

// WakeBeforeCall wakes the project that the operation requires, if any.
func (c *Context) WakeBeforeCall(ctx context.Context) error {
	if c.operation.Requires < op.Project {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, api.WakeTimeout)
	defer cancel()
	info, err := c.ResolveProject(c.caller.Project)
	if err != nil {
		return err
	}
	p, err := c.registry.Open(info)
	if err != nil {
		return err
	}
	return p.Wake(ctx, c.caller.Environ)
}
