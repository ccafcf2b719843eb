package verify

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rnws/internal/textfmt"
	"rnws/observe/flow"
	"rnws/workspace/gitbase"
)

// The values of Check.Name, in the order of Result.Checks.
const (
	bundleCheck   = "bundle"
	freshCheck    = "fresh"
	flowsCheck    = "flows"
	errorsCheck   = "errors"
	executedCheck = "executed"
)

// The text lists at most this many items per line. The JSON lists all.
const maxListedPaths, maxListedFunctions = 5, 20

// Execution is whether the change of a file has run. In JSON it is true, false or "unknown".
type Execution string

// Values of Execution.
const (
	Executed    Execution = "executed"
	NotExecuted Execution = "not executed"
	Unknown     Execution = "unknown"
)

// MarshalJSON implements json.Marshaler.
func (e Execution) MarshalJSON() ([]byte, error) {
	if e == Unknown {
		return json.Marshal(string(e))
	}
	return json.Marshal(e == Executed)
}

// Result is the output of Verify.
type Result struct {
	Passed  bool          `json:"passed"`
	Base    gitbase.Base  `json:"base"`
	Files   []FileResult  `json:"files"`
	Ignored []IgnoredFile `json:"ignored"`
	Checks  []Check       `json:"checks"`
	Flows   []FlowResult  `json:"flows"`
	JUnit   string        `json:"junit,omitempty" redact:"-"`
}

// FileResult describes the execution of a changed file.
type FileResult struct {
	Path                string           `json:"path" redact:"-"` // relative to the project's root
	Executed            Execution        `json:"executed"`
	Reason              string           `json:"reason,omitempty"`
	ExecutedFunctions   []FunctionResult `json:"ran,omitempty"`
	UnexecutedFunctions []FunctionResult `json:"neverRan,omitempty"`
	UnmeasuredFunctions []FunctionResult `json:"unmeasured,omitempty"`
}

// FunctionResult is a changed function.
type FunctionResult struct {
	Name   string `json:"name"`
	Line   int    `json:"line"`
	Reason string `json:"reason,omitempty"` // why it cannot be measured
}

// IgnoredFile is a changed file that need not run.
type IgnoredFile struct {
	Path   string `json:"path" redact:"-"`
	Reason string `json:"reason"`
}

// Check is one of the conditions that must all pass for Result.Passed.
type Check struct {
	Name      string   `json:"name"`
	Passed    bool     `json:"passed"`
	IsSkipped bool     `json:"skipped,omitempty"` // an earlier check has failed
	Detail    string   `json:"detail"`
	Problems  []string `json:"problems,omitempty"`
}

// Unaffected is the outcome of a flow that was not selected.
const Unaffected flow.Outcome = "unaffected"

// FlowResult describes a flow that was run or skipped.
type FlowResult struct {
	ID           string       `json:"id"`
	Outcome      flow.Outcome `json:"outcome"`
	Reason       string       `json:"reason"` // why it was selected or skipped
	Failure      string       `json:"failure,omitempty"`
	Milliseconds int64        `json:"milliseconds"`
}

func (r FlowResult) isSkipped() bool {
	return r.Outcome == Unaffected || r.Outcome == flow.Inapplicable
}

// HasFailure reports whether the command exits with status 1.
func (r Result) HasFailure() bool { return !r.Passed }

func indentLines(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

// Text returns the overall status, the checks and then the details, so that truncation removes the least important
// lines.
func (r Result) Text() string {
	status := "FAILED"
	if r.Passed {
		status = "passed"
	}
	var rows [][]string
	var problems []string
	for _, check := range r.Checks {
		rows = append(rows, []string{check.formatStatus(), check.Name, check.Detail})
		if len(check.Problems) > 0 {
			problems = append(problems, check.Name+":", indentLines(strings.Join(check.Problems, "\n")))
		}
	}
	var unexecutedLines, executedLines []string
	for _, file := range r.Files {
		if file.Executed == Executed {
			executedLines = append(executedLines, file.formatText())
		} else {
			unexecutedLines = append(unexecutedLines, file.formatText())
		}
	}
	lines := slices.Concat([]string{fmt.Sprintf("%s: the change from %s", status, r.Base), textfmt.FormatTable(rows)}, unexecutedLines, problems, executedLines)
	for _, flowResult := range r.Flows {
		action := "ran"
		if flowResult.isSkipped() {
			action = "skipped"
		}
		lines = append(lines, fmt.Sprintf("%s flow %s: %s", action, flowResult.ID, flowResult.Reason))
	}
	lines = append(lines, r.formatIgnoredFiles()...)
	if r.JUnit != "" {
		lines = append(lines, "JUnit: "+r.JUnit)
	}
	return strings.Join(append(lines, r.listNextSteps()...), "\n")
}

// formatIgnoredFiles returns one line per reason.
func (r Result) formatIgnoredFiles() (lines []string) {
	pathsByReason := map[string][]string{}
	for _, file := range r.Ignored {
		pathsByReason[file.Reason] = append(pathsByReason[file.Reason], textfmt.QuoteIfNeeded(file.Path))
	}
	for _, reason := range slices.Sorted(maps.Keys(pathsByReason)) {
		lines = append(lines, fmt.Sprintf("ignored %s: %s", joinTruncated(pathsByReason[reason], maxListedPaths), reason))
	}
	return lines
}

func joinTruncated(items []string, maxCount int) string {
	if len(items) > maxCount {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxCount], ", "), len(items)-maxCount)
	}
	return strings.Join(items, ", ")
}

func (r Result) listNextSteps() (lines []string) {
	if slices.ContainsFunc(r.Files, func(file FileResult) bool { return file.Executed == NotExecuted }) {
		lines = append(lines, "-- run the changed code in the app, manually or in a flow, then verify again")
	}
	if slices.ContainsFunc(r.Files, func(file FileResult) bool { return file.Executed == Unknown }) {
		lines = append(lines, "-- check each unknown file in another way, then exclude it with --ignore PATH")
	}
	return lines
}

func (c Check) formatStatus() string {
	switch {
	case c.Passed:
		return "ok"
	case c.IsSkipped:
		return "skipped"
	default:
		return "FAILED"
	}
}

func (f FileResult) formatText() string {
	lines := []string{strings.TrimSuffix(fmt.Sprintf("%s %s: %s", f.Executed, textfmt.QuoteIfNeeded(f.Path), f.Reason), ": ")}
	addFunctions := func(label string, functions []FunctionResult) {
		var names []string
		for _, function := range functions {
			names = append(names, fmt.Sprintf("%s (%s)", function.Name, strings.TrimSuffix(fmt.Sprintf("line %d: %s", function.Line, function.Reason), ": ")))
		}
		if len(names) > 0 {
			lines = append(lines, indentLines(label+": "+joinTruncated(names, maxListedFunctions)))
		}
	}
	addFunctions("never ran", f.UnexecutedFunctions)
	addFunctions("not measured", f.UnmeasuredFunctions)
	return strings.Join(lines, "\n")
}

// listTestCases returns a JUnit test case for each check, flow and file.
func (r Result) listTestCases() (cases []flow.TestCase) {
	for _, check := range r.Checks {
		testCase := flow.TestCase{Class: "checks", Name: check.Name, Outcome: flow.Passed, Message: check.Detail, Details: strings.Join(check.Problems, "\n")}
		if check.IsSkipped {
			testCase.Outcome = flow.Skipped
		} else if !check.Passed {
			testCase.Outcome = flow.Regression
		}
		cases = append(cases, testCase)
	}
	for _, result := range r.Flows {
		testCase := flow.TestCase{Class: "flows", Name: result.ID, Outcome: result.Outcome, Message: textfmt.FirstLine(result.Failure), Details: result.Failure, Milliseconds: result.Milliseconds}
		if result.isSkipped() {
			testCase.Outcome = flow.Inapplicable
			testCase.Message = result.Reason
		}
		cases = append(cases, testCase)
	}
	outcomes := map[Execution]flow.Outcome{Executed: flow.Passed, NotExecuted: flow.Regression, Unknown: flow.Outcome(Unknown)}
	for _, file := range r.Files {
		cases = append(cases, flow.TestCase{Class: "files", Name: file.Path, Outcome: outcomes[file.Executed], Message: file.Reason, Details: file.formatText()})
	}
	return cases
}
