package diagnose

import (
	"strings"
	"testing"
	"time"

	"rnws/observe/errorlog"
	"rnws/observe/freshness"
	"rnws/observe/inject"
	"rnws/observe/network"
	"rnws/observe/perf"
	"rnws/observe/screen"
	"rnws/observe/timeline"
	"rnws/workspace"
)

const lowLoad, highLoad = 20, 800

// runCheck returns the IDs of the rules that report a finding, followed by those of the skipped rules, each with a ?.
func runCheck(loadPercent int, check func(*analysis)) string {
	a := &analysis{thresholds: workspace.Thresholds{}.WithDefaults(), hostLoad: loadPercent, span: perf.NewRecentSpan(time.Minute)}
	a.vitals = perf.Vitals{CanObserveAllTasks: true, HeapBytes: 1}
	check(a)
	var ruleIDs []string
	for _, finding := range a.Findings {
		ruleIDs = append(ruleIDs, finding.Rule)
	}
	for _, skippedRule := range a.SkippedRules {
		ruleIDs = append(ruleIDs, skippedRule.Rule+"?")
	}
	return strings.Join(ruleIDs, " ")
}

func newTaskCheck(task perf.Task) func(*analysis) {
	return func(a *analysis) {
		task.HostLoad = a.hostLoad
		a.tasks = []perf.Task{task}
		a.checkTasks()
	}
}

// newAnimationCheck evaluates animations of 20 frames, each specified by its frame interval and its callback time.
func newAnimationCheck(animations ...[2]float64) func(*analysis) {
	return func(a *analysis) {
		age := 50_000.0
		for _, animation := range animations {
			age -= 1000
			for range 20 {
				age -= animation[0]
				a.vitals.Frames = append(a.vitals.Frames, perf.ScriptFrame{AgeMs: age, GapMs: animation[0], WorkMs: animation[1]})
			}
		}
		a.evaluateScriptFrames(ruleFrameRate, ruleBlocking)
	}
}

func newHeapCheck(megabytes ...float64) func(*analysis) {
	return func(a *analysis) {
		for _, size := range megabytes {
			a.vitals.HeapSamples = append(a.vitals.HeapSamples, perf.HeapSample{Bytes: size * (1 << 20)})
		}
		a.checkHeap()
	}
}

func newRequestCheck(requestCount int, interval time.Duration, exchange network.Exchange) func(*analysis) {
	return func(a *analysis) {
		exchange.URL = "http://shop.test/menu"
		exchange.State = network.Done
		var requests []network.Request
		for i := range requestCount {
			requests = append(requests, network.Request{StartTime: a.span.From.Add(time.Duration(i) * interval), Exchange: exchange})
		}
		a.evaluateRequests(requests)
	}
}

func newUICheck(stats perf.FrameStats) func(*analysis) {
	return func(a *analysis) { a.evaluateUIFrames(stats) }
}

func TestRulesIndependentOfHostLoad(t *testing.T) {
	newTimerTask := func(stack string) perf.Task {
		return perf.Task{Milliseconds: 100, Via: "setTimeout", Origin: inject.Origin{Stack: stack}}
	}
	for expected, check := range map[string]func(*analysis){
		"crash errors": func(a *analysis) {
			a.evaluateErrors([]errorlog.Group{{Type: errorlog.Crash}, {Type: errorlog.Uncaught}})
		},
		"build": func(a *analysis) {
			a.evaluateErrors([]errorlog.Group{{Type: errorlog.Build}, {Type: errorlog.Build, Edit: &errorlog.Edit{IsBuildFix: true}}})
		},
		"stuck-loading":  func(a *analysis) { a.evaluateScreen(screen.Loading, "a spinner", 10*time.Second) },
		"stuck-loading?": func(a *analysis) { a.evaluateScreen(screen.Loading, "a spinner", 9*time.Second) },
		"stale-code":     func(a *analysis) { a.evaluateFreshness(freshness.CheckResult{State: freshness.Stale}) },
		"stale-code?":    func(a *analysis) { a.evaluateFreshness(freshness.CheckResult{State: freshness.Unknown}) },
		"":               func(a *analysis) { a.evaluateFreshness(freshness.CheckResult{State: freshness.Fresh}) },
		"long-task?":     func(a *analysis) { a.thresholds.LongTaskMs = 16; a.checkTasks() },
		"long-task long-task": func(a *analysis) {
			a.tasks = []perf.Task{newTimerTask("a"), newTimerTask("b"), newTimerTask("a")}
			a.checkTasks()
		},
	} {
		if got := runCheck(lowLoad, check); got != expected {
			t.Errorf("rules = %q, expected %q", got, expected)
		}
	}
}

func TestRulesAtLowAndHighHostLoad(t *testing.T) {
	for name, testCase := range map[string]struct {
		check                       func(*analysis)
		lowLoadRules, highLoadRules string
	}{
		"one long task":          {newTaskCheck(perf.Task{Milliseconds: 100, Via: "press", Streak: 1}), "long-task", "long-task?"},
		"a repeatedly long task": {newTaskCheck(perf.Task{Milliseconds: 100, Via: "press", Streak: 3}), "long-task", "long-task"},
		"a very long task":       {newTaskCheck(perf.Task{Milliseconds: 2000, Via: "press", Streak: 1}), "long-task", "long-task"},
		"a caller's own eval":    {newTaskCheck(perf.Task{Milliseconds: 2000, Via: "eval"}), "", ""},

		"smooth frames":          {newAnimationCheck([2]float64{16, 1}), "", ""},
		"late, idle frames":      {newAnimationCheck([2]float64{40, 1}), "low-frame-rate", "low-frame-rate? js-blocking?"},
		"blocked among smooth":   {newAnimationCheck([2]float64{16, 1}, [2]float64{30, 25}, [2]float64{16, 1}, [2]float64{16, 1}), "js-blocking low-frame-rate?", "js-blocking low-frame-rate?"},
		"no animation":           {newAnimationCheck(), "low-frame-rate? js-blocking?", "low-frame-rate? js-blocking?"},
		"a slow UI":              {newUICheck(perf.FrameStats{FrameCount: 50, FPS: 20, MeanMs: 45}), "low-frame-rate", "low-frame-rate?"},
		"a UI that seldom draws": {newUICheck(perf.FrameStats{FrameCount: 50, FPS: 12, MeanMs: 4}), "", ""},

		"a leak":            {newHeapCheck(10, 30, 20, 35, 50, 40, 60, 80, 70), "heap-growth", "heap-growth"},
		"collected garbage": {newHeapCheck(10, 50, 90, 12, 60, 99, 11, 70, 120), "", ""},
		"one step":          {newHeapCheck(10, 10, 10, 80, 80, 80, 81, 81, 81), "", ""},
		"too few samples":   {newHeapCheck(10, 500), "heap-growth?", "heap-growth?"},

		"a slow request":             {newRequestCheck(1, 0, network.Exchange{Status: 200, Milliseconds: 1200}), "slow-request", "slow-request?"},
		"a very slow request":        {newRequestCheck(1, 0, network.Exchange{Status: 200, Milliseconds: 2000}), "slow-request", "slow-request"},
		"a failing request":          {newRequestCheck(2, 0, network.Exchange{Status: 503}), "failing-request", "failing-request"},
		"a mock":                     {newRequestCheck(1, 0, network.Exchange{Status: 503, Milliseconds: 9000, RuleID: "m1"}), "", ""},
		"repeats":                    {newRequestCheck(5, 100*time.Millisecond, network.Exchange{Method: "GET", Status: 200}), "repeated-request", "repeated-request"},
		"another worktree's service": {newRequestCheck(2, 0, network.Exchange{Status: 200, ForeignService: "service api of a@b"}), "foreign-service", "foreign-service"},
		"polling":                    {newRequestCheck(50, time.Second, network.Exchange{Method: "GET", Status: 200}), "", ""},
		"unknown bodies":             {newRequestCheck(9, 0, network.Exchange{Method: "POST", Status: 200}), "", ""},
	} {
		if got := [2]string{runCheck(lowLoad, testCase.check), runCheck(highLoad, testCase.check)}; got != [2]string{testCase.lowLoadRules, testCase.highLoadRules} {
			t.Errorf("%s: rules at low and high load = %q, expected %q and %q", name, got, testCase.lowLoadRules, testCase.highLoadRules)
		}
	}
}

func TestSlowestAnimationIsAttributedToItsCallbacks(t *testing.T) {
	newInterval := func(startAgeMs, endAgeMs float64, stack string) perf.SlowInterval {
		return perf.SlowInterval{StartAgeMs: startAgeMs, EndAgeMs: endAgeMs, Origin: inject.Origin{Stack: stack}}
	}
	runCheck(lowLoad, func(a *analysis) {
		a.vitals.SlowIntervals = []perf.SlowInterval{newInterval(48_900, 47_300, "slowest"), newInterval(47_100, 47_100, "stalled once"), newInterval(45_900, 45_400, "latest")}
		newAnimationCheck([2]float64{100, 90}, [2]float64{30, 25})(a)
		if a.Findings[0].origin.Stack != "slowest" {
			t.Errorf("Findings = %+v, expected the first to have the origin slowest", a.Findings)
		}
	})
}

func TestSlowRenderingIsAttributedToItsPress(t *testing.T) {
	startTime := time.Now()
	press := timeline.Event{Text: "press #more", Time: startTime.Add(20 * time.Millisecond)}
	analyzeTasks := func(loadPercent int) *analysis {
		a := &analysis{thresholds: workspace.Thresholds{}.WithDefaults(), presses: []timeline.Event{{Text: "press #back", Time: startTime.Add(-time.Second)}, press}}
		a.tasks = []perf.Task{{Milliseconds: 60, StartTime: startTime.Add(-time.Minute), HostLoad: loadPercent}, {Milliseconds: 600, StartTime: startTime, HostLoad: loadPercent}}
		a.checkTasks()
		return a
	}
	if eventTime := analyzeTasks(lowLoad).Findings[0].eventTime; !eventTime.Equal(press.Time) {
		t.Errorf("eventTime differs from the press time by %s, expected 0", eventTime.Sub(press.Time))
	}
	if reason := analyzeTasks(highLoad).SkippedRules[0].Reason; !strings.Contains(reason, "600 ms, in rendering or other work for press #more") {
		t.Errorf("skip reason = %q, expected the 600 ms task attributed to press #more", reason)
	}
}
