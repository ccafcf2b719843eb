package diagnose

import (
	"slices"
	"testing"

	"rnws/observe/errorlog"
	"rnws/observe/network"
	"rnws/observe/perf"
	"rnws/workspace"
)

func TestFailuresRankAboveMinorRenders(t *testing.T) {
	a := &analysis{thresholds: workspace.Thresholds{}.WithDefaults()}
	a.vitals = perf.Vitals{CanObserveRenders: true, UnnecessaryRenders: []perf.UnnecessaryRenders{{Count: 900, CommitCount: 30, Ms: 12}}}
	a.checkRenders()
	var slowRequest, failedRequest network.Request
	slowRequest.URL, slowRequest.Status, slowRequest.Milliseconds = "http://localhost/slow", 200, 1500
	failedRequest.URL, failedRequest.Status = "http://localhost/missing", 404
	a.evaluateRequests([]network.Request{slowRequest, failedRequest})
	a.evaluateErrors([]errorlog.Group{{Type: errorlog.Logged, Count: 1}})

	var rules []string
	for _, finding := range slices.SortedStableFunc(slices.Values(a.Findings), compareUrgency) {
		rules = append(rules, finding.Rule)
	}
	if expected := []string{ruleFailingRequest, ruleErrors, ruleSlowRequest, ruleRenders}; !slices.Equal(rules, expected) {
		t.Errorf("findings = %q, expected %q", rules, expected)
	}
}
