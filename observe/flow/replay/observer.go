package replay

import (
	"context"
	"time"

	"rnws/observe/flow/maestro"
)

// StepObserver observes the leaf steps of a run, including those of subflows and repetitions, but not steps that a
// condition skips. Its methods run between steps, and their duration does not count against a step's timeout.
type StepObserver interface {
	// BeforeStep is called before step runs.
	BeforeStep(ctx context.Context, step ObservedStep)
	// AfterStep is called after step has run. stepErr is its error, even if the step is optional or will be retried.
	AfterStep(ctx context.Context, step ObservedStep, stepErr error)
}

// ObservedStep is a leaf step of a run.
type ObservedStep struct {
	*maestro.Step
	Number int // the 1-based index of the top-level step that contains it, as in Failure.Step
}

// runObservedCommand runs a leaf command between the calls of the observers.
func (r *runner) runObservedCommand(ctx context.Context, cmd command) error {
	step := ObservedStep{Step: cmd.Step, Number: r.stepNumber}
	r.notifyObservers(func(observer StepObserver) { observer.BeforeStep(ctx, step) })
	err := r.runLeafCommand(ctx, cmd)
	r.notifyObservers(func(observer StepObserver) { observer.AfterStep(ctx, step, err) })
	return err
}

func (r *runner) notifyObservers(notify func(StepObserver)) {
	const maxSnapshotAge = time.Millisecond
	startTime := time.Now()
	for _, observer := range r.Observers {
		notify(observer)
	}
	elapsed := time.Since(startTime)
	r.lastActionTime = r.lastActionTime.Add(elapsed)
	if len(r.Observers) > 0 && elapsed > maxSnapshotAge {
		r.isSnapshotCurrent = false
	}
}
