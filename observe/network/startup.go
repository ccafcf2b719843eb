package network

import (
	"reflect"
	"slices"

	"rnws/devices"
	"rnws/observe/inject"
	"rnws/observe/timeline"
)

// Prelude configures the code that later bundles run before the app's own code.
type Prelude interface {
	SetStartupSettings(settings inject.StartupSettings) error
}

// updatePreludeLocked writes the URL patterns of the active rules to the prelude. The prelude is
// a file, so a pattern that contains a secret is replaced by "*".
func (s *ruleSet) updatePreludeLocked() {
	startupSettings := inject.StartupSettings{Patterns: []string{}, Bodies: append([]string{}, s.allowlist...)}
	for _, rule := range s.activeRules {
		pattern := rule.URL
		if rule.hasRedactedURL || s.log.Redactor().Text(pattern) != pattern {
			pattern = "*"
		}
		startupSettings.Patterns = append(startupSettings.Patterns, pattern)
	}
	slices.Sort(startupSettings.Patterns)
	startupSettings.Patterns = slices.Compact(startupSettings.Patterns)
	if reflect.DeepEqual(startupSettings, s.preludeSettings) {
		return
	}
	if err := s.prelude.SetStartupSettings(startupSettings); err != nil {
		s.log.Append(timeline.NewGap("rules may not apply to requests that an app makes as it starts: %v", err))
		return
	}
	s.preludeSettings = startupSettings
}

// recordStartupCoverage updates MissesStartup in the rules that apply to run.
func (s *ruleSet) recordStartupCoverage(device devices.DeviceKey, run runState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rule := range s.activeRules {
		if rule.appliesTo(device, run.ID) && rule.MissesStartup == run.IsEarly {
			rule.MissesStartup = !run.IsEarly
			s.store.saveRule(rule)
		}
	}
}
