package supervisor

import (
	"context"

	"rnws/internal/op"
	"rnws/supervisor/api"
	"rnws/workspace"
)

// Dispatcher routes the calls of a front end. It runs local operations in its own process,
// and sends all others to the supervisor.
type Dispatcher struct {
	localExecutor Executor
	client        *api.Client
}

// NewDispatcher returns a Dispatcher for the supervisor of home.
func NewDispatcher(home workspace.Home) *Dispatcher {
	return &Dispatcher{localExecutor: Executor{resolver: workspace.NewResolver()}, client: api.NewClient(home)}
}

// Call passes each intermediate frame to onFrame, and returns the last frame.
func (d *Dispatcher) Call(ctx context.Context, operation *op.Operation, request api.Request, onFrame func(api.Frame)) api.Frame {
	if !operation.RunsLocally(request.Args) {
		return d.client.Call(ctx, operation, request, onFrame)
	}
	return d.localExecutor.Execute(ctx, operation, request, func(frame api.Frame) error {
		onFrame(frame)
		return ctx.Err()
	})
}
