package replay

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/observe/flow/maestro"
	"rnws/observe/screen"
	"rnws/observe/timeline"
)

// Failure describes the step that failed, with diagnostics collected at that time.
type Failure struct {
	Step         int           `json:"step"` // 1-based index among the top-level steps; 0 means before the first step
	Command      string        `json:"command"`
	File         string        `json:"file" redact:"-"`
	Line         int           `json:"line"`
	Code         apierror.Code `json:"code"`
	Message      string        `json:"message"`
	Next         string        `json:"next,omitempty"`
	IsSetupError bool          `json:"setUp"` // the setup failed, not the app

	Screenshot string   `json:"screenshot,omitempty" redact:"-"`
	Route      string   `json:"route,omitempty"`
	Screen     []string `json:"screen,omitempty"`
	Candidates []string `json:"candidates,omitempty"`
	Errors     []string `json:"errors,omitempty"`
	Requests   []string `json:"requests,omitempty"`
	Repair     string   `json:"repair,omitempty"` // a suggested unified diff; never applied automatically
}

// FormatSummary returns the step and the first line of the message.
func (f *Failure) FormatSummary() string {
	message, _, _ := strings.Cut(f.Message, "\n")
	if f.Step == 0 {
		return "before the first step: " + message
	}
	return fmt.Sprintf("step %d, %s (%s:%d): %s", f.Step, f.Command, f.File, f.Line, message)
}

// FormatDetails returns the diagnostics, except the screen listing.
func (f *Failure) FormatDetails() (lines []string) {
	addLines := func(prefix string, items ...string) {
		for _, item := range items {
			if item != "" {
				lines = append(lines, prefix+item)
			}
		}
	}
	addLines("next: ", f.Next)
	addLines("screenshot: ", f.Screenshot)
	addLines("near: ", f.Candidates...)
	addLines("! error: ", f.Errors...)
	addLines("request: ", f.Requests...)
	addLines("the same element seems to be there under another name; this is not applied:\n", strings.TrimSuffix(f.Repair, "\n"))
	return lines
}

// recordFailure stores err in r.Failure with all available diagnostics. It ignores errors of collecting them, since
// the device may have failed.
func (r *runner) recordFailure(ctx context.Context, err error) {
	if err == nil {
		return
	}
	cause := apierror.From(err)
	if missingErr, ok := errors.AsType[missingElementError](err); ok && missingErr.matcher.Err() != nil {
		cause = apierror.From(missingErr.matcher.Err())
	}
	failure := &Failure{Code: cause.Code, Message: r.masker.Text(cause.Message), IsSetupError: !isAppFailure(cause), File: r.shortenPath(r.bundle.File)}
	r.Failure = failure
	if failure.IsSetupError {
		failure.Next = r.masker.Text(cause.Next)
	}
	stepErr, isStepError := errors.AsType[stepError](err)
	if isStepError {
		failure.Step = stepErr.stepNumber
		failure.Command = stepErr.step.String()
		failure.File = r.shortenPath(stepErr.step.File)
		failure.Line = stepErr.step.Line
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	failure.Errors, _ = r.controller.ListErrors(ctx, timeline.Query{After: r.lastActionSeq})
	for index, line := range failure.Errors {
		failure.Errors[index] = r.masker.Text(line)
	}
	const maxRequests = 5
	page, _ := r.env.Timeline().Read(ctx, timeline.Query{
		Kinds: []timeline.Kind{timeline.Request}, MinLevel: timeline.Info, After: r.lastActionSeq, Limit: maxRequests,
		Device: timeline.NewDeviceFilter(r.env.Binding().Device.Key()),
	})
	for _, event := range page.Events {
		failure.Requests = append(failure.Requests, r.masker.Text(event.Text))
	}
	r.isSnapshotCurrent = false
	snapshot, err := r.readSnapshot(ctx)
	if err != nil {
		return
	}
	if capture, err := r.captureScreen(ctx, devices.Rect{}); err == nil {
		failure.Screenshot, _ = r.saveScreenshot(capture, "failure")
	}
	failure.Route = r.masker.Text(snapshot.Route)
	failure.Screen = screen.FormatElements(r.maskElements(snapshot.Filter(func(element screen.Element) bool { return !element.IsPart })), false)
	if missingErr, isMissing := errors.AsType[missingElementError](stepErr.error); isMissing {
		const maxCandidates = 5
		candidates := missingErr.matcher.FindMounted(snapshot)
		if len(candidates) == 0 && missingErr.matcher.GetQuery() != "" {
			candidates = snapshot.FindSimilar(missingErr.matcher.GetQuery())
		}
		for _, element := range r.maskElements(candidates[:min(maxCandidates, len(candidates))]) {
			failure.Candidates = append(failure.Candidates, element.String())
		}
		failure.Repair = r.suggestRepair(ctx, stepErr.step, missingErr.selector, snapshot)
	}
}

func (r *runner) shortenPath(path string) string {
	return maestro.ShortenPath(r.env.Project().Root, path)
}
