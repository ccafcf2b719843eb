package locks

import (
	"context"
	"time"

	"rnws/internal/syncutil"
)

// ExitPollInterval is how often WaitForExit checks a process whose exit the OS does not report.
const ExitPollInterval = time.Second

// WaitForExit blocks until the process with this identity has exited or ctx is canceled. It need not be a child.
func (id Identity) WaitForExit(ctx context.Context) {
	id.waitForExitEvent(ctx)
	for ctx.Err() == nil && id.IsAlive() {
		select {
		case <-ctx.Done():
		case <-syncutil.AfterAligned(ExitPollInterval):
		}
	}
}
