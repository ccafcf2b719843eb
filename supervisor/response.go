package supervisor

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/redact"
	"rnws/internal/textfmt"
	"rnws/supervisor/api"
	"rnws/supervisor/call"
)

// responseWriter converts a handler's progress, warnings and outputs to frames. It is the
// op.Reporter of a call, and redacts and escapes all that the handler reports.
type responseWriter struct {
	call   *call.Context
	isJSON bool

	mu       sync.Mutex            // guards the fields below
	send     func(api.Frame) error // nil after finish
	warnings []string
}

func (w *responseWriter) sanitizeText(text string) string {
	return textfmt.EscapeControlCharacters(w.call.Redactor().Text(text))
}

func (w *responseWriter) Progress(message string) {
	_ = w.sendFrame(api.Frame{Progress: w.sanitizeText(message)})
}

func (w *responseWriter) Milestone(message string) {
	_ = w.sendFrame(api.Frame{Progress: w.sanitizeText(message), IsMilestone: true})
}

func (w *responseWriter) Warn(message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.warnings = append(w.warnings, w.sanitizeText(message))
}

func (w *responseWriter) Emit(output op.Output) error {
	return w.sendFrame(w.buildFrame(redact.Value(w.call.Redactor(), output), nil))
}

func (w *responseWriter) sendFrame(frame api.Frame) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.send == nil {
		return context.Canceled
	}
	return w.send(frame)
}

// finishResponse discards all later reports and returns the last frame. output must be redacted.
func (w *responseWriter) finishResponse(output op.Output, err error) api.Frame {
	w.mu.Lock()
	w.send = nil
	w.mu.Unlock()

	frame := w.buildFrame(output, err)
	frame.IsLast = true
	return frame
}

// buildFrame returns a frame with the pending warnings and either err or output, which must be redacted.
func (w *responseWriter) buildFrame(output op.Output, err error) api.Frame {
	frame := api.Frame{Target: w.call.Target()}
	w.mu.Lock()
	frame.Warnings = w.warnings
	w.warnings = nil
	w.mu.Unlock()

	if err == nil {
		if imageOutput, ok := output.(op.ImageOutput); ok {
			frame.Image = imageOutput.Image()
		}
		if checkResult, ok := output.(op.CheckResult); ok {
			frame.HasFailure = checkResult.HasFailure()
		}
		if urlOutput, ok := output.(op.URLOutput); ok && w.call.Caller().IsAtTerminal {
			frame.BrowserURL = urlOutput.BrowserURL()
		}
		if w.isJSON {
			frame.JSON, err = encodeWithTarget(output, frame.Target)
		} else {
			frame.Text = textfmt.EscapeControlCharacters(output.Text())
		}
	}
	if err != nil {
		frame.Error = redactError(w.call.Redactor(), err)
	}
	return frame
}

// encodeWithTarget encodes output as a JSON object with the additional member "target".
func encodeWithTarget(output op.Output, target *api.Target) (json.RawMessage, error) {
	var object bytes.Buffer
	encoder := json.NewEncoder(&object)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(output); err != nil || target == nil {
		return object.Bytes(), err
	}
	object.Truncate(object.Len() - len("}\n"))
	if object.Len() > len("{") {
		object.WriteByte(',')
	}
	object.WriteString(`"target":`)
	err := encoder.Encode(target)
	object.WriteByte('}')
	return object.Bytes(), err
}

// redactError returns a redacted copy of err, because a feature may return the same error to many calls.
func redactError(redactor *redact.Redactor, err error) *apierror.Error {
	originalErr := apierror.From(err)
	redactedErr := originalErr.Code.New("%s", redactor.Text(originalErr.Message)).WithNext("%s", redactor.Text(originalErr.Next))
	if details, err := json.Marshal(originalErr.Details); err == nil {
		_ = json.Unmarshal(redactor.Record(details), &redactedErr.Details) // a redacted object is still an object
	}
	return redactedErr
}
