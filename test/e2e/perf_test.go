//go:build tools

package e2e

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"rnws/observe/perf"
	"rnws/observe/perf/diagnose"
	"rnws/test/harness"
)

func TestPerformanceInBrowser(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	fixture{env, env.StartDemoOnWeb()}.checkPerformance(t, []string{"memory_rss", "ui_fps"}, []string{"RunTask"})
}

func (f fixture) mustRunAndLog(args ...string) string {
	f.T.Helper()
	output := f.mustRun(args...)
	f.T.Logf("rnws %v\n%s", args, output)
	return output
}

func (f fixture) tapElement(testID string) { f.mustRun("tap", testID) }

// waitForCondition runs `rnws wait` with a timeout that is long enough for an overloaded host.
func (f fixture) waitForCondition(condition ...string) {
	f.mustRun(append([]string{"wait", "--timeout", "1m"}, condition...)...)
}

func (f fixture) runLongTask(batchNumber int) {
	f.tapElement("grind")
	f.waitForCondition("--text", "Batches: "+strconv.Itoa(batchNumber))
}

func (f fixture) triggerRerender(guestCount int) {
	f.tapElement("greet")
	f.waitForCondition("--text", "Guests: "+strconv.Itoa(guestCount))
}

func (f fixture) getMetrics(args ...string) map[string]float64 {
	values := map[string]float64{}
	for _, metric := range harness.RunJSON[perf.Report](f.Env, f.dir, append([]string{"perf"}, args...)...).Metrics {
		if metric.IsAvailable == (metric.Reason != "") || metric.IsAvailable != (metric.Source != "") || metric.Unit == "" {
			f.T.Errorf("expected a unit, and a source if the metric is available or else a reason, got %+v", metric)
		} else if metric.IsAvailable {
			values[metric.Name] = *metric.Value
		}
	}
	return values
}

func formatCurrentTime() string { return time.Now().Format(time.RFC3339Nano) }

func (f fixture) runDiagnose(rangeFlags ...string) diagnose.Result {
	diagnosis := harness.RunJSON[diagnose.Result](f.Env, f.dir, append([]string{"diagnose"}, rangeFlags...)...)
	f.T.Log(diagnosis.Text())
	return diagnosis
}

// waitForDiagnosis repeats `rnws diagnose` until isSatisfied accepts the result, because on an overloaded host the app may not respond in time.
func (f fixture) waitForDiagnosis(description, since string, isSatisfied func(diagnose.Result) bool) {
	f.WaitUntil("diagnose reports "+description, func() (any, bool) {
		diagnosis := f.runDiagnose("--since", since)
		return diagnosis.Text(), isSatisfied(diagnosis)
	})
}

func isRuleSkipped(diagnosis diagnose.Result, rule, reason string) bool {
	return !slices.Contains(diagnosis.PassedRules, rule) &&
		slices.ContainsFunc(diagnosis.SkippedRules, func(skippedRule diagnose.SkippedRule) bool {
			return skippedRule.Rule == rule && strings.Contains(skippedRule.Reason, reason)
		})
}

// checkFindingAndFix checks that performAction triggers rule in the lab, and no finding in the lab's fixed mode. round
// counts the calls from 1.
func (f fixture) checkFindingAndFix(lab, rule, testID string, performAction func(round int)) {
	f.openLab(lab)
	since := formatCurrentTime()
	round := 1
	performAction(round)
	f.waitForFinding(since, rule, "app/labs/"+lab+".tsx:", "#"+testID)

	f.tapElement("mode-fixed")
	if lab == "animation" {
		round = 0 // this lab resets its counter when the mode changes
	}
	// Retry, because a short CPU spike can slow a run without showing in the host's load average.
	f.WaitUntil("diagnose reports no finding in the fixed mode", func() (any, bool) {
		since = formatCurrentTime()
		round++
		performAction(round)
		diagnosis := f.runDiagnose("--since", since)
		return diagnosis.Text(), len(diagnosis.Findings) == 0 && (slices.Contains(diagnosis.PassedRules, rule) || isRuleSkipped(diagnosis, rule, "this computer"))
	})
}

// checkTaskDuration repeats a 100 ms task until one measurement is within 20%. Host load can only lengthen a task.
func (f fixture) checkTaskDuration(t *testing.T) {
	f.openLab("performance")
	since := formatCurrentTime()
	batchCount := 0
	minDurationMs := math.Inf(1)
	f.WaitUntil("the 100 ms task is measured as at most 120 ms", func() (any, bool) {
		batchCount++
		f.runLongTask(batchCount)
		for _, entry := range harness.RunJSON[struct{ Events []struct{ Text string } }](f.Env, f.dir, "timeline", "--since", since).Events {
			var durationMs float64
			if _, err := fmt.Sscanf(entry.Text, "JavaScript ran for %f ms in press Button #grind", &durationMs); err == nil {
				minDurationMs = min(minDurationMs, durationMs)
			}
		}
		return minDurationMs, minDurationMs <= 120
	})
	if minDurationMs < 80 {
		t.Errorf("the 100 ms task was measured as %v ms, expected at least 80", minDurationMs)
	}
}

func (f fixture) checkPerformance(t *testing.T, platformMetrics, expectedTraceTexts []string) {

	t.Run("a long task", func(t *testing.T) {
		f := f.forTest(t)
		f.checkTaskDuration(t)
		f.checkFindingAndFix("performance", "long-task", "grind", func(round int) {
			for batchNumber := 3*round - 2; batchNumber <= 3*round; batchNumber++ { // three consecutive long tasks are reported even on an overloaded host
				f.runLongTask(batchNumber)
			}
		})
	})
	t.Run("needless renders", func(t *testing.T) {
		f.forTest(t).checkFindingAndFix("render", "needless-renders", "greet", f.triggerRerender)
	})
	t.Run("a blocked animation", func(t *testing.T) {
		f := f.forTest(t)
		f.checkFindingAndFix("animation", "js-blocking", "pour", func(round int) {
			f.tapElement("pour")
			f.waitForCondition("--text", "Full after pour "+strconv.Itoa(round))
		})
	})
	t.Run("metrics", func(t *testing.T) {
		f := f.forTest(t)
		// On an overloaded host, one second may contain too few frames to compute a rate.
		f.WaitUntil("all metrics are positive in one report", func() (any, bool) {
			values := f.getMetrics("--duration", "1s")
			return values, !slices.ContainsFunc(append(platformMetrics, "js_heap", "js_fps", "startup_time"), func(name string) bool { return values[name] <= 0 })
		})
		f.WaitUntil("observe prints metrics", func() (any, bool) {
			output := f.mustRun("observe")
			return output, containsAll(output, "metrics: ", "cpu ")
		})
	})
	f.checkProfiles(t, expectedTraceTexts)
	t.Run("a stuck screen, and stale code", f.checkStuckScreenAndStaleCode)
	// This runs last, because LogBox's symbolication request could consume another subtest's Fast Refresh update.
	t.Run("an error", func(t *testing.T) {
		f := f.forTest(t)
		f.openLab("errors")
		since := formatCurrentTime()
		f.tapElement("error-log")
		f.waitForFinding(since, "errors", "medium", "Out of oat milk", "#error-log")
	})
}

func (f fixture) checkStuckScreenAndStaleCode(t *testing.T) {
	f = f.forTest(t)
	f.restoreSourceOnCleanup(errorLabFile, ".rnws/config.json")
	f.openLab("errors")
	const componentStart = "export default function ErrorLab() {"
	const spinnerSource = componentStart + " const { ActivityIndicator } = require('react-native'); if (ActivityIndicator) return <ActivityIndicator />;"
	file := filepath.Join(f.dir, "app", "labs", "errors.tsx")
	editTime := formatCurrentTime()
	assertSkippedForPastRange := func(rule string) {
		diagnosis := f.runDiagnose("--until", editTime)
		if !isRuleSkipped(diagnosis, rule, "only the current state") || slices.ContainsFunc(diagnosis.Findings, func(finding diagnose.Finding) bool { return finding.Rule == rule }) {
			t.Errorf("diagnose --until: expected rule %s to be skipped for a past range, got %+v", rule, diagnosis)
		}
	}
	f.ReplaceInFile(file, componentStart, spinnerSource)
	f.waitForDiagnosis("a loading screen", editTime, func(diagnosis diagnose.Result) bool {
		return isRuleSkipped(diagnosis, "stuck-loading", "is loading now")
	})
	f.writeFile(".rnws/config.json", `{"diagnose": {"stuckLoadingMs": 50}}`)
	f.waitForFinding(editTime, "stuck-loading", "stuckLoadingMs 50", "unchanged for")
	assertSkippedForPastRange("stuck-loading")

	f.ReplaceInFile(file, spinnerSource, spinnerSource+" const = ;")
	f.waitForFinding(editTime, "stale-code", "does not build")
	assertSkippedForPastRange("stale-code")

	f.ReplaceInFile(file, spinnerSource+" const = ;", componentStart)
	f.waitForDiagnosis("both rules as passed", editTime, func(diagnosis diagnose.Result) bool {
		return slices.Contains(diagnosis.PassedRules, "stale-code") && slices.Contains(diagnosis.PassedRules, "stuck-loading")
	})
}

func (f fixture) waitForFinding(since, rule string, details ...string) {
	f.waitForDiagnosis(fmt.Sprint(rule, details), since, func(diagnosis diagnose.Result) bool {
		return slices.ContainsFunc(diagnosis.Findings, func(finding diagnose.Finding) bool {
			text := fmt.Sprintln(finding.Severity, finding.Title, finding.Evidence, finding.Threshold, finding.Source, finding.Interaction)
			return finding.Rule == rule && containsAll(text, details...)
		})
	})
}
