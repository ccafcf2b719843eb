// Package replay runs a flow on a bound device using package screen, and collects diagnostics when a step fails.
package replay

import (
	"cmp"
	"context"
	"errors"
	"image"
	"maps"
	"slices"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/app"
	"rnws/observe/firstrender"
	"rnws/observe/flow/maestro"
	"rnws/observe/flow/script"
	"rnws/observe/media"
	"rnws/observe/screen"
)

// Errors of a step, in addition to those of package screen.
var (
	ErrAssertion     = apierror.Define("FLOW_ASSERTION_FAILED", "An assertion or a wait in a flow failed.", "rnws screen")
	ErrLimitExceeded = apierror.Define("FLOW_ENDLESS", "A flow exceeded its step limit, or a repeat its iteration limit.", "correct the flow's repeat, so that it ends")
)

// Limits of one run.
const (
	maxSteps      = 10_000
	maxIterations = 1000
)

// Env is the environment of a call that holds the device lock.
type Env interface {
	screen.Env
	media.RecordEnv
	Launcher() app.Launcher
}

// Options are a run's inputs.
type Options struct {
	ParameterValues map[string]string // parameter values by name
	ElementTimeout  time.Duration     // overrides Maestro's default of 17 s
	Fingerprints    map[SelectorKey]ElementFingerprint
	Observers       []StepObserver
}

// runner executes the steps of one flow run.
type runner struct {
	Options
	resultRecorder
	variableScope
	screenPoller
	env    Env
	bundle maestro.Bundle

	referenceImages map[string]image.Image // screenshots of this run, by path
	isRecording     bool
	assertedFailure string // the error boundary failure on the screen when an assertion last found an element

	stepNumber        int // 1-based index of the current top-level step
	topLevelStepCount int
	startedStepCount  int       // includes nested steps and repetitions
	lastActionTime    time.Time // when the last interaction ended
	lastActionSeq     int64     // the seq of the last event before that interaction
}

func newRunner(env Env, bundle maestro.Bundle, options Options) *runner {
	r := &runner{
		Options: options, env: env, bundle: bundle, referenceImages: map[string]image.Image{},
		topLevelStepCount: len(bundle.OnStart) + len(bundle.Steps) + len(bundle.OnComplete), lastActionTime: time.Now(), lastActionSeq: env.Timeline().LatestSeq(),
	}
	r.ElementTimeout = cmp.Or(r.ElementTimeout, defaultElementTimeout)
	r.NewFingerprints = map[SelectorKey]ElementFingerprint{}
	r.masker = env.Timeline().Redactor().AddParameters(options.ParameterValues)
	r.controller = screen.NewController(env)
	r.variableScope = variableScope{
		engine:    script.Engine{Environ: env.Caller().Environ, Timeout: script.DefaultTimeout, OnLog: r.addLog},
		variables: map[string]string{}, platformName: string(r.getPlatform()), flowFile: bundle.File,
		onEvaluate: func() { r.isSnapshotCurrent = false },
	}
	maps.Copy(r.variables, options.ParameterValues)
	maps.Copy(r.variables, bundle.GetBuiltinVariables(env.Binding().Device.ID))
	return r
}

// stepError wraps the error of the innermost step that failed.
type stepError struct {
	error
	step       *maestro.Step
	stepNumber int
}

func (e stepError) Unwrap() error { return e.error }

// Run runs a bundle that has no Problems. It reports errors in Result.Failure.
func Run(ctx context.Context, env Env, bundle maestro.Bundle, options Options) Result {
	flow := bundle.Flow
	r := newRunner(env, bundle, options)
	defer r.engine.Close()
	defaults := slices.DeleteFunc(slices.Clone(flow.Env), func(variable maestro.Variable) bool {
		_, isSet := options.ParameterValues[variable.Name]
		return isSet
	})
	err := r.defineVariables(ctx, defaults)
	if err == nil && !hasLaunchStep(flow) {
		err = r.ensureAppRunning(ctx)
	}
	if err == nil {
		err = r.runTopLevelSteps(ctx, slices.Concat(flow.OnStart, flow.Steps))
	}
	r.recordFailure(ctx, err) // before onFlowComplete changes the screen
	r.stepNumber = r.topLevelStepCount - len(flow.OnComplete)
	if cleanupErr := r.runTopLevelSteps(ctx, flow.OnComplete); err == nil {
		r.recordFailure(ctx, cleanupErr)
	}
	if err := r.stopRecording(ctx); err != nil {
		r.addWarning("the recording was not saved: " + apierror.From(err).Message)
	}
	return r.Result
}

func hasLaunchStep(flow *maestro.Flow) (hasLaunch bool) {
	flow.Walk(func(step *maestro.Step) { hasLaunch = hasLaunch || step.Command == "launchApp" })
	return hasLaunch
}

func (r *runner) runTopLevelSteps(ctx context.Context, steps []*maestro.Step) error {
	for _, step := range steps {
		r.stepNumber++
		if err := r.runStep(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) runSteps(ctx context.Context, steps []*maestro.Step) error {
	for _, step := range steps {
		if err := r.runStep(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) runStep(ctx context.Context, step *maestro.Step) error {
	op.ReportProgress(ctx, "step %d of %d: %s", r.stepNumber, r.topLevelStepCount, step)
	cmd, err := r.expandStep(ctx, step)
	if err == nil {
		err = r.runCommand(ctx, cmd)
	}
	switch _, isStepError := errors.AsType[stepError](err); {
	case err == nil:
		return nil
	case cmd.isOptional() && isAppFailure(err):
		r.addStepWarning(step, "is optional, and failed: "+apierror.From(err).Message)
		return nil
	case isStepError:
		return err
	default:
		return stepError{err, step, r.stepNumber}
	}
}

// isAppFailure reports whether err is caused by the app's behavior, as opposed to the setup, the device or the flow's
// script.
func isAppFailure(err error) bool {
	return slices.Contains([]apierror.Code{
		firstrender.ErrCrashed, ErrAssertion, screen.ErrNotFound, screen.ErrBlocked, screen.ErrNoField, screen.ErrNoScroller, screen.ErrStale, screen.ErrMismatch,
		screen.ErrNotReceived,
	}, apierror.From(err).Code)
}

func (r *runner) runCommand(ctx context.Context, cmd command) error {
	r.startedStepCount++
	if r.startedStepCount > maxSteps {
		return ErrLimitExceeded.New("the flow exceeded the limit of %d steps", maxSteps)
	}
	if cmd.Command == "repeat" {
		return r.runRepeat(ctx, cmd)
	}
	if isTrue, err := r.evaluateCondition(ctx, cmd.When); err != nil || !isTrue {
		return err
	}
	switch cmd.Command {
	case "runFlow":
		return r.runGroup(ctx, cmd.Step)
	case "retry":
		const maxRetries = 3
		err := r.runGroup(ctx, cmd.Step)
		for remainingRetries := min(cmd.getInt("maxRetries", 1), maxRetries); remainingRetries > 0 && err != nil && isAppFailure(err); remainingRetries-- {
			r.addStepWarning(cmd.Step, "was retried after: "+apierror.From(err).Message)
			r.lastActionTime = time.Now()
			err = r.runGroup(ctx, cmd.Step)
		}
		return err
	}
	err := r.runObservedCommand(ctx, cmd)
	if err == nil {
		r.StepCount++
	}
	return err
}

func (r *runner) runRepeat(ctx context.Context, cmd command) error {
	_, hasTimes := cmd.args["times"]
	for iteration := 0; !hasTimes || iteration < cmd.getInt("times", 0); iteration++ {
		if isTrue, err := r.evaluateCondition(ctx, cmd.When); err != nil || !isTrue {
			return err
		}
		if !hasTimes && iteration == maxIterations {
			return ErrLimitExceeded.New("the while condition is still true after %d iterations", maxIterations)
		}
		if err := r.runSteps(ctx, cmd.Steps); err != nil {
			return err
		}
	}
	return nil
}

// runGroup runs step's nested commands or subflow in a new variable scope.
func (r *runner) runGroup(ctx context.Context, step *maestro.Step) error {
	subflow := cmp.Or(step.Subflow, &maestro.Flow{Steps: step.Steps})
	return r.runWithVariables(ctx, slices.Concat(step.Env, subflow.Env), func() error {
		return cmp.Or(r.runSteps(ctx, slices.Concat(subflow.OnStart, subflow.Steps)), r.runSteps(ctx, subflow.OnComplete))
	})
}

func (r *runner) getPlatform() devices.Platform { return r.env.Binding().Device.Platform }
