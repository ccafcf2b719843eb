// Package wait implements `rnws wait` and `rnws assert`, and their conditions.
package wait

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/syncutil"
	"rnws/observe/jsruntime"
)

// ErrNotMet is returned if a condition is still unsatisfied at the timeout, or can no longer be satisfied.
var ErrNotMet = apierror.Define("CONDITION_NOT_MET", "A condition was not satisfied before the timeout. The message has the last observed state.", "rnws screen, or pass a longer --timeout")

// Wait is `rnws wait`.
var Wait = op.Define(op.Spec{
	Name:     "wait",
	Summary:  "Wait until an element, route, state or request appears, or until the app runs your last edit",
	Examples: []string{"rnws wait --fresh", `rnws wait "Order placed" --timeout 20s`},
	Help:     "Returns once all conditions are true together. It keeps waiting through a reload or a restart of the app.",
	Tool:     "wait", Effect: op.Act, IsConcurrent: true, Requires: op.Metro, Replaces: op.Runtime, Timeout: defaultTimeout, AcceptsDevice: true, NeedsEnviron: true, HasAppData: true,
}, runWait)

const (
	defaultTimeout  = 15 * time.Second
	minPollInterval = 25 * time.Millisecond
)

type waitInput struct {
	Conditions
	op.TimeoutInput
}

// Result is the output of Wait.
type Result struct {
	Satisfied     []string `json:"met"`
	Milliseconds  int64    `json:"milliseconds"`
	NativeWarning string   `json:"nativeWarning,omitempty"`
}

// Text describes the satisfied conditions and the elapsed time.
func (r Result) Text() string {
	return strings.TrimSpace(fmt.Sprintf("%s, after %d ms\n%s", strings.Join(r.Satisfied, "; "), r.Milliseconds, r.NativeWarning))
}

func runWait(ctx context.Context, env waitEnv, input waitInput) (Result, error) {
	conditions, err := input.buildConditions(env, newFreshWaitCondition(env.Freshness().NewWaiter(env.CanReload)))
	if err != nil {
		return Result{}, err
	}
	startTime := time.Now()
	lastResult := checkResult{description: "the app did not respond", nextStep: "rnws status"}
	for {
		if input.Fresh {
			if cause := env.Freshness().FindStartupFailure(); cause != "" {
				return Result{}, ErrNotMet.New("no app is running, and its bundle does not build: %s", cause).WithNext("fix the code, then rnws reload")
			}
		}
		satisfied, unsatisfied, err := checkAll(ctx, env, conditions)
		switch {
		case err == nil && unsatisfied == nil:
			return Result{satisfied, time.Since(startTime).Milliseconds(), input.checkNativeCode(ctx, env)}, nil
		case ctx.Err() != nil: // keep the previous result, which is more informative than a canceled check
		case err != nil && !isTransient(err):
			return Result{}, err
		case err != nil:
			lastResult = checkResult{description: err.Error(), nextStep: apierror.From(err).Next}
		default:
			lastResult = *unsatisfied
		}
		op.ReportProgress(ctx, "%s", lastResult.description)
		if cause := syncutil.Sleep(ctx, min(minPollInterval+time.Since(startTime)/20, 20*minPollInterval)); cause != nil {
			if !errors.Is(cause, context.DeadlineExceeded) {
				return Result{}, cause
			}
			return Result{}, ErrNotMet.New("after %s, %s", time.Since(startTime).Round(100*time.Millisecond), lastResult.description).WithNext("%s", lastResult.nextStep)
		}
	}
}

// checkAll checks each condition once, within one run of the app, and stops at the first unsatisfied one.
func checkAll(ctx context.Context, env waitEnv, conditions []condition) (satisfied []string, unsatisfied *checkResult, err error) {
	app, err := env.ResolveRuntime(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, checkCondition := range conditions {
		result, err := checkCondition(ctx, app)
		if err != nil || !result.isSatisfied {
			return nil, &result, err
		}
		satisfied = append(satisfied, result.description)
	}
	return satisfied, nil, app.CheckRunAlive()
}

// isTransient reports whether err is expected while the app is loading, reloading or restarting.
func isTransient(err error) bool {
	transientErrors := []error{jsruntime.ErrNoRuntime, jsruntime.ErrDisconnected, jsruntime.ErrReloaded, jsruntime.ErrUnresponsive, jsruntime.ErrCannotEvaluate, devices.ErrNotReady}
	return slices.ContainsFunc(transientErrors, func(transientErr error) bool { return errors.Is(err, transientErr) })
}
