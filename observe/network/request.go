// Package network records an app's HTTP requests and WebSockets in the timeline, and implements the commands that
// list, mock and replay them.
package network

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"rnws/observe/timeline"
)

// State is the progress of a request.
type State string

// The states of a request.
const (
	Pending    State = "pending"
	Done       State = "done"   // a response arrived, with any status
	Failed     State = "failed" // no response arrived
	Aborted    State = "aborted"
	Unfinished State = "unfinished" // the app reloaded or disconnected before the end
)

// Via is the API that made a request, or the source of its record.
type Via string

// The values of Via other than "fetch" and "xhr".
const (
	ViaTiming Via = "timing" // made before the script was installed; only the runtime's resource timing is known
	ViaReplay Via = "replay"
)

// The values of Message.OmitReason that rnws handles specially. They are stored in events.
const (
	omitNotAllowlisted = "not on the allowlist"
	omitTruncated      = "cut"
	omitBinary         = "not text"
)

// Message is the headers and body of a request or a response.
type Message struct {
	Headers    [][2]string `json:"headers,omitempty"`
	Bytes      *int64      `json:"bytes,omitempty"` // the size of the body, if known
	Body       string      `json:"body,omitempty"`
	OmitReason string      `json:"omitted,omitempty"` // the reason why Body is missing or incomplete
}

// Exchange is the Data of a Request event. A request has one event for its start and one for its end.
type Exchange struct {
	Key          string  `json:"key,omitempty"` // identical in both events: the run ID, a dot and a number
	Via          Via     `json:"via"`
	Method       string  `json:"method"` // empty for ViaTiming
	URL          string  `json:"url"`
	State        State   `json:"state"`
	Status       int     `json:"status,omitempty"`
	Error        string  `json:"error,omitempty"`
	Milliseconds float64 `json:"milliseconds"`
	FinalURL     string  `json:"finalUrl,omitempty"` // the final URL after redirects
	RuleID       string  `json:"rule,omitempty"`     // the mock that applied; in a GraphQL batch, several joined by commas
	Request      Message `json:"request,omitzero"`
	Response     Message `json:"response,omitzero"`
	IsOversized  bool    `json:"oversized,omitempty"` // its URL or headers are truncated

	Operations      []Operation `json:"operations,omitempty"`      // set for a GraphQL request
	ErrorsUnchecked string      `json:"errorsUnchecked,omitempty"` // why the response was not checked for GraphQL errors

	ForeignService string `json:"foreignService,omitempty"` // the service of another worktree that it was sent to
}

// Request is a request that was read from the timeline.
type Request struct {
	ID        int64     `json:"id"` // the seq of its latest event
	StartTime time.Time `json:"started"`
	timeline.DeviceRef
	Exchange
}

// HasFailed reports whether there was no response, or the response has a status of 400 or higher or GraphQL errors.
func (e Exchange) HasFailed() bool {
	return e.State == Failed || e.Status >= http.StatusBadRequest && !e.isRetried() || e.hasGraphQLErrors()
}

// Duration returns the request's duration, or the elapsed time if it is pending.
func (e Exchange) Duration() time.Duration {
	return time.Duration(e.Milliseconds * float64(time.Millisecond))
}

// RunID returns the ID of the bundle run that made the request. A replay belongs to no run.
func (e Exchange) RunID() string {
	runID, _, _ := strings.Cut(e.Key, ".")
	return runID
}

func (e Exchange) formatMethod() string { return cmp.Or(e.Method, "?") }

// formatOutcome returns the HTTP status, or the state if there is no status.
func (e Exchange) formatOutcome() string {
	if e.State == Done && e.Status > 0 {
		return strconv.Itoa(e.Status)
	}
	return string(e.State)
}

// formatNotes returns the request's errors, mock and source in parentheses, or "" if it has none.
func (e Exchange) formatNotes() string {
	notes := e.getGraphQLNotes()
	if e.Error != "" {
		notes = append(notes, e.Error)
	}
	if e.ForeignService != "" {
		notes = append(notes, "another worktree's backend: "+e.ForeignService)
	}
	if e.RuleID != "" {
		notes = append(notes, "mock "+e.RuleID)
	}
	switch e.Via {
	case ViaReplay:
		notes = append(notes, "replay")
	case ViaTiming:
		notes = append(notes, "before attach")
	}
	if len(notes) == 0 {
		return ""
	}
	return " (" + strings.Join(notes, "; ") + ")"
}

// getDisplayURL omits the query string of a GraphQL request, which can contain an entire document.
func (e Exchange) getDisplayURL() string {
	if len(e.Operations) == 0 {
		return e.URL
	}
	address, _, _ := strings.Cut(e.URL, "?")
	return address
}

// FormatLine returns a summary such as "GET https://example.com/menu 200 in 12 ms".
func (e Exchange) FormatLine() string {
	return fmt.Sprintf("%s %s%s %s in %.0f ms%s", e.formatMethod(), e.getDisplayURL(), e.formatOperations(), e.formatOutcome(), e.Milliseconds, e.formatNotes())
}

// getLevel returns Warn only for a failure or another worktree's backend, so that `logs` omits the other requests.
func (e Exchange) getLevel() timeline.Level {
	switch {
	case e.HasFailed() || e.ForeignService != "" && e.State != Pending:
		return timeline.Warn
	case e.State == Pending:
		return timeline.Debug
	default:
		return timeline.Info
	}
}

// matchesPattern reports whether url contains pattern, case-insensitively and with * matching any text. The injected
// script implements the same rule.
func matchesPattern(pattern, url string) bool {
	remainder := strings.ToLower(url)
	for patternSegment := range strings.SplitSeq(strings.ToLower(pattern), "*") {
		_, suffix, isFound := strings.Cut(remainder, patternSegment)
		if !isFound {
			return false
		}
		remainder = suffix
	}
	return true
}

// truncateText limits text to maxBytes, and appends an ellipsis if it was longer.
func truncateText(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}
