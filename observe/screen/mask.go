package screen

import "rnws/internal/redact"

// Mask returns a copy of e that is safe to show or store: it omits the content of secure fields. Selectors match the
// unmasked element.
func (e Element) Mask() Element {
	if e.repeatsSecureText {
		e.Text = e.maskedText
		e.Label = e.maskedLabel
	}
	return e
}

// MaskElements returns the result of Mask for each element.
func MaskElements(elements []Element) []Element {
	maskedElements := make([]Element, len(elements))
	for i, element := range elements {
		maskedElements[i] = element.Mask()
	}
	return maskedElements
}

// hasSecureText reports whether e is a non-empty secure React field. A native field exposes only dots or its
// placeholder.
func (e Element) hasSecureText() bool { return e.IsSecure && e.Origin == "" && e.Value != "" }

// maskSecureText computes masked copies of the texts that repeat a secure field's content. It must run before a
// listing truncates them.
func (s *Snapshot) maskSecureText() {
	var literals []redact.Literal
	for _, field := range s.Filter(Element.hasSecureText) {
		literals = append(literals, redact.Literal{Value: field.Value, Placeholder: redact.TypedText, IsSecret: true})
	}
	masker := redact.NewMasker(literals...)
	if masker == nil {
		return
	}
	s.title = masker.Text(s.title)
	for i := range s.Elements {
		element := &s.Elements[i]
		element.maskedText = masker.Text(element.Text)
		element.maskedLabel = masker.Text(element.Label)
		element.repeatsSecureText = element.maskedText != element.Text || element.maskedLabel != element.Label
	}
}
