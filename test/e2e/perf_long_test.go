//go:build tools && long

package e2e

import (
	"slices"
	"testing"

	"rnws/observe/jsruntime"
	"rnws/observe/perf/diagnose"
	"rnws/observe/perf/profile"
	"rnws/test/adbtest"
	"rnws/test/harness"
)

func TestPerformanceOnPhone(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir, phone := env.StartDemoOnAndroid("--debugging")
	f := fixture{env, dir}
	f.checkPerformance(t, []string{"memory_pss", "refresh_rate"}, []string{"slice of host.exp.exponent", "Choreographer#doFrame\n"})
	t.Run("a tap that reaches a breakpoint reports the pause", func(t *testing.T) {
		f := f.forTest(t)
		f.resetDebuggerOnCleanup()
		f.openErrorLab()
		f.mustRun("debug", "break", f.findErrorLabLine("const sum"))
		assertContains(t, f.mustRun("tap", "error-add"), "now paused", "rnws debug status")
		f.MustFail(jsruntime.ErrPaused, dir, "screen")
		f.mustRun("debug", "clear")
		f.mustRun("debug", "resume")
	})
	t.Run("a reload discards the render statistics", func(t *testing.T) {
		f := f.forTest(t)
		startTime := formatCurrentTime()
		f.mustRun("route", "navigate", "/labs/render")
		f.mustRun("reload")
		f.waitForDiagnosis("needless-renders as skipped because of the reload", startTime, func(diagnosis diagnose.Result) bool {
			return isRuleSkipped(diagnosis, "needless-renders", "the app reloaded at")
		})
		f.waitForDiagnosis("needless-renders as passed since the reload", formatCurrentTime(), func(diagnosis diagnose.Result) bool {
			return slices.Contains(diagnosis.PassedRules, "needless-renders")
		})
	})
	t.Run("a long task keeps its source location after a crash", func(t *testing.T) {
		phone := phone.ForTest(t)
		f := f.forTest(t)
		f.openLab("performance")
		startTime := formatCurrentTime()
		for batchNumber := range 3 {
			f.runLongTask(batchNumber + 1)
		}
		f.waitForFinding(startTime, "long-task", "app/labs/performance.tsx:")
		f.mustRun("profile", "start", "cpu")
		phone.SendCommand("crash", adbtest.Fields{"text": "java.lang.IllegalStateException: simulated crash"})
		f.waitForFinding(startTime, "crash", "critical", "simulated crash")
		f.waitForFinding(startTime, "long-task", "app/labs/performance.tsx:")
		f.MustFail(profile.ErrFailed, f.dir, "profile", "stop", "cpu")
	})
}
