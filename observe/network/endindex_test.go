package network

import (
	"testing"

	"pgregory.net/rapid"

	"rnws/observe/timeline"
)

func TestEndIndexFindsUnendedRequestsInAnyOrder(t *testing.T) {
	const requestCount, maxConcurrentRequests, unendedInterval = 700, 300, 97 // the ends span several pages of the index
	env := newFakeEnv(t)
	for number := range requestCount + maxConcurrentRequests {
		if number < requestCount {
			env.appendExchange(newGetExchange(number, Pending))
		}
		endedNumber := number - maxConcurrentRequests
		if endedNumber >= 0 && endedNumber%unendedInterval != 0 {
			env.appendExchange(newGetExchange(endedNumber, Done))
		}
	}
	startPage, err := env.monitor.log.Read(t.Context(), timeline.Query{MatchesLabels: IsStartEvent, Limit: requestCount})
	if err != nil || len(startPage.Events) != requestCount {
		t.Fatalf("expected %d start events, got %d and error %v", requestCount, len(startPage.Events), err)
	}
	rapid.Check(t, func(t *rapid.T) {
		index := env.monitor.NewEndIndex()
		for _, number := range rapid.SliceOfN(rapid.IntRange(0, requestCount-1), 1, 8).Draw(t, "numbers") {
			request, isUnended, err := index.FindUnendedRequest(t.Context(), startPage.Events[number])
			if err != nil || isUnended != (number%unendedInterval == 0) || isUnended && request.State != Unfinished {
				t.Fatalf("request %d: got isUnended %v, state %q and error %v", number, isUnended, request.State, err)
			}
		}
	})
}
