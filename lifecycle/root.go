package lifecycle

import (
	"context"

	"rnws/lifecycle/ports"
	"rnws/lifecycle/process"
)

// IsRootReplaced reports whether the project root was replaced by another directory after the process started. Such
// a process receives no file events and serves the code of the old directory.
func (m *managedProcess) IsRootReplaced() bool {
	return !m.Status().State.isInactive() && m.getRecord().isRootReplaced()
}

func (r ownershipRecord) isRootReplaced() bool {
	currentID := getDirectoryID(r.Root)
	return r.RootID != "" && currentID != "" && currentID != r.RootID
}

// excludeIfReplaced prevents Discover from attaching again to an external Metro whose root directory was replaced.
func (m *Metro) excludeIfReplaced(record ownershipRecord) {
	if record.Server.PID != 0 && record.isRootReplaced() {
		m.excludedListeners = append(m.excludedListeners, ports.Listener{Identity: record.Server, Port: record.Port, IsExposed: record.LAN})
	}
}

// inferRootID returns a RootID for a record that was stored without one.
func inferRootID(record ownershipRecord) string {
	if process.GetWorkingDir(context.Background(), record.Server.PID) == record.Root+deletedSuffix {
		return "deleted"
	}
	return getDirectoryID(record.Root)
}

// deletedSuffix is appended by Linux to the path of a working directory that has been deleted.
const deletedSuffix = " (deleted)"
