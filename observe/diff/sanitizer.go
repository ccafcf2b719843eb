package diff

import (
	"slices"
	"strings"

	"rnws/devices"
	"rnws/internal/redact"
	"rnws/observe/diff/changes"
	"rnws/observe/screen"
)

// sanitizer removes secrets and parameter values from recordings. Its methods are idempotent.
type sanitizer struct {
	masker    *redact.Masker     // replaces the flow's parameters
	redactors []*redact.Redactor // of the side, and of the worktree, whose configuration may name more secrets
}

func newSanitizer(parameterValues map[string]string, redactors ...*redact.Redactor) sanitizer {
	result := sanitizer{redactors: redactors}
	for _, redactor := range redactors {
		result.masker = redactor.AddParameters(parameterValues)
	}
	return result
}

func (s sanitizer) sanitizeText(text string) string {
	text = s.masker.Text(text)
	for _, redactor := range s.redactors {
		text = redactor.Text(text)
	}
	return text
}

// containsMask reports whether sanitizeText has replaced a secret or a parameter's value in text.
func containsMask(text string) bool {
	return strings.Contains(text, strings.TrimSuffix(redact.Mask, "]")) || strings.Contains(text, "${")
}

// findSecretAreas returns the areas of the elements that repeat a secure field, and of those that display a secret but
// are not recorded, such as LogBox's.
func (s sanitizer) findSecretAreas(elements []screen.Element) (areas []devices.Rect) {
	hasSecret := func(text string) bool { return s.sanitizeText(text) != text }
	for _, element := range elements {
		isRecorded := !element.IsLogBox() && !element.IsPart
		if element.BlockReason != screen.OffScreen && (element.Mask() != element || !isRecorded && hasSecret(element.Text)) {
			areas = append(areas, element.VisibleRect)
		}
	}
	return areas
}

// sanitizeScreen sanitizes the texts, and adds each element whose text or content has a secret to HiddenAreas.
func (s sanitizer) sanitizeScreen(screen changes.Screen) changes.Screen {
	screen.Route = s.sanitizeText(screen.Route)
	screen.Failure = s.sanitizeText(screen.Failure)
	screen.Elements = slices.Clone(screen.Elements)
	for index, element := range screen.Elements {
		sanitized := &screen.Elements[index]
		for _, text := range []*string{&sanitized.Text, &sanitized.Label, &sanitized.Hint, &sanitized.Value} {
			*text = s.sanitizeText(*text)
		}
		if *sanitized != element && !element.IsOffScreen {
			screen.HiddenAreas = append(slices.Clip(screen.HiddenAreas), element.Rect)
		}
		sanitized.TestID = s.sanitizeText(sanitized.TestID)
	}
	return screen
}

// sanitizeRecording sanitizes all of recording, with the secrets that are known by now.
func (s sanitizer) sanitizeRecording(recording changes.Recording) changes.Recording {
	recording.Checkpoints = slices.Clone(recording.Checkpoints)
	for index := range recording.Checkpoints {
		checkpoint := &recording.Checkpoints[index]
		checkpoint.Screen = s.sanitizeScreen(checkpoint.Screen)
		checkpoint.Requests = slices.Clone(checkpoint.Requests)
		for requestIndex, request := range checkpoint.Requests {
			checkpoint.Requests[requestIndex].Endpoint = s.sanitizeText(request.Endpoint)
		}
	}
	for _, redactor := range s.redactors {
		recording = redact.Value(redactor, recording)
	}
	return recording
}

// fillHiddenAreas fills the areas that display secrets in each screenshot of recording, which it modifies.
func fillHiddenAreas(recording changes.Recording) error {
	for index := range recording.Checkpoints {
		screen := &recording.Checkpoints[index].Screen
		if len(screen.PNG) == 0 {
			continue
		}
		capture, err := screen.GetCapture().FillAreas(screen.HiddenAreas)
		if err != nil {
			return err
		}
		screen.PNG = capture.PNG()
	}
	return nil
}
