package network

import (
	"fmt"
	"strings"
	"testing"
)

func TestBatchedOperationsHaveIndependentOutcomes(t *testing.T) {
	env := newFakeEnv(t)
	batch := Exchange{Key: "load.1", Method: "GET", URL: "https://a.test/graphql?locale=de", State: Done, Status: 200}
	for i := range maxListedOperations {
		batch.Operations = append(batch.Operations, Operation{Name: fmt.Sprint("AddToCart", i)})
	}
	batch.Operations = append(batch.Operations, Operation{Name: "Checkout", ErrorCount: 1, Errors: []GraphQLError{{Message: "no card for jane@acme.com"}}})
	env.appendExchange(batch)
	for filter, expectedCount := range map[filterInput]int{
		{Status: "failed"}: 1, {Status: "200"}: 0, {URL: "locale=de"}: 1, {URL: "checkout", Status: "failed"}: 1, {URL: "Cart", Status: "failed"}: 0,
		{Operation: "Cart0"}: 0, {Operation: "*cart0", Status: "2xx"}: 1, {Operation: "Checkout", URL: "/other"}: 0,
	} {
		result, err := runList(t.Context(), env, listInput{filterInput: filter, Limit: 5})
		if err != nil || len(result.Requests) != expectedCount || strings.Contains(result.Text(), "jane") {
			t.Errorf("%+v: expected %d requests, got %s, %v", filter, expectedCount, result.Text(), err)
		}
	}
	result, err := runSummary(t.Context(), env, summaryInput{Limit: 10})
	if err != nil || result.Count != 1 || len(result.Endpoints) != len(batch.Operations) {
		t.Fatalf("summary = %s, %v, expected 1 request and an endpoint for each operation", result.Text(), err)
	}
	for _, endpoint := range result.Endpoints {
		if (endpoint.FailedCount == 1) != strings.HasSuffix(endpoint.Endpoint, "/graphql Checkout") {
			t.Errorf("endpoint %s: FailedCount = %d, expected 1 only for Checkout", endpoint.Endpoint, endpoint.FailedCount)
		}
	}
}

func TestRetriedPersistedQueryNeitherFailsNorMatches(t *testing.T) {
	cacheMiss := Request{Exchange: Exchange{State: Done, Status: 404, Operations: []Operation{{Name: "Me", ErrorCount: 1, IsRetried: true}}}}
	isMatch, err := NewMatcher("", "Me", "")
	if err != nil || cacheMiss.HasFailed() || isMatch(cacheMiss) {
		t.Errorf("HasFailed() = %v, isMatch() = %v, error = %v, expected false, false, nil", cacheMiss.HasFailed(), isMatch(cacheMiss), err)
	}
}
