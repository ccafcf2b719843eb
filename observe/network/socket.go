package network

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/observe/timeline"
)

// SocketGapStream is the stream of gaps in WebSocket frames. Those gaps do not affect requests or logs.
const SocketGapStream = "websocket"

// SocketState is the state of a WebSocket connection.
type SocketState string

// The states of a connection.
const (
	SocketConnecting SocketState = "connecting"
	SocketOpen       SocketState = "open"
	SocketClosed     SocketState = "closed"
	SocketUnfinished SocketState = "unfinished" // the app reloaded or disconnected before the close
)

// FrameTotals count all frames of a connection so far, including those that were not recorded.
type FrameTotals struct {
	Sent          int64 `json:"sent"`
	SentBytes     int64 `json:"sentBytes"`
	Received      int64 `json:"received"`
	ReceivedBytes int64 `json:"receivedBytes"`
	Skipped       int64 `json:"skipped"` // frames over the rate limit, which are counted but not stored
}

// Connection is the Data of a Socket event. There is one for each change of state.
type Connection struct {
	Key           string      `json:"key,omitempty"` // same format as Exchange.Key; shared with the connection's frames
	URL           string      `json:"url"`
	State         SocketState `json:"state"`
	Code          int         `json:"code,omitempty"` // the close code
	Reason        string      `json:"reason,omitempty"`
	Error         string      `json:"error,omitempty"`
	IsClosedByApp bool        `json:"isClosedByApp,omitempty"`
	IsPartial     bool        `json:"isPartial,omitempty"` // the connection opened before rnws attached, so its first frames are missing
	Milliseconds  float64     `json:"milliseconds"`
	Totals        FrameTotals `json:"totals"`
}

// hasFailed reports whether the connection ended with an error or an abnormal code, and the app had not closed it.
func (c Connection) hasFailed() bool {
	normalCodes := []int{1000, 1001, 1005} // the close codes Normal Closure, Going Away and No Status Received
	return c.State == SocketClosed && !c.IsClosedByApp && (c.Error != "" || !slices.Contains(normalCodes, c.Code))
}

func (c Connection) formatState() string {
	state := string(c.State)
	if c.hasFailed() {
		state = "failed"
	}
	if c.State == SocketClosed {
		state += fmt.Sprint(" ", c.Code)
	}
	var notes []string
	if c.IsClosedByApp {
		notes = append(notes, "by the app")
	}
	if cause := cmp.Or(c.Reason, c.Error); cause != "" {
		notes = append(notes, cause)
	}
	if c.IsPartial {
		notes = append(notes, "opened before attach, earlier frames are missing")
	}
	if len(notes) == 0 {
		return state
	}
	return escapeNewlines(state + " (" + strings.Join(notes, "; ") + ")")
}

// FrameRecord is the Data of a Frame event. Without a Direction, it only reports skipped frames.
type FrameRecord struct {
	Key           string       `json:"key,omitempty"`
	Direction     string       `json:"direction,omitempty"` // sent or received
	IsBinary      bool         `json:"isBinary,omitempty"`
	Payload       Message      `json:"payload,omitzero"`
	Operation     *Operation   `json:"operation,omitempty"`     // set only on a GraphQL connection
	SkippedBefore int64        `json:"skippedBefore,omitempty"` // frames over the rate limit since the previous record
	Totals        *FrameTotals `json:"totals,omitempty"`
}

// formatSummary describes a frame without its payload, as in "text 42B subscription OnMessage".
func (f FrameRecord) formatSummary() string {
	parts := []string{"text"}
	if f.IsBinary {
		parts[0] = "binary"
	}
	if f.Payload.Bytes != nil {
		parts = append(parts, formatByteCount(*f.Payload.Bytes))
	}
	if f.Operation != nil {
		parts = append(parts, f.Operation.formatName())
		if f.Operation.hasFailed() {
			parts = append(parts, "("+f.Operation.formatErrors()+")")
		}
	}
	return escapeNewlines(strings.Join(parts, " "))
}

func formatSkippedFrames(frameCount int64) string {
	return fmt.Sprintf("%d frames over the rate limit were not recorded", frameCount)
}

// getSocketTag returns the text prefix of a connection's events, which is used to search the store for them.
func getSocketTag(key string) string {
	const tagLength = 10
	return "WebSocket " + key[max(0, len(key)-tagLength):] + " "
}

// processConnection redacts a Socket event from the script, and sets its text and level.
func (m *Monitor) processConnection(event *timeline.Event) error {
	var entry struct {
		Connection
		RateLimit *struct{ Burst, PerSecond int }
	}
	if err := json.Unmarshal(event.Data, &entry); err != nil {
		return err
	}
	connection := entry.Connection
	redactor := m.log.Redactor()
	connection.URL = truncateText(redactor.HTTPText(parseOrigin(connection.URL), connection.URL), maxURLLength)
	if rateLimit := entry.RateLimit; rateLimit != nil {
		text := fmt.Sprintf("the WebSocket to %s exceeds %d frames a second after a burst of %d: further frames are counted, not recorded",
			truncateText(connection.URL, maxListedURLLength), rateLimit.PerSecond, rateLimit.Burst)
		convertToGap(event, SocketGapStream, text)
		return nil
	}
	connection.Reason = truncateText(redactor.Text(connection.Reason), maxErrorTextLength)
	connection.Error = truncateText(redactor.Text(connection.Error), maxErrorTextLength)
	event.Stream = timeline.Network
	event.Level = timeline.Info
	event.Text = getSocketTag(connection.Key) + connection.URL + " " + connection.formatState()
	if connection.hasFailed() {
		event.Level = timeline.Warn
	}
	event.Data, _ = json.Marshal(connection) // cannot fail: the value was decoded from JSON
	return nil
}

// processFrame redacts a Frame event from the script, and sets its text and level.
func (m *Monitor) processFrame(event *timeline.Event) error {
	var entry struct {
		FrameRecord
		URL string
	}
	if err := json.Unmarshal(event.Data, &entry); err != nil {
		return err
	}
	frame := entry.FrameRecord
	frame.Payload.redactSecrets(m.log.Redactor(), parseOrigin(entry.URL))
	event.Stream = timeline.Network
	event.Level = timeline.Debug
	if frame.Operation != nil {
		frame.Operation.redactSecrets(m.log.Redactor())
		if frame.Operation.hasFailed() {
			event.Level = timeline.Warn
		}
	}
	event.Text = getSocketTag(frame.Key) + frame.Direction + " " + frame.formatSummary()
	if frame.Direction == "" {
		event.Text = getSocketTag(frame.Key) + formatSkippedFrames(frame.SkippedBefore)
	}
	event.Data, _ = json.Marshal(frame) // cannot fail: the value was decoded from JSON
	return nil
}

// Socket is a WebSocket connection in its latest state.
type Socket struct {
	ID        int64     `json:"id"` // the seq of its latest change of state
	StartTime time.Time `json:"started"`
	Failed    bool      `json:"failed"`
	timeline.DeviceRef
	Connection
}

func (s Socket) isActive() bool { return s.State == SocketConnecting || s.State == SocketOpen }

func (s Socket) formatRow() string {
	totals := s.Totals
	row := fmt.Sprintf("%d %s %s %s %s, sent %d (%s), received %d (%s)", s.ID, s.StartTime.Format("15:04:05.000"), truncateText(s.URL, maxListedURLLength), s.formatState(),
		(time.Duration(s.Milliseconds) * time.Millisecond).String(), totals.Sent, formatByteCount(totals.SentBytes), totals.Received, formatByteCount(totals.ReceivedBytes))
	if totals.Skipped > 0 {
		row += fmt.Sprintf(", %d not recorded", totals.Skipped)
	}
	return escapeNewlines(row)
}
