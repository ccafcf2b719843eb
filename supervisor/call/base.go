package call

import (
	"context"

	"rnws/devices/binding"
	"rnws/supervisor/project"
)

// RunOnBase calls use with a Context for the project as of commit, which has the call's device and session. The call
// must have required its device.
func (c *Context) RunOnBase(ctx context.Context, commit string, use func(context.Context, *Context) error) error {
	request := project.BaseRequest{Commit: commit, Binding: c.binding, Environ: c.caller.Environ}
	return c.project.RunOnBase(ctx, request, func(ctx context.Context, base *project.Project, baseBinding *binding.Binding) error {
		baseCall := New(c.resolver, c.registry, c.operation, c.caller)
		baseCall.project = base
		baseCall.session = c.session
		baseCall.binding = baseBinding
		ctx, finish := baseCall.Begin(ctx)
		defer finish()
		if err := baseCall.RequireMetro(ctx); err != nil {
			return err
		}
		return use(ctx, baseCall)
	})
}
