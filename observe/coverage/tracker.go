// Package coverage records which functions of a project's changed files have run.
//
// Hermes has no coverage domain, so the preload inserts probes into the changed files of development bundles. The
// injected script sends each function's first execution as an event, which this package stores by source hash.
package coverage

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"rnws/devices"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/locks"
	"rnws/observe/inject"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
	"rnws/workspace"
)

const (
	// saveDelay batches the hits of one render into one write.
	saveDelay = time.Second

	maxFiles     = 5000
	maxVersions  = 100
	maxFunctions = 100_000
)

// version is one content of a file that an app has loaded with probes.
type version struct {
	Hash     string    `json:"hash"`
	LoadTime time.Time `json:"loadTime"`
	// EndsChange is true if the file was unchanged from the default base at some time after this version.
	EndsChange bool `json:"endsChange,omitempty"`
}

// fileHistory is the stored state of one module.
type fileHistory struct {
	Versions []version    `json:"versions"` // oldest first; never empty
	Executed map[int]bool `json:"executed"` // the outline indexes that have run in the last version
}

func (h *fileHistory) getLatest() *version { return &h.Versions[len(h.Versions)-1] }

// Tracker stores the hits of a project's runtimes.
type Tracker struct {
	project  workspace.Project
	stateDir string
	log      *timeline.Log

	ctx    context.Context // canceled by Close
	cancel context.CancelFunc
	tasks  panics.Group
	saveMu sync.Mutex // orders the writes of the file; acquired before mu

	mu              sync.Mutex              // guards the fields below
	files           map[string]*fileHistory // by module name; nil until loaded
	isSavePending   bool
	baseRefreshTime time.Time
	watchers        map[*Activity]devices.DeviceKey
}

// NewTracker returns the Tracker of project, which stores its data in stateDir.
func NewTracker(project workspace.Project, stateDir string, log *timeline.Log) *Tracker {
	ctx, cancel := context.WithCancel(context.Background())
	return &Tracker{project: project, stateDir: stateDir, log: log, ctx: ctx, cancel: cancel, watchers: map[*Activity]devices.DeviceKey{}}
}

// Close saves the pending hits.
func (t *Tracker) Close() {
	t.cancel()
	t.tasks.Wait()
}

// Directory returns the directory for data about executed code. It may not exist yet.
func (t *Tracker) Directory() string { return filepath.Join(t.stateDir, "coverage") }

func (t *Tracker) getHitsPath() string { return filepath.Join(t.Directory(), "hits.json") }

// loadLocked returns the histories. Those of a missing or corrupt file are empty, so their functions have not run.
func (t *Tracker) loadLocked() map[string]*fileHistory {
	if t.files == nil {
		t.files = map[string]*fileHistory{}
		storedFiles, _ := locks.ReadRecord[map[string]*fileHistory](t.getHitsPath())
		for name, history := range storedFiles {
			if history != nil && len(history.Versions) > 0 && history.Executed != nil {
				t.files[name] = history
			}
		}
	}
	return t.files
}

func (t *Tracker) scheduleSaveLocked() {
	if t.isSavePending {
		return
	}
	t.isSavePending = true
	t.tasks.Go(func() {
		_ = syncutil.Sleep(t.ctx, saveDelay) // Close ends the delay
		t.saveMu.Lock()
		defer t.saveMu.Unlock()
		t.mu.Lock()
		t.isSavePending = false
		content, _ := json.Marshal(t.files) // cannot fail: only strings, numbers and times
		t.mu.Unlock()
		if err := locks.WriteRecord(t.getHitsPath(), json.RawMessage(content)); err != nil {
			t.log.Append(timeline.NewGap("the executed functions cannot be saved: %v", err))
		}
	})
}

// ProcessEvent handles the script's hits and Fast Refresh events. It implements jsruntime.Hooks.ProcessEvent.
func (t *Tracker) ProcessEvent(event *timeline.Event) {
	var hit inject.Hit
	switch {
	case event.Kind == timeline.Hit && json.Unmarshal(event.Data, &hit) == nil:
		t.addHit(hit, event.Time)
	case event.Kind == timeline.Refresh:
		t.updateWatchers(event.DeviceKey(), func(activity *Activity) { activity.HasRefreshed = true })
	}
}

func (t *Tracker) addHit(hit inject.Hit, timestamp time.Time) {
	if hit.Index < 0 || hit.Index >= maxFunctions {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	files := t.loadLocked()
	history := files[hit.File]
	if history == nil {
		evictOldestFile(files)
		history = &fileHistory{}
		files[hit.File] = history
	}
	if len(history.Versions) == 0 || history.getLatest().Hash != hit.Hash {
		if hit.Index != TopLevel && len(history.Versions) > 0 {
			return // a timer or a listener of an earlier version
		}
		if len(history.Versions) == maxVersions {
			history.Versions = slices.Delete(history.Versions, 1, 2) // the first version dates the start of a change
		}
		history.Versions = append(history.Versions, version{Hash: hit.Hash, LoadTime: timestamp})
		history.Executed = map[int]bool{}
	}
	if !history.Executed[hit.Index] {
		history.Executed[hit.Index] = true
		t.scheduleSaveLocked()
	}
}

func evictOldestFile(files map[string]*fileHistory) {
	if len(files) >= maxFiles {
		delete(files, slices.MinFunc(slices.Collect(maps.Keys(files)), func(a, b string) int {
			return files[a].getLatest().LoadTime.Compare(files[b].getLatest().LoadTime)
		}))
	}
}

// FileStatus describes the execution of one content of a module.
type FileStatus struct {
	Executed map[int]bool // the outline indexes that have run since an app loaded the content
	LoadTime time.Time    // when an app loaded the content; zero if none has
	// ChangeTime is when an app first loaded any edit of the current change; zero if none has.
	ChangeTime time.Time
}

// GetStatus returns the status of the module name, whose content has hash now and has baseHash in the base.
func (t *Tracker) GetStatus(name, hash, baseHash string) (status FileStatus) {
	t.mu.Lock()
	defer t.mu.Unlock()
	history := t.loadLocked()[name]
	if history == nil {
		return status
	}
	earlierVersions := history.Versions
	if latest := history.getLatest(); latest.Hash == hash {
		status = FileStatus{Executed: maps.Clone(history.Executed), LoadTime: latest.LoadTime, ChangeTime: latest.LoadTime}
		earlierVersions = earlierVersions[:len(earlierVersions)-1]
	}
	for _, earlierVersion := range slices.Backward(earlierVersions) {
		if earlierVersion.EndsChange || earlierVersion.Hash == baseHash {
			break
		}
		status.ChangeTime = earlierVersion.LoadTime
	}
	return status
}

// Activity lists the events on a device that replace its running code.
type Activity struct {
	RunIDs       []string // the bundle runs that rnws has attached to
	HasRefreshed bool
}

// WatchDevice collects the Activity on device until stop is called.
func (t *Tracker) WatchDevice(device devices.DeviceKey) (stop func() Activity) {
	activity := &Activity{}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watchers[activity] = device
	return func() Activity {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.watchers, activity)
		return *activity
	}
}

func (t *Tracker) updateWatchers(device devices.DeviceKey, update func(*Activity)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for activity, watchedDevice := range t.watchers {
		if watchedDevice == device {
			update(activity)
		}
	}
}

// HandleRun notifies the watchers of app's device. It is one of jsruntime.Hooks.RunHandlers.
func (t *Tracker) HandleRun(ctx context.Context, app *jsruntime.Client) {
	runID, _ := app.WaitForRunID(ctx) // cannot fail: a run handler's client is pinned
	t.updateWatchers(app.Device().Key(), func(activity *Activity) { activity.RunIDs = append(activity.RunIDs, runID) })
	t.RefreshBase()
}
