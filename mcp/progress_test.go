package mcp

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/supervisor/api"
	"rnws/supervisor/operations"
)

// slowDispatcher reports progress once, and then nothing for 35 s.
type slowDispatcher struct{}

func (slowDispatcher) Call(_ context.Context, _ *op.Operation, _ api.Request, onFrame func(api.Frame)) api.Frame {
	onFrame(api.Frame{Progress: "building"})
	time.Sleep(35 * time.Second)
	return api.Frame{Error: apierror.Internal.New("build failed")}
}

func TestSilentCallSendsHeartbeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		serverTransport, clientTransport := sdk.NewInMemoryTransports()
		if _, err := NewServer(operations.All, slowDispatcher{}, op.Caller{}, "test").Connect(t.Context(), serverTransport, nil); err != nil {
			t.Fatal(err)
		}
		var notifications []string
		startTime := time.Now()
		options := &sdk.ClientOptions{ProgressNotificationHandler: func(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
			notifications = append(notifications, fmt.Sprint(time.Since(startTime), " ", request.Params.Progress, " ", request.Params.Message))
		}}
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, options).Connect(t.Context(), clientTransport, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		params := &sdk.CallToolParams{Name: "metro_stop"}
		params.SetProgressToken("token")
		if _, err := session.CallTool(t.Context(), params); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Minute)
		synctest.Wait()
		expected := "[0s 1 building 10s 2 building 20s 3 building 30s 4 building]"
		if fmt.Sprint(notifications) != expected {
			t.Errorf("progress notifications: expected %s, got %s", expected, notifications)
		}
	})
}
