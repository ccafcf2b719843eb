package supervisor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/internal/redact"
	"rnws/locks"
	"rnws/observe/flow"
	"rnws/observe/verify"
	"rnws/supervisor/api"
	"rnws/supervisor/call"
	"rnws/supervisor/dashboard"
	"rnws/supervisor/project"
	"rnws/workspace"
)

// Executor runs every call: it resolves and authorizes the targets, runs the handler with a
// timeout, checks that the targets are unchanged, redacts the result and records the call.
type Executor struct {
	resolver *workspace.Resolver

	// These fields are nil in the caller's process, where only local operations run.
	projects  *project.Registry
	dashboard *dashboard.Dashboard
	exit      func()
}

// Execute runs one call. It passes each intermediate frame to send, and returns the last frame.
func (e *Executor) Execute(ctx context.Context, operation *op.Operation, request api.Request, send func(api.Frame) error) api.Frame {
	startTime := time.Now()
	env := &environment{Context: call.New(e.resolver, e.projects, operation, request.Caller), dashboard: e.dashboard}
	writer := &responseWriter{call: env.Context, isJSON: request.IsJSON, send: send}

	var output op.Output
	err := panics.Try(func() (err error) {
		output, err = runHandler(op.WithReporter(ctx, writer), env, request)
		return err
	})
	cause := context.Cause(ctx)
	if errors.Is(cause, api.ErrLost) && errors.Is(err, context.Canceled) {
		err = cause
	}
	if err == nil {
		output = redact.Value(env.Redactor(), output)
	}
	lastFrame := writer.finishResponse(output, err)
	recordCall(env.Context, request.Args, output, lastFrame, time.Since(startTime))
	if env.isExitRequested {
		lastFrame.ExitingProcess = identifySelf()
		e.exit()
	}
	return lastFrame
}

func identifySelf() *locks.Identity {
	identity, _ := locks.Identify(os.Getpid()) // cannot fail for a running process
	return &identity
}

func runHandler(ctx context.Context, env *environment, request api.Request) (op.Output, error) {
	input, err := env.DecodeInput(request.Args)
	if err == nil && request.ShouldWake {
		err = env.WakeBeforeCall(ctx)
	}
	if err != nil {
		return nil, err
	}
	operation := env.Operation()
	timeout := operation.GetTimeout(input)
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	ctx, finish := env.Begin(ctx)
	defer finish()

	if operation.HasLocalFile(request.Args) {
		return operation.Run(ctx, env, input)
	}
	defer warnAboutProject(ctx, env.Context)
	if err := env.ResolveRequirements(ctx); err != nil {
		return nil, cmp.Or(env.CheckBinding(), err)
	}
	defer warnIfCodeIsStale(ctx, env.Context)
	if env.Runtime() != nil && operation.Effect != op.Read {
		env.Network().SyncRules(ctx, env.Runtime()) // an action must run under the rules that `net` lists
	}
	if operation.Tool == flow.Run.Tool || operation.Name == verify.Verify.Name {
		ctx = flow.WithObserver(ctx, verify.RecordFlow)
	}
	output, err := operation.Run(ctx, env, input)
	// A replaced Metro or an ended binding invalidates the output, and takes precedence over err.
	if err := cmp.Or(env.CheckTargets(), err); err != nil {
		return nil, err
	}
	return output, env.CheckRuntime()
}

// warnAboutProject warns of a suspended Metro, which causes timeouts and missing events, and of
// network rules that have expired.
func warnAboutProject(ctx context.Context, c *call.Context) {
	p := c.ActiveProject()
	if p == nil {
		return
	}
	if err := p.Metro.CheckNotSuspended(); err != nil {
		op.Warn(ctx, "%v; %s", err, apierror.From(err).Next)
	}
	if !c.IsDashboardPoll() {
		p.Network.WarnOfEndedRules(ctx, func() string { return c.Session().Name })
	}
}

// warnIfCodeIsStale also applies to failed calls, because stale code is a common cause of failure.
func warnIfCodeIsStale(ctx context.Context, c *call.Context) {
	if c.Runtime() != nil && ctx.Err() == nil {
		c.ActiveProject().Freshness.WarnIfStale(ctx, c.Runtime())
	}
}
