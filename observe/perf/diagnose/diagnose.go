// Package diagnose implements `diagnose`: rules that derive findings from the timeline and the metrics.
package diagnose

import (
	"context"
	"fmt"
	"slices"
	"time"

	"rnws/internal/op"
	"rnws/observe/freshness"
	"rnws/observe/inject"
	"rnws/observe/inspect"
	"rnws/observe/jsruntime"
	"rnws/observe/perf"
	"rnws/observe/screen"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
	"rnws/workspace"
)

// Diagnose is `rnws diagnose`.
var Diagnose = op.Define(op.Spec{
	Name: "diagnose", Summary: "Find and rank the causes of errors and slowness, with file and line",
	Hint:     "ranks issues",
	Examples: []string{"rnws diagnose --since 2m"},
	Help: "Analyzes the last 5 minutes, and lists the skipped rules. To verify a fix, pass a reply's " +
		"next as --since. Thresholds are under \"diagnose\" in .rnws/config.json.",
	Tool: "perf", Action: "diagnose", Effect: op.Read, Requires: op.Project, Replaces: op.Runtime, Timeout: time.Minute,
	AcceptsDevice: true, HasAppData: true,
}, runDiagnose)

type diagnoseEnv interface {
	perf.Env
	screen.Env
	Freshness() *freshness.Tracker
	DescribeUndetectedBuildFailures(context.Context) string
	DeviceFilter() timeline.DeviceFilter
	WaitForEchoedErrors(ctx context.Context)
}

// analysis is the state of one evaluation of all rules.
type analysis struct {
	Result
	env         diagnoseEnv
	span        perf.Span
	thresholds  workspace.Thresholds
	hostLoad    int  // the host load in percent, since the end of span
	isPastRange bool // the span ended before the call

	presses []timeline.Event // read only if there are tasks

	app           *jsruntime.Client
	runID         string
	vitals        perf.Vitals
	appErr        error // the error that prevented reading the vitals
	pauses        perf.Pauses
	tasks         []perf.Task
	taskLocations map[string]string // keyed by LocationID
}

func runDiagnose(ctx context.Context, env diagnoseEnv, bounds perf.Bounds) (Result, error) {
	callTime := time.Now()
	span, err := bounds.ResolveSpan(ctx, env.Timeline(), 5*time.Minute)
	if err != nil {
		return Result{}, err
	}
	a := &analysis{env: env, span: span, thresholds: env.Project().Config.Diagnose.WithDefaults(), hostLoad: perf.GetHostLoadSince(span.To), isPastRange: span.To.Before(callTime)}
	a.Result = Result{
		Findings: []Finding{}, SkippedRules: []SkippedRule{}, PassedRules: []string{}, From: span.From, maxReplyBytes: env.Caller().MaxReplyBytes,
		NextCursor: span.To.Format("2006-01-02T15:04:05.000Z07:00"), Warning: perf.FormatLoadWarning(a.hostLoad, a.thresholds.MaxLoadPercent),
	}
	a.readVitals(ctx)
	for _, check := range []func(context.Context) error{a.checkCoverage, a.checkVitalsCoverage, a.readTasks, a.checkErrors, a.checkRequests, a.checkFrames, a.checkCurrentState} {
		if err := check(ctx); err != nil {
			return Result{}, err
		}
	}
	a.checkTasks()
	a.checkRenders()
	a.checkHeap()
	return a.buildResult(ctx)
}

func (a *analysis) readTasks(ctx context.Context) (err error) {
	a.pauses, err = perf.ReadPauses(ctx, a.env.Timeline(), a.span)
	if err != nil {
		return err
	}
	var isPartial bool
	a.tasks, isPartial, err = perf.ReadTasks(ctx, a.env.Timeline(), a.span)
	if err == nil {
		a.taskLocations, err = perf.ReadTaskLocations(ctx, a.env.Timeline(), a.tasks)
	}
	if isPartial {
		a.skipTruncated("long tasks", ruleLongTask)
	}
	if err != nil || len(a.tasks) == 0 {
		return err
	}
	page, err := a.env.Timeline().Read(ctx, a.span.NewQuery(perf.MaxEventsPerRead, timeline.Interaction))
	a.presses = page.Events
	return err
}

// readVitals reads the app's vitals and selects the device. It stores a failure in appErr instead of returning it,
// because the app may have crashed.
func (a *analysis) readVitals(ctx context.Context) {
	a.env.WaitForEchoedErrors(ctx)
	a.span.Query.Device = a.env.DeviceFilter()
	a.app, a.appErr = a.env.ResolveRuntime(ctx)
	if a.appErr == nil {
		a.vitals, a.appErr = perf.ReadVitals(ctx, a.app, a.env.Timeline(), a.span)
		a.span.Query.Device = timeline.NewDeviceFilter(a.app.Device().Key())
		a.runID = a.app.CurrentRunID()
	} else if binding := a.env.Binding(); binding != nil {
		a.span.Query.Device = timeline.NewDeviceFilter(binding.Device.Key())
	}
}

func (a *analysis) skipRules(reason string, rules ...string) {
	for _, rule := range rules {
		if !slices.ContainsFunc(a.SkippedRules, func(skippedRule SkippedRule) bool { return skippedRule.Rule == rule }) {
			a.SkippedRules = append(a.SkippedRules, SkippedRule{rule, reason})
		}
	}
}

// isHostOverloaded reports whether loadPercent is high enough to slow the app.
func (a *analysis) isHostOverloaded(loadPercent int) bool {
	return loadPercent > a.thresholds.MaxLoadPercent
}

// exceedsLoadAdjustedLimit reports whether durationMs exceeds limitMs by more than the host's load can explain.
func (a *analysis) exceedsLoadAdjustedLimit(durationMs float64, limitMs, loadPercent int) bool {
	const safetyFactor = 3 // the load is an average, and its peaks are higher
	return !a.isHostOverloaded(loadPercent) || durationMs >= safetyFactor*float64(limitMs)*max(1, float64(loadPercent)/100)
}

// buildResult ranks the findings, and adds to each its source location and the preceding interaction.
func (a *analysis) buildResult(ctx context.Context) (Result, error) {
	const maxFindings = 30
	for _, rule := range allRules {
		if !slices.ContainsFunc(a.Findings, func(finding Finding) bool { return finding.Rule == rule }) &&
			!slices.ContainsFunc(a.SkippedRules, func(skippedRule SkippedRule) bool { return skippedRule.Rule == rule }) {
			a.PassedRules = append(a.PassedRules, rule)
		}
	}
	slices.SortStableFunc(a.Findings, compareUrgency)
	a.OmittedCount = max(0, len(a.Findings)-maxFindings)
	a.Findings = a.Findings[:len(a.Findings)-a.OmittedCount]
	a.resolveSources(ctx)
	for i := range a.Findings {
		if err := a.findInteraction(ctx, &a.Findings[i]); err != nil {
			return Result{}, err
		}
	}
	return a.Result, nil
}

func (a *analysis) resolveSources(ctx context.Context) {
	origins := make([]inject.Origin, len(a.Findings))
	for i, finding := range a.Findings {
		origins[i] = finding.origin
	}
	if a.appErr != nil || !slices.ContainsFunc(origins, func(origin inject.Origin) bool { return origin != inject.Origin{} }) {
		return
	}
	symbolicator, err := a.env.LoadSourceMap(ctx)
	if err == nil {
		var locations []*sourcemap.Frame
		locations, err = inspect.ResolveOrigins(ctx, symbolicator, a.env.Project().Root, origins)
		for i, location := range locations {
			if location != nil {
				a.Findings[i].Source = location.Location()
			}
		}
	}
	if err != nil {
		op.Warn(ctx, "some findings have no source location: %s", err)
	}
}

func (a *analysis) findInteraction(ctx context.Context, finding *Finding) error {
	const maxLookback = 30 * time.Second
	const clockTolerance = 5 * time.Millisecond
	if finding.eventTime.IsZero() {
		return nil
	}
	page, err := a.env.Timeline().Read(ctx, timeline.Query{
		Kinds: []timeline.Kind{timeline.Interaction}, Device: a.span.Query.Device, Since: finding.eventTime.Add(-maxLookback), Until: finding.eventTime.Add(clockTolerance), Limit: 1,
	})
	for _, event := range page.Events {
		finding.Interaction = fmt.Sprintf("%s, at %s", event.Text, event.Time.Format(time.TimeOnly))
	}
	return err
}

// ageToTime converts an age in the vitals to an absolute time.
func (a *analysis) ageToTime(ageMs float64) time.Time {
	return a.span.To.Add(-time.Duration(ageMs) * time.Millisecond)
}
