package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/internal/textfmt"
	"rnws/observe/perf"
	"rnws/observe/timeline"
)

const (
	// minFrames is the number of frames that is needed to evaluate an animation.
	minFrames = 15
	// minConclusiveStreak is the number of consecutive long executions that host load is unlikely to explain.
	minConclusiveStreak = 3
	minRecordedTaskMs   = 50 // the script does not record shorter tasks
	frameBudgetMs       = 1000.0 / 60

	cpuProfileHint = "rnws profile start cpu shows the functions"
)

func (a *analysis) checkTasks() {
	limit := a.thresholds.LongTaskMs
	isBlocking := slices.ContainsFunc(a.Findings, func(finding Finding) bool { return finding.Rule == ruleBlocking })
	tasks := slices.DeleteFunc(slices.Clone(a.tasks), func(task perf.Task) bool {
		return task.Milliseconds < float64(limit) || task.Via == "eval" || isBlocking && task.Via == "requestAnimationFrame"
	})
	var inconclusiveTasks []perf.Task
	for _, group := range groupBy(tasks, getTaskKey) {
		if !slices.ContainsFunc(group, func(task perf.Task) bool {
			return task.Streak >= minConclusiveStreak || !a.isHostOverloaded(task.HostLoad) || task.Via != "" && a.exceedsLoadAdjustedLimit(task.Milliseconds, limit, task.HostLoad)
		}) {
			inconclusiveTasks = append(inconclusiveTasks, group...)
			continue
		}
		a.Findings = append(a.Findings, a.newLongTaskFinding(group))
	}
	switch {
	case len(inconclusiveTasks) > 0:
		longestTask := slices.MaxFunc(inconclusiveTasks, compareDuration)
		a.skipRules(fmt.Sprintf("%s ran while this computer was too loaded to attribute the delay to the app; the longest took %.0f ms, in %s; %s",
			textfmt.FormatCount(len(inconclusiveTasks), "long task"), longestTask.Milliseconds, a.describeTask(longestTask), cpuProfileHint), ruleLongTask)
	case a.appErr == nil && !a.vitals.CanObserveAllTasks:
		a.skipRules("only timers and presses are timed, since this runtime reports no other tasks", ruleLongTask)
	case limit < minRecordedTaskMs:
		a.skipRules(fmt.Sprintf("tasks under %d ms are not recorded", minRecordedTaskMs), ruleLongTask)
	}
}

// getTaskKey groups tasks by callback. It distinguishes anonymous callbacks by the stack that scheduled them.
func getTaskKey(task perf.Task) string { return task.Via + " " + cmp.Or(task.Name, task.Origin.Stack) }

func describeWork(task perf.Task) string {
	return cmp.Or(strings.TrimSpace(task.Via+" "+task.Name), "rendering or other work")
}

func compareDuration(a, b perf.Task) int { return cmp.Compare(a.Milliseconds, b.Milliseconds) }

// findPressInTask returns the press that an unnamed task handled. This occurs when the press handler is fast and the
// resulting render is slow.
func (a *analysis) findPressInTask(task perf.Task) (timeline.Event, bool) {
	for _, press := range a.presses {
		if task.Via == "" && task.IsHandlingPress(press.Time) {
			return press, true
		}
	}
	return timeline.Event{}, false
}

func (a *analysis) describeTask(task perf.Task) string {
	if press, hasPress := a.findPressInTask(task); hasPress {
		return describeWork(task) + " for " + press.Text
	}
	return describeWork(task)
}

func (a *analysis) newLongTaskFinding(group []perf.Task) Finding {
	lastTask := group[len(group)-1]
	slices.SortFunc(group, compareDuration)
	medianMs := group[(len(group)-1)/2].Milliseconds
	finding := Finding{
		Rule: ruleLongTask, eventTime: lastTask.StartTime,
		Title:      fmt.Sprintf("%s blocks JavaScript for %.0f ms", describeWork(lastTask), medianMs),
		Evidence:   fmt.Sprintf("%s, of %.0f to %.0f ms", textfmt.FormatCount(len(group), "run"), group[0].Milliseconds, group[len(group)-1].Milliseconds),
		Suggestion: "split the work into slices, cache its result, or move it off the JavaScript thread; " + cpuProfileHint,
	}
	if press, hasPress := a.findPressInTask(lastTask); hasPress {
		finding.eventTime = press.Time // the task started before the press, so its start time would select the previous press
	}
	location, wasMapped := a.taskLocations[lastTask.LocationID]
	finding.Source = location
	if location == "" && lastTask.RunID == a.runID {
		finding.origin = lastTask.Origin
	} else if !wasMapped && lastTask.LocationID != "" {
		finding.Evidence += "; its source location was not resolved during that run of the app"
	}
	return finding.withThreshold("longTaskMs", a.thresholds.LongTaskMs, medianMs/float64(a.thresholds.LongTaskMs))
}

func (a *analysis) checkFrames(ctx context.Context) error {
	sample, err := perf.SampleDevice(ctx, a.env.Binding())
	uiStats := perf.ComputeUIFrameStats(sample.Frames, time.Since(a.span.From), time.Since(a.span.To))
	switch {
	case a.isPage():
	case err != nil:
		a.skipRules(err.Error(), ruleFrameRate)
	case !sample.FramesTotal.IsKnown():
		a.skipRules("the platform does not report UI frames", ruleFrameRate)
	default:
		if retainedFrames := sample.Frames; len(retainedFrames) > 0 && float64(len(retainedFrames)) < sample.FramesTotal.Value && retainedFrames[0].Age < time.Since(a.span.From) {
			a.skipRules(fmt.Sprintf("Android keeps only the last %d frames, and the range may have had more", len(retainedFrames)), ruleFrameRate)
		}
		a.evaluateUIFrames(uiStats)
	}
	a.evaluateScriptFrames(a.getScriptFrameRules()...)
	return nil
}

func (a *analysis) isPage() bool { return a.app != nil && a.app.IsPage() }

// getScriptFrameRules returns the rules that use JavaScript's frames. On a web page, those are also the UI's frames.
func (a *analysis) getScriptFrameRules() []string {
	if a.isPage() {
		return []string{ruleFrameRate, ruleBlocking}
	}
	return []string{ruleBlocking}
}

func (a *analysis) evaluateUIFrames(uiStats perf.FrameStats) {
	limit := float64(a.thresholds.MinFPS)
	switch {
	case uiStats.FrameCount < minFrames || uiStats.FPS == 0:
		a.skipRules("the app drew too few frames in a row: scroll or animate, and run diagnose again", ruleFrameRate)
	case uiStats.FPS >= limit || uiStats.MeanMs <= 1000/limit: // fast frames at a low rate mean that the app requested few frames
	case a.isHostOverloaded(a.hostLoad):
		a.skipRules(fmt.Sprintf("%.0f fps may be due to this computer's load", uiStats.FPS), ruleFrameRate)
	default:
		a.Findings = append(a.Findings, Finding{
			Rule: ruleFrameRate, eventTime: a.span.To.Add(-uiStats.LastFrameAge), Title: fmt.Sprintf("the UI draws %.0f frames a second", uiStats.FPS),
			Evidence:   fmt.Sprintf("%d frames took %.0f ms on average, and the worst %.0f ms", uiStats.FrameCount, uiStats.MeanMs, uiStats.MaxMs),
			Suggestion: "mount fewer views, shadows and large images at once; rnws profile start trace shows the UI thread",
		}.withThreshold("minFps", a.thresholds.MinFPS, limit/uiStats.FPS))
	}
}

// evaluateScriptFrames reports a slow animation as ruleBlocking if JavaScript caused it, and otherwise as rules[0].
func (a *analysis) evaluateScriptFrames(rules ...string) {
	frames := a.findSlowestAnimation()
	scriptStats := frames.ComputeStats()
	limit := float64(a.thresholds.MinFPS)
	finding := Finding{Rule: rules[0], eventTime: a.span.To.Add(-scriptStats.LastFrameAge), Title: fmt.Sprintf("an animation runs at %.0f frames a second", scriptStats.FPS)}
	finding.Evidence = fmt.Sprintf("%d frames came %.0f ms apart on average, and at worst %.0f ms", scriptStats.FrameCount, scriptStats.MeanMs, scriptStats.MaxMs)
	finding.Suggestion = "do less for each frame, or animate with the native driver or Reanimated; " + cpuProfileHint
	switch {
	case a.appErr != nil:
		a.skipRules(a.appErr.Error(), rules...)
		return
	case scriptStats.FrameCount < minFrames:
		a.skipRules("JavaScript did not animate; rnws perf --duration 5s measures its frames anyway", rules...)
		return
	case scriptStats.FPS >= limit:
		return
	case scriptStats.MedianCallbackMs > frameBudgetMs: // the value is a median, which is insensitive to host load
		finding.Rule = ruleBlocking
		finding.origin = a.vitals.FindSlowCallbackOrigin(frames)
		finding.Evidence += fmt.Sprintf("; their callbacks took %.0f ms a frame, of the %.0f ms available", scriptStats.MedianCallbackMs, frameBudgetMs)
	case a.isHostOverloaded(a.hostLoad):
		a.skipRules(fmt.Sprintf("%.0f fps may be due to this computer's load", scriptStats.FPS), rules...)
		return
	default:
		if blockedMs := a.sumTaskTimeDuring(frames); blockedMs > scriptStats.MeanMs*float64(scriptStats.FrameCount)/4 {
			finding.Rule = ruleBlocking
			finding.Evidence += fmt.Sprintf("; long tasks took %.0f ms of that time", blockedMs)
		}
	}
	if finding.Rule == ruleBlocking {
		finding.Title = fmt.Sprintf("JavaScript limits an animation to %.0f frames a second", scriptStats.FPS)
		a.skipRules("the slowest frames are reported as "+ruleBlocking, rules[:len(rules)-1]...)
	}
	a.Findings = append(a.Findings, finding.withThreshold("minFps", a.thresholds.MinFPS, limit/scriptStats.FPS))
}

// findSlowestAnimation returns the animation with the lowest frame rate, which an average over all animations would
// hide.
func (a *analysis) findSlowestAnimation() perf.ScriptFrames {
	animations := slices.DeleteFunc(a.vitals.Frames.SplitAnimations(), func(animation perf.ScriptFrames) bool { return len(animation) < minFrames })
	if len(animations) == 0 {
		return nil
	}
	return slices.MinFunc(animations, func(first, second perf.ScriptFrames) int {
		return cmp.Compare(first.ComputeStats().FPS, second.ComputeStats().FPS)
	})
}

func (a *analysis) sumTaskTimeDuring(frames perf.ScriptFrames) (totalMs float64) {
	startTime := a.ageToTime(frames[0].AgeMs)
	endTime := a.ageToTime(frames[len(frames)-1].AgeMs)
	for _, task := range a.tasks {
		if task.StartTime.After(startTime) && task.StartTime.Before(endTime) {
			totalMs += task.Milliseconds
		}
	}
	return totalMs
}

func (a *analysis) checkRenders() {
	if a.appErr != nil {
		a.skipRules(a.appErr.Error(), ruleRenders)
	} else if !a.vitals.CanObserveRenders {
		a.skipRules("React does not report its commits in this app", ruleRenders)
	}
	limit := a.thresholds.UnnecessaryRenders
	for _, renders := range a.vitals.UnnecessaryRenders {
		if renders.Count < limit {
			continue
		}
		finding := Finding{
			Rule: ruleRenders, eventTime: a.ageToTime(renders.AgeMs), origin: renders.Origin,
			Title:      fmt.Sprintf("%s rendered %d times with the same props, state and context", renders.Name, renders.Count),
			Evidence:   fmt.Sprintf("%s of %s, and %.0f ms of rendering", textfmt.FormatCount(renders.CommitCount, "update"), cmp.Or(renders.Parent, "its parent"), renders.Ms),
			Suggestion: fmt.Sprintf("wrap %s in memo, or move the state that changes further down; rnws profile start react shows each cause", renders.Name),
		}.withThreshold("needlessRenders", limit, float64(renders.Count)/float64(limit))
		if renders.Ms < frameBudgetMs*float64(renders.CommitCount) {
			// In total, the renders take less than one frame per commit, so they rank last however many there are.
			finding.Severity = Medium
			finding.thresholdRatio = renders.Ms / (frameBudgetMs * float64(renders.CommitCount))
		}
		a.Findings = append(a.Findings, finding)
	}
}

// checkHeap compares the lowest sample in each third of the range, to exclude garbage that has not been collected yet.
func (a *analysis) checkHeap() {
	const minSamples = 9
	const megabyte = 1 << 20
	samples := a.vitals.HeapSamples
	switch {
	case a.appErr != nil:
		a.skipRules(a.appErr.Error(), ruleHeap)
		return
	case a.vitals.HeapBytes == 0:
		a.skipRules("the runtime does not report its heap size", ruleHeap)
		return
	case len(samples) < minSamples:
		a.skipRules("the rule needs about 40 seconds of samples without a reload", ruleHeap)
		return
	}
	var minimaMB [3]float64
	for i := range minimaMB {
		thirdOfSamples := samples[i*len(samples)/3 : (i+1)*len(samples)/3]
		minimaMB[i] = slices.MinFunc(thirdOfSamples, func(first, second perf.HeapSample) int { return cmp.Compare(first.Bytes, second.Bytes) }).Bytes / megabyte
	}
	// A single increase, as when a screen loads its data, is not a leak.
	growthMB := minimaMB[2] - minimaMB[0]
	limit := float64(a.thresholds.HeapGrowthMegabytes)
	if growthMB < limit || min(minimaMB[1]-minimaMB[0], minimaMB[2]-minimaMB[1]) < growthMB/5 {
		return
	}
	a.Findings = append(a.Findings, Finding{
		Rule: ruleHeap, Title: fmt.Sprintf("the JavaScript heap keeps growing, by %.0f MB so far", growthMB),
		Evidence:   fmt.Sprintf("its minimum sizes were %.0f, %.0f and %.0f MB over %.0f s", minimaMB[0], minimaMB[1], minimaMB[2], (samples[0].AgeMs-samples[len(samples)-1].AgeMs)/1000),
		Suggestion: "rnws profile start heap, repeat the steps, and rnws profile stop shows the retained objects",
	}.withThreshold("heapGrowthMegabytes", a.thresholds.HeapGrowthMegabytes, growthMB/limit))
}
