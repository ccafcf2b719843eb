package flow

import (
	"context"
	"os"
	"time"

	"rnws/internal/op"
	"rnws/observe/flow/maestro"
	"rnws/observe/flow/replay"
)

// Prepared is a valid flow with its parameter values, for an operation that runs flows itself.
type Prepared struct {
	maestro.Bundle
	ID              string
	ParameterValues map[string]string // may contain secrets
}

// Prepare loads the flows that names select. A name is an id, a file or a directory, as for `rnws flow run`.
// parameters are KEY=VALUE entries. An invalid flow or a missing parameter is an error.
func Prepare(ctx context.Context, root string, caller op.Caller, names, parameters []string) (flows []Prepared, err error) {
	inputValues, err := parametersInput{Env: parameters}.parseValues()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		loadedFlows, err := openFlows(ctx, root, caller, name)
		if err != nil {
			return nil, err
		}
		for _, flow := range loadedFlows {
			values, err := resolveParameters(flow, inputValues, caller.Environ)
			if err != nil {
				return nil, err
			}
			flows = append(flows, Prepared{Bundle: flow.Bundle, ID: flow.id, ParameterValues: values})
		}
	}
	return flows, nil
}

// openFlows loads the flow that name selects, or the flows of that directory in their order.
func openFlows(ctx context.Context, root string, caller op.Caller, name string) (flows []loadedFlow, err error) {
	directory := caller.ResolvePath(name)
	if info, err := os.Stat(directory); err != nil || !info.IsDir() || isFlowID(root, name) {
		flow, err := openFlow(root, caller, name)
		return []loadedFlow{flow}, err
	}
	plan, err := planDirectory(ctx, caller, directory, runInput{})
	if err != nil {
		return nil, err
	}
	for _, planned := range plan.results {
		flow, err := openFlow(root, caller, planned.flow.File)
		if err != nil {
			return nil, err
		}
		flow.id = planned.ID
		flows = append(flows, flow)
	}
	return flows, nil
}

// Replay runs the flow on env's device, which must be locked, and reports to the observers of ctx. It does not add the
// run to the history. An elementTimeout of 0 selects the default.
func (p Prepared) Replay(ctx context.Context, env DeviceEnv, elementTimeout time.Duration) (RunResult, error) {
	return replayObservedFlow(ctx, env, loadedFlow{p.Bundle, p.ID}, replay.Options{ParameterValues: p.ParameterValues, ElementTimeout: elementTimeout})
}
