package project

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/lifecycle"
	"rnws/lifecycle/portholder"
	"rnws/locks"
	"rnws/observe/timeline"
	"rnws/workspace"
)

// suspensionRecord is the content of suspended.json, from which the next supervisor holds the port again. It never
// contains the environment.
type suspensionRecord struct {
	Root   string    `json:"root"`
	Port   int       `json:"port"`
	LAN    bool      `json:"lan"`
	Since  time.Time `json:"since"`
	Reason string    `json:"reason"`
	// CanHandOver is set if the last Metro listened through the preload, so that the next one can take the held socket.
	CanHandOver bool              `json:"canHandOver"`
	Devices     []suspendedDevice `json:"devices"`

	// These are the explicit options of the last start.
	RequestedPort  int                      `json:"requestedPort"`
	WatchFolders   []string                 `json:"watchFolders"`
	PackageManager workspace.PackageManager `json:"packageManager"`
	StopWhenIdle   bool                     `json:"stopWhenIdle"`
}

func getSuspensionPath(stateDir string) string { return filepath.Join(stateDir, "suspended.json") }

// readActiveRoot returns the root of the project in stateDir if it has a Metro or is suspended.
func readActiveRoot(stateDir string) (root string, ok bool) {
	if root, ok := lifecycle.ReadRecordedRoot(stateDir); ok {
		return root, true
	}
	record, err := locks.ReadRecord[suspensionRecord](getSuspensionPath(stateDir))
	return record.Root, err == nil && record.Root != ""
}

// suspension is a project's state for suspend and wake. lifecycle.Metro is stopped while the project is suspended.
type suspension struct {
	holder *portholder.Holder
	ctx    context.Context // canceled when the project closes
	cancel context.CancelFunc
	tasks  panics.Group

	// transitionMu is held throughout a suspend, for the end of a suspension, and to begin a wake or a start.
	transitionMu syncutil.Mutex

	mu sync.Mutex // guards suspensionState
	suspensionState
}

type suspensionState struct {
	record     *suspensionRecord // set from the beginning of a suspend until a wake has started Metro
	wake       *wakeAttempt      // set until the wake has launched the apps
	environ    []string          // the environment of the last start; nil if an earlier supervisor made it
	startCount int               // calls of StartMetro and RestartMetro in progress

	// needsCleanup is set for an earlier supervisor's record, because that supervisor may have exited before it had
	// stopped the services and devices.
	needsCleanup bool

	holdErr      error // why the port is not held
	wakeErr      error // why the last wake failed
	wakeFailTime time.Time
}

func (s *suspension) getState() suspensionState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.suspensionState
}

func (s *suspension) updateState(update func(*suspensionState)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	update(&s.suspensionState)
}

// openSuspension holds the port again if an earlier supervisor suspended the project.
func (p *Project) openSuspension() {
	s := &p.suspension
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.holder = portholder.New(p.info.Root, p.stateDir, p.resolveMetroForRequest)

	record, err := locks.ReadRecord[suspensionRecord](getSuspensionPath(p.stateDir))
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil || record.Root != p.info.Root || record.Port == 0:
		p.Timeline.Append(timeline.NewNote(timeline.Warn, "removed an invalid suspension record, so the project is stopped: rnws up"))
		p.clearSuspension()
	case isMetroActive(p.Metro.Status()): // the supervisor exited during a suspend or a wake
		p.clearSuspension()
	default:
		s.updateState(func(state *suspensionState) { state.record, state.needsCleanup = &record, true })
		p.holdPort()
	}
}

// closeSuspension frees the port and retains the record.
func (p *Project) closeSuspension() {
	s := &p.suspension
	s.cancel()
	_ = s.transitionMu.Lock(context.Background()) // cannot fail; no task starts after this
	s.transitionMu.Unlock()
	s.tasks.Wait()
	s.holder.Close()
}

// holdPort listens on the port of the suspended project. The sweep repeats it after a failure.
func (p *Project) holdPort() {
	s := &p.suspension
	previousState := s.getState()
	err := s.holder.Hold(previousState.record.Port, previousState.record.LAN)
	s.updateState(func(state *suspensionState) { state.holdErr = err })
	if err != nil && previousState.holdErr == nil {
		p.Timeline.Append(timeline.NewNote(timeline.Warn, "the port of the suspended project is not held: %v", err))
	}
}

// clearSuspension frees the port and removes the record.
func (p *Project) clearSuspension() {
	p.suspension.holder.Release()
	if err := locks.RemoveFile(getSuspensionPath(p.stateDir)); err != nil {
		p.Timeline.Append(timeline.NewNote(timeline.Error, "cannot remove the suspension record: %v", err))
	}
	p.suspension.updateState(func(state *suspensionState) {
		state.record, state.holdErr, state.wakeErr = nil, nil, nil
		state.needsCleanup = false
	})
}

// endSuspension cancels a wake, and leaves the project not suspended. It returns the record of the suspension that it
// ended, or nil. The caller holds transitionMu.
func (p *Project) endSuspension() *suspensionRecord {
	attempt := p.suspension.getState().wake
	if attempt != nil {
		attempt.cancel()
		<-attempt.done
	}
	record := p.suspension.getState().record
	if record != nil {
		p.clearSuspension()
	}
	return record
}

// endSuspensionIfExternal ends a suspension if a user has started the project's Metro on another port.
func (p *Project) endSuspensionIfExternal(ctx context.Context) {
	if !p.IsSuspended() || p.Metro.Status().Owner != lifecycle.OwnerExternal || p.suspension.transitionMu.Lock(ctx) != nil {
		return
	}
	defer p.suspension.transitionMu.Unlock()
	if p.suspension.getState().wake == nil { // a wake ends the suspension itself
		p.endSuspension()
	}
}

// IsSuspended reports whether the project is suspended, or is between that state and a ready Metro.
func (p *Project) IsSuspended() bool { return p.suspension.getState().record != nil }

// Status returns the status of the project's Metro, with lifecycle.StateSuspended for a suspended project.
func (p *Project) Status() lifecycle.Status {
	state := p.suspension.getState()
	status := p.Metro.Status()
	if state.record == nil || isMetroActive(status) {
		return status
	}
	status = lifecycle.Status{
		State: lifecycle.StateStarting, Port: state.record.Port, Owner: lifecycle.OwnerRnws, LAN: state.record.LAN,
		StopWhenIdle: state.record.StopWhenIdle, Since: state.record.Since,
	}
	if state.wake == nil {
		status.State = lifecycle.StateSuspended
		status.Reason = state.record.Reason + "\n" + state.describeWakeCondition()
	}
	return status
}

func (s suspensionState) describeWakeCondition() string {
	switch {
	case s.holdErr != nil:
		return "only a command wakes it, because " + s.holdErr.Error() + ": rnws up"
	case s.environ == nil:
		return "only a command wakes it, because the supervisor has restarted and does not store Metro's environment: rnws up"
	case s.wakeErr != nil:
		return "the last wake failed: " + apierror.From(s.wakeErr).Message
	default:
		return "the next bundle request, or command that needs Metro, wakes it"
	}
}
