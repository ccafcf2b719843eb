package console

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"rnws/devices"
	"rnws/internal/textfmt"
	"rnws/observe/timeline"
)

// maxBufferedBytes limits the messages that are buffered during an attach. Further messages are
// dropped and reported as a gap.
const maxBufferedBytes = 32 << 20

// scriptKinds are the event kinds, besides timeline.Line, that the script may send.
var scriptKinds = []timeline.Kind{
	timeline.Exception, timeline.Request, timeline.Socket, timeline.Frame, timeline.Route, timeline.Interaction, timeline.Outcome, timeline.Task, timeline.Refresh,
	timeline.Hit,
}

// Batch is a sequence of consecutively numbered entries from the script.
type Batch struct {
	RunID            string  `json:"load"`
	FirstNumber      int64   `json:"first"`
	Entries          [][]any `json:"entries"` // each entry is [time, level, text], optionally followed by kind and data
	IsPromiseSettled bool    `json:"settled"` // a notification without entries
}

// Backlog describes what the script of one bundle run has sent so far.
type Backlog struct {
	RunID    string  `json:"load"`
	LastSent int64   `json:"sent"`    // the number of the last entry
	Batches  []Batch `json:"backlog"` // the batches that the script still retains

	ClockSkew time.Duration `json:"-"` // the host's clock minus the device's
}

// CursorOrigin returns the origin of the timeline cursor that counts the stored entries of run runID.
func CursorOrigin(runID string) string { return "runtime:" + runID }

// Receiver stores one runtime's entries once each and in order, and stores a gap for missing entries.
type Receiver struct {
	log          *timeline.Log
	echoRecorder *EchoRecorder
	processEvent func(*timeline.Event)

	mu              sync.Mutex // guards the fields below
	device          devices.Device
	runID           string
	clockSkew       time.Duration
	lastReceived    int64
	waitUntilStored func() error // blocks until entry lastReceived is committed
	isBuffering     bool
	bufferedBatches []Batch
	bufferedBytes   int
}

// NewReceiver returns a Receiver that stores events in log. If processEvent is not nil, it is
// called with each event first, and may modify it.
func NewReceiver(log *timeline.Log, echoRecorder *EchoRecorder, processEvent func(*timeline.Event)) *Receiver {
	return &Receiver{log: log, echoRecorder: echoRecorder, processEvent: processEvent}
}

// Receive stores or buffers the batch in a binding payload, and ignores an invalid payload.
// It reports whether the payload is the notification that a promise has settled.
func (r *Receiver) Receive(payload string) (isPromiseSettled bool) {
	var batch Batch
	if json.Unmarshal([]byte(payload), &batch) != nil || batch.IsPromiseSettled {
		return batch.IsPromiseSettled
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.isBuffering {
		r.storeBatch(batch)
		return false
	}
	r.bufferedBytes += len(payload)
	if r.bufferedBytes <= maxBufferedBytes {
		r.bufferedBatches = append(r.bufferedBatches, batch)
	}
	return false
}

// SetDevice sets the device of the events that are stored after this call.
func (r *Receiver) SetDevice(device devices.Device) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.device = device
}

// StartBuffering buffers incoming batches until Flush, because older entries are still being fetched.
func (r *Receiver) StartBuffering() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isBuffering = true
}

// Flush stores replayedEvents, and then the entries after number lastStored from backlog and from the
// buffer, oldest first. It ends buffering.
func (r *Receiver) Flush(backlog Backlog, lastStored int64, replayedEvents []timeline.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.runID == backlog.RunID {
		lastStored = max(lastStored, r.lastReceived) // FlushEndedRun may have run since the caller read lastStored
	}
	r.runID = backlog.RunID
	r.lastReceived = lastStored
	r.clockSkew = backlog.ClockSkew
	for i := range replayedEvents {
		replayedEvents[i].Time = replayedEvents[i].Time.Add(r.clockSkew)
		replayedEvents[i].DeviceRef = timeline.NewDeviceRef(r.device)
	}
	r.storeEvents(replayedEvents)

	batches := slices.Concat(backlog.Batches, r.bufferedBatches)
	slices.SortStableFunc(batches, func(a, b Batch) int { return cmp.Compare(a.FirstNumber, b.FirstNumber) })
	r.storeBatches(batches, backlog.LastSent)
	r.isBuffering = false
	r.bufferedBatches = nil
	r.bufferedBytes = 0
}

// FlushEndedRun stores the buffered batches of a run that ended before its attach finished, as in a startup crash.
func (r *Receiver) FlushEndedRun(device devices.Device) {
	r.mu.Lock()
	if len(r.bufferedBatches) == 0 {
		r.mu.Unlock()
		return
	}
	backlog := Backlog{RunID: r.bufferedBatches[len(r.bufferedBatches)-1].RunID, ClockSkew: r.clockSkew}
	r.device = device
	r.mu.Unlock()
	lastStored, _ := r.log.GetCursor(CursorOrigin(backlog.RunID))
	r.Flush(backlog, lastStored, nil)
}

// CompleteReplacedRun stores the remaining entries of a script that another version has replaced in a running app.
// It stores nothing and returns false if that script's run was never recorded.
func (r *Receiver) CompleteReplacedRun(backlog Backlog, device devices.Device) (isRecorded bool) {
	lastStored, isRecorded := r.log.GetCursor(CursorOrigin(backlog.RunID))
	if !isRecorded {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.device = device
	r.runID = backlog.RunID
	r.lastReceived = lastStored
	r.clockSkew = backlog.ClockSkew
	r.storeBatches(backlog.Batches, backlog.LastSent)
	return true
}

// GetProgress returns the number of the last received entry, and a function that blocks until it is
// committed. The function is nil before the first Flush.
func (r *Receiver) GetProgress() (lastReceived int64, waitUntilStored func() error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lastReceived, r.waitUntilStored
}

// storeBatches stores batches, and a gap if they end before entry number lastSent.
func (r *Receiver) storeBatches(batches []Batch, lastSent int64) {
	for _, batch := range batches {
		r.storeBatch(batch)
	}
	r.storeBatch(Batch{RunID: r.runID, FirstNumber: lastSent + 1})
}

func (r *Receiver) storeBatch(batch Batch) {
	lastNumber := batch.FirstNumber + int64(len(batch.Entries)) - 1
	if batch.RunID != r.runID || batch.FirstNumber < 1 || lastNumber <= r.lastReceived {
		return
	}
	events := make([]timeline.Event, 0, len(batch.Entries)+1)
	lostCount := batch.FirstNumber - 1 - r.lastReceived
	if lostCount > 0 {
		events = append(events, timeline.NewGap("%s lost while rnws was not attached", textfmt.FormatAgreement(int(lostCount), "console message was", "console messages were")).WithDevice(r.device))
	}
	for _, entry := range batch.Entries[max(0, -lostCount):] {
		events = append(events, r.parseEntry(entry))
	}
	r.lastReceived = lastNumber
	r.storeEvents(events)
}

func (r *Receiver) storeEvents(events []timeline.Event) {
	if r.processEvent != nil {
		for i := range events {
			events[i].RunID = r.runID
			r.processEvent(&events[i])
		}
	}
	events = slices.DeleteFunc(events, func(event timeline.Event) bool { return event.Kind == timeline.Hit })
	cursor := timeline.Cursor{Origin: CursorOrigin(r.runID), Position: r.lastReceived}
	r.waitUntilStored = r.log.AppendWithCursor(cursor, r.echoRecorder.FilterDelivered(events)...)
}

// parseEntry checks the type of every field, because the app's code can also call the binding.
func (r *Receiver) parseEntry(entry []any) timeline.Event {
	var fields [5]any
	copy(fields[:], entry)
	milliseconds, _ := fields[0].(float64)
	level, _ := fields[1].(string)
	text, _ := fields[2].(string)
	kind, _ := fields[3].(string)
	event := newMessageEvent(timeline.ParseLevel(level), text).WithDevice(r.device)
	if milliseconds > 0 {
		event.Time = time.UnixMilli(int64(milliseconds)).Add(r.clockSkew)
	}
	if slices.Contains(scriptKinds, timeline.Kind(kind)) {
		event.Kind = timeline.Kind(kind)
	}
	if data, ok := fields[4].(map[string]any); ok {
		event.Data, _ = json.Marshal(data) // cannot fail: data was decoded from JSON
	}
	return event
}
