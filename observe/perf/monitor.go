// Package perf implements `perf`, which reports an app's frame rate, memory and CPU usage. Its subpackages implement
// `diagnose` and `profile`, and parse profile formats.
package perf

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v3/load"

	"rnws/devices"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
)

// Monitor stores a project's state between measurements. The zero value is ready to use.
type Monitor struct {
	mu        sync.Mutex
	intervals []*recordingInterval              // the most recent intervals, oldest first
	samples   map[devices.DeviceKey]timedSample // the latest sample of each device
}

// recordingInterval is the period during which rnws was attached to one run of an app.
type recordingInterval struct {
	device             devices.Device
	runID              string
	startTime, endTime time.Time // endTime is zero while rnws is attached
}

type timedSample struct {
	devices.Sample
	sampleTime time.Time
}

// HandleRun records the interval during which rnws is attached to a run. It is a jsruntime run handler.
func (m *Monitor) HandleRun(ctx context.Context, app *jsruntime.Client) {
	const maxIntervals = 1000
	runID, _ := app.WaitForRunID(ctx) // cannot fail: a run handler's client is pinned
	interval := &recordingInterval{device: app.Device(), runID: runID, startTime: time.Now()}
	m.mu.Lock()
	m.intervals = append(m.intervals[max(0, len(m.intervals)-maxIntervals):], interval)
	m.mu.Unlock()
	<-ctx.Done()
	m.mu.Lock()
	defer m.mu.Unlock()
	interval.endTime = time.Now()
}

// WasRecording reports whether rnws was attached to an app during any part of span. For the time before this
// supervisor started, it checks for stored console events.
func (m *Monitor) WasRecording(ctx context.Context, log *timeline.Log, span Span) (bool, error) {
	if m.hasRecordingInterval(span, "") {
		return true, nil
	}
	return hasConsoleEvents(ctx, log, span)
}

func hasConsoleEvents(ctx context.Context, log *timeline.Log, span Span) (bool, error) {
	query := span.NewQuery(1, AllEventKinds...)
	query.Sources = []string{string(timeline.Console)}
	query.Forward = true // reading forward starts at an index lookup instead of a scan
	page, err := log.Read(ctx, query)
	return len(page.Events) > 0, err
}

// WasRecordingBeforeRun is WasRecording for the runs before runID, which started at runStartTime.
func (m *Monitor) WasRecordingBeforeRun(ctx context.Context, log *timeline.Log, span Span, runID string, runStartTime time.Time) (bool, error) {
	const clockTolerance = time.Second
	if m.hasRecordingInterval(span, runID) {
		return true, nil
	}
	runStartTime = runStartTime.Add(-clockTolerance)
	if runStartTime.Before(span.From) {
		return false, nil
	}
	if runStartTime.Before(span.To) {
		span.To = runStartTime
		span.Query.Until = runStartTime
	}
	return hasConsoleEvents(ctx, log, span)
}

func (m *Monitor) hasRecordingInterval(span Span, excludedRunID string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.intervals, func(interval *recordingInterval) bool {
		return interval.runID != excludedRunID && span.Query.Device.Includes(interval.device) &&
			interval.startTime.Before(span.To) && (interval.endTime.IsZero() || interval.endTime.After(span.From))
	})
}

// swapSample stores a device's sample and returns the previous one.
func (m *Monitor) swapSample(device devices.DeviceKey, sample timedSample) timedSample {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.samples == nil {
		m.samples = map[devices.DeviceKey]timedSample{}
	}
	previousSample := m.samples[device]
	m.samples[device] = sample
	return previousSample
}

// GetHostLoad returns the host's one-minute load average as a percentage of its cores.
func GetHostLoad() int { return GetHostLoadSince(time.Now()) }

// GetHostLoadSince returns the highest of the 1, 5 and 15 minute load averages that are needed to cover the time since
// startTime, as a percentage of the cores.
func GetHostLoadSince(startTime time.Time) int {
	average, err := load.Avg()
	if err != nil {
		return 0
	}
	highestLoad := average.Load1
	if time.Since(startTime) > time.Minute {
		highestLoad = max(highestLoad, average.Load5)
	}
	if time.Since(startTime) > 5*time.Minute {
		highestLoad = max(highestLoad, average.Load15)
	}
	return int(100 * highestLoad / float64(runtime.NumCPU()))
}
