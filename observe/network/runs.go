package network

import "sync"

// runTracker records which runs of the bundle are live, and the settings version that each has received.
// The zero value is ready to use.
type runTracker struct {
	mu   sync.Mutex
	runs map[string]*liveRun // keyed by run ID
}

type liveRun struct {
	handlerCount int // the calls of Monitor.HandleRun for this run that have not returned
	sentVersion  int64
}

// addHandler marks runID as live until the matching removeHandler. It ignores an empty runID.
func (t *runTracker) addHandler(runID string) {
	if runID == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.runs == nil {
		t.runs = map[string]*liveRun{}
	}
	if t.runs[runID] == nil {
		t.runs[runID] = &liveRun{}
	}
	t.runs[runID].handlerCount++
}

func (t *runTracker) removeHandler(runID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	run := t.runs[runID]
	if run == nil {
		return
	}
	run.handlerCount--
	if run.handlerCount == 0 {
		delete(t.runs, runID)
	}
}

func (t *runTracker) isLive(runID string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.runs[runID] != nil
}

// getSentVersion returns the newest settings version that runID has received, or 0 if the run is not live.
func (t *runTracker) getSentVersion(runID string) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if run := t.runs[runID]; run != nil {
		return run.sentVersion
	}
	return 0
}

func (t *runTracker) recordSentVersion(runID string, version int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if run := t.runs[runID]; run != nil {
		run.sentVersion = max(run.sentVersion, version)
	}
}
