package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/lifecycle/ports"
	"rnws/lifecycle/process"
	"rnws/lifecycle/tail"
	"rnws/locks"
)

// program is the part of a managedProcess that differs between Metro and a service.
type program interface {
	// waitUntilReady waits for the spawned process and sets StateReady. On failure it stops the process tree.
	waitUntilReady(ctx context.Context) error
	// isRunning reports whether the process of record, which has been ready, is still running.
	isRunning(record ownershipRecord) bool
	// stopProcesses returns once nothing that the start command created is running.
	stopProcesses(options StopOptions) (steps []string, err error)
}

// processSpec contains the names and paths of a managedProcess.
type processSpec struct {
	label     string // names the process in the project's timeline, as in "Metro"
	title     string // names the process in errors, as in "the Metro of /src/app"
	logSource string // the timeline source of its output

	startErrorCode, stopErrorCode apierror.Code

	root       string
	stateDir   string // contains the output files
	recordPath string
	portKey    string // identifies the process to the allocator
}

// managedProcess is the state machine that Metro and each service share. It spawns a process tree with an ownership
// record, follows its output, waits until it is ready, restarts it after a crash, adopts it and stops it.
//
// Operations that change the state are serialized by operationMu. Between operations, a monitor goroutine starts,
// watches and restarts the process; an operation stops the monitor before it changes anything. Lock order:
// operationMu, recordFileMu, mu.
type managedProcess struct {
	processSpec
	program   program
	allocator *ports.Allocator
	recorder  Recorder

	operationMu syncutil.Mutex
	monitor     *monitor // guarded by operationMu
	isClosed    bool     // guarded by operationMu

	child *process.Child // belongs to the monitor goroutine while it runs, and otherwise to the holder of operationMu

	recordFileMu sync.Mutex // serializes writes of the record file
	mu           sync.Mutex // guards the fields below
	record       ownershipRecord
	status       Status        // contains only the fields that are not in record
	attempt      *startAttempt // the most recent start attempt
}

// Status returns the current status without any I/O.
func (m *managedProcess) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	status := m.status
	record := m.record
	if status.State.isInactive() {
		return status
	}
	status.Port = record.Port
	status.Owner = record.Owner
	status.Instance = record.Instance
	status.LAN = record.LAN
	status.StopWhenIdle = record.StopWhenIdle
	status.PID = cmp.Or(record.Server.PID, record.Claim.Leader.PID)
	if record.Port != 0 {
		status.Addr = cmp.Or(record.Addr, net.JoinHostPort("127.0.0.1", strconv.Itoa(record.Port)))
	}
	return status
}

// Close stops all goroutines. The process continues to run, so that the next supervisor can adopt it.
func (m *managedProcess) Close() {
	if m.beginOperation(context.Background()) != nil {
		return
	}
	defer m.endOperation()
	m.isClosed = true
	m.stopMonitor()
	if m.child != nil {
		m.child.Output.Close()
	}
}

func (m *managedProcess) beginOperation(ctx context.Context) error {
	return lockUnlessClosed(ctx, &m.operationMu, &m.isClosed)
}

// lockUnlessClosed acquires lock, which guards isClosed, unless isClosed is set.
func lockUnlessClosed(ctx context.Context, lock *syncutil.Mutex, isClosed *bool) error {
	if err := lock.Lock(ctx); err != nil {
		return err
	}
	if *isClosed {
		lock.Unlock()
		return apierror.Canceled.New("the supervisor is exiting").WithNext("run the command again")
	}
	return nil
}

func (m *managedProcess) endOperation() { m.operationMu.Unlock() }

// isInactive reports whether no process is starting, running or stopping.
func (s State) isInactive() bool { return s == StateStopped || s == StateCrashed }

func (m *managedProcess) setState(state State, reason string) {
	record := m.getRecord()
	lanURL := ""
	transitionTime := time.Now()
	if state == StateReady {
		transitionTime = record.ReadyTime
		lanURL = record.getLANURL()
	}
	if state.isInactive() {
		m.allocator.Release(m.portKey)
	}
	m.mu.Lock()
	m.status.State = state
	m.status.Reason = reason
	m.status.Since = transitionTime
	m.status.LANURL = lanURL
	m.mu.Unlock()
	m.recorder.OnStatusChange()
}

func (m *managedProcess) logEvent(level, format string, args ...any) {
	m.recorder.RecordMessage(level, fmt.Sprintf(format, args...))
}

// beginAttempt replaces the record and sets StateStarting. The caller then starts the monitor with the result.
func (m *managedProcess) beginAttempt(record ownershipRecord) *startAttempt {
	attempt := newStartAttempt()
	m.mu.Lock()
	m.attempt = attempt
	m.status.Restarts = 0
	m.record = record
	m.mu.Unlock()
	m.setState(StateStarting, "")
	return attempt
}

// getStateAndAttempt returns the state together with the most recent start attempt, which may be nil.
func (m *managedProcess) getStateAndAttempt() (State, *startAttempt) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.status.State, m.attempt
}

// spawnTree starts cmd as the process tree. The ownership record is written before the process starts.
func (m *managedProcess) spawnTree(cmd *exec.Cmd, updateRecord func(*ownershipRecord)) error {
	tree, err := locks.Spawn(cmd, locks.Spec{
		Stdout:         tail.GetPath(m.stateDir, "stdout"),
		Stderr:         tail.GetPath(m.stateDir, "stderr"),
		SharedPrograms: process.ListSharedPrograms(cmd.Env),
		SaveClaim: func(claim locks.Claim) error {
			return m.updateRecord(func(record *ownershipRecord) {
				record.Claim = claim
				record.Instance = claim.Token
				updateRecord(record)
			})
		},
	})
	if err != nil {
		return m.startErrorCode.New("cannot run %s in %s: %w", filepath.Base(cmd.Path), cmd.Dir, errors.Join(err, m.clearOwnership()))
	}
	m.child = process.NewChild(tree, m.stateDir, m.getRecord().Instance, m.recorder)
	m.recorder.OnStatusChange()
	return nil
}
