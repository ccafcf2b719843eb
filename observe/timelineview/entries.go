package timelineview

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/textfmt"
	"rnws/observe/perf"
	"rnws/observe/screen"
	"rnws/observe/timeline"
)

// effectWindow is how long after the end of a cause an event is still attributed to it.
const effectWindow = 2 * time.Second

// Entry is an event with its position in the tree of causes.
type Entry struct {
	Seq      int64          `json:"seq"`
	Time     time.Time      `json:"time"` // the start time if the event is a call
	Kind     timeline.Kind  `json:"kind"`
	Level    timeline.Level `json:"level"`
	Text     string         `json:"text"` // the first line of the event's text
	CauseSeq int64          `json:"cause,omitempty"`

	label   string
	device  devices.DeviceKey
	endTime time.Time
	call    timeline.CallRecord
	task    perf.Task
	depth   int
}

func newEntry(event timeline.Event) Entry {
	text, _, _ := strings.Cut(strings.TrimSpace(event.Text), "\n")
	entry := Entry{
		Seq: event.Seq, Time: event.Time, Kind: event.Kind, Level: event.Level, Text: fmt.Sprintf("%.200s", text),
		label: string(event.Kind), device: event.DeviceKey(), endTime: event.Time,
	}
	if event.Kind == timeline.Line {
		entry.label = string(event.Source)
	}
	if event.Kind == timeline.Call && json.Unmarshal(event.Data, &entry.call) == nil {
		entry.Time = entry.Time.Add(-time.Duration(entry.call.Milliseconds+1) * time.Millisecond) // stored times are whole milliseconds
	}
	if event.Kind == timeline.Task && json.Unmarshal(event.Data, &entry.task) == nil {
		entry.task.StartTime = event.Time
	}
	return entry
}

// getCauseRank returns the nesting order of a cause, outermost first, or 0 for an event that can only be an effect.
func (e Entry) getCauseRank() int {
	switch {
	case e.call.IsAction:
		return 1
	case e.Kind == timeline.Interaction || e.Kind == timeline.Refresh:
		return 2
	default:
		return 0
	}
}

func (e Entry) canCause(effect Entry) bool {
	isInWindow := effect.Time.Sub(e.endTime) <= effectWindow && (e.device == effect.device || e.device.ID == "" || effect.device.ID == "")
	return isInWindow && effect.Kind != timeline.Call && (effect.getCauseRank() == 0 || effect.getCauseRank() > e.getCauseRank() && !effect.Time.After(e.endTime))
}

// buildEntries sorts events by time and nests each under its likely cause. If session is set, it omits the calls of
// other sessions.
func buildEntries(events []timeline.Event, session string) []Entry {
	entries := []Entry{}
	pauses := perf.FindPauses(events)
	for _, event := range events {
		entry := newEntry(event)
		if entry.Kind == timeline.Task && pauses.HasPauseDuring(event.Time, entry.task.Milliseconds) {
			continue // its duration is that of the pause, which has its own entry
		}
		isReadOnlyCall := entry.Kind == timeline.Call && !entry.call.IsAction && len(entry.call.Artifacts) == 0
		if !isReadOnlyCall && !isOtherSessionCall(entry, session) && entry.Kind != screen.ActionEvent { // an action event duplicates its call
			entries = append(entries, entry)
		}
	}
	// A task is stored after the press that it handled, but may have started before the press.
	pressTimes := map[devices.DeviceKey]time.Time{}
	for i, entry := range entries {
		if entry.Kind == timeline.Interaction {
			pressTimes[entry.device] = entry.Time
		} else if entry.Kind == timeline.Task && entry.task.IsHandlingPress(pressTimes[entry.device]) {
			entries[i].Time = pressTimes[entry.device]
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	var causes []Entry // outermost first
	for i := range entries {
		entry := &entries[i]
		for len(causes) > 0 && !causes[len(causes)-1].canCause(*entry) {
			causes = causes[:len(causes)-1]
		}
		entry.depth = len(causes)
		if entry.depth > 0 {
			entry.CauseSeq = causes[entry.depth-1].Seq
		}
		if entry.getCauseRank() > 0 {
			causes = append(causes, *entry)
		}
	}
	return entries
}

func isOtherSessionCall(entry Entry, session string) bool {
	return entry.Kind == timeline.Call && session != "" && !strings.EqualFold(entry.call.Session, session)
}

func (e Entry) formatLine() string {
	label := e.label
	if e.Level >= timeline.Warn {
		label += " " + e.Level.String()
	}
	return fmt.Sprintf("%s %s%s: %s\n", e.Time.Format("15:04:05.000"), strings.Repeat("  ", e.depth), label, strings.TrimPrefix(e.Text, e.label+" "))
}

// TimelineResult is the output of Timeline.
type TimelineResult struct {
	From    time.Time      `json:"from"`
	To      time.Time      `json:"to"`
	Entries []Entry        `json:"events" redact:"-"` // already redacted when the events were stored
	HasMore bool           `json:"more"`              // the range also has earlier events
	Export  *ExportSummary `json:"export,omitempty"`
}

// truncate retains the newest entries that fit in limit lines and maxBytes.
func (r TimelineResult) truncate(limit, maxBytes int) TimelineResult {
	const headerBytes = 200
	budget := textfmt.NewBudget(maxBytes, headerBytes)
	firstIndex := len(r.Entries)
	for firstIndex > 0 && len(r.Entries)-firstIndex < limit && budget.Consume(len(r.Entries[firstIndex-1].formatLine())) {
		firstIndex--
	}
	r.Entries = r.Entries[firstIndex:]
	r.HasMore = r.HasMore || firstIndex > 0
	return r
}

// Text returns a line for each entry.
func (r TimelineResult) Text() string {
	if r.Export != nil {
		return r.Export.formatText(r.HasMore)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s to %s\n", r.From.Format(time.DateTime), r.To.Format(time.TimeOnly))
	for _, entry := range r.Entries {
		text.WriteString(entry.formatLine())
	}
	if len(r.Entries) == 0 {
		text.WriteString("nothing happened")
	} else if r.HasMore {
		fmt.Fprintf(&text, "-- earlier events: --until %d", r.Entries[0].Seq)
	}
	return strings.TrimSuffix(text.String(), "\n")
}
