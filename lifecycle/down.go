package lifecycle

import (
	"context"
	"fmt"
)

// Down stops Metro and returns when its process tree has exited and its port is free. For an external Metro it only
// clears the ownership record.
func (m *Metro) Down(ctx context.Context, options StopOptions) (StopResult, error) {
	if err := m.beginOperation(ctx); err != nil {
		return StopResult{}, err
	}
	defer m.endOperation()
	return m.stopLocked(ctx, options)
}

func (m *Metro) stopLocked(ctx context.Context, options StopOptions) (StopResult, error) {
	m.stopMonitor()
	record := m.getRecord()
	if record.Owner != OwnerExternal || m.Status().State.isInactive() {
		return m.stopOwnedProcess(ctx, options)
	}
	m.excludeIfReplaced(record)
	err := m.clearOwnership()
	m.setState(StateStopped, "")
	return StopResult{Reason: fmt.Sprintf("the Metro on port %d was not started by rnws, and is left running", record.Port)}, err
}

func (m *Metro) stopProcesses(options StopOptions) ([]string, error) { return m.signalTree(options) }
