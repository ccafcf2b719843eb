package diagnose

import (
	"context"
	"time"

	"rnws/observe/network"
	"rnws/observe/timeline"
)

var (
	requestRules = []string{ruleSlowRequest, ruleFailingRequest, ruleRepeatedRequest, ruleForeignService}
	// timelineRules are the rules that read the timeline.
	timelineRules = append([]string{ruleCrash, ruleBuild, ruleErrors, ruleLongTask}, requestRules...)
	// vitalsRules are the rules that read data which the script buffers in the app.
	vitalsRules = []string{ruleFrameRate, ruleBlocking, ruleRenders, ruleHeap}
)

// checkCoverage skips the rules whose data was not recorded, so that an unrecorded range does not pass as healthy.
func (a *analysis) checkCoverage(ctx context.Context) error {
	if wasRecording, err := a.env.Perf().WasRecording(ctx, a.env.Timeline(), a.span); err != nil || !wasRecording {
		a.skipRules("no app was being recorded in this range", append(vitalsRules, timelineRules...)...)
		return err
	}
	const maxGaps = 100
	gapPage, err := a.env.Timeline().Read(ctx, a.span.NewQuery(maxGaps, timeline.Gap))
	for _, gap := range gapPage.Events {
		if gap.Stream == network.SocketGapStream {
			continue // no rule reads WebSocket frames
		}
		affectedRules := timelineRules
		if gap.Stream == timeline.Network {
			affectedRules = requestRules
		}
		a.skipRules("part of the range is missing: "+gap.Text, affectedRules...)
	}
	return err
}

// checkVitalsCoverage skips the rules whose data the app has discarded, by a reload or a buffer overflow.
func (a *analysis) checkVitalsCoverage(ctx context.Context) error {
	if a.appErr != nil {
		return nil
	}
	runStartTime := a.ageToTime(a.vitals.RunAgeMs)
	hasReloaded, err := a.env.Perf().WasRecordingBeforeRun(ctx, a.env.Timeline(), a.span, a.runID, runStartTime)
	if hasReloaded {
		a.skipRules("the app reloaded at "+runStartTime.Format(time.TimeOnly)+", which discarded the earlier data", vitalsRules...)
	}
	if a.vitals.HasDroppedFrames {
		a.skipTruncated("frames", a.getScriptFrameRules()...)
	}
	if a.vitals.HasDroppedRenders {
		a.skipTruncated("renders", ruleRenders)
	}
	return err
}

func (a *analysis) skipTruncated(itemName string, rules ...string) {
	a.skipRules("the range has more "+itemName+" than are stored, so only the latest were checked: narrow the range", rules...)
}
