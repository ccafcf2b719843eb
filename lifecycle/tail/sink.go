// Package tail follows the output files of a child process and passes each line to a Sink exactly once,
// even across supervisor restarts.
package tail

import "rnws/lifecycle/metro"

// Sink stores the lines that a Follower reads, together with its read offsets.
type Sink interface {
	// StoreLines durably stores lines and sets the cursor cursorKey to endOffset. stream is "stdout" or "stderr".
	// lines may be empty, and endOffset decreases if the file was truncated.
	StoreLines(cursorKey string, endOffset int64, stream string, lines []Line) error
	// LoadOffset returns the offset stored for cursorKey, or 0.
	LoadOffset(cursorKey string) int64
	// RecordMessage records a diagnostic message. level is "info", "warn" or "error".
	RecordMessage(level, text string)
}

// Line is a line of process output with terminal escape sequences removed.
type Line struct {
	Text   string
	IsEcho bool // Text is one complete console call of an app, echoed by Metro
	// IsProgressBar means that Text is a frame of a progress bar, which is not stored.
	IsProgressBar bool
	// Build is the build result that the preload recorded on this line, or nil.
	Build *metro.BuildEvent
}
