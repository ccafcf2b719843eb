package locks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v3/process"
)

// ProcessTable is a snapshot of the system's processes.
type ProcessTable []Process

// ReadProcessTable returns the running processes.
func ReadProcessTable() (ProcessTable, error) {
	pids, err := process.Pids()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	var table ProcessTable
	for _, pid := range pids {
		if candidate, ok := inspectProcess(int(pid)); ok {
			table = append(table, candidate)
		}
	}
	return table, nil
}

// ListTreePIDs returns pid, its descendants and the other processes of their sessions, except sharedPrograms (see
// Spec.SharedPrograms). pid must belong to a tree that Spawn started. Unlike Tree.ListMembers it reads no
// environment, so it omits an orphan that has a session of its own.
func (t ProcessTable) ListTreePIDs(pid int, sharedPrograms []string) (pids []int) {
	isRoot := func(candidate Process) bool { return candidate.PID == pid }
	isShared := func(candidate Process) bool { return !isRoot(candidate) && candidate.matchesAnyProgram(sharedPrograms) }
	for _, member := range selectMembers(t, isRoot, isShared) {
		pids = append(pids, member.PID)
	}
	return pids
}

// ListSubtreePIDs returns pid and its descendants.
func (t ProcessTable) ListSubtreePIDs(pid int) []int {
	withoutSessions := slices.Clone(t)
	for i := range withoutSessions {
		withoutSessions[i].sessionID = 0
	}
	return withoutSessions.ListTreePIDs(pid, nil)
}

// Memory is the resident memory of one process.
type Memory struct {
	PrivateBytes int64
	SharedBytes  int64 // pages that other processes may also map; 0 if the OS counts them in PrivateBytes
}

// parseResidentSizes parses the output of ps -o pid=,rss=, in which sizes are in KiB.
func parseResidentSizes(output string) map[int]Memory {
	memoryByPID := map[int]Memory{}
	for line := range strings.Lines(output) {
		var pid int
		var kibibytes int64
		if _, err := fmt.Sscan(line, &pid, &kibibytes); err == nil {
			memoryByPID[pid] = Memory{PrivateBytes: kibibytes << 10}
		}
	}
	return memoryByPID
}
