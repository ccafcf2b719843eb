package locks

import (
	"os"
	"slices"
)

// listAncestors returns this process and its ancestors. An orphan of a tree spawned by this process is reparented
// either to one of them or to a member of the tree.
func listAncestors() []Identity {
	var ancestors []Identity
	for ancestor, ok := inspectProcess(os.Getpid()); ok && !slices.Contains(ancestors, ancestor.Identity); ancestor, ok = inspectProcess(ancestor.parentPID) {
		ancestors = append(ancestors, ancestor.Identity)
	}
	return ancestors
}

// mayBeOrphan reports whether the original parent of process may have exited. If not, membership is decided by the
// parent alone: daemons such as Nx's and Gradle's copy each client's environment, so a child of the user's own daemon
// can have the tree's token.
func (c Claim) mayBeOrphan(process Process) bool {
	if len(c.Ancestors) == 0 || process.parentPID <= 1 { // records from earlier versions have no ancestors
		return true
	}
	parent, ok := inspectProcess(process.parentPID)
	return !ok || parent.startTicks > process.startTicks || slices.Contains(c.Ancestors, parent.Identity)
}
