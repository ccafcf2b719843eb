package network

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"rnws/observe/timeline"
)

// appendEntry stores an entry as if the script had sent it.
func (e fakeEnv) appendEntry(kind timeline.Kind, data string) {
	event := timeline.Event{Labels: timeline.Labels{Source: timeline.Console, Kind: kind}, Data: []byte(data)}
	e.monitor.ProcessEvent(&event)
	e.monitor.log.Append(event)
}

func TestFramesArePagedByConnectionAndAreNotRequests(t *testing.T) {
	env := newFakeEnv(t)
	env.monitor.runs.addHandler("new-0123456789")
	const oldKey = "old-0123456789.1"
	const newKey = "new-0123456789.1"
	const frameCount = 300 // the keys have the same tag
	for _, key := range []string{oldKey, newKey} {
		env.appendEntry(timeline.Socket, fmt.Sprintf(`{"key":%q,"url":"wss://a.test/?token=Zq81HhX2s9","state":"open"}`, key))
	}
	for i := 1; i <= frameCount; i++ {
		env.appendEntry(timeline.Frame, fmt.Sprintf(`{"key":%q,"direction":"sent","payload":{"body":"n%d"},"totals":{"sent":%[2]d}}`, oldKey, i))
		env.appendEntry(timeline.Frame, fmt.Sprintf(`{"key":%q,"direction":"received","totals":{"received":%d}}`, newKey, i))
	}
	if requests, err := env.monitor.ReadRequests(t.Context(), timeline.Query{}); err != nil || len(requests) > 0 {
		t.Errorf("requests after only WebSocket events = %+v, error = %v, expected no requests", requests, err)
	}
	socketList, err := runSockets(t.Context(), env, socketsInput{Limit: 5})
	if err != nil || len(socketList.Sockets) != 2 || strings.Contains(socketList.Text(), "Zq81") {
		t.Fatalf("net sockets = %s, %v, expected 2 connections with the token redacted", socketList.Text(), err)
	}
	oldSocket := socketList.Sockets[0]
	currentSocket := socketList.Sockets[1]
	if oldSocket.State != SocketUnfinished || oldSocket.Totals != (FrameTotals{Sent: frameCount}) || currentSocket.State != SocketOpen || currentSocket.Totals.Received != frameCount {
		t.Errorf("net sockets = %s, expected an unfinished and an open connection with 300 frames each", socketList.Text())
	}

	env.maxReplyBytes = 2000
	remainingCount := frameCount
	input := framesInput{ID: oldSocket.ID, Limit: 1000}
	for hasMore := true; hasMore; {
		page, err := runFrames(t.Context(), env, input)
		if err != nil || len(page.Text()) > env.maxReplyBytes {
			t.Fatalf("net frames = %s, %v, expected a page of at most 2000 bytes", page.Text(), err)
		}
		remainingCount -= len(page.Frames)
		for i, frame := range page.Frames {
			if expected := fmt.Sprint("n", remainingCount+i+1); frame.Payload.Body != expected {
				t.Fatalf("expected the payload %s, got the frame %+v", expected, frame)
			}
		}
		hasMore = page.HasMore
		input.Until = timeline.Bound(fmt.Sprint(page.Frames[0].ID))
	}
	if remainingCount != 0 {
		t.Errorf("net frames omitted %d frames from all pages, expected 0", remainingCount)
	}
	if _, err := runFrames(t.Context(), env, framesInput{ID: 9999, Limit: 1}); !errors.Is(err, ErrSocketNotFound) {
		t.Errorf("net frames 9999: expected %s, got %v", ErrSocketNotFound, err)
	}
}
