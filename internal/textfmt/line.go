package textfmt

import (
	"strconv"
	"strings"
)

// FirstLine returns the first line of text, truncated to 200 characters.
func FirstLine(text string) string {
	const maxLength = 200
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	runes := []rune(line)
	if len(runes) > maxLength {
		return string(runes[:maxLength]) + "…"
	}
	return line
}

// QuoteIfNeeded quotes name if it contains a space or a special character, so that it reads as one token.
func QuoteIfNeeded(name string) string {
	quotedName := strconv.Quote(name)
	if len(quotedName) != len(name)+2 || strings.Contains(name, " ") {
		return quotedName
	}
	return name
}

// FormatAgreement returns count with singular if it is 1, and otherwise with plural: "1 entry is", "2 entries are".
func FormatAgreement(count int, singular, plural string) string {
	if count == 1 {
		return "1 " + singular
	}
	return strconv.Itoa(count) + " " + plural
}

// FormatCount returns count with noun, which must have a regular plural: "1 flow", "2 flows".
func FormatCount(count int, noun string) string {
	return FormatAgreement(count, noun, noun+"s")
}
