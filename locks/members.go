package locks

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
)

// ListMembers returns the tree's running processes, oldest first.
func (t *Tree) ListMembers() ([]Process, error) { return t.scanMembers(-1) }

// scanMembers is ListMembers that also counts every process in the session sessionID as a member.
func (t *Tree) scanMembers(sessionID int) ([]Process, error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	table, err := ReadProcessTable()
	if err != nil {
		return nil, err
	}
	table = slices.DeleteFunc(table, func(candidate Process) bool {
		return candidate.startTicks < t.claim.MinStartTicks || candidate.PID == os.Getpid()
	})
	// The job is queried after the process table, so a PID reused in between matches only an exited process.
	jobPIDs := listJobMembers(t.claim.Token)
	tokenEntry := TokenVariable + "=" + t.claim.Token + "\x00"
	members := selectMembers(table, func(candidate Process) bool {
		return candidate.Identity == t.claim.Leader || t.knownMembers[candidate.Identity] || candidate.sessionID == sessionID || slices.Contains(jobPIDs, candidate.PID) ||
			t.claim.Token != "" && candidate.EnvironmentContains(tokenEntry) && t.claim.mayBeOrphan(candidate)
	}, t.isSharedProgram)

	t.knownMembers = map[Identity]bool{}
	for _, candidate := range members {
		t.knownMembers[candidate.Identity] = true
	}
	return members, nil
}

func (t *Tree) isSharedProgram(candidate Process) bool {
	return candidate.Identity != t.claim.Leader && candidate.matchesAnyProgram(t.claim.SharedPrograms)
}

func (p Process) matchesAnyProgram(patterns []string) bool {
	name := strings.TrimSuffix(strings.ToLower(p.Name), ".exe")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		isMatch, _ := path.Match(pattern, name)
		return isMatch
	})
}

// selectMembers returns the processes that satisfy isVerifiedMember, their descendants, and all processes in their
// sessions: a tree starts in a new session, which no other process can join. It excludes the processes that satisfy
// isShared, and their descendants.
func selectMembers(table []Process, isVerifiedMember, isShared func(Process) bool) []Process {
	children := map[int][]Process{}
	sessions := map[int][]Process{}
	for _, candidate := range table {
		children[candidate.parentPID] = append(children[candidate.parentPID], candidate)
		if candidate.sessionID > 0 {
			sessions[candidate.sessionID] = append(sessions[candidate.sessionID], candidate)
		}
	}
	// Windows retains the PID of an exited parent, which a newer process may have reused.
	listChildren := func(candidate Process) []Process {
		return slices.DeleteFunc(slices.Clone(children[candidate.PID]), func(child Process) bool { return child.startTicks < candidate.startTicks })
	}
	relatedPIDs := findReachablePIDs(table, isVerifiedMember, func(candidate Process) []Process {
		sessionMembers := sessions[candidate.sessionID]
		delete(sessions, candidate.sessionID)
		return append(listChildren(candidate), sessionMembers...)
	})
	excludedPIDs := findReachablePIDs(table, func(candidate Process) bool { return relatedPIDs[candidate.PID] && isShared(candidate) }, func(candidate Process) []Process {
		if candidate.sessionID == candidate.PID { // a daemon's orphans remain in the session that it created
			return slices.DeleteFunc(slices.Clone(table), func(otherProcess Process) bool {
				return otherProcess.sessionID != candidate.PID && otherProcess.parentPID != candidate.PID
			})
		}
		return listChildren(candidate)
	})

	members := slices.DeleteFunc(slices.Clone(table), func(candidate Process) bool { return !relatedPIDs[candidate.PID] || excludedPIDs[candidate.PID] })
	slices.SortFunc(members, func(a, b Process) int { return cmp.Or(cmp.Compare(a.startTicks, b.startTicks), a.PID-b.PID) })
	return members
}

// findReachablePIDs returns the PIDs reachable through getNeighbors from the processes that satisfy isRoot.
func findReachablePIDs(table []Process, isRoot func(Process) bool, getNeighbors func(Process) []Process) map[int]bool {
	visitedPIDs := map[int]bool{}
	queue := slices.DeleteFunc(slices.Clone(table), func(candidate Process) bool { return !isRoot(candidate) })
	for ; len(queue) > 0; queue = queue[1:] {
		candidate := queue[0]
		if !visitedPIDs[candidate.PID] {
			visitedPIDs[candidate.PID] = true
			queue = append(queue, getNeighbors(candidate)...)
		}
	}
	return visitedPIDs
}
