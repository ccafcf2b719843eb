package lifecycle

import (
	"context"
	"fmt"
	"time"

	"rnws/internal/op"
	"rnws/lifecycle/ports"
	"rnws/locks"
)

// portReleaseTimeout is the maximum wait for a port to close after its process has exited.
const portReleaseTimeout = time.Second

// stopOwnedProcess stops the process, if there is one, and reports whether its port is free. The caller holds
// operationMu and has stopped the monitor.
func (m *managedProcess) stopOwnedProcess(ctx context.Context, options StopOptions) (StopResult, error) {
	record := m.getRecord()
	state := m.Status().State
	if state.isInactive() && m.child == nil {
		if state == StateCrashed {
			m.setState(StateStopped, "")
		}
		return StopResult{Reason: m.label + " was not running"}, nil
	}
	m.setState(StateStopping, "")
	op.ReportProgress(ctx, "stopping %s", m.title)
	steps, err := m.stopTree(options)
	if err != nil {
		m.setState(StateCrashed, err.Error())
		return StopResult{Steps: steps}, err
	}
	summary := "every process has ended"
	if record.Port != 0 && record.Instance != "" && !record.IsInstalling {
		if waitUntilPortIsFree(record.Port) {
			summary += fmt.Sprintf(", and port %d is free", record.Port)
		} else {
			summary += fmt.Sprintf(", but %v", findPortOwner(ctx, record.Port, m.root).newConflictError(m.root))
			op.Warn(ctx, "%s", summary)
		}
	}
	m.logEvent("info", "%s stopped: %s", m.label, summary)
	m.setState(StateStopped, "")
	return StopResult{WasStopped: true, Steps: append(steps, summary)}, nil
}

// waitUntilPortIsFree reports whether port closes within portReleaseTimeout.
func waitUntilPortIsFree(port int) bool {
	for deadline := time.Now().Add(portReleaseTimeout); ports.FindListeningAddr(port) != ""; time.Sleep(portPollInterval) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// stopTree stops the process tree, if any, stores its remaining output and clears the ownership record. If a process
// survives, the tree and the record are retained for a retry.
func (m *managedProcess) stopTree(options StopOptions) (steps []string, err error) {
	if m.child != nil {
		if steps, err = m.program.stopProcesses(options); err != nil {
			return steps, m.stopErrorCode.New("cannot stop %s: %w", m.title, err).WithDetail("steps", steps).WithNext("rnws down --kill")
		}
		if err := m.child.Output.Drain(); err != nil {
			m.logEvent("warn", "cannot store %s's remaining output: %v", m.label, err)
		}
		m.child = nil
	}
	return steps, m.clearOwnership()
}

// signalTree sends escalating signals until the process tree is empty, and returns a step for each signal.
func (m *managedProcess) signalTree(options StopOptions) (steps []string, err error) {
	err = m.child.Tree.Stop(locks.StopOptions{Kill: options.Kill, GracePeriod: options.Timeout, OnSignal: func(step string) {
		steps = append(steps, step)
		m.logEvent("info", "%s", step)
	}})
	return steps, err
}
