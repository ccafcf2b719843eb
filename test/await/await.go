// Package await lets a test wait on a condition instead of sleeping.
package await

import (
	"testing"
	"time"
)

// Until calls poll until it returns true, and returns the value of that call. After one minute it fails the test, and
// prints description and the last value.
func Until[T any](t testing.TB, description string, poll func() (T, bool)) T {
	t.Helper()
	return UntilWithTimeout(t, description, time.Minute, poll)
}

// UntilWithTimeout is Until with an explicit timeout.
func UntilWithTimeout[T any](t testing.TB, description string, timeout time.Duration, poll func() (T, bool)) T {
	t.Helper()
	startTime := time.Now()
	for {
		pollStartTime := time.Now()
		value, ok := poll()
		if ok {
			return value
		}
		if time.Since(startTime) > timeout {
			t.Fatalf("timed out after %s waiting until %s; last value: %+v", timeout, description, value)
		}
		time.Sleep(getPollInterval(time.Since(pollStartTime), time.Since(startTime)))
	}
}

// getPollInterval backs off in a long wait if the poll is expensive, as one that starts a process is. Such a poll would
// otherwise take most of a core from the program that it waits for.
func getPollInterval(pollDuration, elapsed time.Duration) time.Duration {
	return max(10*time.Millisecond, min(8*pollDuration, elapsed/4, 250*time.Millisecond))
}
