package op

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Stage is a completed part of a long call, such as copying dependencies. Stages of one call may overlap.
type Stage struct {
	Name       string `json:"name"`
	Detail     string `json:"detail"`
	StartMS    int64  `json:"startMs"` // relative to the creation of the StageRecorder
	DurationMS int64  `json:"durationMs"`
}

// String returns the stage as one line.
func (s Stage) String() string {
	return fmt.Sprintf("%s: %s (%.1fs)", s.Name, s.Detail, float64(s.DurationMS)/1000)
}

// StageRecorder collects the stages that complete in a context.
type StageRecorder struct {
	startTime time.Time

	mu     sync.Mutex // guards stages
	stages []Stage
}

type stageRecorderKey struct{}

// WithStageRecorder returns a context in which RunStage adds each completed stage to the returned recorder.
func WithStageRecorder(ctx context.Context) (context.Context, *StageRecorder) {
	recorder := &StageRecorder{startTime: time.Now()}
	return context.WithValue(ctx, stageRecorderKey{}, recorder), recorder
}

// Stages returns the completed stages, in order of completion.
func (r *StageRecorder) Stages() []Stage {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.stages)
}

// RunStage calls run, then reports the stage's detail and duration as a milestone. A stage that fails is not reported,
// and neither is one that returns an empty detail, which means that it had nothing to do.
func RunStage(ctx context.Context, name string, run func(context.Context) (detail string, err error)) error {
	startTime := time.Now()
	detail, err := run(ctx)
	if err != nil || detail == "" {
		return err
	}
	stage := Stage{Name: name, Detail: detail, DurationMS: time.Since(startTime).Milliseconds()}
	if recorder, ok := ctx.Value(stageRecorderKey{}).(*StageRecorder); ok {
		stage.StartMS = startTime.Sub(recorder.startTime).Milliseconds()
		recorder.mu.Lock()
		recorder.stages = append(recorder.stages, stage)
		recorder.mu.Unlock()
	}
	ReportMilestone(ctx, "%s", stage)
	return nil
}
