package freshness

import (
	"maps"
	"sync"
	"time"

	"rnws/devices"
	"rnws/observe/timeline"
)

// refreshHistory records the activity of earlier runs, which bounds the build time of later runs.
type refreshHistory struct {
	mu           sync.Mutex // guards the fields below
	lastActivity map[devices.DeviceKey]time.Time
	updateTimes  map[string]time.Time // see the field of the same name in startupInfo
}

func (h *refreshHistory) recordActivity(device devices.DeviceKey, timestamp time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastActivity[device] = timestamp
}

func (h *refreshHistory) getLastActivity(device devices.DeviceKey) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lastActivity[device]
}

func (h *refreshHistory) recordRefresh(event *timeline.Event) {
	files, elapsed := event.ParseRefresh()
	if len(files) == 0 {
		return
	}
	now := time.Now()
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.updateTimes, func(_ string, timestamp time.Time) bool { return now.Sub(timestamp) > time.Minute })
	// An update from a backlog is received long after it happened.
	if now.Sub(event.Time).Abs() > watcherGracePeriod {
		return
	}
	h.lastActivity[event.DeviceKey()] = now
	for _, name := range files {
		h.updateTimes[name] = now.Add(-elapsed)
	}
}

func (h *refreshHistory) getUpdateTimes() map[string]time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.updateTimes)
}
