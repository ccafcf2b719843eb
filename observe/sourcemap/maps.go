// Package sourcemap converts between positions in a runtime's scripts and locations in the project's source files.
//
// Metro maps only the bundle that it would build now, and one edit shifts every later module. A bundle's map is
// therefore read as soon as an app has loaded it, and stored on disk for that run. No map is retained in memory.
package sourcemap

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/lifecycle/metro"
	"rnws/observe/inject"
	"rnws/observe/jsruntime"
)

// Maps owns the Symbolicator and the job queue of each bundle run of a project's apps.
type Maps struct {
	root, directory string
	getMetro        func() metro.Client
	ctx             context.Context
	cancel          context.CancelFunc
	workers         panics.Group
	changed         syncutil.Signal // signaled when a run is added or a queue has drained

	mu     sync.Mutex // guards the fields below
	runs   map[string]*bundleRun
	queues map[string][]Job
}

// bundleRun is one run of a bundle. It is retained after its end, since its last events can arrive later.
type bundleRun struct {
	symbolicator  *Symbolicator
	hasBundleInfo bool // the app has reported its bundle and its start time
	endTime       time.Time
}

// Open stores the source maps of the project at root in directory. getMetro returns the project's Metro, for a run
// that ends before rnws attaches to it.
func Open(root, directory string, getMetro func() metro.Client) *Maps {
	m := &Maps{root: root, directory: directory, getMetro: getMetro, runs: map[string]*bundleRun{}, queues: map[string][]Job{}}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	return m
}

// Close cancels the fetches and waits for the queued jobs. The maps remain on disk, because an app can outlive the
// supervisor.
func (m *Maps) Close() {
	m.mu.Lock() // prevents Enqueue from starting a worker after the cancellation
	m.cancel()
	m.mu.Unlock()
	m.workers.Wait()
}

func (m *Maps) newSymbolicator(runID string, client metro.Client, startTime time.Time) *Symbolicator {
	directoryName := fmt.Sprintf("%.12x", sha256.Sum256([]byte(runID))) // runID is hashed, because the app controls its value
	return &Symbolicator{metro: client, root: m.root, ctx: m.ctx, directory: filepath.Join(m.directory, directoryName), loadTime: startTime}
}

// getActiveSymbolicator returns nil unless the run is in progress and has reported its bundle. The caller holds m.mu.
func (m *Maps) getActiveSymbolicator(runID string) *Symbolicator {
	if run := m.runs[runID]; run != nil && run.hasBundleInfo && run.endTime.IsZero() {
		return run.symbolicator
	}
	return nil
}

// GetSymbolicator returns the Symbolicator of app's bundle run. It calls the app only once per run.
func (m *Maps) GetSymbolicator(ctx context.Context, app *jsruntime.Client) (*Symbolicator, error) {
	runID, err := app.WaitForRunID(ctx)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	symbolicator := m.getActiveSymbolicator(runID)
	m.mu.Unlock()
	if symbolicator != nil {
		return symbolicator, nil
	}

	bundle, err := inject.GetBundleInfo(ctx, app)
	if err != nil {
		return nil, err
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	symbolicator = m.getActiveSymbolicator(runID)
	if symbolicator != nil {
		return symbolicator, nil
	}
	symbolicator = m.newSymbolicator(runID, app.Metro(), time.Now().Add(-time.Duration(bundle.AgeMs*float64(time.Millisecond))))
	_, symbolicator.entryStack = ParseStack(bundle.Stack)
	symbolicator.snapshotID = bundle.SnapshotID
	m.runs[runID] = &bundleRun{symbolicator: symbolicator, hasBundleInfo: true}
	m.changed.Broadcast()
	m.removeEndedRuns()
	return symbolicator, nil
}

// PrefetchBundleMap reads the source map of app's bundle, and is called at the start of each run. To build that map, a
// Metro without the preload processes all file changes that it has detected, in a graph separate from the app's.
func (m *Maps) PrefetchBundleMap(ctx context.Context, app *jsruntime.Client) error {
	symbolicator, err := m.GetSymbolicator(ctx, app)
	if err != nil {
		return err
	}
	// Once the app has registered for Fast Refresh, the map's build also includes the changes in its initial update.
	if err = inject.WaitForRefreshRegistration(ctx, app); err == nil {
		_, err = symbolicator.Resolve(ctx, symbolicator.entryStack)
	}
	return err
}

// HandleRun tracks a bundle run from its attach to its end. It is one of jsruntime.Hooks.RunHandlers.
func (m *Maps) HandleRun(ctx context.Context, app *jsruntime.Client) {
	runID, _ := app.WaitForRunID(ctx) // cannot fail: a run handler's client is pinned
	attachTime := time.Now()
	if _, err := m.GetSymbolicator(ctx, app); err != nil { // the app has paused, reloaded or exited
		m.mu.Lock()
		if m.runs[runID] == nil {
			m.runs[runID] = &bundleRun{symbolicator: m.newSymbolicator(runID, app.Metro(), attachTime)}
			m.removeEndedRuns()
		}
		m.runs[runID].endTime = time.Time{} // rnws may have reconnected to this run
		m.mu.Unlock()
		m.changed.Broadcast()
	}
	<-ctx.Done()
	m.mu.Lock()
	defer m.mu.Unlock()
	if run := m.runs[runID]; run != nil {
		run.endTime = time.Now()
	}
}

// removeEndedRuns deletes the maps of ended runs. It retains the latest few, because rnws may only have lost its
// connection to them. The caller holds m.mu.
func (m *Maps) removeEndedRuns() {
	const retainedRunCount, endedRunTTL = 2, time.Minute
	activeDirectories := map[string]bool{}
	for runID, run := range m.runs {
		if run.endTime.IsZero() || len(m.queues[runID]) > 0 {
			activeDirectories[run.symbolicator.directory] = true
		} else if time.Since(run.endTime) > endedRunTTL {
			delete(m.runs, runID)
		}
	}
	modTimes := map[string]time.Time{}
	entries, _ := os.ReadDir(m.directory) // the directory does not exist before the first run
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !activeDirectories[filepath.Join(m.directory, entry.Name())] {
			modTimes[entry.Name()] = info.ModTime()
		}
	}
	endedDirectories := slices.SortedFunc(maps.Keys(modTimes), func(a, b string) int { return modTimes[b].Compare(modTimes[a]) })
	for _, directoryName := range endedDirectories[min(retainedRunCount, len(endedDirectories)):] {
		_ = os.RemoveAll(filepath.Join(m.directory, directoryName)) // on error, the next call retries the deletion
	}
}

// NewTemporarySymbolicator returns a Symbolicator for a run that has just started and cannot be called yet. discard
// deletes its maps.
func (m *Maps) NewTemporarySymbolicator(app *jsruntime.Client) (symbolicator *Symbolicator, discard func()) {
	id := rand.Text()
	symbolicator = m.newSymbolicator(id, app.Metro(), time.Now())
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runs[id] = &bundleRun{symbolicator: symbolicator}
	return symbolicator, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.runs, id)
		_ = os.RemoveAll(symbolicator.directory) // on error, removeEndedRuns retries the deletion
	}
}
