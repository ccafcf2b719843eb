package syncutil

import "time"

// AfterAligned returns a channel that receives at the next multiple of interval on the wall clock. Idle polls use it
// with intervals that are whole seconds, so that all of them share one wake-up of the process.
func AfterAligned(interval time.Duration) <-chan time.Time {
	return time.After(time.Until(time.Now().Truncate(interval).Add(interval)))
}
