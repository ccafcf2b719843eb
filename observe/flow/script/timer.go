package script

import (
	"sync/atomic"
	"time"
)

// cpuTimer limits the duration of one evaluation, excluding the time that it waits for HTTP responses.
type cpuTimer struct {
	timer    *time.Timer
	deadline atomic.Pointer[time.Time] // nil while paused; the watchdog reads it
}

func startCPUTimer(timeout time.Duration, onExpiry func()) *cpuTimer {
	t := &cpuTimer{}
	t.deadline.Store(new(time.Now().Add(timeout)))
	t.timer = time.AfterFunc(timeout, onExpiry)
	return t
}

// pauseDuring calls wait with the timer stopped.
func (t *cpuTimer) pauseDuring(wait func()) {
	isRunning := t.timer.Stop()
	remaining := time.Until(*t.deadline.Swap(nil))
	wait()
	t.deadline.Store(new(time.Now().Add(remaining)))
	if isRunning {
		t.timer.Reset(remaining)
	}
}

// stop reports whether the timer had expired.
func (t *cpuTimer) stop() bool { return !t.timer.Stop() }

func (t *cpuTimer) isOverdueBy(gracePeriod time.Duration) bool {
	deadline := t.deadline.Load()
	return deadline != nil && time.Since(*deadline) > gracePeriod
}
