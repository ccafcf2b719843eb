package network

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"rnws/internal/op"
	"rnws/internal/textfmt"
)

// Summary is `rnws net summary`.
var Summary = op.Define(op.Spec{
	Name:     "net summary",
	Summary:  "Show the count and latency of requests by endpoint",
	Hint:     "latency",
	Examples: []string{"rnws net summary --since 10m"},
	Help: "Percentiles use the nearest-rank method on server responses: mocked requests are counted but not timed, and " +
		"replays are excluded. Endpoints are sorted slowest first, and path segments that are IDs are replaced by :id. " +
		"Each GraphQL operation is an endpoint.",
	Tool: "network", Action: "summary", Effect: op.Read, Requires: op.Project, Timeout: time.Minute, HasAppData: true, AcceptsDevice: true,
}, withRules(runSummary))

// Latency is a distribution of response times, in milliseconds.
type Latency struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
}

// Stats aggregates a set of requests.
type Stats struct {
	Endpoint     string   `json:"endpoint,omitempty"`
	Count        int      `json:"count"`
	FailedCount  int      `json:"failed"`
	PendingCount int      `json:"pending"`
	MockedCount  int      `json:"mocked"`
	Bytes        int64    `json:"bytes"`   // the total size of the responses whose size is known
	Latency      *Latency `json:"latency"` // nil without a real response

	durations []float64
}

// ComputeStats aggregates requests.
func ComputeStats(requests []Request) Stats {
	var stats Stats
	for _, request := range requests {
		stats.addExchange(request.Exchange)
	}
	return stats.finalizeStats()
}

func (s *Stats) addExchange(exchange Exchange) {
	s.Count++
	if exchange.HasFailed() {
		s.FailedCount++
	}
	if exchange.State == Pending {
		s.PendingCount++
	}
	if exchange.RuleID != "" {
		s.MockedCount++
	} else if exchange.State == Done {
		s.durations = append(s.durations, exchange.Milliseconds)
	}
	if exchange.Response.Bytes != nil {
		s.Bytes += *exchange.Response.Bytes
	}
}

func (s *Stats) finalizeStats() Stats {
	sampleCount := len(s.durations)
	if sampleCount == 0 {
		return *s
	}
	slices.Sort(s.durations)
	getPercentile := func(percent int) float64 { return s.durations[(percent*sampleCount+99)/100-1] }
	totalMs := 0.0
	for _, duration := range s.durations {
		totalMs += duration
	}
	s.Latency = &Latency{Mean: math.Round(totalMs / float64(sampleCount)), P50: getPercentile(50), P95: getPercentile(95), P99: getPercentile(99), Max: getPercentile(100)}
	return *s
}

func (s Stats) getP95() float64 { return cmp.Or(s.Latency, &Latency{}).P95 }

// FormatEndpoint returns the method, URL and GraphQL operations, without the query string and with IDs in the path
// replaced by :id.
func (e Exchange) FormatEndpoint() string {
	address, _, _ := strings.Cut(e.URL, "?")
	segments := strings.Split(address, "/")
	const firstPathIndex = 3 // skip the scheme, an empty segment and the host
	const minIDLength = 16
	for i := firstPathIndex; i < len(segments); i++ {
		isNumber := segments[i] != "" && strings.Trim(segments[i], "0123456789") == ""
		if isNumber || len(segments[i]) >= minIDLength && strings.ContainsAny(segments[i], "0123456789") {
			segments[i] = ":id"
		}
	}
	tokens := []string{e.formatMethod(), truncateText(strings.Join(segments, "/"), 120)}
	for _, operation := range e.Operations {
		tokens = append(tokens, operation.Name) // omit the operation type, which a persisted query lacks
	}
	return strings.Join(tokens, " ")
}

type summaryInput struct {
	filterInput
	Limit int `json:"limit" help:"the maximum number of endpoints" short:"n" default:"20" min:"1" max:"100000"`
}

// SummaryResult contains the statistics of all matching requests, and of the slowest endpoints.
type SummaryResult struct {
	Stats
	Endpoints            []Stats  `json:"endpoints"`
	OmittedEndpointCount int      `json:"otherEndpoints"`
	Mocks                Rules    `json:"mocks"`
	Gaps                 []string `json:"gaps"`
}

func runSummary(ctx context.Context, env readEnv, input summaryInput) (SummaryResult, error) {
	monitor := env.Network()
	query, isMatch, err := input.compileFilter(env.DeviceFilter())
	if err != nil {
		return SummaryResult{}, err
	}
	var totalStats Stats
	statsByEndpoint := map[string]*Stats{}
	err = monitor.forEachRequest(ctx, query, false, func(request Request) bool {
		if request.Via == ViaReplay || !isMatch(request) {
			return true
		}
		totalStats.addExchange(input.selectOperations(request).Exchange)
		for _, operationRequest := range request.SplitByOperation() {
			if !isMatch(operationRequest) {
				continue
			}
			name := operationRequest.FormatEndpoint()
			if statsByEndpoint[name] == nil {
				statsByEndpoint[name] = &Stats{Endpoint: name}
			}
			statsByEndpoint[name].addExchange(operationRequest.Exchange)
		}
		return true
	})
	if err != nil {
		return SummaryResult{}, err
	}
	result := SummaryResult{Stats: totalStats.finalizeStats(), Endpoints: []Stats{}, OmittedEndpointCount: max(0, len(statsByEndpoint)-input.Limit), Mocks: monitor.ListRules()}
	for _, name := range slices.Sorted(maps.Keys(statsByEndpoint)) {
		result.Endpoints = append(result.Endpoints, statsByEndpoint[name].finalizeStats())
	}
	slices.SortStableFunc(result.Endpoints, func(a, b Stats) int { return cmp.Compare(b.getP95(), a.getP95()) })
	result.Endpoints = result.Endpoints[:len(result.Endpoints)-result.OmittedEndpointCount]
	result.Gaps, err = monitor.ReadGaps(ctx, query)
	return result, err
}

// Text returns the totals, and a row for each endpoint.
func (result SummaryResult) Text() string {
	if result.Count == 0 {
		return result.Mocks.prependTo("no requests match" + formatGapLines(result.Gaps))
	}
	text := fmt.Sprintf("requests %d, failed %d, pending %d, mocked %d, received %s\n", result.Count, result.FailedCount, result.PendingCount, result.MockedCount, formatByteCount(result.Bytes))
	if latency := result.Latency; latency != nil {
		text += fmt.Sprintf("ms: mean %.0f, p50 %.0f, p95 %.0f, p99 %.0f, max %.0f\n", latency.Mean, latency.P50, latency.P95, latency.P99, latency.Max)
	}
	rows := [][]string{{"COUNT", "FAILED", "P50", "P95", "ENDPOINT"}}
	for _, endpointStats := range result.Endpoints {
		p50 := "-"
		p95 := "-"
		if endpointStats.Latency != nil {
			p50 = fmt.Sprintf("%.0f", endpointStats.Latency.P50)
			p95 = fmt.Sprintf("%.0f", endpointStats.Latency.P95)
		}
		rows = append(rows, []string{fmt.Sprint(endpointStats.Count), fmt.Sprint(endpointStats.FailedCount), p50, p95, endpointStats.Endpoint})
	}
	text += textfmt.FormatTable(rows)
	if result.OmittedEndpointCount > 0 {
		text += fmt.Sprintf("\n-- %d quicker endpoints: raise --limit", result.OmittedEndpointCount)
	}
	return result.Mocks.prependTo(text + formatGapLines(result.Gaps))
}
