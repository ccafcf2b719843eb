package verify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/locks"
	"rnws/observe/flow"
)

const unaffectedReason = "its recorded run executed no changed code"

// selectFlows returns a result for each candidate, whose Outcome is Unaffected or, for a flow to run, empty.
func (v *verification) selectFlows(ctx context.Context) (results []FlowResult, err error) {
	flowSelector := &selector{analyzer: v.analyzer, files: v.files, localFiles: map[string][]changedFile{}}
	affectedSequences := map[string]bool{}
	for _, candidate := range v.candidates {
		reason := "--all-flows is set"
		if !v.input.AllFlows {
			record, _ := locks.ReadRecord[flowRecord](getRecordPath(v.env.Coverage(), v.platform, candidate.ID)) // without a record, the flow runs
			if reason, err = flowSelector.explainRun(ctx, candidate, record); err != nil {
				return nil, err
			}
		}
		if reason != "" && candidate.Sequence != "" {
			affectedSequences[candidate.Sequence] = true
		}
		results = append(results, FlowResult{ID: candidate.ID, Reason: reason})
	}
	for index, candidate := range v.candidates {
		switch {
		case results[index].Reason != "":
		case affectedSequences[candidate.Sequence]:
			results[index].Reason = "its directory has a flowsOrder, and another flow in it runs"
		default:
			results[index].Outcome = Unaffected
			results[index].Reason = unaffectedReason
		}
	}
	return results, nil
}

// runFlows runs the affected flows on the call's device.
func (v *verification) runFlows(ctx context.Context) ([]FlowResult, error) {
	results, err := v.selectFlows(ctx)
	if err != nil {
		return nil, err
	}
	for index, candidate := range v.candidates {
		result := &results[index]
		if result.Outcome == Unaffected {
			continue
		}
		if candidate.Problem != "" {
			result.Outcome = flow.Broken
			result.Failure = candidate.ID + " cannot run: " + candidate.Problem
			continue
		}
		if err := v.env.RequireDevice(ctx); err != nil {
			return nil, err
		}
		runResult, err := candidate.Replay(op.WithLabel(ctx, "flow "+candidate.ID), v.env, time.Duration(v.input.Wait))
		if err != nil {
			return nil, err
		}
		result.Outcome = runResult.Outcome
		result.Milliseconds = runResult.Milliseconds
		switch runResult.Outcome {
		case flow.Passed:
		case flow.Skipped:
			result.Outcome = flow.Inapplicable
			result.Reason = runResult.Reason
		default:
			result.Failure = runResult.FormatOutcome()
		}
		op.ReportMilestone(ctx, "flow %s: %s", result.ID, result.Outcome)
	}
	return results, nil
}

// checkFlows passes if no flow has failed.
func checkFlows(results []FlowResult) Check {
	check := Check{Name: flowsCheck, Passed: true, Detail: "the project has no flows"}
	ranFlows := slices.DeleteFunc(slices.Clone(results), FlowResult.isSkipped)
	for _, result := range ranFlows {
		if result.Failure != "" {
			check.Passed = false
			check.Problems = append(check.Problems, result.Failure)
		}
	}
	if len(results) > 0 {
		check.Detail = fmt.Sprintf("none to run, %d skipped", len(results))
	}
	if len(ranFlows) > 0 {
		check.Detail = fmt.Sprintf("%d of %s passed, %d skipped",
			len(ranFlows)-len(check.Problems), textfmt.FormatCount(len(ranFlows), "affected flow"), len(results)-len(ranFlows))
	}
	return check
}
