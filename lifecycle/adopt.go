package lifecycle

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"rnws/lifecycle/process"
	"rnws/locks"
)

// adoptRecordedProcess initializes the status from the ownership record of an earlier supervisor, if there is one.
func (m *managedProcess) adoptRecordedProcess() {
	m.status = Status{State: StateStopped, Since: time.Now()}
	record, err := locks.ReadRecord[ownershipRecord](m.recordPath)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil || record.Root != m.root || record.Instance == "":
		m.logEvent("warn", "removed an invalid ownership record: %v", errors.Join(err, m.clearOwnership()))
	default:
		if record.RootID == "" {
			record.RootID = inferRootID(record)
		}
		m.record = record
		m.adoptProcess(record)
	}
}

// adoptProcess resumes monitoring the recorded process, or cleans up if it has exited. It sets status without
// notifying the recorder, because no caller has read an earlier status.
func (m *managedProcess) adoptProcess(record ownershipRecord) {
	if record.Owner == OwnerRnws {
		m.child = process.NewChild(locks.Adopt(record.Claim, record.Server), m.stateDir, record.Instance, m.recorder)
	}
	if !m.isAdoptable(record) {
		m.cleanUpAfterAdoption(record)
		return
	}
	if record.Owner == OwnerRnws {
		if _, err := m.allocator.Reserve(m.portKey, record.Port); err != nil {
			m.logEvent("warn", "cannot record port %d: %v", record.Port, err)
		}
		m.logEvent("info", "adopted %s on port %d", m.label, record.Port)
	}
	if record.ReadyTime.IsZero() {
		m.status.State = StateStarting
		m.attempt = newStartAttempt()
		close(m.attempt.spawned)
	} else {
		m.status = Status{State: StateReady, Since: record.ReadyTime, LANURL: record.getLANURL()}
	}
	m.runMonitor(nil, m.attempt)
}

// isAdoptable reports whether the recorded process is running, or may still become ready.
func (m *managedProcess) isAdoptable(record ownershipRecord) bool {
	if !record.ReadyTime.IsZero() {
		return m.program.isRunning(record)
	}
	if record.Owner != OwnerRnws || record.IsInstalling {
		return false
	}
	members, err := m.child.Tree.ListMembers()
	return len(members) > 0 || err != nil
}

// cleanUpAfterAdoption stops what remains of a recorded process that is not adoptable.
func (m *managedProcess) cleanUpAfterAdoption(record ownershipRecord) {
	if record.Owner == OwnerRnws {
		m.status.State = StateCrashed
		m.status.Reason = m.label + " exited while no supervisor was running"
		if record.ReadyTime.IsZero() {
			m.status.Reason = "the supervisor exited while " + m.label + " was starting"
		}
		if record.Service.StopCommand != "" { // a stop command may take long, and must not delay the supervisor's start
			reason := m.status.Reason
			m.status.State = StateStopping
			m.startMonitorGoroutine(func(context.Context) { m.cleanUpAfterExit(reason) })
			return
		}
		m.logEvent("error", "%s", m.status.Reason)
	}
	if _, err := m.stopTree(StopOptions{Kill: true}); err != nil {
		m.status.Reason = err.Error()
	}
}
