package network

import (
	"context"
	"slices"
	"sync"

	"rnws/devices"
	"rnws/internal/op"
	"rnws/observe/timeline"
	"rnws/workspace/store"
)

// Monitor records and reads one project's requests, and sends the project's rules to its apps.
type Monitor struct {
	log   *timeline.Log
	rules *ruleSet
	runs  runTracker

	backends Backends // may be nil

	// pageSettingsMu serializes the settings that a web page gets for its next run,
	// so that an older version cannot replace a newer one.
	pageSettingsMu sync.Mutex
}

// NewMonitor returns a Monitor for log, with the rules that are stored in db. readAllowlist returns
// networkBodies from the project's configuration. Call RestoreRules next.
func NewMonitor(log *timeline.Log, db *store.DB, prelude Prelude, readAllowlist func() []string) *Monitor {
	return &Monitor{log: log, rules: newRuleSet(log, ruleStore{db, log.Redactor()}, prelude, readAllowlist)}
}

// RestoreRules attaches each rule of the previous supervisor to its owner, and ends the rules for
// which findLifetime returns nil. Call it once, before any rule is added.
func (m *Monitor) RestoreRules(findLifetime func(ownerID string) context.Context) {
	m.ReloadAllowlist()
	lifetimes := map[string]context.Context{}
	for _, rule := range m.ListRules() {
		lifetimes[rule.ownerID] = findLifetime(rule.ownerID)
	}
	m.rules.attachOwners(lifetimes)
}

// Close stops rules from expiring, so that the next supervisor can restore them.
// Call it before closing the runtime manager of their Metro.
func (m *Monitor) Close() { m.rules.close() }

// ListRules returns the active rules without their bodies, oldest first.
func (m *Monitor) ListRules() Rules { return m.rules.listRules() }

// ReloadAllowlist reads networkBodies from the configuration. If it has changed, the apps and the prelude are updated.
func (m *Monitor) ReloadAllowlist() { m.rules.reloadAllowlist() }

// WarnOfEndedRules adds a warning to a reply for each of the calling session's rules that has ended
// since its last reply. getSession is called only if a rule has ended.
func (m *Monitor) WarnOfEndedRules(ctx context.Context, getSession func() string) {
	m.rules.endExpiredRules() // ensures that the call that ended a binding receives the warning
	for _, message := range m.rules.drainEndMessages(getSession) {
		op.Warn(ctx, "%s", message)
	}
}

// WarnIfStartupIsUnmocked adds a warning to a reply if device has a mock and its bundle has no prelude.
func (m *Monitor) WarnIfStartupIsUnmocked(ctx context.Context, device devices.DeviceKey) {
	if slices.ContainsFunc(m.ListRules(), func(rule Rule) bool { return rule.DeviceKey() == device && rule.MissesStartup && !rule.StoresBodies }) {
		op.Warn(ctx, "requests that the app makes as it starts are not mocked, and reach the real server: its bundle lacks "+
			"rnws's prelude. To mock them, stop this Metro and run rnws up")
	}
}

// allowsBodies reports whether url is on the configured allowlist, or on that of any device.
func (m *Monitor) allowsBodies(url string) bool {
	return slices.ContainsFunc(m.rules.readAllowlist(), func(pattern string) bool { return matchesPattern(pattern, url) }) ||
		slices.ContainsFunc(m.ListRules(), func(rule Rule) bool { return rule.StoresBodies && matchesPattern(rule.URL, url) })
}
