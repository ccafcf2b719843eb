package network

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/lazy"
	"rnws/internal/op"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
)

// ErrRuleNotFound is returned by Unmock for an ID that is not an active rule on the device.
var ErrRuleNotFound = apierror.Define("MOCK_NOT_FOUND", "No active rule on the device has that id.", "rnws net")

const controlTimeout = 15 * time.Second

var operationPattern = lazy.Regexp(`^[\w*./:+=-]{0,100}$`)

// Mock is `rnws net mock`.
var Mock = op.Define(op.Spec{
	Name:     "net mock",
	Summary:  "Mock, delay or fail the requests that match a URL",
	Examples: []string{"rnws net mock /api/orders --status 503", "rnws net mock /api --delay 2s"},
	Help: "If several rules match a request, the newest rule applies. With only --delay, the request is sent after the delay. A rule " +
		"persists across reloads and supervisor restarts, until net unmock or the end of the binding.",
	Tool: "network_control", Action: "mock", Effect: op.Act, Requires: op.Runtime, Timeout: controlTimeout,
}, withRules(runMock))

// Bodies is `rnws net bodies`.
var Bodies = op.Define(op.Spec{
	Name:     "net bodies",
	Summary:  "Store the bodies of the requests that match a URL",
	Hint:     "records them for url",
	Examples: []string{"rnws net bodies /api/orders"},
	Help: "Adds to the allowlist until net unmock or the end of the binding. For a permanent entry, use networkBodies " +
		"in .rnws/config.json. It also covers the payloads of WebSocket frames. Bodies are redacted, and truncated at 32,768 characters.",
	Tool: "network_control", Action: "bodies", Effect: op.Act, Requires: op.Runtime, Timeout: controlTimeout,
}, withRules(runBodies))

// Unmock is `rnws net unmock`.
var Unmock = op.Define(op.Spec{
	Name:     "net unmock",
	Summary:  "Remove one network rule, or all of them",
	Examples: []string{"rnws net unmock"},
	Tool:     "network_control", Action: "unmock", Effect: op.Act, Requires: op.Runtime, Timeout: controlTimeout,
}, withRules(runUnmock))

type controlEnv interface {
	Network() *Monitor
	Runtime() *jsruntime.Client
	Session() binding.Session
	NetworkOwner() Owner
}

type mockInput struct {
	URL         string      `json:"url" help:"a substring of the URL, where * is a wildcard" hint:"URL part; replay: new URL" op:"positional"`
	Method      string      `json:"method" help:"match only requests with this HTTP method" hint:"HTTP method"`
	Operation   string      `json:"operation" help:"match only the GraphQL operation with this exact name, where * is a wildcard; the URL is then optional" hint:"GraphQL name" op:"nonempty"`
	Status      int         `json:"status" help:"respond with this status; 200 if there is only a body" hint:"HTTP code" min:"200" max:"599"`
	Body        *string     `json:"body" help:"respond with this text" hint:"text to send" op:"secret"`
	ContentType string      `json:"contentType" help:"the response's content type; defaults to JSON for a JSON body, otherwise plain text" op:"cli"`
	Delay       op.Duration `json:"delay" help:"delay the request by this duration, such as 500ms" hint:"as 500ms"`
	Fail        string      `json:"fail" help:"fail the request with a network error or a timeout" hint:"failure kind" enum:"error,timeout"`
	Offline     bool        `json:"offline" help:"fail every request" op:"cli"`
	MaxHits     int         `json:"times" help:"remove the rule after this number of matches" hint:"max matches" min:"1"`
}

func (input mockInput) buildRule() (*Rule, error) {
	const maxBodyBytes = 1 << 20
	const maxDelay = 10 * time.Minute
	body := *cmp.Or(input.Body, new(string))
	rule := &Rule{
		URL: strings.TrimSpace(input.URL), Method: strings.ToUpper(strings.TrimSpace(input.Method)), Status: input.Status, Body: body,
		Fail: input.Fail, DelayMs: time.Duration(input.Delay).Milliseconds(), MaxHits: input.MaxHits, Operation: strings.TrimSpace(input.Operation),
	}
	if rule.Operation != "" {
		rule.URL = cmp.Or(rule.URL, "*")
	}
	if input.Offline {
		rule.URL = cmp.Or(rule.URL, "*")
		rule.Fail = cmp.Or(rule.Fail, "error")
	}
	if input.Body != nil && (body != "" || rule.Fail == "") {
		rule.Status = cmp.Or(rule.Status, http.StatusOK)
	}
	if rule.Status != 0 {
		rule.ContentType = cmp.Or(input.ContentType, detectContentType(body))
	}
	problem := ""
	switch {
	case rule.Status == 0 && rule.Fail == "" && rule.DelayMs == 0:
		problem = "a mock requires status, body, delay, fail or offline"
	case rule.Status != 0 && rule.Fail != "":
		problem = "status and body cannot be combined with fail or offline"
	case body != "" && slices.Contains([]int{http.StatusNoContent, http.StatusResetContent, http.StatusNotModified}, rule.Status):
		problem = fmt.Sprintf("a response with status %d cannot have a body", rule.Status)
	case !operationPattern().MatchString(rule.Operation):
		problem = "operation must be a GraphQL operation's name or id without its type, such as Checkout"
	case rule.Operation != "" && rule.Status == http.StatusOK && !json.Valid([]byte(body)):
		problem = `the body for an operation must be its result in JSON, such as {"data":{}} or {"errors":[{"message":"declined"}]}`
	case len(body) > maxBodyBytes:
		problem = fmt.Sprintf("body has %d bytes, over the limit of 1 MB", len(body))
	case time.Duration(input.Delay) > maxDelay:
		problem = fmt.Sprintf("delay is %s, over the limit of 10m; a bare number means seconds, so write 500ms", time.Duration(input.Delay))
	case strings.ContainsFunc(rule.Method+rule.ContentType, func(char rune) bool { return char < ' ' || char > '~' }):
		problem = "method and contentType must be printable ASCII"
	default:
		return rule, nil
	}
	return nil, apierror.InvalidInput.New("%s", problem).WithNext("rnws net mock --help")
}

func detectContentType(body string) string {
	if json.Valid([]byte(body)) {
		return "application/json"
	}
	return "text/plain"
}

// RulesResult reports the added and removed rules, and the rules that are active afterwards.
type RulesResult struct {
	AddedID    string   `json:"added,omitempty"`
	RemovedIDs []string `json:"removed,omitempty"`
	Mocks      Rules    `json:"mocks"`
}

// Text lists the active rules, followed by the change.
func (result RulesResult) Text() string {
	var changes []string
	if result.AddedID != "" {
		changes = append(changes, "added "+result.AddedID)
	}
	if len(result.RemovedIDs) > 0 {
		changes = append(changes, "removed "+strings.Join(result.RemovedIDs, ", "))
	}
	if len(result.Mocks) == 0 {
		changes = append(changes, "no rules are in force")
	}
	return result.Mocks.prependTo(cmp.Or(strings.Join(changes, "; "), "this device had no rules"))
}

func runMock(ctx context.Context, env controlEnv, input mockInput) (RulesResult, error) {
	rule, err := input.buildRule()
	if err != nil {
		return RulesResult{}, err
	}
	return applyRule(ctx, env, rule)
}

type bodiesInput struct {
	URL string `json:"url" help:"a substring of the URL, where * is a wildcard" op:"positional,required"`
}

func runBodies(ctx context.Context, env controlEnv, input bodiesInput) (RulesResult, error) {
	return applyRule(ctx, env, &Rule{URL: strings.TrimSpace(input.URL), StoresBodies: true})
}

// applyRule adds rule and returns once the app has received it.
func applyRule(ctx context.Context, env controlEnv, rule *Rule) (result RulesResult, err error) {
	const maxPatternBytes = 2000
	if rule.URL == "" || len(rule.URL) > maxPatternBytes || strings.Contains(rule.URL, "[redacted") {
		return result, apierror.InvalidInput.New("url must be a part of the URL, of at most %d bytes, with * instead of any redacted text", maxPatternBytes).
			WithNext("pass a path such as /api/orders, or '*' for every request")
	}
	monitor := env.Network()
	runtime := env.Runtime()
	run, err := monitor.readRun(ctx, runtime, false)
	if err != nil {
		return result, err
	}
	rule.runID = run.ID
	rule.MissesStartup = !run.IsEarly
	rule.session = env.Session().Name
	rule.DeviceRef = timeline.NewDeviceRef(runtime.Device())
	if err := monitor.rules.addRule(env.NetworkOwner(), rule); err != nil {
		return result, err
	}
	if _, err := monitor.sendSettings(ctx, runtime, rule.runID); err != nil {
		monitor.rules.removeRules(func(candidate *Rule) bool { return candidate == rule })
		return result, err
	}
	monitor.WarnIfStartupIsUnmocked(ctx, rule.DeviceKey())
	return RulesResult{AddedID: rule.ID, RemovedIDs: monitor.rules.removeRules(rule.supersedes), Mocks: monitor.ListRules()}, nil
}

type unmockInput struct {
	RuleID string `json:"rule" help:"the rule's id, such as m1; if omitted, all rules on the device are removed" hint:"as m1, else all" op:"positional,nonempty"`
}

func runUnmock(ctx context.Context, env controlEnv, input unmockInput) (RulesResult, error) {
	monitor := env.Network()
	runtime := env.Runtime()
	run, err := monitor.readRun(ctx, runtime, false)
	if err != nil {
		return RulesResult{}, err
	}
	removedIDs := monitor.rules.removeRules(func(rule *Rule) bool {
		return rule.DeviceKey() == runtime.Device().Key() && (input.RuleID == "" || strings.EqualFold(rule.ID, input.RuleID))
	})
	if len(removedIDs) == 0 && input.RuleID != "" {
		return RulesResult{}, ErrRuleNotFound.New("no rule %.40q is active on %s", input.RuleID, runtime.Device()).WithNext("rnws net")
	}
	_, err = monitor.sendSettings(ctx, runtime, run.ID)
	return RulesResult{RemovedIDs: removedIDs, Mocks: monitor.ListRules()}, err
}
