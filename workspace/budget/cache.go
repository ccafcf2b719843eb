// Package budget shares the machine's resources among projects: the slots for native builds, and the disk space of the
// state directory.
package budget

import (
	"context"
	"errors"
	"time"
)

// ErrInUse is returned by Entry.Evict for an entry that is being read or written.
var ErrInUse = errors.New("the entry is in use")

// Entry is a file or directory in the state directory that may be removed to enforce the size limit.
type Entry struct {
	Path        string
	Description string // a noun phrase, such as "the Android build 3f9a1c"
	ProjectRoot string // the project whose timeline records the eviction; empty if the entry belongs to none
	LastUseTime time.Time

	// Evict removes Path, or returns ErrInUse. It must be safe to call while other calls use the entry.
	Evict func(context.Context) error
}
