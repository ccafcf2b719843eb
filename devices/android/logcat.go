package android

import (
	"strconv"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/lazy"
)

const (
	firstAppUID = 10000
	uidsPerUser = 100000
	// A crash report is logged in several writes, each with its own timestamp.
	maxReportGapMicros = int64(time.Second / time.Microsecond)
)

var (
	logEntryPattern     = lazy.Regexp(`^\s*(\d+\.\d+)\s+(\S+)\s+(\d+)\s+(\d+) ([VDIWEFA]) (.*?)\s*:(?: |$)`)
	appUserPattern      = lazy.Regexp(`^u\d+_?a(\d+)$`)
	processStartPattern = lazy.Regexp(`^Start proc \d+:([\w.]+)/(\w+)`)
)

// logEntry is one line of logcat.
type logEntry struct {
	micros int64 // Unix time on the device's clock
	logSource
	text string
}

type logSource struct {
	uid, pid, tid, level, tag string
}

func parseLogEntry(line string) (logEntry, bool) {
	line = strings.TrimRight(line, "\r\n")
	match := logEntryPattern().FindStringSubmatch(line)
	if match == nil {
		return logEntry{}, false
	}
	micros, isValidTime := parseMicros(match[1])
	return logEntry{micros, logSource{match[2], match[3], match[4], match[5], match[6]}, line[len(match[0]):]}, isValidTime
}

// parseMicros converts decimal seconds to microseconds without rounding errors.
func parseMicros(text string) (int64, bool) {
	seconds, fraction, _ := strings.Cut(text, ".")
	micros, err := strconv.ParseInt(seconds+(fraction + "000000")[:6], 10, 64)
	return micros, err == nil && seconds != ""
}

// parseAppUID returns the app ID part of uid, which is a number or a name such as u0_a7. It returns 0 for system names
// such as root.
func parseAppUID(uid string) int {
	match := appUserPattern().FindStringSubmatch(uid)
	if match != nil {
		numericID, _ := strconv.Atoi(match[1])
		return firstAppUID + numericID
	}
	numericID, _ := strconv.Atoi(uid)
	return numericID % uidsPerUser
}

// logPosition is a resumable position in the log: a time in microseconds, multiplied by positionsPerMicrosecond, plus
// the number of lines of that microsecond that have been read.
type logPosition int64

const positionsPerMicrosecond = 1 << 10

func newLogPosition(micros int64) logPosition { return logPosition(micros * positionsPerMicrosecond) }
func (p logPosition) getMicros() int64        { return int64(p / positionsPerMicrosecond) }

// advance returns the position after a line with timestamp micros. Threads can log slightly out of order; an older
// line does not move the position.
func (p logPosition) advance(micros int64) logPosition {
	switch {
	case micros > p.getMicros():
		return newLogPosition(micros) + 1
	case micros == p.getMicros() && (p+1).getMicros() == micros:
		return p + 1
	}
	return p
}

// logMessage is a group of consecutive lines from one source.
type logMessage struct {
	logSource
	firstMicros, lastMicros int64
	lines                   []string
}

func (m *logMessage) isCrashReport() bool {
	return m.tag == "DEBUG" && m.level == "F" || m.level == "E" && (m.tag == "AndroidRuntime" || strings.HasPrefix(m.lines[0], "ANR in "))
}

// logcatFilter joins logcat lines into messages, and returns those of one app.
type logcatFilter struct {
	packageName         string
	uid                 int // 0 while the app is not installed
	pendingMessages     []*logMessage
	lastMessageBySource map[logSource]*logMessage
}

// addEntry reports whether entry continued an earlier message, in which case more lines may follow.
func (f *logcatFilter) addEntry(entry logEntry) (isContinuation bool) {
	message := f.lastMessageBySource[entry.logSource]
	if message != nil && (entry.micros == message.lastMicros || message.isCrashReport() && entry.micros-message.lastMicros < maxReportGapMicros && !isCrashReportStart(entry.text)) {
		message.lastMicros = entry.micros
		message.lines = append(message.lines, entry.text)
		return true
	}
	if entry.tag == "ActivityManager" {
		// Reinstalling an app changes its UID.
		match := processStartPattern().FindStringSubmatch(entry.text)
		if match != nil && match[1] == f.packageName {
			f.uid = parseAppUID(match[2])
		}
	}
	if f.lastMessageBySource == nil {
		f.lastMessageBySource = map[logSource]*logMessage{}
	}
	message = &logMessage{entry.logSource, entry.micros, entry.micros, []string{entry.text}}
	f.lastMessageBySource[entry.logSource] = message
	f.pendingMessages = append(f.pendingMessages, message)
	return false
}

func isCrashReportStart(text string) bool {
	return strings.HasPrefix(text, "ANR in ") || strings.HasPrefix(text, "FATAL EXCEPTION")
}

// flushMessages returns the app's pending messages and clears the buffer. skew is the host's clock minus the device's.
func (f *logcatFilter) flushMessages(skew time.Duration) []devices.LogLine {
	var lines []devices.LogLine
	for _, message := range f.pendingMessages {
		text := strings.Join(message.lines, "\n")
		isCrash := message.isCrashReport() && parseCrashedPackage(message.tag, text) == f.packageName
		if isCrash || f.uid != 0 && parseAppUID(message.uid) == f.uid {
			lines = append(lines, devices.LogLine{
				Time: time.UnixMicro(message.firstMicros).Add(skew), Level: parseLevel(message.level), Tag: message.tag, Text: text, IsCrash: isCrash,
			})
		}
	}
	f.pendingMessages = nil
	f.lastMessageBySource = nil
	return lines
}

var (
	javaCrashPattern   = lazy.Regexp(`(?m)^Process: ([\w.]+)`)
	nativeCrashPattern = lazy.Regexp(`>>> ([\w.]+)\S* <<<`)
	anrPattern         = lazy.Regexp(`^ANR in ([\w.]+)`)
)

// parseCrashedPackage returns the package that a crash report names. The UID is unusable, because the system writes
// some reports.
func parseCrashedPackage(tag, report string) string {
	var match []string
	switch tag {
	case "AndroidRuntime":
		match = javaCrashPattern().FindStringSubmatch(report)
	case "DEBUG":
		match = nativeCrashPattern().FindStringSubmatch(report)
	case "ActivityManager":
		match = anrPattern().FindStringSubmatch(report)
	}
	if match == nil {
		return ""
	}
	return match[1]
}

func parseLevel(letter string) string {
	switch letter {
	case "V", "D":
		return "debug"
	case "I":
		return "info"
	case "W":
		return "warn"
	default:
		return "error"
	}
}
