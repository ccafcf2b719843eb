// Package panics recovers panics, so that one goroutine cannot crash the supervisor, which serves every project.
package panics

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/syncutil"
)

const restartDelay = time.Second

// Try returns f's error. If f panics, Try logs the stack and returns an INTERNAL error.
func Try(f func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case forwardedPanic:
			err = cause.error
		default:
			slog.Error("panic", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			err = apierror.Internal.New("rnws failed unexpectedly at %s: %v", locatePanic(), cause).WithNext("report this error and attach supervisor.log from rnws's state directory")
		}
	}()
	return f()
}

// locatePanic returns the source position of the innermost function of rnws below the current panic. On a full disk,
// the logged stack is lost.
func locatePanic() string {
	for skip := 2; ; skip++ { // 1 is the deferred function of Try
		pc, file, line, ok := runtime.Caller(skip)
		if !ok || strings.HasPrefix(runtime.FuncForPC(pc).Name(), "rnws/") {
			return fmt.Sprintf("%s/%s:%d", path.Base(path.Dir(file)), path.Base(file), line)
		}
	}
}

// Catch is Try for a function without a result.
func Catch(f func()) error {
	return Try(func() error {
		f()
		return nil
	})
}

// Wrap returns a function that calls f through Try, for an errgroup.Group.
func Wrap(f func() error) func() error { return func() error { return Try(f) } }

// Go runs f in a goroutine. A panic is logged, and ends only f.
func Go(f func()) {
	go func() { _ = Catch(f) }()
}

// Restart runs loop, and runs it again after each panic until ctx ends.
func Restart(ctx context.Context, loop func()) {
	for Catch(loop) != nil {
		if syncutil.Sleep(ctx, restartDelay) != nil {
			return
		}
	}
}

// Group is a sync.WaitGroup for background tasks. A panic is logged, and ends only its task.
type Group struct {
	OnPanic func(error) // may be nil

	tasks sync.WaitGroup
}

// Go runs task in a goroutine.
func (g *Group) Go(task func()) {
	g.tasks.Go(func() {
		if err := Catch(task); err != nil && g.OnPanic != nil {
			g.OnPanic(err)
		}
	})
}

// Wait returns once every task has ended.
func (g *Group) Wait() { g.tasks.Wait() }

// FanOut is a sync.WaitGroup for tasks that compute one result. Wait rethrows a task's panic, so that a partial result
// is never used.
type FanOut struct {
	tasks      sync.WaitGroup
	firstPanic atomic.Pointer[forwardedPanic]
}

// forwardedPanic is the value with which Wait panics. The original panic has already been logged.
type forwardedPanic struct{ error }

// Go runs task in a goroutine.
func (f *FanOut) Go(task func()) {
	f.tasks.Go(func() {
		if err := Catch(task); err != nil {
			f.firstPanic.CompareAndSwap(nil, &forwardedPanic{err})
		}
	})
}

// Wait blocks until every task has returned, and then panics if any task panicked.
func (f *FanOut) Wait() {
	f.tasks.Wait()
	firstPanic := f.firstPanic.Load()
	if firstPanic != nil {
		panic(*firstPanic)
	}
}
