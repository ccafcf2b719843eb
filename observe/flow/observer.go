package flow

import (
	"context"
	"slices"

	"rnws/observe/flow/maestro"
	"rnws/observe/flow/replay"
)

// Observer is called at the start of each flow, with the device locked. It returns the callbacks for that run. An
// error ends the call without running the flow. A suite calls it concurrently for its devices.
type Observer func(ctx context.Context, env DeviceEnv, id string, bundle maestro.Bundle) (RunObserver, error)

// RunObserver contains the callbacks for one run of one flow. Either may be nil.
type RunObserver struct {
	Steps replay.StepObserver
	// OnEnd is called once, with the device still locked. The result has no Outcome if the call was canceled.
	OnEnd func(ctx context.Context, result RunResult)
}

type observersKey struct{}

// WithObserver returns a context in which every flow reports to observer, after the observers of ctx.
func WithObserver(ctx context.Context, observer Observer) context.Context {
	return context.WithValue(ctx, observersKey{}, append(slices.Clone(listObservers(ctx)), observer))
}

func listObservers(ctx context.Context) []Observer {
	observers, _ := ctx.Value(observersKey{}).([]Observer)
	return observers
}

// replayObservedFlow calls replayFlow between the callbacks of the observers of ctx.
func replayObservedFlow(ctx context.Context, env DeviceEnv, flow loadedFlow, options replay.Options) (flowResult RunResult, err error) {
	for _, observer := range listObservers(ctx) {
		runObserver, err := observer(ctx, env, flow.id, flow.Bundle)
		if err != nil {
			return flowResult, err
		}
		if runObserver.Steps != nil {
			options.Observers = append(options.Observers, runObserver.Steps)
		}
		if runObserver.OnEnd != nil {
			defer func() { runObserver.OnEnd(ctx, flowResult) }()
		}
	}
	return replayFlow(ctx, env, flow, options)
}
