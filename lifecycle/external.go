package lifecycle

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/lifecycle/ports"
	"rnws/lifecycle/process"
	"rnws/workspace"
)

// Discover searches all ports for an external Metro of project and starts to monitor it. It does nothing if the
// project already has a Metro.
func (m *Metro) Discover(ctx context.Context, project workspace.Project) {
	if !m.Status().State.isInactive() || m.beginOperation(ctx) != nil {
		return
	}
	defer m.endOperation()
	if !m.Status().State.isInactive() {
		return
	}
	m.stopMonitor()
	if m.child != nil { // processes that survived a failed stop are owned, not external
		return
	}
	if owner, ok := m.findExternalMetro(ctx, project, 0, externalProbeTimeout); ok {
		m.attachExternalMetro(project, owner)
		m.startMonitor(nil, nil)
	}
}

// findExternalMetro returns the external Metro of project, if any. It probes only the project's ports and processes
// related to its worktree, never unrelated servers. A process whose command line matches Metro may be busy or
// starting, so it is probed with metroTimeout instead of externalProbeTimeout.
func (m *Metro) findExternalMetro(ctx context.Context, project workspace.Project, port int, metroTimeout time.Duration) (portOwner, bool) {
	candidates := listCandidates(ctx, m.allocator, project, port, listListenersInDirectory(ctx, cmp.Or(project.Worktree, m.root)))
	previouslyExcluded := m.excludedListeners
	m.excludedListeners = slices.DeleteFunc(slices.Clone(previouslyExcluded), func(listener ports.Listener) bool { return !slices.Contains(candidates, listener) })
	for _, listener := range candidates {
		if slices.Contains(previouslyExcluded, listener) || m.allocator.IsReservedByOther(m.root, listener.Port) {
			continue
		}
		runsInRoot := process.GetWorkingDir(ctx, listener.PID) == m.root
		timeout := externalProbeTimeout
		if runsInRoot && isMetroCommand(process.GetCommandLine(listener.PID)) {
			timeout = metroTimeout
		}
		probeCtx, cancel := context.WithTimeout(ctx, timeout)
		owner, err := probeStatus(probeCtx, listener, ports.FindListeningAddr(listener.Port), m.root)
		cancel()
		if owner.getPortState(m.root) == PortExternalSameProject {
			return owner, true
		}
		// A listener that did not respond is excluded only if its working directory is not the project root.
		if listener.PID != 0 && ctx.Err() == nil && (err == nil || !runsInRoot) {
			m.excludedListeners = append(m.excludedListeners, listener)
		}
	}
	return portOwner{}, false
}

// listCandidates returns worktreeListeners plus the listeners on requestedPort and on the project's configured and
// assigned ports.
func listCandidates(ctx context.Context, allocator *ports.Allocator, project workspace.Project, requestedPort int, worktreeListeners []ports.Listener) []ports.Listener {
	candidates := slices.Clip(worktreeListeners)
	for _, port := range []int{requestedPort, project.Config.Port, allocator.GetAssignedPort(project.Root)} {
		_, isListed := ports.FindListener(candidates, port)
		if port != 0 && !isListed && ports.FindListeningAddr(port) != "" {
			listener, _ := ports.FindListener(ports.ListListeners(ctx, 0), port)
			candidates = append(candidates, listener)
		}
	}
	return candidates
}

// HasNoListeners reports whether Discover would find no listener to probe for project.
func HasNoListeners(ctx context.Context, allocator *ports.Allocator, project workspace.Project) bool {
	return len(listCandidates(ctx, allocator, project, 0, listListenersInDirectory(ctx, project.Worktree))) == 0
}

func isMetroCommand(command string) bool {
	return strings.Contains(command, " start") && (strings.Contains(command, "expo") || strings.Contains(command, "react-native"))
}

// attachExternalMetro records owner as the project's external Metro and sets StateReady.
func (m *Metro) attachExternalMetro(project workspace.Project, owner portOwner) {
	instance := rand.Text()
	if owner.PID != 0 {
		instance = workspace.ShortHash(fmt.Sprint(owner.Identity, owner.Port))
	}
	err := m.updateRecord(func(record *ownershipRecord) {
		*record = ownershipRecord{
			Root: m.root, RootID: getDirectoryID(m.root), Kind: project.Kind, Owner: OwnerExternal, Instance: instance,
			Port: owner.Port, Addr: owner.addr, Server: owner.Identity, LAN: owner.IsExposed, ReadyTime: time.Now(),
		}
	})
	if err != nil {
		m.logEvent("warn", "cannot record the external Metro: %v", err)
	}
	m.logEvent("info", "observing an external Metro on port %d (%s)", owner.Port, owner.Listener)
	m.setState(StateReady, "")
}
