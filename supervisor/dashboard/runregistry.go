package dashboard

import (
	"context"
	"slices"
	"sync"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/panics"
	"rnws/supervisor/api"
)

// ErrAlreadyRunning means that a page tried to start a flow or the suite during its run.
var ErrAlreadyRunning = apierror.Define("FLOW_ALREADY_RUNNING", "The dashboard cannot start a flow or the suite while it is running.", "wait until that run has ended, or cancel it")

const (
	maxRetainedRuns = 100
	maxMilestones   = 200
)

// runStatus is what a page shows of a run. It has no parameter values, and the executor has redacted its text.
type runStatus struct {
	Flow       string     `json:"flow"` // empty for the suite
	StartTime  time.Time  `json:"startTime"`
	Milestones []string   `json:"milestones"`
	Progress   string     `json:"progress"`
	IsStopped  bool       `json:"stopped"`
	Result     *api.Frame `json:"result"` // nil until the run ends
}

type run struct {
	runStatus
	root   string
	cancel context.CancelFunc
}

// runRegistry owns the runs that pages have started, so that a run outlives its page and the dashboard's server. It
// retains the last run of each flow and suite. The zero value is ready to use.
type runRegistry struct {
	tasks panics.Group

	mu       sync.Mutex // guards the fields below, and the status of each run
	runs     []*run     // oldest first
	isClosed bool
}

// startRun calls execute in the background, unless flowID is already running in the project at root.
func (r *runRegistry) startRun(root, flowID string, execute func(context.Context, func(api.Frame) error) api.Frame) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	previousRun := r.findRunLocked(root, flowID)
	if r.isClosed {
		return api.ErrLost.New("the supervisor is shutting down").WithNext("rnws status")
	}
	if previousRun != nil && previousRun.Result == nil {
		return newRunningError(flowID)
	}
	r.runs = slices.DeleteFunc(r.runs, func(candidate *run) bool { return candidate == previousRun })
	oldestIndex := slices.IndexFunc(r.runs, func(candidate *run) bool { return candidate.Result != nil })
	if len(r.runs) >= maxRetainedRuns && oldestIndex >= 0 {
		r.runs = slices.Delete(r.runs, oldestIndex, oldestIndex+1)
	}

	ctx, cancel := context.WithCancel(context.Background())
	newRun := &run{runStatus: runStatus{Flow: flowID, StartTime: time.Now()}, root: root, cancel: cancel}
	r.runs = append(r.runs, newRun)
	r.tasks.Go(func() {
		defer cancel()
		lastFrame := execute(ctx, func(frame api.Frame) error {
			r.recordFrame(newRun, frame)
			return nil
		})
		r.recordFrame(newRun, lastFrame)
	})
	return nil
}

func (r *runRegistry) recordFrame(target *run, frame api.Frame) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case frame.IsLast:
		target.Result = &frame
		target.Milestones = nil
		target.Progress = ""
	case frame.IsMilestone:
		// Concat copies, because listRuns has returned the previous slice.
		target.Milestones = slices.Concat(target.Milestones[max(0, len(target.Milestones)-maxMilestones+1):], []string{frame.Progress})
		target.Progress = ""
	default:
		target.Progress = frame.Progress
	}
}

func (r *runRegistry) findRunLocked(root, flowID string) *run {
	for _, candidate := range r.runs {
		if candidate.root == root && candidate.Flow == flowID {
			return candidate
		}
	}
	return nil
}

// stopRun interrupts a run. A suite still stores the results that it has.
func (r *runRegistry) stopRun(root, flowID string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	target := r.findRunLocked(root, flowID)
	if target != nil && target.Result == nil {
		target.IsStopped = true
		target.cancel()
	}
}

func (r *runRegistry) listRuns(root string) []runStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	statuses := []runStatus{}
	for _, candidate := range r.runs {
		if candidate.root == root {
			statuses = append(statuses, candidate.runStatus)
		}
	}
	return statuses
}

// close interrupts all runs, and waits until they have stored their results.
func (r *runRegistry) close() {
	r.mu.Lock()
	r.isClosed = true
	for _, activeRun := range r.runs {
		activeRun.cancel()
	}
	r.mu.Unlock()
	r.tasks.Wait()
}
