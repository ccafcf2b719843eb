package flow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/internal/op"
	"rnws/internal/textfmt"
)

// History is `rnws flow history`.
var History = op.Define(op.Spec{
	Name: "flow history", Summary: "List the results of earlier suite runs",
	Hint:     "suite results",
	Examples: []string{"rnws flow history"},
	Help:     "Lists the stored runs, newest first.",
	Tool:     "flow_info", Action: "history", Effect: op.Read, Requires: op.Project, Timeout: time.Minute, OmitsResultRecord: true, HasAppData: true,
}, runHistory)

// Outcome classifies the result of a flow.
type Outcome string

// The values of Outcome. A run passes if at least one flow is Passed and all others are Passed or Inapplicable.
const (
	Passed     Outcome = "passed"
	Regression Outcome = "regression" // the app's behavior differs from the flow's expectation
	Broken     Outcome = "broken"     // the setup failed: the device, Metro, the launch or the flow's script
	Skipped    Outcome = "skipped"
	Edited     Outcome = "edited" // the locked copy does not match its manifest
	// Inapplicable is a flow of a directory whose conditions excluded every step. Maestro passes such a flow.
	Inapplicable Outcome = "inapplicable"
)

func (o Outcome) isFailure() bool { return o != Passed && o != Inapplicable }

// OutcomeRecord is the stored result of one flow in a run.
type OutcomeRecord struct {
	ID           string  `json:"id"`
	Outcome      Outcome `json:"outcome"`
	Milliseconds int64   `json:"milliseconds"`
	Failure      string  `json:"failure"`
	Device       string  `json:"device,omitempty"`
	Screenshot   string  `json:"screenshot,omitempty" redact:"-"`
}

// RunRecord is a stored run of a suite or of a single flow.
type RunRecord struct {
	Time         time.Time       `json:"time"`
	Passed       bool            `json:"passed"`
	Milliseconds int64           `json:"milliseconds"`
	Commit       string          `json:"commit,omitempty"`
	Directory    string          `json:"directory,omitempty" redact:"-"` // set for a directory run; empty for the locked suite
	Flows        []OutcomeRecord `json:"flows"`
}

func newRunRecord(startTime time.Time, commit string, flows ...RunResult) RunRecord {
	run := RunRecord{Time: startTime, Milliseconds: time.Since(startTime).Milliseconds(), Commit: commit}
	run.Passed = slices.ContainsFunc(flows, func(flowResult RunResult) bool { return flowResult.Outcome == Passed })
	for _, flowResult := range flows {
		flowRecord := OutcomeRecord{ID: flowResult.ID, Outcome: flowResult.Outcome, Milliseconds: flowResult.Milliseconds, Failure: flowResult.getReason(), Device: flowResult.Device}
		if flowResult.Failure != nil {
			flowRecord.Screenshot = flowResult.Failure.Screenshot
		}
		run.Flows = append(run.Flows, flowRecord)
		run.Passed = run.Passed && !flowResult.Outcome.isFailure()
	}
	return run
}

// HistoryResult is the output of History.
type HistoryResult struct {
	Runs []RunRecord `json:"runs"`
}

// Text returns one line per run, and one per flow that did not pass.
func (r HistoryResult) Text() string {
	var lines []string
	for _, run := range r.Runs {
		subject := textfmt.FormatCount(len(run.Flows), "flow")
		if len(run.Flows) == 1 {
			subject = run.Flows[0].ID
		}
		if run.Directory != "" {
			subject += " of " + run.Directory
		}
		line := fmt.Sprintf("%s %s %s in %s %.8s", run.Time.Local().Format(time.DateTime), formatOutcome(run.Passed), subject, formatSeconds(run.Milliseconds), run.Commit)
		lines = append(lines, strings.TrimSpace(line))
		for _, flow := range run.Flows {
			if flow.Outcome != Passed {
				lines = append(lines, fmt.Sprintf("  %s %s: %s", flow.ID, flow.Outcome, flow.Failure))
			}
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "no runs yet")
}

func formatOutcome(hasPassed bool) string {
	return map[bool]string{true: "green", false: "red"}[hasPassed]
}

func formatSeconds(milliseconds int64) string {
	return fmt.Sprintf("%.1fs", float64(milliseconds)/1000)
}

func runHistory(_ context.Context, env projectEnv, in struct {
	Single bool `json:"single" help:"list the runs of single flows, instead of suite runs" op:"cli"`
	Limit  int  `json:"limit" help:"the maximum number of runs to list" default:"20" min:"1" max:"200" op:"cli"`
},
) (HistoryResult, error) {
	runs, err := env.Flows().listRuns(in.Limit, map[string]any{"is_suite": !in.Single})
	return HistoryResult{runs}, err
}
