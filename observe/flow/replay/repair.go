package replay

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rnws/observe/flow/maestro"
	"rnws/observe/screen"
)

// SelectorKey identifies a selector on a route.
type SelectorKey struct{ Route, Selector string }

// ElementFingerprint contains the attributes of the element that a selector matched. It is stored as JSON under these
// field names.
type ElementFingerprint struct {
	Role      string `json:"Role"`
	TestID    string `json:"TestID"`
	Text      string `json:"Text"`
	Label     string `json:"Label"`
	Component string `json:"Component"`
	File      string `json:"File"` // the source file of a control, if known
}

func newFingerprint(element screen.Element) ElementFingerprint {
	file := element.Source[:max(0, strings.LastIndex(element.Source, ":"))]
	return ElementFingerprint{Role: element.Role, TestID: element.TestID, Text: element.Text, Label: cmp.Or(element.Label, element.Hint), Component: element.Component, File: file}
}

// recordFingerprint stores the fingerprint of target for selector. It looks up the source only for a new control, and
// reports whether it did, since that is slow.
func (r *runner) recordFingerprint(ctx context.Context, selector *maestro.Selector, target screen.Target) (didLookUpSource bool) {
	key := SelectorKey{r.masker.Text(target.Snapshot.Route), selector.String()}
	element := *target.Element
	descriptor := target.Snapshot.DescribeElement(*target.Element)
	element.Text = descriptor.Text
	element.Label = descriptor.Label
	_, isRecorded := r.NewFingerprints[key]
	fingerprint := cmp.Or(r.NewFingerprints[key], r.Fingerprints[key])
	currentFingerprint := newFingerprint(r.maskElement(element))
	currentFingerprint.File = fingerprint.File
	if currentFingerprint == fingerprint || strings.Contains(key.Selector, "${") {
		return false
	}
	if fingerprint.Component != currentFingerprint.Component {
		currentFingerprint.File = ""
	}
	didLookUpSource = element.IsControl && currentFingerprint.File == "" && !isRecorded
	if didLookUpSource {
		if locatedSnapshot, err := r.controller.LocateSources(ctx, target.Snapshot); err == nil {
			element, _ = locatedSnapshot.FindByRef(element.Ref)
			currentFingerprint.File = newFingerprint(element).File
		}
	}
	r.NewFingerprints[key] = currentFingerprint
	return didLookUpSource
}

// findRenamedElement returns the only visible element that has fingerprint's role and exactly its testID, text or
// label. Among several, it requires the same component and file.
func findRenamedElement(fingerprint ElementFingerprint, elements []screen.Element) (screen.Element, bool) {
	isUnchanged := func(oldValue, newValue string) bool { return oldValue != "" && oldValue == newValue }
	isCompatible := func(oldValue, newValue string) bool { return oldValue == "" || newValue == "" || oldValue == newValue }
	candidates := slices.DeleteFunc(slices.Clone(elements), func(element screen.Element) bool {
		currentFingerprint := newFingerprint(element)
		hasSameName := isUnchanged(fingerprint.TestID, currentFingerprint.TestID) || isUnchanged(fingerprint.Text, currentFingerprint.Text) || isUnchanged(fingerprint.Label, currentFingerprint.Label)
		hasSameSource := isCompatible(fingerprint.Component, currentFingerprint.Component) || isUnchanged(fingerprint.File, currentFingerprint.File)
		return element.IsPart || !element.IsVisible() || currentFingerprint.Role != fingerprint.Role || !hasSameName || !hasSameSource
	})
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(element screen.Element) bool {
			return !isCompatible(fingerprint.Component, element.Component) || !isCompatible(fingerprint.File, newFingerprint(element).File)
		})
	}
	if len(candidates) != 1 {
		return screen.Element{}, false
	}
	return candidates[0], true
}

// suggestRepair returns a diff that updates selector for a renamed element, or "". It never changes a text that a step
// asserts.
func (r *runner) suggestRepair(ctx context.Context, step *maestro.Step, selector *maestro.Selector, snapshot *screen.Snapshot) string {
	fingerprint, hasFingerprint := r.Fingerprints[SelectorKey{r.masker.Text(snapshot.Route), selector.String()}]
	if !hasFingerprint {
		return ""
	}
	if locatedSnapshot, err := r.controller.LocateSources(ctx, snapshot); err == nil {
		snapshot = locatedSnapshot.Snapshot
	}
	renamedElement, isFound := findRenamedElement(fingerprint, snapshot.Elements)
	if !isFound || r.maskElement(renamedElement).FormatBrief() != renamedElement.FormatBrief() {
		return ""
	}
	// An element that another selector has matched on this route is not a renamed one.
	for key, otherFingerprint := range r.Fingerprints {
		if key.Route == snapshot.Route && renamedElement.TestID != "" && otherFingerprint.TestID == renamedElement.TestID && fingerprint.TestID != renamedElement.TestID {
			return ""
		}
	}
	field := "id"
	value := renamedElement.TestID
	if _, hasID := selector.Args["id"]; !hasID {
		field = "text"
		value = renamedElement.Name()
		if strings.HasPrefix(step.Command, "assert") || step.Command == "extendedWaitUntil" {
			return ""
		}
	}
	repairedSelector := &maestro.Selector{Args: maps.Clone(selector.Args), Relatives: selector.Relatives}
	repairedSelector.Args[field] = maestro.EscapeLiteral(value)
	matcher, err := r.newMatcher(ctx, repairedSelector)
	if err != nil || value == "" {
		return ""
	}
	matches := matcher.Find(snapshot)
	if len(matches) == 0 || matches[0].Ref != renamedElement.Ref {
		return ""
	}
	return formatPatch(r.shortenPath(step.File), r.bundle.Texts[step.File], selector.Positions[field], selector.Args[field], repairedSelector.Args[field])
}

// formatPatch returns a unified diff that replaces oldValue at position with newValue, or "" if oldValue spans several
// lines.
func formatPatch(file, text string, position maestro.Position, oldValue, newValue string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if position.Line < 1 || position.Line > len(lines) {
		return ""
	}
	line := []rune(lines[position.Line-1])
	linePrefix := string(line[:min(position.Column-1, len(line))])
	lineSuffix := string(line[min(position.Column-1, len(line)):])
	for _, spelling := range []string{fmt.Sprintf("%q", oldValue), "'" + strings.ReplaceAll(oldValue, "'", "''") + "'", oldValue} {
		remainder, hasPrefix := strings.CutPrefix(lineSuffix, spelling)
		if !hasPrefix {
			continue
		}
		const contextLineCount = 2
		startIndex := max(0, position.Line-1-contextLineCount)
		endIndex := min(len(lines), position.Line+contextLineCount)
		patch := fmt.Appendf(nil, "--- a/%s\n+++ b/%[1]s\n@@ -%d,%d +%[2]d,%[3]d @@\n", file, startIndex+1, endIndex-startIndex)
		for i, line := range lines[startIndex:endIndex] {
			if startIndex+i == position.Line-1 {
				patch = fmt.Appendf(patch, "-%s\n+%s%q%s\n", line, linePrefix, newValue, remainder)
			} else {
				patch = fmt.Appendf(patch, " %s\n", line)
			}
		}
		return string(patch)
	}
	return ""
}
