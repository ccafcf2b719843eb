// Package textfmt formats text for terminals: tables, escape sequences, truncation, plurals and the reply byte budget.
package textfmt

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"
)

// FormatTable aligns rows of cells into columns, with no trailing space or newline.
func FormatTable(rows [][]string) string {
	var table strings.Builder
	columnWriter := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	whitespaceReplacer := strings.NewReplacer("\t", " ", "\n", " ")
	for _, row := range rows {
		for _, cell := range row {
			_, _ = fmt.Fprint(columnWriter, whitespaceReplacer.Replace(cell), "\t") // a Builder never fails
		}
		_, _ = fmt.Fprintln(columnWriter)
	}
	_ = columnWriter.Flush()
	var lines []string
	for line := range strings.Lines(table.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return strings.Join(lines, "\n")
}

// EscapeControlCharacters replaces control and bidirectional override characters with \u escapes, so that a terminal
// does not interpret text from an app or a file.
func EscapeControlCharacters(text string) string {
	if !strings.ContainsFunc(text, isTerminalControl) {
		return text
	}
	var builder strings.Builder
	for _, r := range text {
		if isTerminalControl(r) {
			fmt.Fprintf(&builder, `\u%04x`, r)
		} else {
			builder.WriteRune(r)
		}
	}
	return builder.String()
}

func isTerminalControl(r rune) bool {
	isBidiOverride := r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
	return unicode.IsControl(r) && r != '\n' && r != '\t' || isBidiOverride
}
