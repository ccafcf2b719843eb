package screen

import (
	"strings"
	"unicode"
)

// isFormatted reports whether currentField contains the typed text as formatted by an input mask, with nothing lost or
// changed.
func (t TextEdit) isFormatted(initialField, currentField Element) bool {
	expected := t.getExpectedText(initialField)
	if currentField.IsSecure {
		return false
	}
	isAddedPunctuation := func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune(t.Text, r) }
	isMask := strings.ContainsFunc(currentField.Value, isAddedPunctuation) && !strings.ContainsFunc(currentField.Value, unicode.IsLetter)
	switch {
	case filterLowercase(currentField.Value, isNonSpace) == filterLowercase(expected, isNonSpace): // only whitespace or case differs
		return true
	case filterLowercase(currentField.Value, isAlphanumeric) == filterLowercase(expected, isAlphanumeric): // only punctuation differs; removed punctuation alone is a mismatch
		return t.Text == "" || strings.ContainsFunc(currentField.Value, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune(expected, r) }) ||
			isMask && currentField.Value != initialField.Value
	case t.Text == "": // the placeholder of an empty mask, such as $0.00
		return isMask && expected == "" && (currentField.Value != initialField.Value || strings.Trim(filterLowercase(currentField.Value, isAlphanumeric), "0") == "")
	default: // a mask that adds digits, such as a country code
		return isMask && currentField.Value != initialField.Value && strings.Contains(filterLowercase(currentField.Value, isAlphanumeric), filterLowercase(t.Text, isAlphanumeric))
	}
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isNonSpace(r rune) bool { return !unicode.IsSpace(r) }

// filterLowercase returns the runes of text that satisfy isIncluded, in lowercase.
func filterLowercase(text string, isIncluded func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if isIncluded(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
