package freshness

import (
	"context"
	"sync"
	"time"

	"rnws/devices"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/observe/jsruntime"
	"rnws/observe/metrolog"
	"rnws/observe/timeline"
)

const (
	// cachedCheckTTL is the age after which WarnIfStale refreshes a cached fresh result in the background.
	cachedCheckTTL = 5 * time.Second
	// pendingPollInterval is the initial interval between checks while an edit is expected to arrive.
	pendingPollInterval = 250 * time.Millisecond
	// registrationTimeout is how long findRun waits for HandleRun to register a run.
	registrationTimeout = 250 * time.Millisecond
)

// Tracker checks the freshness of each of a project's runtimes.
type Tracker struct {
	root           string
	log            *timeline.Log
	builds         *metrolog.Builds
	onRefresh      func(devices.DeviceKey)
	prefetchBundle func(context.Context, *jsruntime.Client) error
	runStarted     syncutil.Signal
	refreshEvents  syncutil.Signal
	history        refreshHistory

	mu              sync.Mutex // guards the fields below
	activeRuns      map[string]*trackedRun
	lastRunByDevice map[devices.DeviceKey]*trackedRun // includes ended runs
}

// NewTracker returns a Tracker for the project at root. It calls onRefresh with the device of each successful
// Fast Refresh. prefetchBundle must return once Metro has built the file changes that it has detected so far.
func NewTracker(
	root string, log *timeline.Log, builds *metrolog.Builds,
	onRefresh func(devices.DeviceKey), prefetchBundle func(context.Context, *jsruntime.Client) error,
) *Tracker {
	return &Tracker{
		root: root, log: log, builds: builds, onRefresh: onRefresh, prefetchBundle: prefetchBundle,
		activeRuns: map[string]*trackedRun{}, lastRunByDevice: map[devices.DeviceKey]*trackedRun{},
		history: refreshHistory{lastActivity: map[devices.DeviceKey]time.Time{}, updateTimes: map[string]time.Time{}},
	}
}

// ProcessEvent handles the script's Fast Refresh events, and sets their source to rnws. It implements jsruntime.Hooks.ProcessEvent.
func (t *Tracker) ProcessEvent(event *timeline.Event) {
	if event.Kind != timeline.Refresh {
		return
	}
	event.Source = timeline.Rnws
	if event.Level == timeline.Info {
		t.onRefresh(event.DeviceKey())
	}
	t.history.recordRefresh(event)
	t.refreshEvents.Broadcast()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, run := range t.activeRuns {
		run.eventCount.Add(1)
		run.triggerTimeBasedCheck()
	}
}

// HandleRun keeps the cached result of app's run up to date until ctx ends. It is one of jsruntime.Hooks.RunHandlers.
func (t *Tracker) HandleRun(ctx context.Context, app *jsruntime.Client) {
	run := t.registerRun(ctx, app)

	var prefetchTask panics.Group
	defer prefetchTask.Wait()
	prefetchTask.Go(func() {
		state := prefetchDone
		if panics.Try(func() error { return t.prefetchBundle(ctx, app) }) != nil {
			state = prefetchFailed
		}
		run.prefetchState.Store(int32(state))
		run.triggerTimeBasedCheck()
	})

	for interval := pendingPollInterval; ctx.Err() == nil; {
		var timer <-chan time.Time
		if run.checkFreshness(ctx).isPending && !run.hasHashes.Load() && interval < 2*updateTimeout {
			timer = time.After(interval)
			interval = interval * 3 / 2
		}
		select {
		case <-timer:
		case <-run.checkTrigger:
			interval = pendingPollInterval
		case <-ctx.Done():
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.activeRuns[run.id] == run {
		delete(t.activeRuns, run.id)
	}
}

func (t *Tracker) registerRun(ctx context.Context, app *jsruntime.Client) *trackedRun {
	runID, _ := app.WaitForRunID(ctx) // cannot fail: a run handler's client is pinned
	deviceKey := app.Device().Key()
	run := &trackedRun{
		id: runID, ctx: ctx, app: app, checkTrigger: syncutil.NewTrigger(),
		history: &t.history, previousRunTime: t.history.getLastActivity(deviceKey),
		sourcesMu: &syncutil.Mutex{}, sources: &sourceSet{root: t.root, files: map[string]*sourceFile{}},
	}
	t.mu.Lock()
	if previousRun := t.lastRunByDevice[deviceKey]; previousRun != nil && previousRun.id == runID { // a reconnection, as after a Metro restart
		run.sourcesMu = previousRun.sourcesMu
		run.sources = previousRun.sources
	}
	t.activeRuns[runID] = run
	t.lastRunByDevice[deviceKey] = run
	t.mu.Unlock()
	t.runStarted.Broadcast()
	return run
}

// findRun returns the active run with runID, or nil. It waits briefly, because a run can be called just before HandleRun registers it.
func (t *Tracker) findRun(ctx context.Context, runID string) *trackedRun {
	for {
		runStarted := t.runStarted.Next()
		t.mu.Lock()
		run := t.activeRuns[runID]
		t.mu.Unlock()
		if run != nil && run.ctx.Err() == nil {
			return run
		}
		select {
		case <-runStarted:
		case <-time.After(registrationTimeout):
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// CheckRun compares the files on disk with the code of run runID, which is empty for an app that rnws is not attached to.
func (t *Tracker) CheckRun(ctx context.Context, runID string) CheckResult {
	if runID != "" {
		if run := t.findRun(ctx, runID); run != nil {
			return run.checkFreshness(ctx)
		}
	}
	return CheckResult{State: Unknown, Reason: "rnws is not attached to a running bundle"}
}

// WarnIfStale adds a warning to the call's reply if app lacks an edit or cannot receive the next one.
// While the cached result reports no problem, it neither calls the app nor reads the disk.
func (t *Tracker) WarnIfStale(ctx context.Context, app *jsruntime.Client) {
	runID := app.CurrentRunID()
	if runID == "" {
		return
	}
	run := t.findRun(ctx, runID)
	if run == nil {
		return
	}
	lastCheck := run.lastCheck.Load()
	if lastCheck != nil && lastCheck.eventCount == run.eventCount.Load() && lastCheck.NextStep == "" && !lastCheck.isPending {
		if time.Since(lastCheck.checkTime) > cachedCheckTTL {
			run.checkTrigger.Fire()
		}
		return
	}
	if result := run.checkFreshness(ctx); result.needsWarning() {
		op.Warn(ctx, "%s", result.Text())
	}
}

// FindStartupFailure returns the build error if no app is running because its bundle fails to build, and "" otherwise.
func (t *Tracker) FindStartupFailure() string {
	t.mu.Lock()
	runCount := len(t.activeRuns)
	t.mu.Unlock()
	if build, ok := t.builds.FindUnfixedFailure(); ok && runCount == 0 {
		return getFirstLine(build.Text)
	}
	return ""
}
