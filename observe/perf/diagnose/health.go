package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/textfmt"
	"rnws/observe/errorlog"
	"rnws/observe/freshness"
	"rnws/observe/screen"
)

func (a *analysis) checkErrors(ctx context.Context) error {
	if binding := a.env.Binding(); binding == nil || binding.Driver == nil {
		a.skipRules("native logs are read only from a bound device", ruleCrash)
	} else if binding.Device.Platform == devices.Web {
		a.skipRules("a page has no native log", ruleCrash)
	}
	if uncheckedReason := a.env.DescribeUndetectedBuildFailures(ctx); uncheckedReason != "" {
		a.skipRules(uncheckedReason, ruleBuild)
	}
	errorResult, err := a.env.ErrorMapper().ReadGroups(ctx, a.span.Query)
	if errorResult.IsPartial {
		a.skipTruncated("errors", ruleCrash, ruleBuild, ruleErrors)
	}
	a.evaluateErrors(errorResult.Groups)
	return err
}

func (a *analysis) evaluateErrors(groups []errorlog.Group) {
	for _, group := range groups {
		title, details, _ := strings.Cut(group.Message, "\n")
		finding := Finding{
			Rule: ruleErrors, Severity: High, Title: fmt.Sprintf("%.200s", title), Source: group.Location, eventTime: group.LastTime, thresholdRatio: float64(group.Count),
			Evidence:   fmt.Sprintf("%s, %s, last at %s", group.Type, textfmt.FormatCount(group.Count, "time"), group.LastTime.Format(time.TimeOnly)),
			Suggestion: fmt.Sprintf("rnws errors --since %d shows the stack", group.Seq-1),
		}
		if group.Edit != nil {
			finding.Evidence += ", " + group.Edit.Text()
			finding.Suggestion = fmt.Sprintf("it may be fixed: repeat the steps, and then rnws errors --since %d", group.Seq)
		}
		switch group.Type {
		case errorlog.Crash:
			finding.Rule = ruleCrash
			finding.Severity = Critical
			// The first line of a crash report rarely names the cause.
			finding.Evidence += fmt.Sprintf("; %.300s", strings.Join(strings.Fields(details), " "))
		case errorlog.Build:
			if group.Edit != nil && group.Edit.IsBuildFix {
				continue
			}
			finding.Rule = ruleBuild
			finding.Severity = Critical
			finding.Suggestion = fmt.Sprintf("rnws errors --since %d shows the cause", group.Seq-1)
		case errorlog.Uncaught:
			finding.Severity = Critical
		case errorlog.Logged:
			finding.Severity = Medium
		default:
		}
		a.Findings = append(a.Findings, finding)
	}
}

// checkCurrentState runs the rules that can evaluate only the current state.
func (a *analysis) checkCurrentState(ctx context.Context) error {
	if a.isPastRange {
		a.skipRules("only the current state can be checked: omit --until", ruleStuck, ruleStale)
		return nil
	}
	a.evaluateFreshness(a.env.Freshness().CheckRun(ctx, a.runID))
	if a.appErr != nil {
		a.skipRules(a.appErr.Error(), ruleStuck)
		return nil
	}
	controller := screen.NewController(a.env)
	snapshot, err := controller.Read(ctx)
	if err != nil {
		a.skipRules(err.Error(), ruleStuck)
		return ctx.Err()
	}
	a.evaluateScreen(controller.TrackLoading(snapshot))
	return nil
}

func (a *analysis) evaluateScreen(state screen.State, evidence string, unchangedDuration time.Duration) {
	limit := time.Duration(a.thresholds.StuckLoadingMs) * time.Millisecond
	switch {
	case unchangedDuration >= limit:
		finding := Finding{
			Rule: ruleStuck, Title: "the screen is stuck loading", eventTime: a.span.To.Add(-unchangedDuration),
			Evidence:   fmt.Sprintf("%s, unchanged for %.1f s", evidence, unchangedDuration.Seconds()),
			Suggestion: "rnws net --status pending, and look for a failure that leaves the loading state set",
		}.withThreshold("stuckLoadingMs", a.thresholds.StuckLoadingMs, float64(unchangedDuration)/float64(limit))
		finding.Severity = High
		a.Findings = append(a.Findings, finding)
	case state == screen.Loading:
		a.skipRules(fmt.Sprintf("the screen is loading now: run diagnose again in %.0f s", math.Ceil((limit-unchangedDuration).Seconds())), ruleStuck)
	case state == screen.Background || state == screen.NotRunning:
		a.skipRules("the app is not in the foreground", ruleStuck)
	}
}

func (a *analysis) evaluateFreshness(status freshness.CheckResult) {
	switch status.State {
	case freshness.Stale:
		a.Findings = append(a.Findings, Finding{
			Rule: ruleStale, Severity: High, Title: "the app does not run the code on disk", Evidence: status.Reason,
			Source: strings.Join(status.Files[:min(1, len(status.Files))], ""), Suggestion: cmp.Or(status.NextStep, "rnws reload"),
		})
	case freshness.Unknown:
		a.skipRules(status.Reason, ruleStale)
	case freshness.Fresh:
	}
}
