package mcp

import (
	"context"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/internal/panics"
	"rnws/supervisor/api"
)

// heartbeatInterval is well below the 60 s without progress after which clients cancel a call.
const heartbeatInterval = 10 * time.Second

// startProgress sends each progress frame of call as a notification, and repeats the last message
// every heartbeatInterval. No notification follows stop.
func startProgress(ctx context.Context, call *sdk.CallToolRequest) (onFrame func(api.Frame), stop func()) {
	token := call.Params.GetProgressToken()
	if token == nil {
		return func(api.Frame) {}, func() {}
	}
	var mu sync.Mutex // guards params, and keeps the notifications in order
	params := sdk.ProgressNotificationParams{ProgressToken: token, Message: "running"}
	sendNotification := func(message string) {
		mu.Lock()
		defer mu.Unlock()
		if message != "" {
			params.Message = message
		}
		params.Progress++
		_ = call.Session.NotifyProgress(ctx, new(params)) // a client that has disconnected cancels ctx
	}
	stopSignal := make(chan struct{})
	var heartbeat panics.Group
	heartbeat.Go(func() {
		for ticks := time.Tick(heartbeatInterval); ; {
			select {
			case <-ticks:
				sendNotification("")
			case <-stopSignal:
				return
			}
		}
	})
	onFrame = func(frame api.Frame) {
		if frame.Progress != "" {
			sendNotification(frame.Progress)
		}
	}
	return onFrame, func() {
		close(stopSignal)
		heartbeat.Wait()
	}
}
