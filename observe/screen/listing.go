package screen

import (
	"fmt"
	"strings"

	"rnws/internal/textfmt"
)

// FormatElements returns one line per element, indented inside lists and dialogs. Unless includesAll is set, it
// summarizes invisible elements and long runs of texts with a common prefix.
func FormatElements(elements []Element, includesAll bool) []string {
	const maxIndent = 6
	const maxRunLength = 5
	var lines []string
	hiddenByReason := map[string][]Element{}
	var reasons []string
	depths := map[string]int{}
	runLength := 0
	runKey := ""
	for _, element := range elements {
		depth := depths[element.Parent]
		depths[element.Ref] = depth
		if element.Role == "scroll" || element.Role == "dialog" {
			depths[element.Ref]++
		}
		if !includesAll && !element.IsVisible() {
			hiddenByReason[element.describeBlockReason()] = append(hiddenByReason[element.describeBlockReason()], element)
			if len(hiddenByReason[element.describeBlockReason()]) == 1 {
				reasons = append(reasons, element.describeBlockReason())
			}
			continue
		}
		indent := strings.Repeat(" ", min(depth, maxIndent))
		key := element.getRunKey()
		if includesAll || key == "" || key != runKey {
			runLength = 0
			runKey = key
		}
		runLength++
		if runLength <= maxRunLength+1 {
			lines = append(lines, indent+element.String())
		} else {
			lines[len(lines)-1] = fmt.Sprintf("%s… %d more with the same prefix (--all lists them)", indent, runLength-maxRunLength)
		}
	}
	for _, reason := range reasons {
		lines = append(lines, summarizeHidden(reason, hiddenByReason[reason]))
	}
	return lines
}

// getRunKey returns the key that consecutive elements must share to be summarized, or "" if e is never summarized.
func (e Element) getRunKey() string {
	const prefixLength = 20
	name := e.Name()
	if !e.IsControl && e.TestID == "" && len(name) >= prefixLength {
		return e.Parent + e.Role + name[:prefixLength]
	}
	return ""
}

func summarizeHidden(reason string, elements []Element) string {
	const maxControls = 4
	var controls []string
	for _, element := range elements {
		if element.IsControl && len(controls) < maxControls {
			controls = append(controls, element.FormatBrief())
		}
	}
	line := fmt.Sprintf("%d %s", len(elements), reason)
	if len(controls) > 0 {
		line += ": " + strings.Join(controls, ", ")
	}
	if len(controls) > 0 && len(controls) < len(elements) {
		line += ", …"
	}
	return line
}

// TruncateLines returns the leading lines that fit in maxBytes, plus a count of the omitted lines. 0 means no limit.
func TruncateLines(lines []string, maxBytes int) []string {
	budget := textfmt.NewBudget(maxBytes, 1) // the lines must stay below maxBytes
	for i, line := range lines {
		if !budget.Consume(len(line) + 1) {
			return append(lines[:i:i], fmt.Sprintf("… %s: raise maxBytes", textfmt.FormatCount(len(lines)-i, "more line")))
		}

	}
	return lines
}
