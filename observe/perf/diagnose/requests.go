package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"rnws/internal/textfmt"
	"rnws/observe/network"
	"rnws/observe/perf"
)

// repeatWindow is the time within which equal requests count as repeats.
const repeatWindow = 2 * time.Second

func (a *analysis) checkRequests(ctx context.Context) error {
	requests, isPartial, err := perf.ReadRequests(ctx, a.env.Network(), a.span)
	if isPartial {
		a.skipTruncated("requests", requestRules...)
	}
	a.evaluateRequests(requests)
	return err
}

func (a *analysis) evaluateRequests(requests []network.Request) {
	requests = slices.DeleteFunc(requests, func(request network.Request) bool { return request.Via == network.ViaReplay })
	for _, identicalRequests := range groupBy(requests, func(request network.Request) string {
		return request.Method + " " + request.URL + " " + request.Request.Body
	}) {
		a.evaluateRepeats(identicalRequests)
	}
	foreignRequests := filterRequests(requests, func(request network.Request) bool { return request.ForeignService != "" })
	for _, group := range groupBy(foreignRequests, func(request network.Request) string { return request.ForeignService }) {
		a.reportForeignService(group)
	}
	// Failures and delays that a mock causes are intentional.
	requests = slices.DeleteFunc(requests, func(request network.Request) bool { return request.RuleID != "" })
	var operations []network.Request
	for _, request := range requests {
		operations = append(operations, request.SplitByOperation()...)
	}
	for _, group := range groupBy(operations, func(request network.Request) string { return request.FormatEndpoint() }) {
		a.evaluateFailures(group)
		a.evaluateLatency(group)
	}
}

func filterRequests(requests []network.Request, isMatch func(network.Request) bool) []network.Request {
	return slices.DeleteFunc(slices.Clone(requests), func(request network.Request) bool { return !isMatch(request) })
}

func formatShowCommand(request network.Request) string {
	return fmt.Sprint("rnws net show ", request.ID)
}

func (a *analysis) reportForeignService(group []network.Request) {
	lastRequest := group[len(group)-1]
	a.Findings = append(a.Findings, Finding{
		Rule: ruleForeignService, Severity: High, eventTime: lastRequest.StartTime, thresholdRatio: 1,
		Title:    "the app uses another worktree's backend, " + lastRequest.ForeignService,
		Evidence: fmt.Sprintf("%s, last: %.300s", textfmt.FormatCount(len(group), "request"), lastRequest.FormatLine()),
		Suggestion: `remove the fixed port from the code or .env, and read the address from a variable that "env" in .rnws/config.json ` +
			`sets to ${services.NAME.url}; then rnws restart`,
	})
}

func (a *analysis) evaluateFailures(group []network.Request) {
	failedRequests := filterRequests(group, func(request network.Request) bool { return request.HasFailed() })
	if len(failedRequests) == 0 {
		return
	}
	lastFailure := failedRequests[len(failedRequests)-1]
	finding := Finding{
		Rule: ruleFailingRequest, Severity: High, eventTime: lastFailure.StartTime, thresholdRatio: 1, Title: fmt.Sprintf("%.200s fails", lastFailure.FormatEndpoint()),
		Evidence: fmt.Sprintf("%d of %d, last: %.300s", len(failedRequests), len(group), lastFailure.FormatLine()), Suggestion: formatShowCommand(lastFailure),
	}
	if lastFailure.Status >= 400 && lastFailure.Status < 500 {
		finding.Severity = Medium
	}
	a.Findings = append(a.Findings, finding)
}

func (a *analysis) evaluateLatency(group []network.Request) {
	limit := a.thresholds.SlowRequestMs
	slowRequests := filterRequests(group, func(request network.Request) bool {
		return request.Milliseconds > float64(limit) && !a.pauses.HasPauseDuring(request.StartTime, request.Milliseconds)
	})
	if len(slowRequests) == 0 {
		return
	}
	slowestRequest := slices.MaxFunc(slowRequests, func(first, second network.Request) int { return cmp.Compare(first.Milliseconds, second.Milliseconds) })
	// A request mostly waits on I/O, so host load adds a delay instead of multiplying its duration.
	const loadDelayMs = 100
	if a.isHostOverloaded(a.hostLoad) && slowestRequest.Milliseconds < float64(limit+loadDelayMs*a.hostLoad/100) {
		a.skipRules(fmt.Sprintf("%.0f ms may be due to this computer's load", slowestRequest.Milliseconds), ruleSlowRequest)
		return
	}
	a.Findings = append(a.Findings, Finding{
		Rule: ruleSlowRequest, eventTime: slowestRequest.StartTime, Title: fmt.Sprintf("%.200s takes %.0f ms", slowestRequest.FormatEndpoint(), slowestRequest.Milliseconds),
		Evidence:   fmt.Sprintf("%d of %d were slow, worst: %.300s", len(slowRequests), len(group), slowestRequest.FormatLine()),
		Suggestion: "request less data, cache the response, or start it earlier; " + formatShowCommand(slowestRequest),
	}.withThreshold("slowRequestMs", limit, slowestRequest.Milliseconds/float64(limit)))
}

func (a *analysis) evaluateRepeats(identicalRequests []network.Request) {
	// Requests without stored bodies, such as POSTs to one GraphQL URL, may all be different.
	if firstRequest := identicalRequests[0]; firstRequest.Method != http.MethodGet && firstRequest.Request.Body == "" {
		return
	}
	slices.SortFunc(identicalRequests, func(first, second network.Request) int { return first.StartTime.Compare(second.StartTime) })
	var maxInWindow, windowStart int
	limit := a.thresholds.RepeatedRequests
	var burstStart network.Request
	for i, request := range identicalRequests {
		for request.StartTime.Sub(identicalRequests[windowStart].StartTime) > repeatWindow {
			windowStart++
		}
		if i-windowStart+1 > maxInWindow {
			maxInWindow = i - windowStart + 1
			burstStart = identicalRequests[windowStart]
		}
	}
	if maxInWindow < max(limit, 2) {
		return
	}
	a.Findings = append(a.Findings, Finding{
		Rule: ruleRepeatedRequest, eventTime: burstStart.StartTime, Title: fmt.Sprintf("%s %.200s is sent repeatedly", burstStart.Method, burstStart.URL),
		Evidence:   fmt.Sprintf("%d times within %s, and %d in all", maxInWindow, repeatWindow, len(identicalRequests)),
		Suggestion: "look for an effect whose dependencies change with each render, or share one query among the components",
	}.withThreshold("repeatedRequests", limit, float64(maxInWindow)/float64(limit)))
}
