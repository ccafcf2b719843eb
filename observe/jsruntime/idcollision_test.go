package jsruntime

import (
	"errors"
	"testing"

	"rnws/devices"
	"rnws/observe/console"
	"rnws/observe/timeline"
	"rnws/observe/timeline/timelinetest"
)

func TestCollidingRunsAreRejectedByLaterSessionsToo(t *testing.T) {
	log := timelinetest.Open(t)
	// Each list contains the runs that one session finds, in order.
	for _, attempts := range [][]struct {
		runID      string
		isRejected bool
	}{
		{{"a", false}, {"a", false}, {"b", false}, {"a", true}, {"b", true}},
		{{"b", true}, {"a", true}, {"c", false}},
		{{"d", false}},
		{{"c", false}, {"d", true}, {"c", true}},
	} {
		detector := collisionDetector{log: log}
		var runs runTracker
		for i, attempt := range attempts {
			runs.endRun(runs.getCurrent(), devices.Device{})
			err := detector.checkRun(runs.getLatestID(), attempt.runID, devices.Device{})
			if errors.Is(err, ErrIDCollision) != attempt.isRejected {
				t.Fatalf("attempt %d of %v: checkRun(%q) = %v, expected rejection %v", i, attempts, attempt.runID, err, attempt.isRejected)
			}
			if err == nil {
				log.AppendWithCursor(timeline.Cursor{Origin: console.CursorOrigin(attempt.runID)})
				runs.startRun(attempt.runID, false)
			}
		}
	}
}
