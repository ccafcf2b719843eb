package console

import (
	"slices"
	"strings"

	"rnws/devices"
	"rnws/observe/console/dedup"
	"rnws/observe/timeline"
)

// EchoRecorder stores the console messages that Metro echoes in its output, unless a runtime also delivers them.
type EchoRecorder struct {
	*dedup.Deduplicator
	log *timeline.Log
}

// NewEchoRecorder returns an EchoRecorder that stores events in log.
func NewEchoRecorder(log *timeline.Log) *EchoRecorder {
	return &EchoRecorder{Deduplicator: dedup.New(log), log: log}
}

var (
	echoPlatforms = map[string]devices.Platform{"Web": devices.Web, "iOS": devices.IOS, "Android": devices.Android}
	// unobservedTags mark the messages of DOM components and of the server, which no runtime delivers.
	unobservedTags = []string{"DOM", "λ"}
)

// parseEcho parses a line of the form " LOG text", which may be preceded by a tag such as "Web".
func parseEcho(echo string) (event timeline.Event, tag string) {
	token, text, _ := strings.Cut(strings.TrimLeft(echo, " "), " ")
	if token != strings.ToUpper(token) || strings.HasPrefix(token, "(") || slices.Contains(unobservedTags, token) {
		tag = token
		token, text, _ = strings.Cut(strings.TrimLeft(text, " "), " ")
	}
	return newMessageEvent(parseLevel(token), strings.TrimPrefix(text, " ")), tag
}

// RecordEcho processes one echoed line of Metro's output.
func (e *EchoRecorder) RecordEcho(echo string) {
	event, tag := parseEcho(echo)
	if slices.Contains(unobservedTags, tag) {
		event.DeviceLabel = tag
		e.log.Append(event)
		return
	}
	if platform, ok := echoPlatforms[tag]; ok {
		event.DeviceLabel = tag
		event.Platform = platform
	}
	e.AddEcho(event)
}
