package project

import (
	"slices"

	"rnws/lifecycle/tail"
	"rnws/observe/timeline"
)

// metroListener records Metro's output and status changes in the project's timeline.
type metroListener struct{ *Project }

func (l metroListener) StoreLines(origin string, endOffset int64, stream string, lines []tail.Line) error {
	events := l.Builds.ParseOutput(stream, lines, l.echoRecorder.RecordEcho)
	if slices.ContainsFunc(lines, func(line tail.Line) bool { return line.Build != nil || line.IsProgressBar }) {
		l.MarkUsed()
	}
	return l.Timeline.AppendWithCursor(timeline.Cursor{Origin: origin, Position: endOffset}, events...)()
}

func (l metroListener) LoadOffset(origin string) int64 {
	position, _ := l.Timeline.GetCursor(origin)
	return position
}

func (l metroListener) RecordMessage(level, text string) {
	l.Timeline.Append(timeline.NewNote(timeline.ParseLevel(level), "%s", text))
}

func (l metroListener) OnStatusChange() {
	l.metroChanged.Fire()
}
