// Package locks provides the primitives of ownership: file locks, atomic JSON records, process identities, and process
// trees that outlive the process that spawned them.
package locks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrLocked is returned by TryLock if another owner has the lock.
var ErrLocked = errors.New("the lock is already acquired")

// Lock is an acquired file lock, which the OS releases when the process exits. Keep a reference until Unlock, because
// garbage collection would close the file.
type Lock struct{ file *flock.Flock }

// TryLock acquires the lock at path without blocking. The file is never deleted, because a second owner could then
// lock a new file at the same path.
func TryLock(path string) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file := flock.New(path)
	isAcquired, err := file.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	if !isAcquired {
		return nil, ErrLocked
	}
	return &Lock{file}, nil
}

// Unlock releases the lock.
func (l *Lock) Unlock() error { return l.file.Unlock() }
