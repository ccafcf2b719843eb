package op

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

type milestoneReporter struct {
	Reporter
	milestones []string
}

func (r *milestoneReporter) Milestone(message string) { r.milestones = append(r.milestones, message) }

func TestRunStageReportsOnlyStagesThatDidWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reporter := &milestoneReporter{}
		ctx, recorder := WithStageRecorder(WithLabel(WithReporter(t.Context(), reporter), "mobile"))
		runStage := func(name, detail string, stageErr error) {
			err := RunStage(ctx, name, func(context.Context) (string, error) {
				time.Sleep(1500 * time.Millisecond)
				return detail, stageErr
			})
			if !errors.Is(err, stageErr) {
				t.Errorf("RunStage(%q) = %v, expected %v", name, err, stageErr)
			}
		}
		runStage("files", "", nil)
		runStage("dependencies", "copied", nil)
		runStage("device", "booted", errors.New("boot failed"))

		if expected := []Stage{{"dependencies", "copied", 1500, 1500}}; !slices.Equal(recorder.Stages(), expected) {
			t.Errorf("Stages() = %#v, expected %#v", recorder.Stages(), expected)
		}
		if expected := []string{"mobile: dependencies: copied (1.5s)"}; !slices.Equal(reporter.milestones, expected) {
			t.Errorf("milestones = %q, expected %q", reporter.milestones, expected)
		}
	})
}
