package jsruntime

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"rnws/devices"
	"rnws/devices/inventory"
	"rnws/internal/syncutil"
	"rnws/lifecycle/metro"
	"rnws/observe/console"
	"rnws/observe/metrolog"
	"rnws/observe/timeline"
)

// Metro sends no event for a new runtime, so its target list is polled, with backoff between these intervals.
const (
	minPollInterval = 150 * time.Millisecond
	maxPollInterval = 3 * time.Second
)

// idlePollInterval replaces maxPollInterval while Metro reports that no device is connected.
const idlePollInterval = time.Minute

// attachRetryInterval is the minimum time between extra heartbeats to a runtime whose bundle is expected to start.
const attachRetryInterval = time.Second

// Server is the Metro that a Manager watches.
type Server struct {
	Client     metro.Client
	Instance   string // unique for each Metro process
	IsExternal bool   // true if rnws did not start this Metro
}

// Hooks connect a Manager to other features. Every field is optional.
type Hooks struct {
	// ProcessEvent receives each event from a runtime before redaction, and may modify it. It must not block.
	ProcessEvent func(*timeline.Event)
	// RunHandlers each run in a goroutine for every bundle run, once the script is installed.
	// Their context is canceled when the run ends, and they must then return.
	RunHandlers []func(context.Context, *Client)

	// Builds contains the project's builds. The Manager adds those of a Metro without the preload.
	Builds *metrolog.Builds

	// Locator searches the local devices for a runtime.
	Locator *inventory.Locator
	// OnDeviceVerified is called when a runtime is verified to be on a new device.
	OnDeviceVerified func(devices.Device)
	// GetPage returns the project's browser, its page and the page's CDP address. The page is nil if none is open.
	GetPage func(context.Context) (devices.Device, devices.Page, string)
}

// Manager records one Metro's builds, and attaches to its runtimes as they appear.
type Manager struct {
	resolver
	tasks        *taskGroup
	hasNoDevices atomic.Bool // reported by a Metro that will also report the next device's connection
}

// StartManager starts watching server, and stores the events of its runtimes in log.
func StartManager(server Server, log *timeline.Log, echoRecorder *console.EchoRecorder, hooks Hooks) *Manager {
	hooks.Builds = cmp.Or(hooks.Builds, new(metrolog.Builds))
	tasks := newTaskGroup(func(err error) { log.Append(timeline.NewGap("a recording task has stopped: %v", err)) })
	m := &Manager{resolver: resolver{newConnector(server, log, echoRecorder, hooks, tasks)}, tasks: tasks}
	tasks.startLoop(m.watchTargets)
	tasks.startLoop(m.watchDeviceConnections)
	tasks.startLoop(m.watchSuccessfulBuilds)
	tasks.startLoop(func(ctx context.Context) { hooks.Builds.Watch(ctx, server.Client, server.Instance) })
	return m
}

// Server returns the watched Metro.
func (m *Manager) Server() Server { return m.connector.server }

// Context returns a context that Close cancels.
func (m *Manager) Context() context.Context { return m.tasks.ctx }

// Close detaches from all runtimes. The script stays installed in each app and buffers its messages.
func (m *Manager) Close() { m.tasks.close() }

// RefreshTargets polls Metro's target list immediately.
func (m *Manager) RefreshTargets(ctx context.Context) error { return m.connector.pollTargets(ctx) }

// FindBuildFailureCause returns the message of a build that failed after since. It returns "" if there is
// none, or if that bundle has built successfully afterwards.
func (m *Manager) FindBuildFailureCause(since time.Time) string {
	return m.connector.builds.findFailureCause(since)
}

// HandleDeviceChange connects to a newly opened page before it returns. In the background, it tries to
// verify remote runtimes on the new devices.
func (m *Manager) HandleDeviceChange() {
	m.connector.pollPage(m.tasks.ctx)
	m.connector.pollTrigger.Fire() // retries a failed connection
	for _, state := range m.connector.targets.getSnapshot() {
		if run := state.getCurrentRun(); run != nil {
			m.tasks.start(func() { state.session.verifier.tryNewDevices(run.ctx, run.id) })
		}
	}
}

func (m *Manager) watchTargets(ctx context.Context) {
	var lastBuildTime, lastRetryTime time.Time
	for interval := minPollInterval; ; {
		_ = m.connector.pollTargets(ctx) // package lifecycle reports an unresponsive Metro
		buildTime := m.connector.builds.getLastEndTime()
		hasNewBuild := buildTime.After(lastBuildTime)
		lastBuildTime = buildTime
		isRetryDue := interval < maxPollInterval && time.Since(lastRetryTime) > attachRetryInterval
		if isRetryDue {
			lastRetryTime = time.Now()
		}
		for _, state := range m.connector.targets.getSnapshot() {
			// A build does not identify the app that requested it, so any runtime may be reloading.
			if state.session != nil && (isRetryDue && state.getCurrentRun() == nil || hasNewBuild && !state.session.runs.reportsReloads()) {
				state.session.heartbeatTrigger.Fire()
			}
		}
		select {
		case <-m.startPollTimer(interval):
			interval = min(2*interval, maxPollInterval)
		case <-m.connector.pollTrigger:
			interval = minPollInterval
		case <-ctx.Done():
			return
		}
	}
}

func (m *Manager) startPollTimer(interval time.Duration) <-chan time.Time {
	switch {
	case interval < maxPollInterval:
		return time.After(interval)
	case m.hasNoDevices.Load() && len(m.connector.targets.getSnapshot()) == 0:
		return syncutil.AfterAligned(idlePollInterval)
	default:
		return syncutil.AfterAligned(interval)
	}
}

// watchDeviceConnections triggers a poll when a device connects. A Metro that rnws started delays the
// app's bundle until the session is open.
func (m *Manager) watchDeviceConnections(ctx context.Context) {
	server := m.connector.server
	for !server.IsExternal {
		err := server.Client.WatchDevices(ctx, func(hasNoDevices bool) {
			m.hasNoDevices.Store(hasNoDevices)
			m.connector.pollTrigger.Fire()
		})
		if m.hasNoDevices.Swap(false) {
			m.connector.pollTrigger.Fire()
		}
		if errors.Is(err, http.ErrNotSupported) || syncutil.Sleep(ctx, maxPollInterval) != nil {
			return
		}
	}
}

// watchSuccessfulBuilds triggers a poll after each successful build, because an app is about to run it.
func (m *Manager) watchSuccessfulBuilds(ctx context.Context) {
	for {
		select {
		case <-m.connector.builds.NextSuccess():
			m.connector.pollTrigger.Fire()
		case <-ctx.Done():
			return
		}
	}
}
