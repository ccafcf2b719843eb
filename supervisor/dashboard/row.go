package dashboard

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"rnws/observe/errorlog"
	"rnws/observe/network"
	"rnws/observe/screen"
	"rnws/observe/timeline"
)

// maxRowTextBytes limits the text of a collapsed row. The page fetches the complete event when a row is expanded.
const maxRowTextBytes = 400

// family is a category of events, by which the page colors and filters rows.
type family struct {
	name     string
	source   timeline.Source
	kinds    []timeline.Kind
	commands []string // top-level commands whose Call events belong to the family
}

// inputCommands are the commands that perform one input action, or several on one element.
var inputCommands = []string{"tap", "type", "swipe", "scroll", "pinch", "key", "rotate"}

// An event belongs to the first family that matches.
var families = []family{
	{name: "network", kinds: []timeline.Kind{timeline.Request, timeline.Socket, timeline.Frame}, commands: []string{"net"}},
	{name: "navigation", kinds: []timeline.Kind{timeline.Route}, commands: []string{"route"}},
	{
		name: "interaction", kinds: []timeline.Kind{timeline.Interaction, timeline.Outcome, screen.ActionEvent},
		commands: append([]string{"steps", "eval"}, inputCommands...),
	},
	{name: "testing", commands: []string{"flow", "diff", "verify", "wait", "assert", "compare", "bundle", "doctor"}},
	{name: "lifecycle", commands: []string{"up", "down", "suspend", "restart", "bind", "release", "handoff", "app", "run", "reload"}},
	{name: "introspection", kinds: []timeline.Kind{timeline.Call}},
	{name: "console", source: timeline.Console},
	{name: "metro", source: timeline.Metro},
	{name: "service", source: timeline.Service},
	{name: "native", source: timeline.Native},
}

// getFamilyName returns the family of an event with labels. operation is empty unless the event is a call.
func getFamilyName(labels timeline.Labels, operation string) string {
	command, _, _ := strings.Cut(operation, " ")
	for _, f := range families {
		if slices.Contains(f.kinds, labels.Kind) || f.source == labels.Source || slices.Contains(f.commands, command) {
			return f.name
		}
	}
	return "lifecycle"
}

// rowSummary contains the fields of a collapsed row. The page displays them unchanged, and the text filter searches them.
type rowSummary struct {
	Family    string `json:"family"`
	Title     string `json:"title,omitempty"` // the operation of a call
	Badge     string `json:"badge,omitempty"`
	Message   string `json:"message"`
	Session   string `json:"session,omitempty"`
	HasFailed bool   `json:"failed,omitempty"` // the row is an error, a failed request, a failed call or a failed check
}

// row is an event as the page displays it.
type row struct {
	timeline.Event
	rowSummary
	// IsProvisional is set if a later event can change or replace the row.
	IsProvisional bool         `json:"provisional,omitempty"`
	ErrorSource   *errorSource `json:"errorSource,omitempty"` // set only for an expanded row

	call *timeline.CallRecord // the decoded data of a Call event, or nil
}

// errorSource is the source-mapped part of what `rnws errors` prints for an error.
type errorSource struct {
	Location string `json:"location,omitempty"`
	Trace    string `json:"trace"`
}

func newRow(event timeline.Event) row {
	result := row{Event: event, rowSummary: rowSummary{Family: getFamilyName(event.Labels, ""), Message: event.Text, HasFailed: event.Level == timeline.Error}}
	switch event.Kind {
	case timeline.Call:
		var record timeline.CallRecord
		if json.Unmarshal(event.Data, &record) == nil && record.Operation != "" {
			result.call = &record
			result.rowSummary = newCallSummary(event.Labels, record)
		} else {
			result.HasFailed = event.Level >= timeline.Warn // the record was too large to store
		}
	case timeline.Request:
		result.Message, _, _ = strings.Cut(event.Text, "\n") // the other lines exist only for `net --url`
		var exchange network.Exchange
		result.HasFailed = event.Level >= timeline.Warn && json.Unmarshal(event.Data, &exchange) == nil && exchange.HasFailed()
		if result.HasFailed {
			result.Badge = getFailureBadge(exchange) // a long URL hides the end of the message
		}
	case timeline.Socket, timeline.Frame:
		result.HasFailed = event.Level >= timeline.Warn
	case timeline.Gap:
		result.Badge = "gap"
	default:
		if errorType, message, isError := errorlog.ParseMessage(event); isError {
			result.Message = message
			if errorType != errorlog.Logged {
				result.Badge = string(errorType)
			}
		}
	}
	return result
}

func getFailureBadge(exchange network.Exchange) string {
	if exchange.Status >= http.StatusBadRequest {
		return strconv.Itoa(exchange.Status)
	}
	return "failed"
}

func newCallSummary(labels timeline.Labels, record timeline.CallRecord) rowSummary {
	result := rowSummary{
		Family: getFamilyName(labels, record.Operation), Title: record.Operation, Message: record.Result, Session: record.Session,
		HasFailed: record.Error != "" || record.HasFailedCheck,
	}
	switch {
	case record.ProposesRepair:
		result.Badge = "repair proposed"
	case record.HasFailedCheck:
		result.Badge = "failed"
	}
	return result
}

// hasDerivedSummary reports whether the row of an event with labels can display text that Event.Text lacks.
func hasDerivedSummary(labels timeline.Labels) bool {
	return labels.Kind == timeline.Call || labels.Kind == timeline.Gap || labels.Level == timeline.Error ||
		labels.Kind == timeline.Request && labels.Level != timeline.Info // a start or a failure
}

// containsText reports whether the row displays lowerText, case-insensitively.
func (s rowSummary) containsText(lowerText string) bool {
	if strings.Contains(s.Family, lowerText) {
		return true
	}
	fields := slices.DeleteFunc([]string{s.Title, s.Badge, s.Message, s.Session}, func(field string) bool { return field == "" })
	return strings.Contains(strings.ToLower(strings.Join(fields, " ")), lowerText)
}

// toCollapsedRow returns the row with only the text and data that the page needs while it is collapsed.
func (r row) toCollapsedRow(lowerText string) row {
	r.Message = getExcerpt(r.Message, lowerText)
	r.Text = ""
	r.Data = nil
	if r.call != nil {
		record := *r.call
		record.Result = ""
		record.Args = nil
		r.Data, _ = json.Marshal(record) // cannot fail: record was decoded from JSON
	}
	return r
}

// getExcerpt returns at most maxRowTextBytes of message. If the first match of lowerText is too far from the start to be
// visible in a row, the excerpt begins shortly before that match.
func getExcerpt(message, lowerText string) string {
	const maxMatchOffset, contextLength = 60, 20 // in runes, whose number strings.ToLower preserves
	if lowerText != "" {
		prefix, _, isFound := strings.Cut(strings.ToLower(message), lowerText)
		matchOffset := utf8.RuneCountInString(prefix)
		if isFound && matchOffset > maxMatchOffset {
			message = "…" + string([]rune(message)[matchOffset-contextLength:])
		}
	}
	if len(message) > maxRowTextBytes {
		return strings.ToValidUTF8(message[:maxRowTextBytes], "") + "…"
	}
	return message
}
