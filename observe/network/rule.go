package network

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/internal/op"
	"rnws/observe/timeline"
)

// Rule mocks, delays or fails the matching requests on one device, or adds them to the body allowlist.
type Rule struct {
	ID string `json:"id"`
	timeline.DeviceRef
	URL       string `json:"url"`
	Method    string `json:"method,omitempty"`
	Operation string `json:"operation,omitempty"` // a GraphQL operation's name

	// If neither Status nor Fail is set, the request is sent to the server after the delay.
	Status      int    `json:"status,omitempty"`
	Body        string `json:"body,omitempty"`
	ContentType string `json:"contentType,omitempty"`
	Fail        string `json:"fail,omitempty"`
	DelayMs     int64  `json:"delayMs,omitempty"`
	MaxHits     int    `json:"times,omitempty"`
	HitCount    int    `json:"hits"`

	StoresBodies bool `json:"keepsBodies,omitempty"` // the rule is an allowlist entry, not a mock

	MissesStartup bool `json:"missesStartup,omitempty"` // requests from before the attach bypass the rule

	runID        string // the run in which the rule was added
	addedVersion int64  // the settings version that introduced the rule
	session      string // the name of the session that added the rule
	ownerID      string
	lifetime     context.Context // the owner's lifetime; nil until a stored rule is restored
	stopWatching func() bool     // unregisters the callback on lifetime
	endMessage   string

	lacksBody, hasRedactedURL bool // set on a restored rule until it is recovered from the app
}

func (r Rule) isIncomplete() bool { return r.lacksBody || r.hasRedactedURL }

// appliesTo also matches by runID, because a device's key changes once rnws identifies the device.
func (r *Rule) appliesTo(device devices.DeviceKey, runID string) bool {
	return r.DeviceKey() == device || r.runID == runID
}

func (r Rule) formatTarget() string {
	target := strings.TrimSpace(r.Method + " " + truncateText(r.URL, 100))
	if r.Operation != "" {
		target += " operation " + r.Operation
	}
	return target
}

// supersedes reports whether r permanently shadows olderRule, which can then be removed.
func (r *Rule) supersedes(olderRule *Rule) bool {
	return r != olderRule && r.MaxHits == 0 && r.DeviceKey() == olderRule.DeviceKey() && r.URL == olderRule.URL && r.Method == olderRule.Method &&
		r.Operation == olderRule.Operation && r.StoresBodies == olderRule.StoresBodies
}

func (r Rule) formatLine() string {
	target := r.formatTarget()
	if r.StoresBodies {
		return fmt.Sprintf("rule %s: %s keeps bodies", r.ID, target)
	}
	effect := "is sent"
	switch {
	case r.Fail == "timeout":
		effect = "times out"
	case r.Fail != "":
		effect = "fails"
	case r.Status != 0:
		effect = fmt.Sprint("answers ", r.Status)
	}
	if r.DelayMs > 0 {
		effect += fmt.Sprintf(" after %d ms", r.DelayMs)
	}
	hits := fmt.Sprint(r.HitCount)
	if r.MaxHits > 0 {
		hits += fmt.Sprint(" of ", r.MaxHits)
	}
	return fmt.Sprintf("mock %s: %s %s (hits: %s)", r.ID, target, effect, hits)
}

// Rules is a list of active rules. Every reply of `net` includes it, so that a mocked response is not mistaken for the
// server's.
type Rules []Rule

// prependTo inserts a line for each rule before text, where truncating the reply cannot remove it.
func (rules Rules) prependTo(text string) string {
	return strings.Join(append(rules.formatLines(), text), "\n")
}

func (rules Rules) formatLines() (lines []string) {
	hasSeveralDevices := slices.ContainsFunc(rules, func(rule Rule) bool { return rule.DeviceKey() != rules[0].DeviceKey() })
	for _, rule := range rules {
		line := rule.formatLine()
		if hasSeveralDevices {
			line += " on " + rule.DeviceLabel
		}
		lines = append(lines, line)
	}
	return lines
}

// withRules wraps handler so that it runs with the current allowlist, and its error replies list the active rules as
// warnings.
func withRules[Env interface{ Network() *Monitor }, In, Out any](handler func(context.Context, Env, In) (Out, error)) func(context.Context, Env, In) (Out, error) {
	return func(ctx context.Context, env Env, input In) (Out, error) {
		env.Network().ReloadAllowlist()
		result, err := handler(ctx, env, input)
		if err != nil {
			for _, line := range env.Network().ListRules().formatLines() {
				op.Warn(ctx, "%s", line)
			}
		}
		return result, err
	}
}
