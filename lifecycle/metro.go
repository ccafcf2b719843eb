package lifecycle

import (
	"context"
	"time"

	"rnws/lifecycle/launch"
	"rnws/lifecycle/ports"
)

// metroProbeTimeout is the timeout of a /status request to Metro, whose event loop a build can block for seconds.
const metroProbeTimeout = 10 * time.Second

// Metro is the state machine of one project's Metro, across any number of starts.
type Metro struct {
	managedProcess

	excludedListeners []ports.Listener // listeners verified not to be this project's Metro; guarded like child
}

// New returns the state machine for the project at root, with its state in stateDir. It adopts or cleans up the
// process that an earlier supervisor recorded there.
func New(root, stateDir string, allocator *ports.Allocator, recorder Recorder) *Metro {
	m := &Metro{}
	m.managedProcess = managedProcess{
		processSpec: processSpec{
			label: "Metro", title: "the Metro of " + root, logSource: "metro", startErrorCode: ErrStartFailed, stopErrorCode: ErrStopFailed,
			root: root, stateDir: stateDir, recordPath: getRecordPath(stateDir), portKey: root,
		},
		program: m, allocator: allocator, recorder: recorder,
	}
	m.adoptRecordedProcess()
	return m
}

// startMonitor is runMonitor for plan. A nil plan means that Metro cannot be restarted: it is external, or it was
// adopted and the caller's environment is unavailable.
func (m *Metro) startMonitor(plan *launch.Plan, attempt *startAttempt) {
	if plan == nil {
		m.runMonitor(nil, attempt)
		return
	}
	restartPlan := *plan
	restartPlan.Install = false
	restartPlan.ResetCache = false
	m.runMonitor(&launcher{
		start: func(ctx context.Context, attempt *startAttempt) error { return m.launchMetro(ctx, plan, attempt) },
		restart: func(ctx context.Context, attempt *startAttempt) error {
			return m.launchMetro(ctx, &restartPlan, attempt)
		},
		onReady: func(ctx context.Context) { m.warmUpBundle(ctx, plan) },
	}, attempt)
}

func (*Metro) isRunning(record ownershipRecord) bool { return record.isServerRunning() }

// Verify checks that the recorded process is running and responds as this project's Metro.
func (m *Metro) Verify(ctx context.Context) error {
	record := m.getRecord()
	state := m.Status().State
	if state != StateReady {
		return ErrNotRunning.New("the Metro of %s is not ready: its state is %s", m.root, state).WithNext("rnws up")
	}
	if err := m.CheckNotSuspended(); err != nil {
		return err
	}
	probeCtx, cancel := context.WithTimeout(ctx, metroProbeTimeout)
	defer cancel()
	owner, err := probeStatus(probeCtx, ports.Listener{Identity: record.Server, Port: record.Port}, record.Addr, m.root)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !record.isServerRunning() || err != nil && ports.FindListeningAddr(record.Port) == "":
		return ErrNotRunning.New("the Metro of %s on port %d has exited", m.root, record.Port).WithNext("rnws up")
	case err != nil:
		return ErrNotResponding.New("the Metro of %s does not respond on port %d: %w", m.root, record.Port, err).WithNext("rnws restart")
	case !owner.isMetro || owner.root != m.root && owner.root != "":
		return ErrNotResponding.New("port %d no longer responds as the Metro of %s", record.Port, m.root).WithNext("rnws down, then rnws up")
	}
	return nil
}

// CheckNotSuspended fails if Metro's process is stopped by a signal.
func (m *Metro) CheckNotSuspended() error {
	record := m.getRecord()
	if !record.Server.IsSuspended() {
		return nil
	}
	return ErrNotResponding.New("the Metro of %s (pid %d) is suspended, so rnws cannot observe its apps", m.root, record.Server.PID).
		WithDetail("pid", record.Server.PID).WithNext("kill -CONT %d, or rnws restart", record.Server.PID)
}
