package network

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"rnws/devices"
	"rnws/observe/timeline"
)

// Owner determines a rule's lifetime. It is the device's binding or, for an unbound device, the Metro.
type Owner struct {
	ID       string // stable across supervisor restarts
	Lifetime context.Context
}

// attachOwners assigns each restored rule the lifetime of its owner ID, and ends the rules whose owner is not in
// lifetimes.
func (s *ruleSet) attachOwners(lifetimes map[string]context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rule := range slices.Clone(s.activeRules) {
		if lifetime := lifetimes[rule.ownerID]; lifetime != nil {
			s.watchLifetimeLocked(lifetime, rule)
		} else {
			s.endRuleLocked(rule, "its binding or its Metro ended while no supervisor was running")
		}
	}
	s.updatePreludeLocked()
}

// close ends the rules that have already expired, and stops the others from expiring.
func (s *ruleSet) close() {
	s.endExpiredRules()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isClosed = true
}

func (s *ruleSet) watchLifetimeLocked(lifetime context.Context, rule *Rule) {
	rule.lifetime = lifetime
	rule.stopWatching = context.AfterFunc(lifetime, s.endExpiredRules)
}

func (s *ruleSet) endExpiredRules() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rule := range slices.Clone(s.activeRules) {
		if s.isClosed || rule.lifetime == nil {
			continue
		}
		switch cause := context.Cause(rule.lifetime); {
		case cause == nil || errors.Is(cause, devices.ErrShuttingDown):
		case errors.Is(cause, devices.ErrEnded):
			s.endRuleLocked(rule, cause.Error())
		default:
			s.endRuleLocked(rule, "its Metro stopped or restarted")
		}
	}
}

// endRuleLocked removes a rule without a command from the user. It records reason in the timeline,
// and queues a warning for the rule's session.
func (s *ruleSet) endRuleLocked(rule *Rule, reason string) {
	s.removeRulesLocked(func(candidate *Rule) bool { return candidate == rule })
	rule.URL = s.log.Redactor().Text(rule.URL) // endMessage is stored, so redact the URL before formatTarget truncates it
	rule.endMessage = fmt.Sprintf("rule %s for %s on %s has ended: %s", rule.ID, rule.formatTarget(), rule.DeviceLabel, reason)
	event := timeline.NewNote(timeline.Warn, "%s", rule.endMessage)
	event.DeviceRef = rule.DeviceRef
	event.Stream = timeline.Network
	s.log.Append(event)

	rule.Body = ""
	s.store.saveRule(rule)
	s.endedRules = append(s.endedRules, rule)
	if len(s.endedRules) > maxRules {
		s.store.deleteRule(s.endedRules[0])
		s.endedRules = s.endedRules[1:]
	}
}

// drainEndMessages deletes the ended rules of the calling session, and those with no session, and returns their messages.
func (s *ruleSet) drainEndMessages(getSession func() string) (messages []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endedRules = slices.DeleteFunc(s.endedRules, func(rule *Rule) bool {
		if rule.session != "" && rule.session != getSession() {
			return false
		}
		messages = append(messages, rule.endMessage)
		s.store.deleteRule(rule)
		return true
	})
	return messages
}

// recoverRules fills in the bodies and URLs of a device's restored rules from the mocks in its app.
// It ends the rules that the app no longer has, and reports the app's mocks that are not in the store.
func (s *ruleSet) recoverRules(device devices.Device, run runState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rule := range slices.Clone(s.activeRules) {
		if !rule.isIncomplete() || !rule.appliesTo(device.Key(), run.ID) {
			continue
		}
		index := slices.IndexFunc(run.Mocks, func(mock sentMock) bool { return mock.AddedVersion == rule.addedVersion })
		if index < 0 {
			s.endRuleLocked(rule, "the supervisor restarted, and the running app has no copy of the rule's body or secret URL, which rnws does not store")
			continue
		}
		rule.URL = run.Mocks[index].URL
		rule.Body = run.Mocks[index].Body
		rule.lacksBody = false
		rule.hasRedactedURL = false
		s.publishChangeLocked()
	}
	for _, mock := range run.Mocks {
		isExhausted := mock.MaxHits > 0 && mock.HitCount >= mock.MaxHits
		if mock.AddedVersion < s.firstVersion && !s.knownVersions[mock.AddedVersion] && !isExhausted {
			s.knownVersions[mock.AddedVersion] = true
			rule := &mock.Rule
			rule.DeviceRef = timeline.NewDeviceRef(device)
			rule.addedVersion = mock.AddedVersion
			s.endRuleLocked(rule, "the supervisor restarted, and the previous one did not store the rule")
		}
	}
}
