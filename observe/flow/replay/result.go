package replay

import (
	"slices"

	"rnws/internal/redact"
	"rnws/observe/flow/maestro"
	"rnws/observe/flow/script"
	"rnws/observe/screen"
)

// resultRecorder builds a Result, masking parameter values in everything that it records.
type resultRecorder struct {
	Result
	masker *redact.Masker
}

func (rr *resultRecorder) addStepWarning(step *maestro.Step, message string) {
	rr.addWarning(step.String() + " " + rr.masker.Text(message))
}

// addWarning records message, which must not contain parameter values.
func (rr *resultRecorder) addWarning(message string) {
	const maxWarnings = 20
	if len(rr.Warnings) < maxWarnings && !slices.Contains(rr.Warnings, message) {
		rr.Warnings = append(rr.Warnings, message)
	}
}

// addLog retains the latest messages.
func (rr *resultRecorder) addLog(message string) {
	rr.Logs = append(rr.Logs[max(0, len(rr.Logs)+1-script.MaxLogs):], rr.masker.Text(message))
}

// Result is the result of a run. It contains no parameter values.
type Result struct {
	StepCount   int      `json:"steps"` // executed leaf commands; excludes skipped steps, repeat, retry and runFlow
	Warnings    []string `json:"warnings,omitempty"`
	Screenshots []string `json:"screenshots,omitempty" redact:"-"`
	Videos      []string `json:"videos,omitempty" redact:"-"`
	Logs        []string `json:"logs,omitempty"` // the console messages of the flow's scripts
	Failure     *Failure `json:"failure,omitempty"`

	NewFingerprints map[SelectorKey]ElementFingerprint `json:"-" redact:"-"`
}

// maskElement masks parameter values in element. Call it before formatting, which may truncate a value.
func (rr *resultRecorder) maskElement(element screen.Element) screen.Element {
	for _, text := range []*string{&element.Text, &element.Label, &element.Hint, &element.TestID, &element.Value} {
		*text = rr.masker.Text(*text)
	}
	return element
}

func (rr *resultRecorder) maskElements(elements []screen.Element) []screen.Element {
	elements = slices.Clone(elements)
	for i, element := range elements {
		elements[i] = rr.maskElement(element)
	}
	return elements
}
