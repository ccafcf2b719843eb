package flow

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"rnws/internal/op"
)

// plannedFlow is a valid flow with its parameter values.
type plannedFlow struct {
	flow        loadedFlow
	values      map[string]string
	resultIndex int
}

// suitePlan is the queue of a suite's flows, which devices consume concurrently, and their results.
type suitePlan struct {
	directory      string      // "" for the locked suite
	dependentCount int         // the length of the flowsOrder prefix in which a failure skips the later flows; requires a single device
	results        []RunResult // a pending flow's Outcome is ""
	queue          []plannedFlow

	nextIndex  atomic.Int64
	hasStarted atomic.Bool
}

func (p *suitePlan) addResult(flow loadedFlow, outcome Outcome, reason string) {
	p.results = append(p.results, RunResult{ID: flow.id, Outcome: outcome, Reason: reason, flow: flow.Flow})
}

// addFlow queues flow, or skips it if a required parameter has no value.
func (p *suitePlan) addFlow(flow loadedFlow, inputValues map[string]string, environ []string) {
	values, err := resolveParameters(flow, inputValues, environ)
	if err != nil {
		p.addResult(flow, Skipped, err.Error())
		return
	}
	p.queue = append(p.queue, plannedFlow{flow, values, len(p.results)})
	p.addResult(flow, "", "")
}

// findFailedDependency returns the id of the failed flow that prevents the flow at resultIndex from running, or "".
func (p *suitePlan) findFailedDependency(resultIndex int) string {
	if resultIndex >= p.dependentCount {
		return ""
	}
	index := slices.IndexFunc(p.results[:resultIndex], func(flowResult RunResult) bool { return flowResult.Outcome.isFailure() })
	if index < 0 {
		return ""
	}
	return p.results[index].ID
}

// runPending calls runFlow for queued flows until the queue is empty or ctx, the device's context, ends.
func (p *suitePlan) runPending(ctx context.Context, runFlow func(context.Context, plannedFlow) (RunResult, error)) error {
	p.hasStarted.Store(true)
	for ctx.Err() == nil {
		index := int(p.nextIndex.Add(1)) - 1
		if index >= len(p.queue) {
			return nil
		}
		planned := p.queue[index]
		result := &p.results[planned.resultIndex]
		failedID := p.findFailedDependency(planned.resultIndex)
		if failedID != "" {
			result.Outcome = Skipped
			result.Reason = failedID + " failed before it in flowsOrder, and continueOnFailure is false"
			continue
		}
		position := fmt.Sprintf("flow %d of %d", index+1, len(p.queue))
		flowResult, err := runFlow(op.WithLabel(ctx, position+", "+planned.flow.id), planned)
		if err != nil {
			return err
		}
		if flowResult.Outcome == Skipped && p.directory != "" {
			flowResult.Outcome = Inapplicable
		}
		*result = flowResult
		op.ReportMilestone(ctx, "%s: %s", position, flowResult.formatLines()[0])
	}
	return context.Cause(ctx)
}

// finishPending sets outcome and reason for every flow that has no result yet.
func (p *suitePlan) finishPending(outcome Outcome, reason string) {
	for index, flowResult := range p.results {
		if flowResult.Outcome == "" {
			p.results[index].Outcome = outcome
			p.results[index].Reason = reason
		}
	}
}
