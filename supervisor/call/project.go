package call

import (
	"cmp"
	"context"

	"rnws/devices/binding"
	"rnws/internal/op"
	"rnws/observe/jsruntime"
	"rnws/supervisor/project"
	"rnws/workspace"
)

// ResolveRequirements resolves what the operation's Spec requires, in the order project, Metro, device, runtime.
func (c *Context) ResolveRequirements(ctx context.Context) error {
	requirement := c.operation.Requires
	if requirement < op.Project {
		return nil
	}
	info, err := c.ResolveProject(c.caller.Project)
	if err != nil {
		return err
	}
	c.project, err = c.OpenProject(info)
	if err != nil {
		return err
	}
	c.session = binding.GetCallerSession(c.caller, info)
	if c.operation.NeedsDevice { // the device may be one that a wake starts
		if err := c.wakeProject(ctx); err != nil {
			return err
		}
	}
	if requirement >= op.Metro {
		if err := c.RequireMetro(ctx); err != nil {
			return err
		}
	}
	if c.operation.AcceptsDevice {
		if err := c.resolveSelection(ctx); err != nil {
			return err
		}
	}
	if c.operation.NeedsDevice {
		if err := c.RequireDevice(ctx); err != nil {
			return err
		}
	}
	if requirement >= op.Runtime {
		_, err = c.ResolveRuntime(ctx)
	}
	return err
}

// ResolveProject returns the project that selector names, relative to the caller's directory.
func (c *Context) ResolveProject(selector string) (workspace.Project, error) {
	info, err := c.resolver.Resolve(c.caller.Dir, selector)
	if err != nil {
		return info, err
	}
	return info, c.newAuthorizer().authorizeSelector(selector, info, c.listRunningProjects)
}

func (c *Context) listRunningProjects() (runningProjects []workspace.Project) {
	for _, p := range c.registry.ListProjects() {
		if p.IsUp() {
			runningProjects = append(runningProjects, p.Info())
		}
	}
	return runningProjects
}

// OpenProject opens a project and adds it to OpenedProjects, so that the call is recorded in its timeline.
func (c *Context) OpenProject(info workspace.Project) (*project.Project, error) {
	p, err := c.registry.Open(info)
	if err != nil {
		return nil, err
	}
	switch {
	case c.IsDashboardPoll(), c.operation.Effect == op.Read && c.operation.Requires == op.Nothing: // such as `status`, which tools poll
	case c.isEndlessStream: // `logs --follow` must not prevent a suspend
		p.MarkUsed()
	default:
		c.cleanups = append(c.cleanups, p.BeginUse())
	}
	c.openedProjects = append(c.openedProjects, p)
	return p, nil
}

// RequireMetro wakes a suspended project, and fails unless its Metro is ready. A handler calls it if it must validate
// its input first.
func (c *Context) RequireMetro(ctx context.Context) error {
	_, err := c.resolveMetro(ctx)
	return err
}

func (c *Context) resolveMetro(ctx context.Context) (*jsruntime.Manager, error) {
	if err := c.wakeProject(ctx); err != nil {
		return nil, err
	}
	status, manager, err := c.project.GetReadyMetro(ctx)
	if err == nil && c.metro.Instance == "" {
		c.metro = status
	}
	return manager, err
}

// CheckTargets returns an error if the call's binding has ended or its Metro has been replaced.
func (c *Context) CheckTargets() error {
	return cmp.Or(c.CheckBinding(), c.checkMetro())
}

func (c *Context) checkMetro() error {
	if c.metro.Instance == "" {
		return nil
	}
	return c.newAuthorizer().checkMetroUnchanged(c.metro, c.project.Status())
}

// CheckRuntime returns an error if the call's runtime has been replaced or has disconnected.
func (c *Context) CheckRuntime() error {
	if c.runtime == nil {
		return nil
	}
	return c.newAuthorizer().checkRuntimeUnchanged(c.runtime.CheckRunAlive)
}

func (c *Context) newAuthorizer() authorizer {
	result := authorizer{spec: c.operation.Spec, frontend: c.caller.Frontend, session: c.session}
	if c.registry != nil {
		result.bindings = c.registry.Bindings
	}
	return result
}
