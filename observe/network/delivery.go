package network

import (
	"context"
	"slices"
	"time"

	"rnws/observe/inject"
	"rnws/observe/jsruntime"
)

// settings is the network configuration of the injected script, which ignores a version older than its current one.
type settings struct {
	Version int64      `json:"version"`
	Mocks   []sentMock `json:"mocks"` // the first matching mock applies
	Bodies  []string   `json:"bodies"`
}

// sentMock is a Rule in the script's settings.
type sentMock struct {
	Rule
	AddedVersion int64 `json:"since"`
	IsBodyCached bool  `json:"isHeld,omitempty"` // Body is omitted because the script already has it
}

// runState is the script's reply to inject.GetNetworkState.
type runState struct {
	ID      string     `json:"runId"`
	IsEarly bool       `json:"isEarly"` // the script was installed before the app's own code ran
	Mocks   []sentMock `json:"mocks"`
}

// readRun returns the state of the app's current run, and recovers rules from it. Call it before the
// first sendSettings to a run, which replaces the mocks that an earlier supervisor left there.
func (m *Monitor) readRun(ctx context.Context, runtime *jsruntime.Client, includesMocks bool) (runState, error) {
	includesMocks = includesMocks || slices.ContainsFunc(m.ListRules(), Rule.isIncomplete)
	run, err := inject.GetNetworkState[runState](ctx, runtime, includesMocks)
	if err != nil {
		return runState{}, err
	}
	if includesMocks {
		m.rules.recoverRules(runtime.Device(), run)
	}
	m.rules.recordStartupCoverage(runtime.Device().Key(), run)
	return run, nil
}

// SyncRules sends the current rules to the app unless it has them, so that an action cannot run before
// HandleRun has sent them. If the app does not respond in time, HandleRun sends them later.
func (m *Monitor) SyncRules(ctx context.Context, runtime *jsruntime.Client) {
	const syncTimeout = 2 * time.Second
	const recoveryTimeout = 30 * time.Second
	version, hasHadRules := m.rules.getVersion()
	if !hasHadRules {
		return
	}
	m.ReloadAllowlist()
	timeout := syncTimeout
	if slices.ContainsFunc(m.ListRules(), func(rule Rule) bool { return rule.isIncomplete() && rule.DeviceKey() == runtime.Device().Key() }) {
		timeout = recoveryTimeout // a reload before the attach has finished would destroy the only copy of a body
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	client := runtime.Clone() // these calls must not pin the caller's client to a run
	if runID, err := client.WaitForRunID(ctx); err != nil || m.runs.getSentVersion(runID) >= version {
		return
	}
	if run, err := m.readRun(ctx, client, false); err == nil {
		_, _ = m.sendSettings(ctx, client, run.ID)
	}
}

// sendSettings sends the current settings to a run, and returns a channel that is closed when they change.
func (m *Monitor) sendSettings(ctx context.Context, runtime *jsruntime.Client, runID string) (<-chan struct{}, error) {
	runSettings, changeCh := m.rules.buildSettings(runtime.Device().Key(), runID, m.runs.getSentVersion(runID))
	hasBodies, err := inject.ConfigureNetwork(ctx, runtime, runSettings)
	if err == nil && !hasBodies {
		runSettings, changeCh = m.rules.buildSettings(runtime.Device().Key(), runID, 0)
		_, err = inject.ConfigureNetwork(ctx, runtime, runSettings)
	}
	if err != nil {
		return changeCh, err
	}
	m.runs.recordSentVersion(runID, runSettings.Version)
	if !runtime.IsPage() {
		return changeCh, nil
	}
	m.pageSettingsMu.Lock()
	defer m.pageSettingsMu.Unlock()
	runSettings, _ = m.rules.buildSettings(runtime.Device().Key(), runID, 0)
	return changeCh, inject.ConfigureNetworkAtDocumentStart(ctx, runtime, runSettings)
}

// HandleRun sends the rules to one run of the bundle, and again after each change, until ctx is canceled.
// It is a jsruntime run handler.
func (m *Monitor) HandleRun(ctx context.Context, runtime *jsruntime.Client) {
	const retryDelay = time.Second // the app may be paused in a debugger
	var runID string
	defer func() { m.runs.removeHandler(runID) }()
	for ctx.Err() == nil {
		var (
			changeCh <-chan struct{}
			retryCh  <-chan time.Time
			err      error
		)
		if runID == "" {
			var run runState
			run, err = m.readRun(ctx, runtime, true)
			runID = run.ID
			m.runs.addHandler(runID)
		}
		if err == nil {
			changeCh, err = m.sendSettings(ctx, runtime, runID)
		}
		if err != nil {
			retryCh = time.After(retryDelay)
		}
		select {
		case <-changeCh:
		case <-retryCh:
		case <-ctx.Done():
		}
	}
}
