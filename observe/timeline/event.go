// Package timeline implements a project's append-only, ordered event log, and the `logs` operation that reads it.
package timeline

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Source identifies the producer of an event.
type Source string

// Values of Source.
const (
	Metro   Source = "metro"
	Console Source = "console"
	Native  Source = "native"
	Service Source = "service"
	Rnws    Source = "rnws"
)

// Kind is the type of an event. It determines the schema of Event.Data.
type Kind string

// Values of Kind.
const (
	Line      Kind = "log"
	Exception Kind = "exception" // an uncaught error in the app
	Stack     Kind = "stack"     // an error's source-mapped stack; returned only if Query.Kinds names it
	Build     Kind = "build"
	Gap       Kind = "gap" // data that could not be captured
	Call      Kind = "call"
	Crash     Kind = "crash" // a native crash or an ANR
	Binding   Kind = "binding"

	Request     Kind = "request"
	Socket      Kind = "socket" // a WebSocket connection's change of state
	Frame       Kind = "frame"  // a WebSocket message
	Route       Kind = "route"
	Interaction Kind = "interaction" // a press, with its handler's outcome
	Outcome     Kind = "outcome"     // the result of the promise that a press handler returned
	Task        Kind = "task"        // a long JavaScript task; returned only if Query.Kinds names it
	Refresh     Kind = "refresh"     // a Fast Refresh update, failure or disconnection
	Hit         Kind = "hit"         // the first execution of a changed function; processed, and not stored
)

// Network is the stream of requests and their gaps. Unless a query sets Stream or Kinds, it returns only this stream's
// warnings, which are the failed requests.
const Network = "network"

// Level is an event's severity. The numeric values are stored, so they must not change.
type Level int

// Values of Level, in ascending severity.
const (
	Debug Level = iota
	Info
	Warn
	Error
)

var levelNames = []string{"debug", "info", "warn", "error"}

// ParseLevel returns the level called name, or Info if name is unknown.
func ParseLevel(name string) Level {
	if i := slices.Index(levelNames, name); i >= 0 {
		return Level(i)
	}
	return Info
}

func (l Level) String() string { return levelNames[min(max(l, Debug), Error)] }

// MarshalText writes the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// Labels are the indexed attributes by which events are filtered.
type Labels struct {
	Source Source `json:"source"`
	Kind   Kind   `json:"kind"`
	Level  Level  `json:"level"`
	Stream string `json:"stream,omitempty"`
	DeviceRef
}

// Event is one entry of the timeline. Append sets Seq, and Time if it is zero.
type Event struct {
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	Labels
	Text string          `json:"text"`
	Data json.RawMessage `json:"data,omitempty"`

	// RunID identifies the bundle run that sent the event. It is used while processing the event, and is not stored.
	RunID string `json:"-"`
}

// NewNote returns a log event whose source is rnws itself.
func NewNote(level Level, format string, args ...any) Event {
	return Event{Labels: Labels{Source: Rnws, Kind: Line, Level: level}, Text: fmt.Sprintf(format, args...)}
}

// NewGap returns a Gap event, which describes data that could not be captured.
func NewGap(format string, args ...any) Event {
	gap := NewNote(Warn, format, args...)
	gap.Kind = Gap
	return gap
}

// MaxTextBytes limits the stored size of Event.Text and of Event.Data.
const MaxTextBytes = 256 << 10

// sanitize clamps the time of a redacted event to now, and truncates and cleans its text and data for storage.
func (e Event) sanitize(now time.Time) Event {
	if e.Time.IsZero() || e.Time.After(now) {
		e.Time = now
	}
	if len(e.Text) > MaxTextBytes {
		e.Text = fmt.Sprintf("%s… [%d more bytes]", e.Text[:MaxTextBytes], len(e.Text)-MaxTextBytes)
	}
	// SQLite's text functions stop at a NUL.
	e.Text = strings.ReplaceAll(strings.ToValidUTF8(e.Text, "\uFFFD"), "\x00", "\u2400")
	if len(e.Data) > MaxTextBytes {
		e.Data = json.RawMessage(`{"truncated":true}`)
	}
	return e
}

// estimateSize returns the approximate memory size of the event in bytes.
func (e Event) estimateSize() int {
	const overheadBytes = 160
	return overheadBytes + len(e.Text) + len(e.Data)
}
