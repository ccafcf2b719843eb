package recording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/internal/redact"
	"rnws/observe/flow/maestro"
	"rnws/observe/flow/replay"
	"rnws/observe/screen"
)

// isLiteral reports whether text is non-empty and has no redacted part or ${…} expression.
func isLiteral(text string) bool {
	return text != "" && !slices.ContainsFunc([]string{redact.TypedText, "[redacted", "${"}, func(marker string) bool { return strings.Contains(text, marker) })
}

func findFirstLiteral(texts ...string) string {
	return cmp.Or(slices.DeleteFunc(texts, func(text string) bool { return !isLiteral(text) })...)
}

// buildSelector returns a selector for descriptor, or nil. It prefers the most stable attribute: testID, then label,
// then text.
func buildSelector(descriptor *screen.ElementDescriptor) yamlFields {
	if descriptor == nil {
		return nil
	}
	var selector yamlFields
	name := findFirstLiteral(descriptor.Label, descriptor.Text, descriptor.Hint)
	// A component library may give every button the same default testID.
	prefersName := descriptor.IsNameUnique && name != ""
	switch {
	case isLiteral(descriptor.TestID) && !prefersName:
		selector = yamlFields{"id": maestro.EscapeLiteral(descriptor.TestID)}
	case name == descriptor.Text && len(descriptor.Parts) > 1 && name != "": // each platform joins the parts differently
		parts := make([]string, len(descriptor.Parts))
		for i, part := range descriptor.Parts {
			parts[i] = maestro.EscapeLiteral(part)
		}
		selector = yamlFields{"text": strings.Join(parts, ".*")}
	case name != "":
		selector = yamlFields{"text": maestro.EscapeLiteral(name)}
	default:
		return nil
	}
	if descriptor.MatchCount > 1 && !prefersName {
		selector["index"] = descriptor.Index
	}
	return selector
}

// addFingerprint records the element's fingerprint, so that a repair can be suggested even for a flow that has never
// run.
func (r *Recording) addFingerprint(recordedStep recordedAction, selector yamlFields) {
	parsedSelector := maestro.Selector{Args: map[string]string{}}
	for name, value := range selector {
		parsedSelector.Args[name] = fmt.Sprint(value)
	}
	descriptor := recordedStep.Element
	r.Fingerprints[replay.SelectorKey{Route: recordedStep.RouteBefore, Selector: parsedSelector.String()}] = replay.ElementFingerprint{
		Role: cmp.Or(descriptor.Role, "button"), TestID: descriptor.TestID, Text: descriptor.Text, Label: cmp.Or(descriptor.Label, descriptor.Hint), Component: descriptor.Component,
	}
}

// addParameter adds a parameter with a unique name derived from label, and returns its ${…} expression.
func (r *Recording) addParameter(label string) string {
	baseName := strings.Join(strings.FieldsFunc(strings.ToUpper(fmt.Sprintf("%.40s", label)), func(character rune) bool {
		return (character < 'A' || character > 'Z') && (character < '0' || character > '9')
	}), "_")
	if !maestro.IsIdentifier(baseName) || baseName == "JSON" {
		baseName = strings.TrimSuffix("TEXT_"+baseName, "_")
	}
	name := baseName
	for suffix := 2; slices.Contains(r.Parameters, name); suffix++ {
		name = fmt.Sprint(baseName, "_", suffix)
	}
	r.Parameters = append(r.Parameters, name)
	return "${" + name + "}"
}

func formatPercentPoint(point devices.Point, screenRect devices.Rect) string {
	return fmt.Sprintf("%.0f%%, %.0f%%", 100*point.X/max(1, screenRect.Width), 100*point.Y/max(1, screenRect.Height))
}
