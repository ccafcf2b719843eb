package screen

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// readback is the result of comparing the screen's fields with the typed text.
type readback int

const (
	readbackMismatch readback = iota
	readbackExact
	readbackFormatted   // an input mask changed spaces, punctuation or letter case
	readbackDistributed // the focus moved, and the following fields contain the remainder
	readbackTruncated   // the field's maxLength truncated the text
	readbackFieldMissing
)

// getNote returns the note for the caller about an accepted result, or "".
func (r readback) getNote() string {
	return map[readback]string{
		readbackFormatted:    "the field has formatted the text",
		readbackDistributed:  "the text continues in the following fields",
		readbackTruncated:    "the field's maxLength has truncated the text",
		readbackFieldMissing: "the field left the screen before its text could be read back",
	}[r]
}

// findField returns the element of s that corresponds to field, which is from an earlier snapshot.
func (s *Snapshot) findField(field Element) (Element, bool) {
	return s.findFirst(func(element Element) bool {
		return element.Ref == field.Ref || element.hostID != 0 && element.hostID == field.hostID
	})
}

// compareFields compares the expected text with the fields of snapshot. initialField is the field before the first key.
func (t TextEdit) compareFields(snapshot *Snapshot, initialField Element) readback {
	currentField, isPresent := snapshot.findField(initialField)
	expected := t.getExpectedText(initialField)
	switch {
	case !isPresent:
		return readbackFieldMissing
	case currentField.hostID == 0 && currentField.IsSecure && currentField.Length == countUTF16(expected): // a native field shows one dot per UTF-16 unit
		return readbackExact
	case currentField.Value == expected:
		return readbackExact
	case t.isDistributed(snapshot, currentField, expected):
		return readbackDistributed
	case t.isFormatted(initialField, currentField):
		return readbackFormatted
	case t.Text != "" && currentField.maxLength > 0 && countUTF16(currentField.Value) == currentField.maxLength && strings.HasPrefix(expected, currentField.Value) && !snapshot.hasFocusAfter(currentField):
		return readbackTruncated
	default:
		return readbackMismatch
	}
}

// isDistributed reports whether firstField and the following fields together contain expected, as the boxes of a
// one-time code do.
func (t TextEdit) isDistributed(snapshot *Snapshot, firstField Element, expected string) bool {
	if t.Text == "" || firstField.Value == "" {
		return false
	}
	values := []string{firstField.Value}
	for _, nextField := range snapshot.getFieldsAfter(firstField) {
		values = append(values, nextField.Value)
		joinedValue := strings.Join(values, "")
		combinedField := Element{Value: joinedValue, IsSecure: firstField.IsSecure || nextField.IsSecure}
		if nextField.Value != "" && (joinedValue == expected || filterLowercase(joinedValue, isAlphanumeric) == filterLowercase(expected, isAlphanumeric) && TextEdit{Text: expected}.isFormatted(Element{}, combinedField)) {
			return true
		}
	}
	return false
}

func (s *Snapshot) getFieldsAfter(field Element) []Element {
	fields := s.Filter(isField)
	return fields[slices.IndexFunc(fields, func(element Element) bool { return element.Ref == field.Ref })+1:]
}

func (s *Snapshot) hasFocusAfter(field Element) bool {
	return slices.ContainsFunc(s.getFieldsAfter(field), func(element Element) bool { return element.IsFocused })
}

func countUTF16(text string) int { return len(utf16.Encode([]rune(text))) }

// isGarbled reports whether a React field contains different characters than were typed, as when a simulator drops
// Shift or uses another keyboard layout. A difference in case counts, although an input mask could also cause it. An
// empty field does not: the app may have submitted and cleared the text, and a retry would submit it again.
func (t TextEdit) isGarbled(snapshot *Snapshot, initialField Element, result readback) bool {
	currentField, _ := snapshot.findField(initialField)
	if currentField.hostID == 0 || currentField.Value == "" || snapshot.hasFocusAfter(currentField) {
		return false
	}
	removeNonLetters := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }), "")
	}
	return result == readbackMismatch || result == readbackFormatted && removeNonLetters(currentField.Value) != removeNonLetters(t.getExpectedText(initialField))
}

// evaluateReadback returns the note for an accepted result, or ErrMismatch.
func (t TextEdit) evaluateReadback(snapshot *Snapshot, initialField Element, result readback) (note string, err error) {
	if result != readbackMismatch && (result != readbackTruncated || t.AllowsTruncation) {
		return result.getNote(), nil
	}
	currentField, _ := snapshot.findField(initialField)
	expectedLength := utf8.RuneCountInString(t.getExpectedText(initialField))
	problem := fmt.Sprintf("expected %s, got %d", FormatCharacterCount(expectedLength), currentField.Length)
	nextStep := "check whether the app filters or autocorrects the text"
	switch {
	case result == readbackTruncated:
		nextStep = fmt.Sprintf("type no more than the field's maxLength, %d", currentField.maxLength)
	case snapshot.hasFocusAfter(currentField):
		problem += ", and the following fields do not contain the remainder"
		nextStep = "rnws screen; clear those fields first"
	case currentField.Length == expectedLength:
		problem = "the content has the expected length but different characters"
	}
	return "", ErrMismatch.New("%s: %s", initialField.FormatBrief(), problem).WithNext("%s", nextStep).WithDetail("length", currentField.Length)
}
