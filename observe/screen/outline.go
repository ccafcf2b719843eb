package screen

import "rnws/internal/redact"

// FormatOutline returns the visible elements without refs or coordinates, so that it can be compared across runs.
func (s *Snapshot) FormatOutline(redactor *redact.Redactor) []string {
	lines := []string{}
	for _, element := range s.ListVisible() {
		element.Ref = ""
		element.IsFocused = false
		lines = append(lines, redact.RemoveHandles(redactor.Text(element.FormatBrief()+element.formatFlags())))
	}
	return lines
}
