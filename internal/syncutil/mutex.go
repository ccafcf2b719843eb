// Package syncutil provides synchronization primitives that the standard library lacks.
package syncutil

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Mutex is a lock whose acquisition can be canceled, for critical sections that do I/O. The zero value is unlocked.
type Mutex struct {
	once      sync.Once
	semaphore *semaphore.Weighted
}

func (m *Mutex) getSemaphore() *semaphore.Weighted {
	m.once.Do(func() { m.semaphore = semaphore.NewWeighted(1) })
	return m.semaphore
}

// Lock acquires the lock, or returns ctx's error.
func (m *Mutex) Lock(ctx context.Context) error { return m.getSemaphore().Acquire(ctx, 1) }

// TryLock acquires the lock if it is free, and reports whether it did.
func (m *Mutex) TryLock() bool { return m.getSemaphore().TryAcquire(1) }

// Unlock releases the lock.
func (m *Mutex) Unlock() { m.semaphore.Release(1) }
