package cdp

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"rnws/test/await"
)

// dialStalledPeer returns a session whose peer reads nothing until resume is closed.
// The peer then responds to each request with the methods that it has received.
func dialStalledPeer(t *testing.T, resume <-chan struct{}) *Conn {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer socket.CloseNow() //nolint:errcheck // the test is over
		socket.SetReadLimit(-1)
		<-resume
		var methods []string
		for request := (message{}); wsjson.Read(t.Context(), socket, &request) == nil; {
			methods = append(methods, request.Method)
			_ = wsjson.Write(t.Context(), socket, map[string]any{"id": request.ID, "result": methods})
		}
	}))
	t.Cleanup(server.Close)
	socket, _, err := websocket.Dial(t.Context(), server.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	return Open(socket, func(string, json.RawMessage) {})
}

// assertCallsTimeOut sends one request that exceeds the socket's buffers, and a second request that is queued behind it.
func assertCallsTimeOut(t *testing.T, conn *Conn) {
	for i, params := range []Params{{"text": strings.Repeat("x", 16<<20)}, nil} {
		result := make(chan error, 1)
		go func() {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			result <- conn.Call(ctx, []string{"large", "small"}[i], params, nil)
		}()
		await.Until(t, "the call has returned", func() (int, bool) { return len(result), len(result) > 0 })
		if err := <-result; !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("call %d: expected a timeout, got %v", i, err)
		}
	}
}

func TestCallTimesOutWhilePeerIsNotReadingAndSessionSurvives(t *testing.T) {
	resume := make(chan struct{})
	conn := dialStalledPeer(t, resume)
	defer conn.Close()
	assertCallsTimeOut(t, conn)

	close(resume)
	var methods []string
	if err := conn.Call(t.Context(), "last", nil, &methods); err != nil || !slices.Equal(methods, []string{"large", "small", "last"}) {
		t.Errorf("the peer received %v with error %v, expected [large small last]", methods, err)
	}
}

func TestCloseEndsBlockedWrites(t *testing.T) {
	conn := dialStalledPeer(t, t.Context().Done())
	assertCallsTimeOut(t, conn)
	conn.Close()
	if err := conn.Forward("late", nil, func(json.RawMessage, *Error) {}); err == nil {
		t.Error("Forward() on a closed session = nil, expected an error")
	}
}
