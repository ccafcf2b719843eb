package supervisor

import (
	"context"

	"rnws/observe/diff"
	"rnws/supervisor/call"
	"rnws/workspace"
)

func (e *environment) Home() workspace.Home { return e.Registry().GetHome() }

func (e *environment) IsDeviceCreated() bool { return e.Registry().Bindings.IsCreated(e.Binding()) }

func (e *environment) ListLocalValues() map[string]string { return e.ActiveProject().ListLocalValues() }

func (e *environment) RunOnBase(ctx context.Context, commit string, use func(context.Context, diff.Side) error) error {
	return e.Context.RunOnBase(ctx, commit, func(ctx context.Context, baseCall *call.Context) error { return use(ctx, e.withCall(baseCall)) })
}
