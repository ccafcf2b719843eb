// Package job runs background work that one call starts and another call finishes: video recordings and profiles.
package job

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"rnws/internal/panics"
)

// ErrAlreadyRunning is returned by Start while a job with the same key is running.
var ErrAlreadyRunning = errors.New("a job with this key is already running")

var errFinishRequested = errors.New("a caller finished the job")

// RunFunc performs a job until jobCtx is canceled. It calls onStart once, with the initial result.
type RunFunc[T any] func(jobCtx context.Context, onStart func(T)) (T, error)

// IsFinishRequested reports whether jobCtx was canceled by Finish, in which case a caller is waiting for the result.
func IsFinishRequested(jobCtx context.Context) bool {
	return errors.Is(context.Cause(jobCtx), errFinishRequested)
}

// Options identifies a job and its session. The job stops when Context is canceled or MaxDuration elapses.
type Options struct {
	Key         string // at most one job per key runs at a time
	Session     string
	Context     context.Context
	MaxDuration time.Duration
}

// Job is one execution of a RunFunc.
type Job[T any] struct {
	Options
	cancel                context.CancelCauseFunc
	startedCh, doneCh     chan struct{}
	initialResult, result T // written before startedCh and doneCh are closed, respectively
	err                   error
}

// Registry stores the latest job for each key. The zero value is ready to use.
type Registry[T any] struct {
	mu   sync.Mutex
	jobs []*Job[T] // jobs are sorted oldest first
}

// Start starts a job, or returns ErrAlreadyRunning. It calls prepare in the caller's goroutine.
func (r *Registry[T]) Start(options Options, prepare func() (RunFunc[T], error)) (*Job[T], error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.ContainsFunc(r.jobs, func(job *Job[T]) bool { return job.Key == options.Key && job.IsRunning() }) {
		return nil, ErrAlreadyRunning
	}
	run, err := prepare()
	if err != nil {
		return nil, err
	}
	jobCtx, cancel := context.WithCancelCause(options.Context)
	jobCtx, cancelTimeout := context.WithTimeout(jobCtx, options.MaxDuration)
	job := &Job[T]{Options: options, cancel: cancel, startedCh: make(chan struct{}), doneCh: make(chan struct{})}
	r.jobs = append(slices.DeleteFunc(r.jobs, func(previous *Job[T]) bool { return previous.Key == job.Key }), job)
	go func() {
		defer close(job.doneCh)
		defer cancel(nil)
		defer cancelTimeout()
		job.err = panics.Try(func() (err error) {
			job.result, err = run(jobCtx, func(initialResult T) {
				job.initialResult = initialResult
				close(job.startedCh)
			})
			return err
		})
	}()
	return job, nil
}

// Find returns the jobs that have one of keys, oldest first.
func (r *Registry[T]) Find(keys ...string) []*Job[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.jobs), func(job *Job[T]) bool { return !slices.Contains(keys, job.Key) })
}

// HasRunningJob reports whether any job is running.
func (r *Registry[T]) HasRunningJob() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.jobs, (*Job[T]).IsRunning)
}

// Close cancels all jobs and waits for them to return.
func (r *Registry[T]) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, job := range r.jobs {
		job.cancel(nil)
		<-job.doneCh
	}
}

// IsRunning reports whether the job's RunFunc has not returned yet.
func (j *Job[T]) IsRunning() bool {
	select {
	case <-j.doneCh:
		return false
	default:
		return true
	}
}

// Wait returns the initial result once the job has started. If duration is not 0, it instead lets the job run for
// duration and returns the result of Finish.
func (j *Job[T]) Wait(ctx context.Context, duration time.Duration) (T, error) {
	select {
	case <-j.startedCh:
		if duration == 0 {
			return j.initialResult, nil
		}
		select {
		case <-time.After(duration):
		case <-j.doneCh:
		case <-ctx.Done():
		}
	case <-j.doneCh:
	case <-ctx.Done():
	}
	return j.Finish(ctx)
}

// Finish stops the job and returns its result. It also returns the result of a job that has already stopped.
func (j *Job[T]) Finish(ctx context.Context) (result T, err error) {
	if ctx.Err() == nil {
		j.cancel(errFinishRequested)
	}
	j.cancel(nil)
	select {
	case <-j.doneCh:
		return j.result, j.err
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}
