package supervisor

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/sync/semaphore"

	"rnws/internal/op"
)

type stubOutput struct{}

func (stubOutput) Text() string { return "done" }

// A client retries a call for which it has received no header.
func TestHeaderIsFlushedBeforeActionStarts(t *testing.T) {
	recorder := httptest.NewRecorder()
	wasFlushed := false
	action := op.Define(op.Spec{Name: "act", Effect: op.Act}, func(context.Context, any, struct{}) (stubOutput, error) {
		wasFlushed = recorder.Flushed
		return stubOutput{}, nil
	})
	s := &server{inFlight: semaphore.NewWeighted(1)}
	s.handleCall(action, recorder, httptest.NewRequest(http.MethodPost, "/", strings.NewReader("{}")))
	if !wasFlushed {
		t.Errorf("the header was not flushed when the handler started; response body: %s", recorder.Body)
	}
}
