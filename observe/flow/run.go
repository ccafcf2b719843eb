package flow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/observe/flow/maestro"
	"rnws/observe/flow/replay"
	"rnws/observe/screen"
)

// flowTimeout is the maximum duration of one flow.
const flowTimeout = 30 * time.Minute

// newRunSpec fills in the fields shared by the operations that run flows. Each acquires its device itself, so that
// errors in a flow or its parameters are reported first.
func newRunSpec(action string, spec op.Spec) op.Spec {
	spec.Name = "flow " + action
	spec.Tool = "flow"
	spec.Action = action
	spec.Effect = op.Act
	spec.Requires = op.Project
	spec.Replaces = op.Runtime
	spec.AcceptsDevice = true
	spec.NeedsEnviron = true
	spec.HasAppData = true
	return spec
}

// Run is `rnws flow run`.
var Run = op.Define(newRunSpec("run", op.Spec{
	Summary:  "Replay a saved flow, or a Maestro file or directory",
	Examples: []string{"rnws flow run login", "rnws flow run .maestro --junit report.xml"},
	Timeout:  suiteTimeout,
	Help: "FLOW is an id from flow list, the path of any Maestro file, or a directory, whose flows run in place as its config.yaml selects and orders them. " +
		"The flow always runs on this project's app, regardless of appId. " +
		"A failure shows the step, a screenshot, the screen, similar elements, the app's errors and requests, and a repair if the element was only renamed.",
}), runFlowOrDirectory)

// DeviceEnv is the environment of a call that can run flows on a device.
type DeviceEnv interface {
	replay.Env
	Flows() *Store
	// RequireDevice locks the call's device. The project's Metro must be running.
	RequireDevice(ctx context.Context) error
	RequireMetro(ctx context.Context) error
}

// RunResult is the result of one flow. It is the output of Run for a file.
type RunResult struct {
	ID           string  `json:"id"`
	Outcome      Outcome `json:"outcome"`
	Reason       string  `json:"reason,omitempty"` // why the flow was not run or was skipped
	Device       string  `json:"device,omitempty"`
	Milliseconds int64   `json:"milliseconds"`
	replay.Result
	HasParameterValues bool `json:"-"`

	maxReplyBytes int
	flow          *maestro.Flow // used in JUnit reports; may be nil
}

// HasFailure reports whether the outcome is anything other than Passed.
func (r RunResult) HasFailure() bool { return r.Outcome != Passed }

// ProposesRepair reports whether the failure includes a suggested diff.
func (r RunResult) ProposesRepair() bool { return r.Failure != nil && r.Failure.Repair != "" }

func (r RunResult) getReason() string {
	if r.Failure != nil {
		return r.Failure.FormatSummary()
	}
	return r.Reason
}

func (r RunResult) formatLines() []string {
	if r.Outcome == Passed {
		return []string{fmt.Sprintf("%s passed: %s in %s", r.ID, textfmt.FormatCount(r.StepCount, "step"), formatSeconds(r.Milliseconds))}
	}
	verb := map[Outcome]string{Regression: "failed at", Broken: "is broken, by its set-up:", Skipped: "was skipped:", Inapplicable: "does not apply:", Edited: "was edited:"}[r.Outcome]
	lines := []string{r.ID + " " + verb + " " + r.getReason()}
	if r.Failure != nil {
		lines = append(lines, r.Failure.FormatDetails()...)
	}
	return lines
}

// FormatOutcome returns the outcome and, for a failure, its diagnostics without the screen.
func (r RunResult) FormatOutcome() string { return strings.Join(r.formatLines(), "\n") }

// getNotes returns a line for each warning and each artifact.
func (r RunResult) getNotes() (lines []string) {
	for _, warning := range r.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	for _, path := range r.Screenshots {
		lines = append(lines, "screenshot: "+path)
	}
	for _, path := range r.Videos {
		lines = append(lines, "video: "+path)
	}
	return lines
}

// Text returns the result. The screen listing comes last, so that truncation removes it first.
func (r RunResult) Text() string {
	const envelopeBytes = 400 // added by the frontend
	lines := r.formatLines()
	lines = append(lines, r.getNotes()...)
	for _, message := range r.Logs {
		lines = append(lines, "console: "+textfmt.FirstLine(message))
	}
	failure := r.Failure
	if failure != nil && len(failure.Screen) > 0 {
		lines = slices.Concat(lines, []string{strings.TrimSpace("the screen "+failure.Route) + ":"}, failure.Screen)
	}
	if r.maxReplyBytes > 2*envelopeBytes {
		lines = screen.TruncateLines(lines, r.maxReplyBytes-envelopeBytes)
	}
	return strings.Join(lines, "\n")
}

type flowInput struct {
	Flow string `json:"flow" help:"a flow's id, or the path of a flow file or directory" hint:"id or path" op:"positional,required"`
}

type runInput struct {
	flowInput
	suiteInput
	selectionInput
}

type runEnv interface {
	DeviceEnv
	reportEnv
}

// runFlowOrDirectory returns a SuiteResult for a directory, and otherwise a RunResult.
func runFlowOrDirectory(ctx context.Context, env runEnv, in runInput) (op.Output, error) {
	path := env.Caller().ResolvePath(in.Flow)
	if info, err := os.Stat(path); err == nil && info.IsDir() && !isFlowID(env.Project().Root, in.Flow) {
		return runDirectory(ctx, env, path, in)
	}
	flow, err := openFlow(env.Project().Root, env.Caller(), in.Flow)
	if err != nil {
		return RunResult{}, err
	}
	if flow.HasTag("deprecated") {
		op.Warn(ctx, "%s is deprecated", flow.id)
	}
	if len(in.IncludeTags)+len(in.ExcludeTags) > 0 || in.Config != "" {
		op.Warn(ctx, "includeTags, excludeTags and config apply only to a directory, and %s is a single flow", flow.id)
	}
	startTime := time.Now()
	flowResult, err := runSingleFlow(ctx, env, flow, in.parametersInput)
	if err != nil || in.JUnit == "" {
		return flowResult, err
	}
	_, err = writeJUnit(env, in.JUnit, SuiteResult{Passed: !flowResult.HasFailure(), Flows: []RunResult{flowResult}, Milliseconds: flowResult.Milliseconds}, startTime)
	return flowResult, err
}

func runSingleFlow(ctx context.Context, env DeviceEnv, flow loadedFlow, in parametersInput) (RunResult, error) {
	inputValues, err := in.parseValues()
	if err != nil {
		return RunResult{}, err
	}
	values, err := resolveParameters(flow, inputValues, env.Caller().Environ)
	if err != nil {
		return RunResult{}, err
	}
	for name := range inputValues {
		if _, isUsed := values[name]; !isUsed {
			op.Warn(ctx, "%s has no parameter %s", flow.id, name)
		}
	}
	if err := acquireDevice(ctx, env); err != nil {
		return RunResult{}, err
	}
	startTime := time.Now()
	flowResult, err := replayObservedFlow(ctx, env, flow, replay.Options{ParameterValues: values, ElementTimeout: time.Duration(in.Wait)})
	if err != nil {
		return flowResult, err
	}
	return flowResult, env.Flows().addRun(env.Timeline().Redactor(), newRunRecord(startTime, env.Project().Commit, flowResult), false)
}

func acquireDevice(ctx context.Context, env DeviceEnv) error {
	if err := env.RequireMetro(ctx); err != nil {
		return err
	}
	return env.RequireDevice(ctx)
}

// replayFlow runs flow on env's device. It returns an error only if there is no outcome: the call was canceled or the
// store failed.
func replayFlow(ctx context.Context, env DeviceEnv, flow loadedFlow, options replay.Options) (flowResult RunResult, err error) {
	if options.Fingerprints, err = env.Flows().loadFingerprints(); err != nil {
		return flowResult, err
	}
	flowCtx, cancel := context.WithTimeout(ctx, flowTimeout)
	defer cancel()
	startTime := time.Now()
	result := replay.Run(flowCtx, env, flow.Bundle, options)
	flowResult = RunResult{ID: flow.id, Device: env.Binding().Device.ID, Milliseconds: time.Since(startTime).Milliseconds(), Result: result, maxReplyBytes: env.Caller().MaxReplyBytes, flow: flow.Flow}
	flowResult.HasParameterValues = len(options.ParameterValues) > 0
	switch {
	case errors.Is(context.Cause(ctx), context.Canceled):
		return flowResult, ctx.Err()
	case result.Failure != nil && result.Failure.IsSetupError:
		flowResult.Outcome = Broken
	case result.Failure != nil:
		flowResult.Outcome = Regression
	case result.StepCount == 0:
		flowResult.Outcome = Skipped
		flowResult.Reason = "none of its steps applied on " + flowResult.Device
	default:
		flowResult.Outcome = Passed
		err = env.Flows().recordPass(flow.Hash())
	}
	return flowResult, errors.Join(err, env.Flows().saveFingerprints(env.Timeline().Redactor(), result.NewFingerprints))
}
