package lifecycle

import (
	"cmp"
	"context"
	"slices"

	"rnws/lifecycle/ports"
	"rnws/lifecycle/process"
	"rnws/workspace"
)

// ListWorktreeBackendPorts returns the ports on which programs in worktree are open to the network, except the ports
// that allocator has assigned.
func ListWorktreeBackendPorts(ctx context.Context, allocator *ports.Allocator, project workspace.Project) (backendPorts []int) {
	listeners := listListenersInDirectory(ctx, cmp.Or(project.Worktree, project.Root))
	if !slices.ContainsFunc(listeners, func(listener ports.Listener) bool { return listener.IsExposed }) {
		return nil
	}
	findOtherWorktree := project.NewOtherWorktreeFinder() // a worktree may be inside another
	for _, listener := range listeners {
		if listener.IsExposed && !allocator.IsAssigned(listener.Port) && findOtherWorktree(process.GetWorkingDir(ctx, listener.PID)) == "" {
			backendPorts = append(backendPorts, listener.Port)
		}
	}
	return backendPorts
}
