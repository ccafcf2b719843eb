package diff

import (
	"fmt"
	"strings"

	"rnws/internal/textfmt"
)

// renderMarkdown returns the summary for a pull request. It has no local path.
func renderMarkdown(result Result) string {
	const maxChangeRows, maxIgnoredRows = 60, 20 // GitHub limits a comment to 65,536 characters
	lines := []string{
		"### rnws diff: " + result.FormatHeadline(), "",
		fmt.Sprintf("Compared with %s on %s.", formatCode(result.Base.String()), formatCode(result.Device)),
	}
	for _, flowResult := range result.Flows {
		if flowResult.Incomplete != "" {
			lines = append(lines, "", fmt.Sprintf("**Warning:** %s %s", formatCode(flowResult.ID), formatCode(flowResult.Incomplete)))
		}
	}
	if len(result.Changes) > 0 {
		lines = append(lines, "", "| Flow | Step | Kind | Before | After |", "|---|---|---|---|---|")
	}
	for _, change := range result.Changes[:min(len(result.Changes), maxChangeRows)] {
		step := fmt.Sprint(change.Step, " ", formatCell(change.Command))
		lines = append(lines, formatRow(formatCell(change.Flow), step, string(change.Kind), formatCell(change.Before), formatCell(change.After)))
	}
	if len(result.Changes) > maxChangeRows {
		lines = append(lines, "", fmt.Sprintf("The HTML report lists %s.", textfmt.FormatCount(len(result.Changes)-maxChangeRows, "more change")))
	}
	if len(result.Ignored) > 0 {
		lines = append(lines, "", fmt.Sprintf("<details><summary>%d ignored</summary>", len(result.Ignored)), "", "| Flow | Step | Ignored | Reason |", "|---|---|---|---|")
		for _, ignored := range result.Ignored[:min(len(result.Ignored), maxIgnoredRows)] {
			lines = append(lines, formatRow(formatCell(ignored.Flow), fmt.Sprint(ignored.Step), formatCell(ignored.What), ignored.Reason))
		}
		lines = append(lines, "", "</details>")
	}
	return strings.Join(lines, "\n") + "\n"
}

func formatRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |" }

// formatCode returns text as a code span, in which Markdown interprets neither markup nor mentions.
func formatCode(text string) string {
	if text == "" {
		return ""
	}
	text = strings.NewReplacer("\n", " ", "\t", " ").Replace(textfmt.EscapeControlCharacters(text))
	delimiter := "`"
	for strings.Contains(text, delimiter) {
		delimiter += "`"
	}
	if len(delimiter) > 1 {
		text = " " + text + " "
	}
	return delimiter + text + delimiter
}

// formatCell returns text as a code span in a table. A pipe becomes a similar character, because renderers disagree
// on whether one that follows a backslash ends the cell, and thereby the code span.
func formatCell(text string) string { return formatCode(strings.ReplaceAll(text, "|", "\u2223")) }
