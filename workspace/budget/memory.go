package budget

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"rnws/locks"
)

// sampleTTL limits how often frequent readers, such as the dashboard, scan the process table.
const sampleTTL = 3 * time.Second

// ProcessRoot selects a process and its descendants.
type ProcessRoot struct {
	PID     int
	IsOwned bool // rnws started the process in a new session, so the other processes of that session count too
}

// MemorySampler measures the resident memory of process trees. The zero value is ready to use.
type MemorySampler struct {
	// SharedPrograms do not count toward an owned tree. See locks.Spec.
	SharedPrograms []string

	mu          sync.Mutex
	sampleTime  time.Time
	bytesByRoot map[ProcessRoot]int64
}

// MeasureTrees returns the bytes of each root's tree, from a sample that is at most sampleTTL old. The value is 0 for
// a tree that cannot be measured.
func (s *MemorySampler) MeasureTrees(ctx context.Context, roots []ProcessRoot) map[ProcessRoot]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	isMissing := func(root ProcessRoot) bool { return s.bytesByRoot[root] == 0 || time.Since(s.sampleTime) > sampleTTL }
	if slices.ContainsFunc(roots, isMissing) {
		s.bytesByRoot = s.sampleTrees(ctx, roots)
		s.sampleTime = time.Now()
	}
	return maps.Clone(s.bytesByRoot)
}

func (s *MemorySampler) sampleTrees(ctx context.Context, roots []ProcessRoot) map[ProcessRoot]int64 {
	table, _ := locks.ReadProcessTable() // with an empty table, no tree is measured
	pidsByRoot := map[ProcessRoot][]int{}
	for _, root := range roots {
		if root.IsOwned {
			pidsByRoot[root] = table.ListTreePIDs(root.PID, s.SharedPrograms)
		} else {
			pidsByRoot[root] = table.ListSubtreePIDs(root.PID)
		}
	}
	memoryByPID := locks.ReadMemory(ctx, slices.Concat(slices.Collect(maps.Values(pidsByRoot))...))
	bytesByRoot := map[ProcessRoot]int64{}
	for root, pids := range pidsByRoot {
		// The processes of one tree mostly run the same program, so their shared pages count once.
		var privateBytes, sharedBytes int64
		for _, pid := range pids {
			privateBytes += memoryByPID[pid].PrivateBytes
			sharedBytes = max(sharedBytes, memoryByPID[pid].SharedBytes)
		}
		bytesByRoot[root] = privateBytes + sharedBytes
	}
	return bytesByRoot
}
