//go:build !linux

package locks

import "context"

// waitForExitEvent returns immediately, so that WaitForExit polls.
func (Identity) waitForExitEvent(context.Context) {}
