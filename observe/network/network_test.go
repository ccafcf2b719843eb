package network

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/redact"
	"rnws/observe/timeline"
	"rnws/observe/timeline/timelinetest"
)

type fakeEnv struct {
	monitor       *Monitor
	maxReplyBytes int
}

func (e fakeEnv) Caller() op.Caller                 { return op.Caller{MaxReplyBytes: e.maxReplyBytes} }
func (e fakeEnv) Network() *Monitor                 { return e.monitor }
func (fakeEnv) DeviceFilter() timeline.DeviceFilter { return timeline.DeviceFilter{} }

func newFakeEnv(t testing.TB) fakeEnv {
	log, db := timelinetest.OpenInDirectory(t, t.TempDir())
	return fakeEnv{monitor: NewMonitor(log, db, &fakePrelude{}, func() []string { return nil })}
}

// appendExchange stores an exchange as if the script had sent it.
func (e fakeEnv) appendExchange(exchange Exchange) {
	event := timeline.Event{Labels: timeline.Labels{Source: timeline.Console, Kind: timeline.Request}}
	event.Data, _ = json.Marshal(exchange)
	e.monitor.ProcessEvent(&event)
	e.monitor.log.Append(event)
}

func newGetExchange(requestNumber int, state State) Exchange {
	exchange := Exchange{Key: fmt.Sprint("load.", requestNumber), Method: "GET", URL: fmt.Sprint("https://a.test/items/", requestNumber), State: state}
	if state == Done {
		exchange.Status = 200
		exchange.Milliseconds = float64(requestNumber)
	}
	return exchange
}

func TestPagingListsOverlappingRequestsOnce(t *testing.T) {
	env := newFakeEnv(t)
	env.monitor.runs.addHandler("load")
	requestCount := 0
	rapid.Check(t, func(r *rapid.T) {
		input := listInput{Limit: rapid.IntRange(1, 4).Draw(r, "limit")}
		initialPage, _ := runList(t.Context(), env, input)
		input.Since = timeline.Bound(fmt.Sprint(max(initialPage.NextCursor, env.monitor.log.LatestSeq())))
		expectedStates := map[string]State{}
		for _, requestNumber := range rapid.SliceOfN(rapid.IntRange(1, 6), 1, 12).Draw(r, "steps") {
			exchange := newGetExchange(requestCount+requestNumber, Pending)
			switch expectedStates[exchange.URL] {
			case Done:
				continue
			case Pending:
				exchange = newGetExchange(requestCount+requestNumber, Done)
			default:
			}
			expectedStates[exchange.URL] = exchange.State
			env.appendExchange(exchange)
		}
		requestCount += 6
		for hasMore := true; hasMore; {
			page, err := runList(t.Context(), env, input)
			if err != nil {
				r.Fatal(err)
			}
			for _, request := range page.Requests {
				if expectedStates[request.URL] != request.State {
					r.Fatalf("request %s has the state %s; expected states of the remaining requests: %v", request.URL, request.State, expectedStates)
				}
				delete(expectedStates, request.URL)
			}
			hasMore = page.HasMore
			if hasMore {
				input.Until = timeline.Bound(fmt.Sprint(page.Requests[0].ID))
			}
		}
		if len(expectedStates) > 0 {
			r.Fatalf("requests missing from all pages: %v", expectedStates)
		}
	})
}

func TestPendingRequestOfEndedRunIsUnfinished(t *testing.T) {
	env := newFakeEnv(t)
	env.appendExchange(newGetExchange(1, Pending))
	if got, err := env.monitor.ReadRequests(t.Context(), timeline.Query{}); err != nil || len(got) != 1 || got[0].State != Unfinished {
		t.Errorf("ReadRequests() = %+v, %v, expected one unfinished request", got, err)
	}
}

func TestSummaryExcludesMockLatencyAndListFitsBudget(t *testing.T) {
	env := newFakeEnv(t)
	for requestNumber := 1; requestNumber <= 200; requestNumber++ {
		env.appendExchange(newGetExchange(requestNumber, Pending))
		env.appendExchange(newGetExchange(requestNumber, Done))
	}
	mockedExchange := newGetExchange(9000, Done)
	mockedExchange.RuleID = "m1"
	mockedExchange.Status = 503
	env.appendExchange(mockedExchange)
	result, err := runSummary(t.Context(), env, summaryInput{Limit: 5})
	if err != nil || *result.Latency != (Latency{Mean: 101, P50: 100, P95: 190, P99: 198, Max: 200}) || result.Count != 201 || result.FailedCount != 1 ||
		len(result.Endpoints) != 1 || result.Endpoints[0].Endpoint != "GET https://a.test/items/:id" {
		t.Errorf("summary = %s, %v, expected 201 requests, 1 failure and the latency of 200 real responses", result.Text(), err)
	}
	env.maxReplyBytes = 1000
	if page, err := runList(t.Context(), env, listInput{Limit: 100}); err != nil || !page.HasMore || len(page.Text()) > env.maxReplyBytes {
		t.Errorf("list = %s, %v, expected a partial page of at most 1000 bytes", page.Text(), err)
	}
}

func TestParseOriginMatchesURLParser(t *testing.T) {
	fragments := []string{"a.test", "B.test", ":443", ":80", "@", "/", "?", "#", `\`, ":", "[::1]"}
	rapid.Check(t, func(t *rapid.T) {
		address := rapid.SampledFrom([]string{"http://", "HTTPS://"}).Draw(t, "scheme") +
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, 5).Draw(t, "parts"), "")
		if parsedURL, err := url.Parse(address); err == nil && getURLOrigin(parsedURL) != parseOrigin(address) {
			t.Fatalf("parseOrigin(%q) = %s, expected %s", address, parseOrigin(address), getURLOrigin(parsedURL))
		}
	})
}

func TestReplayRejectsUnsafeOrIncompleteRequests(t *testing.T) {
	original := Request{Exchange: newGetExchange(1, Done)}
	original.Request.Headers = [][2]string{{"Authorization", "Bearer abc123456"}}
	original.redactSecrets(nil)
	handle := strings.Fields(original.Request.Headers[0][1])[1]
	for _, testCase := range []struct {
		input replayInput
		code  apierror.Code
	}{
		{replayInput{URL: "https://a.test@b.test/"}, redact.ErrWrongOrigin},
		{replayInput{URL: "http://a.test/"}, redact.ErrWrongOrigin},
		{replayInput{URL: "https://" + handle + ".b.test/", Header: []string{"Authorization:"}}, redact.ErrWrongOrigin},
		{replayInput{URL: "https://b.test/", Header: []string{"Authorization:"}, Body: &handle}, redact.ErrWrongOrigin},
		{replayInput{Body: new("token=" + redact.Mask)}, ErrRequestIncomplete},
		{replayInput{Header: []string{"A: b\r\nC: d"}}, apierror.InvalidInput},
		{replayInput{URL: "file:///a", Header: []string{"Authorization:"}}, apierror.InvalidInput},
	} {
		requestCopy := original
		requestCopy.Request.Headers = slices.Clone(original.Request.Headers)
		exchange, err := testCase.input.buildExchange(requestCopy)
		if err == nil {
			_, err = exchange.buildHTTPRequest(t.Context())
		}
		if !errors.Is(err, testCase.code) {
			t.Errorf("replay with %+v: error = %v, expected %s", testCase.input, err, testCase.code)
		}
	}
}
