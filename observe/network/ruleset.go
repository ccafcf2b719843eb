package network

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/observe/inject"
	"rnws/observe/timeline"
)

const (
	// maxRules is far above normal use. The app matches every request against every rule.
	maxRules = 100
	// maxTotalBodyBytes limits the bodies of all rules together, because all are sent to each run of the app.
	maxTotalBodyBytes = 4 << 20
)

// ruleSet contains a project's rules. Each change increments its version and updates the store and the prelude.
// Methods whose names end in Locked require mu.
type ruleSet struct {
	log           *timeline.Log
	store         ruleStore
	prelude       Prelude
	readAllowlist func() []string // returns networkBodies from the project's configuration
	firstVersion  int64           // lower versions were assigned by an earlier supervisor
	changeSignal  syncutil.Signal

	mu              sync.Mutex // guards the fields below
	activeRules     []*Rule    // rules are sorted oldest first
	endedRules      []*Rule    // ended rules whose session has not been warned yet
	lastRuleNumber  int        // the number in the newest rule ID
	allowlist       []string   // the latest result of readAllowlist
	version         int64
	knownVersions   map[int64]bool         // the addedVersion of each earlier supervisor's rule that was restored or reported
	preludeSettings inject.StartupSettings // the value that was last written to the prelude
	isClosed        bool
}

// newRuleSet loads the rules of the previous supervisor. They have no owner until attachOwners.
func newRuleSet(log *timeline.Log, store ruleStore, prelude Prelude, readAllowlist func() []string) *ruleSet {
	s := &ruleSet{
		log: log, store: store, prelude: prelude, readAllowlist: readAllowlist,
		version: time.Now().UnixMicro(), knownVersions: map[int64]bool{},
	}
	for _, rule := range store.loadRules() {
		ruleNumber, _ := strconv.Atoi(strings.TrimPrefix(rule.ID, "m")) // addRule generated the ID
		s.lastRuleNumber = max(s.lastRuleNumber, ruleNumber)
		s.version = max(s.version, rule.addedVersion)
		s.knownVersions[rule.addedVersion] = true
		if rule.endMessage == "" {
			s.activeRules = append(s.activeRules, rule)
		} else {
			s.endedRules = append(s.endedRules, rule)
		}
	}
	s.firstVersion = s.version
	return s
}

func (s *ruleSet) publishChangeLocked() {
	s.version++
	s.changeSignal.Broadcast()
	s.updatePreludeLocked()
}

// getVersion returns the current settings version, and whether the set has ever had a rule.
func (s *ruleSet) getVersion() (version int64, hasHadRules bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.version, s.lastRuleNumber > 0
}

// reloadAllowlist publishes a change if the configured allowlist has been edited.
func (s *ruleSet) reloadAllowlist() {
	allowlist := s.readAllowlist()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(allowlist, s.allowlist) {
		s.allowlist = allowlist
		s.publishChangeLocked()
	}
}

// buildSettings reloads the allowlist, and returns the settings for one run and a channel that is closed at
// the next change. It omits the bodies of rules up to sentVersion, which the run already has.
func (s *ruleSet) buildSettings(device devices.DeviceKey, runID string, sentVersion int64) (settings, <-chan struct{}) {
	s.reloadAllowlist()
	s.mu.Lock()
	defer s.mu.Unlock()
	result := settings{Version: s.version, Mocks: []sentMock{}, Bodies: append([]string{}, s.allowlist...)}
	for _, rule := range slices.Backward(s.activeRules) {
		switch {
		case !rule.appliesTo(device, runID):
		case rule.StoresBodies:
			result.Bodies = append(result.Bodies, rule.URL)
		default:
			mock := sentMock{Rule: *rule, AddedVersion: rule.addedVersion, IsBodyCached: rule.addedVersion <= sentVersion}
			if mock.IsBodyCached {
				mock.Body = ""
			}
			result.Mocks = append(result.Mocks, mock)
		}
	}
	return result, s.changeSignal.Next()
}

// addRule assigns rule an ID, and activates it until owner's lifetime ends.
func (s *ruleSet) addRule(owner Owner, rule *Rule) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.activeRules) >= maxRules {
		return apierror.InvalidInput.New("the limit of %d active rules is reached", maxRules).WithNext("rnws net unmock")
	}
	totalBytes := len(rule.Body)
	for _, activeRule := range s.activeRules {
		totalBytes += len(activeRule.Body)
	}
	if totalBytes > maxTotalBodyBytes {
		return apierror.InvalidInput.New("the bodies of all rules would total %d bytes, over the limit of %d MB", totalBytes, maxTotalBodyBytes>>20).
			WithNext("rnws net unmock")
	}
	s.lastRuleNumber++
	rule.ID = "m" + strconv.Itoa(s.lastRuleNumber)
	rule.ownerID = owner.ID
	s.watchLifetimeLocked(owner.Lifetime, rule)
	s.activeRules = append(s.activeRules, rule)
	s.publishChangeLocked()
	rule.addedVersion = s.version
	s.store.saveRule(rule)
	return nil
}

// removeRules removes the rules for which isMatch returns true, and returns their IDs.
func (s *ruleSet) removeRules(isMatch func(*Rule) bool) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.removeRulesLocked(isMatch)
}

func (s *ruleSet) removeRulesLocked(isMatch func(*Rule) bool) (removedIDs []string) {
	s.activeRules = slices.DeleteFunc(s.activeRules, func(rule *Rule) bool {
		if !isMatch(rule) {
			return false
		}
		if rule.stopWatching != nil {
			rule.stopWatching()
		}
		s.store.deleteRule(rule)
		removedIDs = append(removedIDs, rule.ID)
		return true
	})
	if len(removedIDs) > 0 {
		s.publishChangeLocked()
	}
	return removedIDs
}

// countHit increments a rule's HitCount, and removes the rule when that reaches MaxHits.
func (s *ruleSet) countHit(ruleID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	index := slices.IndexFunc(s.activeRules, func(rule *Rule) bool { return rule.ID == ruleID })
	if index < 0 {
		return
	}
	rule := s.activeRules[index]
	rule.HitCount++
	if rule.HitCount == rule.MaxHits {
		s.removeRulesLocked(func(candidate *Rule) bool { return candidate == rule })
		return
	}
	s.store.saveRule(rule)
	if rule.MaxHits > 0 {
		s.publishChangeLocked() // the next run needs the remaining number of hits
	}
}

// listRules returns copies of the active rules without their bodies, oldest first.
func (s *ruleSet) listRules() Rules {
	s.mu.Lock()
	defer s.mu.Unlock()
	rules := make(Rules, len(s.activeRules))
	for i, rule := range s.activeRules {
		rules[i] = *rule
		rules[i].Body = ""
	}
	return rules
}
