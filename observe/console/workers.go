package console

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"rnws/devices"
	"rnws/observe/timeline"
)

// WorkerHost is the page whose Web Workers a WorkerRecorder records.
type WorkerHost interface {
	Device() devices.Device
	// CurrentRunID returns "" while the page runs no bundle.
	CurrentRunID() string
}

// WorkerConfig contains the parameters of NewWorkerRecorder.
type WorkerConfig struct {
	Log          *timeline.Log
	Host         WorkerHost
	ProcessEvent func(*timeline.Event) // may be nil
	AppOrigins   []string
	// StartsOnForeignOrigin is true if the current document's origin is not one of AppOrigins.
	StartsOnForeignOrigin bool
}

// WorkerRecorder stores the console messages of a page's Web Workers, which do not run the script.
// Chromium forwards them to the page's Log domain as text. It is not safe for concurrent use.
type WorkerRecorder struct {
	config       WorkerConfig
	cursorOrigin string
	// lastStoredMicroseconds is the Unix time of the last message that an earlier session stored. Log.enable replays those messages.
	lastStoredMicroseconds int64
	gapRunID               string // the run for which the gap is stored, if hasStoredGap
	hasStoredGap           bool
	isForeignOrigin        bool
}

// NewWorkerRecorder returns a recorder that continues after the messages that are already stored.
func NewWorkerRecorder(config WorkerConfig) *WorkerRecorder {
	w := &WorkerRecorder{config: config, cursorOrigin: "workers:" + config.Host.Device().ID, isForeignOrigin: config.StartsOnForeignOrigin}
	w.lastStoredMicroseconds, _ = config.Log.GetCursor(w.cursorOrigin)
	return w
}

// HandleEvent processes one CDP event of the page.
func (w *WorkerRecorder) HandleEvent(method string, params json.RawMessage) {
	switch {
	case method == "Page.frameNavigated":
		w.updateOrigin(params)
	case w.isForeignOrigin: // another site's workers are not recorded
	case method == "Target.attachedToTarget":
		w.storeGap()
	case method == "Log.entryAdded":
		w.storeMessage(params)
	}
}

// updateOrigin tracks the top-level origin from this connection's events, which are ordered with the workers' messages.
func (w *WorkerRecorder) updateOrigin(params json.RawMessage) {
	var event struct {
		Frame struct{ ParentID, SecurityOrigin string }
	}
	if json.Unmarshal(params, &event) == nil && event.Frame.ParentID == "" {
		w.isForeignOrigin = !slices.Contains(w.config.AppOrigins, event.Frame.SecurityOrigin)
	}
}

// storeGap reports, once per run, which worker data is not captured.
func (w *WorkerRecorder) storeGap() {
	runID := w.config.Host.CurrentRunID()
	if w.hasStoredGap && runID == w.gapRunID {
		return
	}
	w.hasStoredGap = true
	w.gapRunID = runID
	gap := timeline.NewGap("the app started a Web Worker, whose requests are not recorded or mocked, and whose logged objects are stored as [object Object]")
	w.config.Log.Append(gap.WithDevice(w.config.Host.Device()))
}

func (w *WorkerRecorder) storeMessage(params json.RawMessage) {
	var notification struct {
		Entry struct {
			Source, Level, Text string
			Timestamp           float64 // Unix milliseconds
			StackTrace          json.RawMessage
		}
	}
	if json.Unmarshal(params, &notification) != nil || notification.Entry.Source != "worker" {
		return
	}
	entry := notification.Entry
	microseconds := int64(entry.Timestamp * 1000)
	isException := entry.StackTrace == nil && strings.HasPrefix(entry.Text, "Uncaught ")
	// An uncaught error also reaches the page's window, where the script records it. A rejection does not.
	if microseconds <= w.lastStoredMicroseconds || isException && !strings.HasPrefix(entry.Text, "Uncaught (in promise)") {
		return
	}
	event := newMessageEvent(parseLevel(entry.Level), entry.Text).WithDevice(w.config.Host.Device())
	event.Time = time.UnixMicro(microseconds)
	if w.config.ProcessEvent != nil {
		w.config.ProcessEvent(&event)
	}
	w.config.Log.AppendWithCursor(timeline.Cursor{Origin: w.cursorOrigin, Position: microseconds}, event)
}
