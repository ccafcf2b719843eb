package console

import (
	"encoding/json"
	"slices"
	"sync"

	"rnws/internal/cdp"
)

// maxReplayCalls limits the buffered calls. Hermes replays at most 1,000, but the app can log more
// while the Runtime domain is enabled.
const maxReplayCalls = 200_000

// ReplayBuffer collects the console calls that an engine sends in response to Runtime.enable.
// The zero value is ready to use.
type ReplayBuffer struct {
	mu              sync.Mutex // guards all fields
	isCollecting    bool
	hasOverflowed   bool
	calls           []cdp.ConsoleCall
	sizeBytes       int
	droppedCount    int
	latestContextID int
}

// Start clears the buffer and starts collecting.
func (b *ReplayBuffer) Start() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.isCollecting = true
	b.calls = nil
	b.sizeBytes = 0
	b.droppedCount = 0
	b.latestContextID = 0
}

// Stop stops collecting.
func (b *ReplayBuffer) Stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.isCollecting = false
}

// IsCollecting reports whether a replay is in progress.
func (b *ReplayBuffer) IsCollecting() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.isCollecting
}

// HasOverflowed reports whether a replay was too large to read, in which case a retry would also fail.
func (b *ReplayBuffer) HasOverflowed() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.hasOverflowed
}

// SetOverflowed sets the value that HasOverflowed returns.
func (b *ReplayBuffer) SetOverflowed(hasOverflowed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hasOverflowed = hasOverflowed
}

// HandleEvent processes one CDP event. It has no effect unless the buffer is collecting.
func (b *ReplayBuffer) HandleEvent(method string, params json.RawMessage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.isCollecting {
		return
	}
	isConsoleCall := method == "Runtime.consoleAPICalled"
	if isConsoleCall && b.sizeBytes+len(params) > maxBufferedBytes {
		b.droppedCount++ // skip decoding, so that the attach does not time out
		b.hasOverflowed = true
		return
	}
	var event struct {
		cdp.ConsoleCall
		Context any // a new execution context, or the name of the console that was called
	}
	if json.Unmarshal(params, &event) != nil {
		return
	}
	newContext, _ := event.Context.(map[string]any)
	newContextID, _ := newContext["id"].(float64)
	b.latestContextID = max(b.latestContextID, int(newContextID), event.ExecutionContextID)
	switch {
	case !isConsoleCall || len(event.Args) == 0:
	case event.Context == "main#InstanceAgent": // React Native's own message to debuggers
	case len(b.calls) == maxReplayCalls:
		b.droppedCount++
	default:
		b.calls = append(b.calls, event.ConsoleCall)
		b.sizeBytes += len(params)
	}
}

// Drain stops collecting, and returns the calls from before installTime, which is in Unix milliseconds
// on the device's clock. The script has captured the later calls.
func (b *ReplayBuffer) Drain(installTime float64) *Replay {
	b.mu.Lock()
	replay := &Replay{
		ContextID:    b.latestContextID,
		calls:        slices.DeleteFunc(b.calls, func(call cdp.ConsoleCall) bool { return call.Timestamp >= installTime }),
		droppedCount: b.droppedCount,
	}
	b.isCollecting = false
	b.calls = nil
	b.mu.Unlock()
	replay.planFormatting()
	return replay
}
