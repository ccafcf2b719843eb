package verify

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/lifecycle/bundle"
	"rnws/observe/app"
	"rnws/observe/inject"
	"rnws/observe/jsruntime"
	"rnws/observe/wait"
)

const (
	freshTimeout = "30s"
	flushTimeout = 5 * time.Second
)

// runOperation runs another operation's handler in the call's environment, with that operation's timeout.
func runOperation[Output op.Output](ctx context.Context, env verifyEnv, operation *op.Operation, arguments map[string]any) (result Output, err error) {
	args := op.Args{}
	for name, value := range arguments {
		args[name], _ = json.Marshal(value) // cannot fail: only strings and booleans
	}
	input, err := operation.Decode(args)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, operation.GetTimeout(input))
	defer cancel()
	output, err := operation.Run(ctx, env, input)
	result, _ = output.(Output)
	return result, err
}

func (v *verification) checkBundle(ctx context.Context) (Check, error) {
	result, err := runOperation[bundle.CheckResult](ctx, v.env, bundle.Check, map[string]any{"platform": []string{v.platform}})
	if result.OK {
		return Check{Name: bundleCheck, Passed: true, Detail: "the " + v.platform + " development bundle builds"}, err
	}
	return Check{Name: bundleCheck, Detail: "the " + v.platform + " development bundle does not build", Problems: []string{result.Text()}}, err
}

// checkFreshness waits until the app runs the code on disk, with probes in every changed file.
func (v *verification) checkFreshness(ctx context.Context) (Check, error) {
	hashes := map[string]string{}
	for _, file := range v.files {
		if file.isMeasurable() {
			hashes[file.name] = file.hash
		}
	}
	status, err := v.requestInstrumentation(ctx, hashes)
	if err != nil {
		return Check{}, err
	}
	_, err = v.env.ResolveRuntime(ctx)
	isStopped := errors.Is(err, jsruntime.ErrNoRuntime) && v.env.Binding() != nil
	if err != nil && !isStopped {
		return Check{}, err
	}
	if len(status.Invalidated) > 0 && !isStopped {
		op.Warn(ctx, "reloading the app to add probes to %s, such as %s; what ran in them until now is not known",
			textfmt.FormatCount(len(status.Invalidated), "file"), status.Invalidated[0])
	}
	if len(status.Invalidated) > 0 || isStopped {
		if _, err := runOperation[app.ReloadResult](ctx, v.env, app.Reload, nil); err != nil {
			return Check{}, err
		}
	}
	result, err := runOperation[wait.Result](ctx, v.env, wait.Wait, map[string]any{"fresh": true, "timeout": freshTimeout})
	if errors.Is(err, wait.ErrNotMet) {
		failure := apierror.From(err)
		return Check{Name: freshCheck, Detail: failure.Message + "; " + failure.Next}, context.Cause(ctx)
	}
	return Check{Name: freshCheck, Passed: true, Detail: strings.Join(result.Satisfied, "; ")}, err
}

// flushEvents returns once the hits and errors that the app has queued have arrived.
func (v *verification) flushEvents(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	if runtime, err := v.env.ResolveRuntime(ctx); err == nil {
		_, _ = inject.GetExecution(ctx, runtime) // a stopped or blocked app has sent its events at the end of its last task
	}
}
