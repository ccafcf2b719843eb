package syncutil

import (
	"context"
	"time"
)

// Sleep blocks for duration. If ctx is canceled first, it returns the cause.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
