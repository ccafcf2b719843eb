package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/observe/flow/replay"
	"rnws/observe/media"
	"rnws/observe/timeline"
)

const (
	suiteTimeout      = 6 * time.Hour
	interruptedReason = "the run was interrupted"
)

// Suite is `rnws flow suite`.
var Suite = op.Define(newRunSpec("suite", op.Spec{
	Summary:  "Run all flows of the suite",
	Examples: []string{"rnws flow suite --junit report.xml"},
	Timeout:  suiteTimeout,
	Help: "Distributes the flows in .rnws/e2e over the devices that the session owns, or runs them on the specified device. Each flow's outcome is passed, " +
		"regression, broken (a setup failure), skipped or edited, and the suite passes only if all flows have passed.",
}), runLockedSuite)

type reportEnv interface {
	projectEnv
	media.ArtifactCreator
	Timeline() *timeline.Log
	RequireMetro(ctx context.Context) error
}

type suiteEnv interface {
	reportEnv
	// ForEachDevice calls use concurrently, with a separate environment for each device that the session owns.
	ForEachDevice(ctx context.Context, use func(context.Context, DeviceEnv) error) error
}

// SuiteResult is the output of Suite, and of Run for a directory.
type SuiteResult struct {
	Passed         bool        `json:"passed"`
	Milliseconds   int64       `json:"milliseconds"`
	Directory      string      `json:"directory,omitempty" redact:"-"` // set for a directory run; empty for the locked suite
	Flows          []RunResult `json:"flows"`
	NewlyFailing   []string    `json:"newlyFailing"` // failed flows that were in the last passed run
	LastPassedTime time.Time   `json:"lastGreen,omitzero"`
	JUnit          string      `json:"junit" redact:"-"`
}

// HasFailure reports whether the suite failed.
func (r SuiteResult) HasFailure() bool { return !r.Passed }

// ProposesRepair reports whether any failure includes a suggested diff.
func (r SuiteResult) ProposesRepair() bool {
	return slices.ContainsFunc(r.Flows, RunResult.ProposesRepair)
}

// Text returns a summary, the flows that did not pass, the passed flows, and then warnings and artifacts.
func (r SuiteResult) Text() string {
	var passedIDs, failureTexts, notes []string
	for _, flowResult := range r.Flows {
		if flowResult.Outcome == Passed {
			passedIDs = append(passedIDs, flowResult.ID)
		} else {
			failureTexts = append(failureTexts, flowResult.FormatOutcome())
		}
	}
	lines := []string{fmt.Sprintf("%s: %d of %s passed in %s", formatOutcome(r.Passed), len(passedIDs), textfmt.FormatCount(len(r.Flows), "flow"), formatSeconds(r.Milliseconds))}
	if len(r.NewlyFailing) > 0 {
		lines = append(lines, fmt.Sprintf("newly failing since the green run of %s: %s", r.LastPassedTime.Local().Format(time.DateTime), strings.Join(r.NewlyFailing, ", ")))
	}
	lines = append(append(lines, "JUnit: "+r.JUnit), failureTexts...)
	for _, flowResult := range r.Flows {
		for _, noteLine := range flowResult.getNotes() {
			notes = append(notes, flowResult.ID+": "+noteLine)
		}
	}
	if len(passedIDs) > 0 {
		lines = append(lines, "passed: "+strings.Join(passedIDs, ", "))
	}
	return strings.Join(append(lines, notes...), "\n")
}

// planLockedFlows plans the flows in .rnws/e2e.
func planLockedFlows(root string, inputValues map[string]string, environ []string) (*suitePlan, error) {
	directories, err := listLockDirectories(root)
	if err != nil {
		return nil, err
	}
	if len(directories) == 0 {
		return nil, ErrNotFound.New("no flow is locked in %s", getLocksDirectory(root)).WithNext("rnws flow lock FLOW, or run flows in place: rnws flow run DIRECTORY")
	}
	plan := &suitePlan{}
	for _, directory := range directories {
		flow, reason := loadLockedCopy(directory)
		if reason != "" {
			plan.addResult(flow, Edited, reason)
		} else {
			plan.addFlow(flow, inputValues, environ)
		}
	}
	return plan, nil
}

type suiteInput struct {
	parametersInput
	JUnit string `json:"junit" help:"write the JUnit XML to this file (default for a suite: an artifact)" op:"cli"`
}

func runLockedSuite(ctx context.Context, env suiteEnv, in suiteInput) (SuiteResult, error) {
	inputValues, err := in.parseValues()
	if err != nil {
		return SuiteResult{}, err
	}
	plan, err := planLockedFlows(env.Project().Root, inputValues, env.Caller().Environ)
	if err != nil {
		return SuiteResult{}, err
	}
	env.Flows().runningSuiteCount.Add(1)
	defer env.Flows().runningSuiteCount.Add(-1)
	return runSuite(ctx, env, plan, in, env.ForEachDevice)
}

// runSuite runs plan on the devices that forEachDevice provides, then stores and reports the results.
func runSuite(
	ctx context.Context, env reportEnv, plan *suitePlan, in suiteInput,
	forEachDevice func(context.Context, func(context.Context, DeviceEnv) error) error,
) (SuiteResult, error) {
	startTime := time.Now()
	if err := env.RequireMetro(ctx); err != nil {
		return SuiteResult{}, err
	}
	deviceErr := forEachDevice(ctx, func(deviceCtx context.Context, device DeviceEnv) error {
		return plan.runPending(deviceCtx, func(flowCtx context.Context, planned plannedFlow) (RunResult, error) {
			op.ReportProgress(flowCtx, "on %s", device.Binding().Device.ID)
			return replayObservedFlow(flowCtx, device, planned.flow, replay.Options{ParameterValues: planned.values, ElementTimeout: time.Duration(in.Wait)})
		})
	})
	switch {
	case deviceErr == nil:
	case !plan.hasStarted.Load():
		return SuiteResult{}, cmp.Or(context.Cause(ctx), deviceErr)
	case errors.Is(context.Cause(ctx), context.Canceled): // the finished results are still stored and written
		plan.finishPending(Skipped, interruptedReason)
	default:
		op.Warn(ctx, "a device became unavailable: %v", deviceErr)
		plan.finishPending(Broken, "no device was left to run it: "+deviceErr.Error())
	}
	run := newRunRecord(startTime, env.Project().Commit, plan.results...)
	run.Directory = plan.directory
	report := SuiteResult{Passed: run.Passed, Milliseconds: run.Milliseconds, Directory: plan.directory, Flows: plan.results, NewlyFailing: []string{}}
	err := report.findNewFailures(env.Flows())
	if err == nil {
		err = env.Flows().addRun(env.Timeline().Redactor(), run, true)
	}
	if err == nil {
		report.JUnit, err = writeJUnit(env, in.JUnit, report, startTime)
	}
	return report, err
}

func (r *SuiteResult) findNewFailures(store *Store) error {
	lastPassedRun, err := store.findLastPassedRun(r.Directory)
	r.LastPassedTime = lastPassedRun.Time
	for _, flowResult := range r.Flows {
		hasFailed := flowResult.Outcome.isFailure() && flowResult.Reason != interruptedReason
		if hasFailed && slices.ContainsFunc(lastPassedRun.Flows, func(flowRecord OutcomeRecord) bool { return flowRecord.ID == flowResult.ID }) {
			r.NewlyFailing = append(r.NewlyFailing, flowResult.ID)
		}
	}
	return err
}
