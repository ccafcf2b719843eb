package fakexcode

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Message is a log message of an app.
type Message struct {
	Text      string    `json:"eventMessage"`
	Type      string    `json:"messageType"` // Debug, Info, Error or Fault; empty is Default
	Subsystem string    `json:"subsystem"`
	Category  string    `json:"category"`
	Time      time.Time `json:"-"` // the zero value means the current time
}

type logEntry struct {
	Message
	Timestamp string `json:"timestamp"`
	Ticks     int    `json:"machTimestamp"`
	Program   string `json:"processImagePath"`
}

// Log writes a message from an installed app.
func (s *Simulator) Log(id string, message Message) {
	defer s.xcode.lock()()
	s.writeLog(s.apps[id].getExecutablePath(), message)
}

// Crash terminates a running app with a segmentation fault.
func (s *Simulator) Crash(id string) {
	defer s.xcode.lock()()
	s.terminateApp(s.apps[id], "domain:signal(2) code:SIGSEGV(11)")
}

// SetLogUnavailable terminates the log streams and rejects new readers, until it is called with false.
func (s *Simulator) SetLogUnavailable(isUnavailable bool) {
	defer s.xcode.lock()()
	s.isLogUnavailable = isUnavailable
	if isUnavailable {
		s.dropCount++
		s.xcode.changed.Broadcast()
	}
}

// CountStreams returns the number of running "log stream" commands.
func (s *Simulator) CountStreams() int {
	defer s.xcode.lock()()
	return s.streamCount
}

func (a *app) getExecutablePath() string { return filepath.Join(a.path, a.CFBundleExecutable) }

func (s *Simulator) terminateApp(a *app, status string) {
	s.writeLog("/System/Library/CoreServices/SpringBoard.app/SpringBoard", Message{Subsystem: "com.apple.SpringBoard", Text: fmt.Sprintf(
		"Process exited: <FBApplicationProcess; app<%s>:%d> -> <RBSProcessExitContext| specific, status:<RBSProcessExitStatus| %s>>",
		a.CFBundleIdentifier, a.process.pid(), status)})
	a.stop()
}

func (s *Simulator) writeLog(executablePath string, message Message) {
	message.Type, message.Time = cmp.Or(message.Type, "Default"), cmp.Or(message.Time, time.Now())
	timestamp := message.Time.In(time.FixedZone("", -8*60*60)).Format("2006-01-02 15:04:05.000000-0700")
	s.log = append(s.log, logEntry{message, timestamp, len(s.log), executablePath})
	s.xcode.changed.Broadcast()
}

func (s *Simulator) readLog(ctx context.Context, args []string, send func(response)) response {
	getOption := func(name string) string { return args[slices.Index(args, name)+1] }
	includesInfo := getOption("--level") == "info" || slices.Contains(args, "--info")
	formatEntries := func(entries []logEntry, startTime time.Time) string {
		var text strings.Builder
		for _, e := range entries {
			if e.Type != "Debug" && (e.Type != "Info" || includesInfo) && !e.Time.Before(startTime) {
				s.xcode.reportError(json.NewEncoder(&text).Encode(e))
			}
		}
		return text.String()
	}
	switch {
	case s.isLogUnavailable:
		return newFailure(69, "log: Could not connect to the logging daemon")
	case getOption("--style") != "ndjson":
		return s.xcode.rejectUnknownCommand(args)
	case args[0] == "show":
		startTime, err := time.Parse("2006-01-02 15:04:05-0700", getOption("--start"))
		s.xcode.reportError(err)
		return newSuccess(formatEntries(s.log, startTime) + `{"count":0,"finished":1}` + "\n")
	}

	s.streamCount++
	defer func() { s.streamCount-- }()
	text := fmt.Sprintf("Filtering the log data using %q\n", getOption("--predicate"))
	for nextIndex, initialDropCount := len(s.log), s.dropCount; ctx.Err() == nil && s.dropCount == initialDropCount; {
		text += formatEntries(s.log[nextIndex:], time.Time{})
		nextIndex = len(s.log)
		if text == "" {
			s.xcode.changed.Wait()
			continue
		}
		s.xcode.mu.Unlock()
		send(response{Out: text})
		s.xcode.mu.Lock()
		text = ""
	}
	return newFailure(137, "Child process terminated with signal 9: Killed")
}
