package diff

import (
	"cmp"
	"fmt"
	"strings"

	"rnws/internal/textfmt"
	"rnws/observe/diff/changes"
	"rnws/workspace/gitbase"
)

// Result is the output of Diff.
type Result struct {
	Changes      []changes.Change  `json:"changes"`
	Report       string            `json:"report" redact:"-"`  // the path of the HTML report
	Summary      string            `json:"summary" redact:"-"` // the path of the Markdown summary
	Ignored      []changes.Ignored `json:"ignored"`
	Base         gitbase.Base      `json:"base"`
	Flows        []FlowResult      `json:"flows"`
	Device       string            `json:"device"`
	Milliseconds int64             `json:"milliseconds"`
}

// FlowResult describes the comparison of one flow.
type FlowResult struct {
	ID           string `json:"id"`
	IsBaseCached bool   `json:"baseCached"`
	// Incomplete is set if the flow failed on both sides, or in one run of the base, so that its later steps were not compared.
	Incomplete string `json:"incomplete,omitempty"`
}

func newResult(base gitbase.Base, comparisons []*flowComparison) Result {
	result := Result{Changes: []changes.Change{}, Ignored: []changes.Ignored{}, Base: base}
	for _, comparison := range comparisons {
		result.Flows = append(result.Flows, FlowResult{ID: comparison.ID, IsBaseCached: comparison.isCached, Incomplete: comparison.explainIncomplete()})
		for _, change := range comparison.result.Changes {
			change.Flow = comparison.ID
			result.Changes = append(result.Changes, change)
		}
		for _, ignored := range comparison.result.Ignored {
			ignored.Flow = comparison.ID
			result.Ignored = append(result.Ignored, ignored)
		}
	}
	return result
}

// explainIncomplete returns FlowResult.Incomplete.
func (c *flowComparison) explainIncomplete() string {
	failure, baseFailure := c.current.Failure, cmp.Or(c.baseline.First.Failure, c.baseline.Second.Failure)
	switch {
	case failure != nil && baseFailure != nil:
		return fmt.Sprintf("fails on both sides, here at step %d, %s: %s", failure.Number, failure.Command, failure.Message)
	case !c.baseline.IsReproducible():
		return fmt.Sprintf("fails in only one run of the base at step %d, %s, so the steps from there were not compared: %s",
			baseFailure.Number, baseFailure.Command, baseFailure.Message)
	default:
		return ""
	}
}

// HasFailure reports whether anything differs.
func (r Result) HasFailure() bool { return len(r.Changes) > 0 }

// FormatHeadline returns the number of changes and flows.
func (r Result) FormatHeadline() string {
	changeCount := "no change"
	if len(r.Changes) > 0 {
		changeCount = textfmt.FormatCount(len(r.Changes), "change")
	}
	return changeCount + " in " + textfmt.FormatCount(len(r.Flows), "flow")
}

// Text returns the headline, the reports' paths, the changes by step, and what was ignored.
func (r Result) Text() string {
	const maxIgnoredLines = 10
	lines := []string{fmt.Sprintf("%s against %s, in %.1fs", r.FormatHeadline(), r.Base, float64(r.Milliseconds)/1000), "report: " + r.Report, "summary: " + r.Summary}
	for _, flowResult := range r.Flows {
		if flowResult.Incomplete != "" {
			lines = append(lines, "warning: "+flowResult.ID+" "+flowResult.Incomplete)
		}
	}
	previousHeading := ""
	for _, change := range r.Changes {
		heading := fmt.Sprintf("%s, step %d, %s:", change.Flow, change.Step, change.Command)
		if heading != previousHeading {
			lines = append(lines, heading)
		}
		previousHeading = heading
		lines = append(lines, fmt.Sprintf("  %s: %s", change.Kind, formatChange(change)))
	}
	for _, ignored := range r.Ignored[:min(len(r.Ignored), maxIgnoredLines)] {
		lines = append(lines, fmt.Sprintf("ignored in %s, step %d: %s, which %s", ignored.Flow, ignored.Step, ignored.What, ignored.Reason))
	}
	if len(r.Ignored) > maxIgnoredLines {
		lines = append(lines, fmt.Sprintf("ignored %d more, which the report lists", len(r.Ignored)-maxIgnoredLines))
	}
	return strings.Join(lines, "\n")
}

func formatChange(change changes.Change) string {
	switch {
	case change.Before == "":
		return "+ " + change.After
	case change.After == "":
		return "- " + change.Before
	default:
		return change.Before + " -> " + change.After
	}
}
