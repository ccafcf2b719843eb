// Package errorlog implements the `errors` operation, which groups an app's errors and shows their source-mapped
// stacks. A stack is mapped and stored when the error occurs, because later edits change Metro's source map.
package errorlog

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
)

// Type classifies an error by how it was reported.
type Type string

// Values of Type.
const (
	Uncaught  Type = "uncaught"
	Rejection Type = "rejection" // an unhandled promise rejection
	Render    Type = "render"    // thrown by a component, whether or not a boundary caught it
	Logged    Type = "logged"    // an error logged with console.error
	Build     Type = "build"
	Crash     Type = "crash"
)

// maxFrames limits the stored frames of each stack.
const maxFrames = 50

// errorReport is an error as the app reported it, before symbolication.
type errorReport struct {
	Type              Type
	message           string
	stack, components []sourcemap.Position
}

// serializedError is the script's JSON form of an Error that has own properties.
type serializedError struct {
	Error            string
	ComponentStack   string
	IsComponentError bool
	Cause            json.RawMessage
}

// parseReport parses a console event. It relies on the text where possible, because errors from before the script was
// installed have no Data.
func parseReport(event timeline.Event) errorReport {
	var callContext struct{ Site, Owners string }
	_ = json.Unmarshal(event.Data, &callContext) // most events have no Data

	report := errorReport{Type: Logged}
	if event.Kind == timeline.Exception || strings.HasPrefix(event.Text, "[runtime not ready]") {
		report.Type = Uncaught
	}
	text, errorObject := expandSerializedError(event.Text)
	if errorObject.IsComponentError || strings.Contains(text, "\nThe above error occurred in ") {
		report.Type = Render
	}
	if suffix, isRejection := strings.CutPrefix(text, "Uncaught (in promise"); isRejection || strings.HasPrefix(text, "Error: Uncaught (in promise") {
		_, text, _ = strings.Cut(suffix, ")")
		text = strings.TrimLeft(text, ": ")
		// React Native wraps a rejection in a new error, whose stack is that of the rejection tracker.
		var cause serializedError
		if json.Unmarshal(errorObject.Cause, &cause) == nil && cause.Error != "" {
			text = cause.Error
		}
		report.Type = Rejection
		callContext.Site = ""
	} else if report.Type == Uncaught {
		text = strings.TrimPrefix(text, "Uncaught ")
	}

	report.message, report.stack = sourcemap.ParseStack(text)
	if len(report.stack) == 0 {
		_, callSite := sourcemap.ParseStack(callContext.Site)
		report.stack = slices.DeleteFunc(callSite, func(position sourcemap.Position) bool { return position.URL == "" }) // frames of the injected script
	}
	_, report.components = sourcemap.ParseStack(cmp.Or(errorObject.ComponentStack, callContext.Owners))
	report.stack = report.stack[:min(len(report.stack), maxFrames)]
	report.components = report.components[:min(len(report.components), maxFrames)]
	report.stack = dropEngineFrames(dropConstructorFrames(report.message, report.stack))
	return report
}

// expandSerializedError replaces the first serializedError in text with its Error field.
func expandSerializedError(text string) (string, serializedError) {
	var errorObject serializedError
	index := strings.Index(text, `{"error":"`)
	if index < 0 || json.NewDecoder(strings.NewReader(text[index:])).Decode(&errorObject) != nil {
		return text, serializedError{}
	}
	if _, stack := sourcemap.ParseStack(errorObject.Error); len(stack) == 0 && !strings.Contains(errorObject.Error, "Uncaught (in promise") {
		return text, serializedError{} // an app object with an "error" key
	}
	return text[:index] + errorObject.Error, errorObject
}

// unwrapRejection rewrites a rejection that React Native has wrapped in a new error to the format that browsers use,
// if the cause is a plain Error.
func unwrapRejection(text string) string {
	var wrapper struct {
		Error string
		Cause map[string]string
	}
	hasPlainCause := json.Unmarshal([]byte(text), &wrapper) == nil && len(wrapper.Cause) == 1 && wrapper.Cause["error"] != ""
	if !hasPlainCause || !strings.HasPrefix(strings.TrimPrefix(wrapper.Error, "Error: "), "Uncaught (in promise") {
		return text
	}
	return "Uncaught (in promise) " + wrapper.Cause["error"]
}

// shortenBundleURLs removes the host and query from each bundle URL in text. They make up most of a stack's size.
func shortenBundleURLs(text string) string {
	var builder strings.Builder
	for {
		index := strings.Index(text, ".bundle")
		if index < 0 {
			return builder.String() + text
		}
		prefix, suffix := text[:index], text[index+len(".bundle"):]
		urlStart := strings.LastIndex(prefix, "http")
		query := suffix[:len(suffix)-len(strings.TrimLeftFunc(suffix, isQueryRune))]
		if urlStart >= 0 && !strings.ContainsAny(prefix[urlStart:], " \n") && strings.Contains(query, "platform=") {
			prefix = prefix[:urlStart] + prefix[strings.LastIndex(prefix, "/")+1:]
			suffix = suffix[len(query):]
		}
		builder.WriteString(prefix + ".bundle")
		text = suffix
	}
}

func isQueryRune(char rune) bool { return !strings.ContainsRune(": \n\\\")", char) }
