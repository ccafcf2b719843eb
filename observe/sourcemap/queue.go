package sourcemap

import (
	"context"
	"time"
)

// MaxQueuedJobs limits the jobs that wait for one bundle run's source map.
const MaxQueuedJobs = 500

// attachTimeout is how long jobs wait for a run to report its bundle. A run that crashed at startup never does.
const attachTimeout = 3 * time.Second

// Job maps positions of one bundle run. Its context outlives the run.
type Job func(context.Context, *Symbolicator)

// Enqueue runs job with the Symbolicator of the bundle run runID, after that run's earlier jobs,
// even if the run has ended. It returns false if MaxQueuedJobs are waiting.
func (m *Maps) Enqueue(runID string, job Job) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	jobs := m.queues[runID]
	if len(jobs) >= MaxQueuedJobs || m.ctx.Err() != nil {
		return false
	}
	m.queues[runID] = append(jobs, job)
	if len(jobs) == 0 {
		m.workers.Go(func() { m.drainQueue(runID) })
	}
	return true
}

// drainQueue leaves each job in the queue while it runs, so that a run has at most one worker.
func (m *Maps) drainQueue(runID string) {
	symbolicator := m.waitForSymbolicator(runID)
	defer m.changed.Broadcast()
	m.mu.Lock()
	defer m.mu.Unlock()
	for len(m.queues[runID]) > 0 {
		job := m.queues[runID][0]
		m.mu.Unlock()
		job(m.ctx, symbolicator)
		m.mu.Lock()
		m.queues[runID] = m.queues[runID][1:]
	}
	delete(m.queues, runID)
}

func (m *Maps) waitForSymbolicator(runID string) *Symbolicator {
	startTime := time.Now()
	ctx, cancel := context.WithTimeout(m.ctx, attachTimeout)
	defer cancel()
	m.waitUntil(ctx, func() bool { return m.runs[runID] != nil })

	client := m.getMetro()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.runs[runID] == nil {
		m.runs[runID] = &bundleRun{symbolicator: m.newSymbolicator(runID, client, startTime), endTime: time.Now()}
		m.removeEndedRuns()
	}
	return m.runs[runID].symbolicator
}

// WaitUntilIdle returns once no job is queued, or when ctx ends.
func (m *Maps) WaitUntilIdle(ctx context.Context) {
	m.waitUntil(ctx, func() bool { return len(m.queues) == 0 })
}

// waitUntil evaluates isSatisfied under m.mu.
func (m *Maps) waitUntil(ctx context.Context, isSatisfied func() bool) {
	for ctx.Err() == nil {
		changed := m.changed.Next()
		m.mu.Lock()
		isDone := isSatisfied()
		m.mu.Unlock()
		if isDone {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
