package jsruntime

import (
	"context"
	"encoding/json"
	"time"

	"rnws/internal/cdp"
	"rnws/observe/console"
	"rnws/observe/inject"
	"rnws/observe/timeline"
)

// guardReleaseDelay extends the guard after the request that releases it, to cover the following Runtime.disable.
const guardReleaseDelay = 30 * time.Millisecond

// replayReader reads the console messages from before the script was installed, by briefly enabling the Runtime domain.
type replayReader struct {
	conn     *cdp.Conn
	debugger *debuggerState
	guard    *threadGuard
	buffer   console.ReplayBuffer
}

// readEvents returns the replayed messages. While the Runtime domain is enabled, Hermes aborts on some
// logged values, so on Hermes the app's thread is blocked until the domain is disabled again.
func (r *replayReader) readEvents(ctx context.Context, report installation) ([]timeline.Event, error) {
	if r.buffer.HasOverflowed() {
		gap := timeline.NewGap("the console messages from before rnws attached were lost, since they are too large to read")
		gap.Time = time.UnixMilli(int64(report.DeviceTime))
		return []timeline.Event{gap}, nil
	}
	var replay *console.Replay
	// fetchReplay ignores the guard's context: once the domain is enabled, the sequence must complete.
	fetchReplay := func(context.Context) error {
		defer r.disableRuntimeDomain()
		if err := r.enableRuntimeDomain(ctx); err != nil {
			return err
		}
		replay = r.buffer.Drain(report.InstallTime)
		if len(replay.Objects) == 0 && !report.Engine.IsHermes {
			return nil
		}
		return r.sendObjects(replay)
	}
	var err error
	if report.Engine.IsHermes {
		err = r.guard.runGuarded(ctx, report.RunID, fetchReplay)
	} else {
		err = fetchReplay(ctx)
	}
	if err != nil {
		return nil, err
	}
	r.formatMessages(ctx, report.RunID, replay)
	events := replay.BuildEvents()
	if report.Engine.IsHermes && replay.HasRoundedNumbers() {
		note := timeline.NewNote(timeline.Info, "Hermes has rounded the numbers in the messages from before rnws attached to six decimals")
		note.Time = time.UnixMilli(int64(report.InstallTime))
		events = append(events, note)
	}
	return events, nil
}

// enableRuntimeDomain starts the replay, which an engine sends only if the domain was disabled.
func (r *replayReader) enableRuntimeDomain(ctx context.Context) error {
	if r.debugger.hasProxyClient() {
		if err := r.conn.Call(ctx, "Runtime.disable", nil, nil); err != nil {
			return err
		}
	}
	r.buffer.Start()
	return r.conn.Call(ctx, "Runtime.enable", nil, nil)
}

// disableRuntimeDomain disables the domain unless a proxy client needs it. It must run even if the attach was canceled:
// while the domain is enabled, Hermes retains every logged object, and can abort while building a preview.
func (r *replayReader) disableRuntimeDomain() {
	r.buffer.Stop()
	if r.debugger.hasProxyClient() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), heartbeatTimeout)
	defer cancel()
	_ = r.conn.Call(ctx, "Runtime.disable", nil, nil) // a live session executes the request even after a timeout
}

// sendObjects passes the replayed objects, which no expression can reference, to the script and releases the guard.
// It does not wait for the reply, so that Runtime.disable arrives within guardReleaseDelay on a slow connection too.
// The function only stores the objects. Reading them can run the app's code, so formatMessages does that with Runtime.evaluate.
func (r *replayReader) sendObjects(replay *console.Replay) error {
	params, err := json.Marshal(cdp.Params{
		"executionContextId":  replay.ContextID,
		"functionDeclaration": inject.StoreReplayObjectsFunction(guardReleaseDelay),
		"arguments":           replay.Objects,
	})
	if err != nil {
		return err
	}
	return r.conn.Forward("Runtime.callFunctionOn", params, func(json.RawMessage, *cdp.Error) {})
}

// formatMessages has the script format replay.Messages. If that fails, the engine's descriptions remain.
func (r *replayReader) formatMessages(ctx context.Context, runID string, replay *console.Replay) {
	if len(replay.Messages) == 0 {
		return
	}
	var texts []string
	if r.conn.Evaluate(ctx, inject.FormatReplayExpression(runID, replay.Messages, len(replay.Objects)), &texts) == nil {
		replay.SetFormattedTexts(texts)
	}
}
