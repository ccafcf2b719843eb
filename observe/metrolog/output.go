// Package metrolog turns Metro's output and builds, and the services' output, into timeline events. It also tracks which
// bundles fail to build.
package metrolog

import (
	"strings"

	"rnws/internal/lazy"
	"rnws/lifecycle/tail"
	"rnws/observe/timeline"
)

// The CLIs and package managers print plain text, so levels and continuation lines are inferred from its wording.
var (
	levelPrefixPattern  = lazy.Regexp(`(?i)^\s*(?:npm )?(?:(error\b|err!|\w*error(?: \[\w+\])?:)|warn(?:ing)?\b)`)
	continuationPattern = lazy.Regexp(`^(\s+at |[> ]\s*\d*\s*\|)`) // matches a line of a stack trace or a code frame
	// Metro warns each time that rnws lists the runtimes of a device that has only just connected.
	listingWarningPattern = lazy.Regexp(`Waiting for a DevTools connection to app=|^ {4}(Try again when the main bundle|If no connection occurs|` +
		`- (Restart the app\. For Android|Ensure a stable connection|Ensure that the app is built in|Take the app out of))`)
)

// ParseOutput converts the lines of one stream to events, joining each with its stack and code frame, and records the
// builds and their progress. It passes each line that echoes an app's console to onEcho.
func (b *Builds) ParseOutput(stream string, lines []tail.Line, onEcho func(text string)) (events []timeline.Event) {
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		switch {
		case line.IsEcho:
			onEcho(line.Text)
		case line.IsProgressBar:
			b.recordProgress(line.Text)
		case line.Build != nil:
			b.recordBuild(*line.Build)
			event := b.newEvent(*line.Build)
			event.Text = line.Text
			event.Stream = stream
			events = append(events, event)
		case strings.TrimSpace(line.Text) != "" && !listingWarningPattern().MatchString(line.Text):
			event, lineCount := newLineEvent(timeline.Metro, stream, lines[i:])
			events = append(events, event)
			i += lineCount - 1
		}
	}
	return events
}

// ParseServiceOutput converts the lines of one stream of the service called name to events that begin with its name.
func ParseServiceOutput(name, stream string, lines []tail.Line) (events []timeline.Event) {
	for len(lines) > 0 {
		if lines[0].IsProgressBar {
			lines = lines[1:]
			continue
		}
		event, lineCount := newLineEvent(timeline.Service, stream, lines)
		event.Text = "[" + name + "] " + event.Text
		events = append(events, event)
		lines = lines[lineCount:]
	}
	return events
}

// newLineEvent returns the event of lines[0] and its continuation lines, and the number of lines in it.
func newLineEvent(source timeline.Source, stream string, lines []tail.Line) (event timeline.Event, lineCount int) {
	eventLines := []string{lines[0].Text}
	for len(eventLines) < len(lines) && isContinuation(lines[len(eventLines)]) {
		eventLines = append(eventLines, lines[len(eventLines)].Text)
	}
	labels := timeline.Labels{Source: source, Kind: timeline.Line, Level: inferLevel(lines[0].Text), Stream: stream}
	return timeline.Event{Labels: labels, Text: strings.Join(eventLines, "\n")}, len(eventLines)
}

func isContinuation(line tail.Line) bool {
	return !line.IsEcho && line.Build == nil && continuationPattern().MatchString(line.Text)
}

func inferLevel(line string) timeline.Level {
	switch match := levelPrefixPattern().FindStringSubmatch(line); {
	case match == nil:
		return timeline.Info
	case match[1] != "":
		return timeline.Error
	default:
		return timeline.Warn
	}
}
