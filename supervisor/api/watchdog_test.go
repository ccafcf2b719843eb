package api

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"rnws/internal/apierror"
)

func TestWatchdogCancelsOnlyStalledCalls(t *testing.T) {
	const forever, second = 24 * time.Hour, time.Second
	for name, testCase := range map[string]struct {
		callerTimeout, supervisorTimeout time.Duration
		listensAfter, suspendedAfter     time.Duration
		isPrinting                       bool
		expectedCode                     apierror.Code
		minElapsed                       time.Duration // the maximum elapsed time is one second longer
	}{
		"suspended, with a timeout":      {3 * second, 3 * second, 0, 0, false, ErrUnresponsive, 3 * second},
		"suspended, timeout for a phase": {3 * second, time.Minute, 0, 0, false, ErrUnresponsive, 3 * second},
		"suspended, long timeout":        {time.Hour, time.Hour, 0, 0, false, ErrUnresponsive, maxPingDelay},
		"suspended during a stream":      {0, 0, 0, time.Minute, false, ErrUnresponsive, time.Minute + maxPingDelay},
		"never listens":                  {20 * second, 20 * second, forever, forever, false, apierror.Timeout, 20*second + replyGracePeriod},
		"handler overruns":               {3 * second, 4 * second, 0, forever, false, apierror.Timeout, 4*second + replyGracePeriod},
		"slow start, then a stream":      {0, 0, 30 * second, forever, false, "", 10 * time.Minute},
		"output is blocked":              {3 * second, 3 * second, 0, forever, true, "", 10 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				startTime := time.Now()
				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
				defer cancel()
				w := &watchdog{
					getTimeouts: func() (time.Duration, time.Duration) { return testCase.callerTimeout, testCase.supervisorTimeout },
					ping: func(ctx context.Context) error {
						if time.Since(startTime) < testCase.listensAfter {
							return errors.New("connection refused")
						}
						if time.Since(startTime) >= testCase.suspendedAfter {
							<-ctx.Done()
						}
						return ctx.Err()
					},
				}
				w.isPrinting.Store(testCase.isPrinting)
				code, _ := w.waitForFailure(ctx)
				elapsed := time.Since(startTime)
				if code != testCase.expectedCode || elapsed < testCase.minElapsed || elapsed > testCase.minElapsed+second {
					t.Errorf("waitForFailure() returned code %q after %s, expected code %q after %s", code, elapsed, testCase.expectedCode, testCase.minElapsed)
				}
			})
		})
	}
}
