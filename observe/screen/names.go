package screen

import (
	"slices"
	"strings"
)

// isTestIDShared reports whether another element has the same testID as element.
func (s *Snapshot) isTestIDShared(element Element) bool {
	return element.TestID != "" && slices.ContainsFunc(s.Elements, func(candidate Element) bool {
		return candidate.Ref != element.Ref && candidate.TestID == element.TestID
	})
}

// isNameUnique reports whether element has a text or label that only it and its descendants have.
func (s *Snapshot) isNameUnique(element Element) bool {
	if !hasReadableText(element.Text + element.Label) {
		return false
	}
	isName := func(text string) bool {
		return text != "" && (strings.EqualFold(text, element.Text) || strings.EqualFold(text, element.Label))
	}
	return !slices.ContainsFunc(s.Elements, func(candidate Element) bool {
		if candidate.Ref == element.Ref || !slices.ContainsFunc([]string{candidate.Text, candidate.Label, candidate.Hint}, isName) {
			return false
		}
		_, isDescendant := s.FindAncestor(candidate, func(ancestor Element) bool { return ancestor.Ref == element.Ref })
		return !isDescendant
	})
}

// ResolveFloatingLabel returns the text field under t if t is plain text drawn over exactly one field. Otherwise it
// returns t.
func (t Target) ResolveFloatingLabel() Target {
	if t.Element == nil || t.Element.Role != "text" {
		return t
	}
	fields := t.Snapshot.Filter(func(element Element) bool {
		return isField(element) && element.IsPressable && element.VisibleRect.Contains(t.Element.VisibleRect.Center())
	})
	if len(fields) != 1 {
		return t
	}
	fieldTarget := t.Snapshot.NewTarget(fields[0])
	fieldTarget.Deadline = t.Deadline
	return fieldTarget
}
