package lifecycle

import (
	"context"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	psprocess "github.com/shirou/gopsutil/v3/process"

	"rnws/lifecycle/ports"
	"rnws/lifecycle/process"
)

// serverCandidate is a process that may listen on a port.
type serverCandidate struct {
	workingDir, commandLine string
	listListeners           func() []ports.Listener
}

type sharedScanKey struct{}

// WithSharedProcessScan returns a context in which all searches for external Metros share one scan of the process
// table. It is for a short call that covers many projects.
func WithSharedProcessScan(ctx context.Context) context.Context {
	return context.WithValue(ctx, sharedScanKey{}, sync.OnceValue(func() []serverCandidate { return scanServerCandidates(ctx) }))
}

// listListenersInDirectory returns the listeners whose working directory or command line refers to dir.
func listListenersInDirectory(ctx context.Context, dir string) (listeners []ports.Listener) {
	getCandidates, isShared := ctx.Value(sharedScanKey{}).(func() []serverCandidate)
	if !isShared {
		getCandidates = func() []serverCandidate { return scanServerCandidates(ctx) }
	}
	dirPrefix := dir + string(filepath.Separator)
	for _, candidate := range getCandidates() {
		if strings.HasPrefix(candidate.workingDir+string(filepath.Separator), dirPrefix) || strings.Contains(candidate.commandLine, dirPrefix) {
			listeners = append(listeners, candidate.listListeners()...)
		}
	}
	return listeners
}

func scanServerCandidates(ctx context.Context) (candidates []serverCandidate) {
	addCandidate := func(pid int, listListeners func() []ports.Listener) {
		candidates = append(candidates, serverCandidate{process.GetWorkingDir(ctx, pid), process.GetCommandLine(pid), listListeners})
	}
	if runtime.GOOS != "linux" {
		for _, listener := range ports.ListListeners(ctx, 0) {
			if listener.PID != 0 {
				addCandidate(listener.PID, func() []ports.Listener { return []ports.Listener{listener} })
			}
		}
		return candidates
	}
	// On Linux, reading a working directory is cheap and listing the sockets of all processes is expensive.
	pids, _ := psprocess.PidsWithContext(ctx)
	listListeners := ports.NewProcfsLister(ctx)
	for _, pid := range pids {
		addCandidate(int(pid), sync.OnceValue(func() []ports.Listener { return listListeners(int(pid)) }))
	}
	return candidates
}
