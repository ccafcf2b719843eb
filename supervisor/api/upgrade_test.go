package api

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"rnws/internal/op"
)

func TestCallIsRetriedOnlyBeforeResponseHeader(t *testing.T) {
	for name, testCase := range map[string]struct {
		effect               op.Effect
		buildID              string
		sendsHeader          bool
		abortCount           int32
		expectedRequestCount int32
	}{
		"action aborted before the header":   {op.Act, "a", false, 1, 2},
		"action aborted after the header":    {op.Act, "a", true, 1, 1},
		"action without a build ID":          {op.Act, "", false, 1, 2},
		"read without a build ID":            {op.Read, "", false, 1, 2},
		"call that crashes every supervisor": {op.Read, "a", false, 99, 1 + maxRetries},
	} {
		t.Run(name, func(t *testing.T) {
			var requestCount atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if requestCount.Add(1) > testCase.abortCount {
					_ = json.NewEncoder(w).Encode(Frame{Text: "done", IsLast: true})
					return
				}
				if testCase.sendsHeader {
					_ = http.NewResponseController(w).Flush()
				}
				panic(http.ErrAbortHandler)
			}))
			defer server.Close()
			client := &Client{buildID: testCase.buildID, transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
				return net.Dial("tcp", server.Listener.Addr().String())
			}}}
			lastFrame := client.Call(t.Context(), &op.Operation{Spec: op.Spec{Name: "x", Effect: testCase.effect}}, Request{}, nil)
			isLost := lastFrame.Error != nil && errors.Is(lastFrame.Error, ErrLost)
			expectsLost := testCase.expectedRequestCount <= testCase.abortCount
			if requestCount.Load() != testCase.expectedRequestCount || isLost != expectsLost {
				t.Errorf("got %d requests and frame %+v, expected %d requests and SUPERVISOR_LOST = %t",
					requestCount.Load(), lastFrame, testCase.expectedRequestCount, expectsLost)
			}
		})
	}
}
