package mcp

import (
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestLeaseSurvivesReconnectAndExpiresAfterDisconnect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tracker := &sessionTracker{ctx: t.Context(), leaseDir: t.TempDir(), sessions: map[string]*httpSession{}}
		assertLeaseCount := func(delay time.Duration, expected int) {
			t.Helper()
			time.Sleep(delay)
			synctest.Wait()
			leases, _ := os.ReadDir(tracker.leaseDir)
			if len(leases) != expected {
				t.Fatalf("after %s: got %d leases, expected %d", delay, len(leases), expected)
			}
		}
		closeStream := tracker.beginRequest("streaming", true)
		endCall := tracker.beginRequest("silent", false)
		streamingSession, _ := tracker.acquireLease("streaming")
		_, _ = tracker.acquireLease("silent")
		endCall()
		closeStream()
		assertLeaseCount(reconnectTimeout/2, 2)
		closeStream = tracker.beginRequest("streaming", true)
		assertLeaseCount(sessionIdleTimeout/2, 2)
		assertLeaseCount(time.Hour, 1)
		closeStream()
		assertLeaseCount(reconnectTimeout, 0)
		if streamingSession.ctx.Err() == nil {
			t.Error("expected the context of the expired session to be canceled")
		}
	})
}
