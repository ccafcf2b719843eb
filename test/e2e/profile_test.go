//go:build tools

package e2e

import (
	"archive/zip"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"rnws/observe/perf/cpu"
	"rnws/observe/perf/heap"
	"rnws/observe/perf/profile"
	"rnws/observe/timelineview"
	"rnws/test/harness"
)

func (f fixture) recordProfile(kind string, performAction func()) profile.Result {
	f.mustRun("profile", "start", kind)
	performAction()
	f.mustRunAndLog("profile", "stop")
	return harness.RunJSON[profile.Result](f.Env, f.dir, "profile", "stop", kind)
}

func (f fixture) readSavedProfile(result profile.Result) profile.Result {
	return harness.RunJSON[profile.Result](f.Env, f.dir, "profile", "show", result.Paths[0])
}

// checkSimulatorPerformance requires test/fakexcode, whose trace has known samples.
func (f fixture) checkSimulatorPerformance(t *testing.T) {
	f = f.forTest(t)
	metrics := f.getMetrics()
	_, hasCPU := metrics["cpu"]
	_, hasFrames := metrics["frames_total"]
	if metrics["memory_rss"] <= 0 || !hasCPU || hasFrames {
		t.Errorf("expected the metrics memory_rss and cpu without frames_total, got %v", metrics)
	}
	result := f.recordProfile("trace", func() {})
	assertContains(t, result.Text(), "by 3 samples", "layOut UIKitCore")
	assertEqual(t, strings.Contains(result.Text(), "composite"), false) // this frame belongs to another process
	assertEqual(t, f.readSavedProfile(result).CPU.Text(), result.CPU.Text())
}

// openLab mounts a new instance of the lab's screen, so that its counters start at 0.
func (f fixture) openLab(lab string) {
	f.Run(f.dir, "route", "back") // fails on the home screen
	f.mustRun("route", "navigate", "/labs/"+lab)
}

func (f fixture) checkProfiles(t *testing.T, expectedTraceTexts []string) {
	t.Run("profiles and their timeline span", func(t *testing.T) {
		f := f.forTest(t)
		f.mustRun("timeline", "mark", "profiles")
		f.checkCPUProfile(t)
		f.checkTrace(t, expectedTraceTexts)
		f.checkReactProfile(t)
		f.checkHeapProfile(t)
		f.checkTimelineSpan(t)
	})
	t.Run("a profile stops when its client disconnects", func(t *testing.T) {
		f := f.forTest(t)
		agent := f.StartAgent(f.dir)
		agent.MustCall("profile", harness.Args{"action": "start", "kind": "react"})
		f.MustFail(profile.ErrAlreadyProfiling, f.dir, "profile", "start", "react")
		_ = agent.Session.Close()
		f.WaitUntilContains("commits", func() string { return f.Run(f.dir, "profile", "start", "react", "--duration", "1ms").Stdout })
	})
}

func (f fixture) checkCPUProfile(t *testing.T) {
	f.MustFail(profile.ErrNotProfiling, f.dir, "profile", "stop")
	var result profile.Result
	startTime := time.Now()
	// V8 may inline grind into its caller.
	lineByFunction := map[string]string{"grind": "12", "grindBatch": "29"}
	// Retry, because on an overloaded host the sampler can miss the function.
	f.WaitUntil("grind is the hottest function", func() (any, bool) {
		f.openLab("performance")
		result = f.recordProfile("cpu", func() {
			f.MustFail(profile.ErrAlreadyProfiling, f.dir, "profile", "start", "cpu")
			for batch := range 3 {
				f.runLongTask(batch + 1)
			}
		})
		functions := result.CPU.Functions
		return functions, len(functions) > 0 && lineByFunction[functions[0].Function] != "" && functions[0].IsAppCode && functions[0].TotalMs >= 100
	})
	for _, summary := range []*cpu.Summary{result.CPU, f.readSavedProfile(result).CPU} {
		topFunction := summary.Functions[0]
		assertContains(t, topFunction.Location(), "app/labs/performance.tsx:"+lineByFunction[topFunction.Function]+":")
		assertEqual(t, topFunction.IsAppCode && topFunction.TotalMs >= 100, true)
		elapsed := time.Since(startTime)
		if summary.DurationMs > float64(elapsed.Milliseconds()) {
			t.Errorf("expected a profile of at most %v, got %v ms", elapsed, summary.DurationMs)
		}
	}
}

func (f fixture) checkTrace(t *testing.T, expectedTraceTexts []string) {
	f.openLab("performance")
	result := f.recordProfile("trace", func() { f.runLongTask(1) })
	if result.Trace == nil {
		t.Fatalf("expected a trace summary, got %+v", result)
	}
	assertContains(t, result.Text(), expectedTraceTexts...)
	assertEqual(t, strings.Contains(result.Text(), "composite"), false) // this frame belongs to another process
	assertEqual(t, f.readSavedProfile(result).Trace.Text(), result.Trace.Text())
}

func (f fixture) checkReactProfile(t *testing.T) {
	f.openLab("render")
	var result profile.Result
	guestCount := 0
	// Retry, because on an overloaded host the first profile can include the navigation's last renders.
	f.WaitUntil("one tap renders each of the 24 Table components once", func() (any, bool) {
		guestCount++
		result = f.recordProfile("react", func() { f.triggerRerender(guestCount) })
		topComponent := result.React.Components[0]
		return topComponent, topComponent.Name == "Table" && topComponent.UnnecessaryCount == 24 && topComponent.RenderCount == 24
	})
	assertContains(t, result.Text(), "app/labs/render.tsx:", "RenderLab app/labs/render.tsx:", "1× state #2", "onPress (a new function)")
	savedProfile, _ := os.ReadFile(result.Paths[0])
	assertContains(t, string(savedProfile), `"version":5`, `"displayName":"Table"`, `"props":["onPress"]`)
	assertEqual(t, f.readSavedProfile(result).React.Text(), result.React.Text())
}

func (f fixture) checkHeapProfile(t *testing.T) {
	growth := f.recordProfile("heap", func() {
		f.mustRun("eval", "function Leaky() { this.a = this.b = this.c = 1 } globalThis.leaks = Array.from({length: 50000}, () => new Leaky()), 0")
	}).Heap.Growth
	if !slices.ContainsFunc(growth, func(class heap.Class) bool { return class.Name == "Leaky" && class.Count >= 50000 }) {
		t.Errorf("expected at least 50000 new Leaky objects, got %+v", growth)
	}
}

// checkTimelineSpan requires the open span "profiles" with one profile of each kind, and closes it.
func (f fixture) checkTimelineSpan(t *testing.T) {
	const secret = "s3cr3t-t0k3n-0123456789"
	f.mustRun("eval", "console.log('Authorization: Bearer "+secret+"')")
	f.WaitForLog(f.dir, "Authorization: ")
	f.mustRun("timeline", "mark")
	f.mustRun("eval", "console.log('too' + ' late')")
	f.WaitForLog(f.dir, "too late")
	text := f.mustRunAndLog("timeline", "--span", "profiles", "--limit", "10000")
	assertContains(t, text, " call: tap by ", "   interaction: press Button #grind", "     task: JavaScript ran for ")
	assertEqual(t, strings.Contains(text, "too late"), false)
	f.MustFail(timelineview.ErrNotRecorded, f.dir, "timeline", "--since", "2h", "--until", "1h")
	f.MustFail(timelineview.ErrNotRecorded, f.dir, "timeline", "--span", "unknown")
	f.MustFail(timelineview.ErrNotRecorded, f.dir, "timeline", "--by", "nobody")
	assertContains(t, f.mustRun("timeline", "--by", "demo-expo@demo-expo"), "too late")

	export := harness.RunJSON[struct{ Export timelineview.ExportSummary }](f.Env, f.dir, "timeline", "--span", "profiles", "--export").Export
	archive, err := zip.OpenReader(export.Path)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	var names []string
	for _, file := range archive.File {
		content, _ := fs.ReadFile(archive, file.Name)
		names = append(names, file.Name)
		if len(content) == 0 || strings.Contains(string(content), secret) {
			t.Errorf("exported file %s is empty or contains the secret", file.Name)
		}
	}
	assertContains(t, strings.Join(names, " "), "timeline.txt", "events.jsonl", ".cpuprofile")
	assertEqual(t, export.ExcludedCount, 3)
}
