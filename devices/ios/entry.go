package ios

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"strings"
	"time"

	"rnws/devices"
)

const reactSubsystem = "com.facebook.react.log"

// logEntry is one message of the unified log.
type logEntry struct {
	logEntryKey
	Timestamp string `json:"timestamp"`
	Type      string `json:"messageType"`
	Subsystem string `json:"subsystem"`
	Category  string `json:"category"`
	ImagePath string `json:"processImagePath"`

	parsedTime time.Time
}

// logEntryKey identifies a message in both "log stream" and "log show".
type logEntryKey struct {
	MachTimestamp uint64 `json:"machTimestamp"`
	ThreadID      uint64 `json:"threadID"`
	Message       string `json:"eventMessage"`
}

// parseLogEntry parses a line in the ndjson style. It returns false for headers, totals and activities.
func parseLogEntry(line []byte) (entry logEntry, ok bool) {
	if !bytes.HasPrefix(line, []byte("{")) || json.Unmarshal(line, &entry) != nil {
		return logEntry{}, false
	}
	var err error
	entry.parsedTime, err = time.Parse("2006-01-02 15:04:05.999999-0700", entry.Timestamp)
	return entry, err == nil && entry.Type != ""
}

func (e logEntry) isConsole() bool {
	return e.Subsystem == reactSubsystem && e.Category == "javascript"
}

// isFrameworkNoise reports whether e is a non-error message of an Apple framework. Frameworks log hundreds in normal
// operation.
func (e logEntry) isFrameworkNoise() bool {
	return strings.HasPrefix(e.Subsystem, "com.apple.") && e.Type != "Error" && e.Type != "Fault" && !e.isException()
}

func (e logEntry) isException() bool {
	return strings.HasPrefix(e.Message, "*** Terminating app due to uncaught exception")
}

// isCrashReport reports whether e is SpringBoard's record that the app was terminated by a fault or by the watchdog.
func (e logEntry) isCrashReport(appID string) bool {
	return path.Base(e.ImagePath) == "SpringBoard" && strings.Contains(e.Message, "Process exited") &&
		containsAny(e.Message, "<"+appID+">", "<"+appID+"(") &&
		containsAny(e.Message, "domain:signal", "domain:dyld", "0x8badf00d") && !containsAny(e.Message, "SIGKILL", "SIGTERM")
}

func (e logEntry) toLogLine(isCrash bool) devices.LogLine {
	level := "info"
	switch {
	case isCrash || e.Type == "Fault":
		level = "error"
	case e.Type == "Error" && strings.HasPrefix(e.Subsystem, "com.apple."): // for example, one message for each refused connection
		level = "warn"
	case e.Type == "Error":
		level = "error"
	case e.Type == "Debug":
		level = "debug"
	}
	return devices.LogLine{Time: e.parsedTime, Level: level, Tag: cmp.Or(e.Subsystem, path.Base(e.ImagePath)), Text: e.Message, IsCrash: isCrash}
}

// logPosition is a resumable position in the log: a time in microseconds, multiplied by positionsPerMicrosecond, plus
// the number of lines of that microsecond that have been emitted.
type logPosition int64

const positionsPerMicrosecond = 1000

func newLogPosition(t time.Time) logPosition {
	return logPosition(t.UnixMicro() * positionsPerMicrosecond)
}

func (p logPosition) getTime() time.Time { return time.UnixMicro(int64(p) / positionsPerMicrosecond) }

// advance returns the position after a line with timestamp t. An out-of-order line does not move the position back.
func (p logPosition) advance(t time.Time) logPosition {
	linePosition := newLogPosition(t)
	switch {
	case linePosition > p:
		return linePosition + 1
	case p-linePosition < positionsPerMicrosecond-1:
		return p + 1
	default:
		return p
	}
}
