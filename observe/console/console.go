// Package console stores an app's console messages, each exactly once. They arrive as batches
// from the injected script, in the engine's replay of messages from before the attach, from a
// page's Web Workers, and as echoes in Metro's output.
package console

import (
	"strings"

	"rnws/observe/timeline"
)

// parseLevel converts a console method of CDP, a level of its Log domain, or the level prefix of
// an echo. It is case-insensitive, and returns Info for any other name.
func parseLevel(name string) timeline.Level {
	switch strings.ToLower(name) {
	case "debug", "trace", "verbose":
		return timeline.Debug
	case "warn", "warning":
		return timeline.Warn
	case "error", "assert":
		return timeline.Error
	default:
		return timeline.Info
	}
}

func newMessageEvent(level timeline.Level, text string) timeline.Event {
	return timeline.Event{Labels: timeline.Labels{Source: timeline.Console, Kind: timeline.Line, Level: level}, Text: text}
}
