// Package supervisor is the per-user background process: its socket server, the Executor that
// runs every call, and the wiring between calls and features.
package supervisor

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"

	"golang.org/x/sync/semaphore"

	"rnws/locks"
	"rnws/supervisor/api"
	"rnws/supervisor/dashboard"
	"rnws/supervisor/project"
	"rnws/workspace"
)

// Run serves home until ctx is canceled, a call requests an exit, or idleTimeout passes. It returns
// immediately if another supervisor holds the lock of home. Metro processes keep running afterwards.
func Run(ctx context.Context, home workspace.Home) (err error) {
	api.GetBuildID() // cache the build ID before an upgrade can replace the executable
	socketPath, err := api.PrepareSocketPath(home)
	if err != nil {
		return err
	}
	lock, err := locks.TryLock(api.LockPath(home))
	if errors.Is(err, locks.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	_ = api.WriteIdentity(home) // a failed write only omits the pid from the clients' errors

	projects, err := project.OpenRegistry(home)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, projects.Close()) }()

	// This process holds the lock, so an existing socket belongs to a supervisor that has exited.
	if err := os.Remove(socketPath); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	listener, err := net.Listen("unix", socketPath)
	if err != nil {
		return err
	}

	api.RemoveOlderCopies(home) // after Listen, so that an older client connects instead of starting its copy

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &server{
		executor:   Executor{resolver: workspace.NewResolver(), projects: projects},
		socketPath: socketPath,
		inFlight:   semaphore.NewWeighted(maxInFlightCalls),
	}
	s.executor.exit = func() { cancel(api.ErrLost.New("the supervisor was shut down").WithNext("rnws status")) }
	s.executor.dashboard = dashboard.New(home, projects, s.executeForDashboard)
	defer s.executor.dashboard.Close()
	s.executor.dashboard.Start(os.Environ(), false)
	return s.serve(ctx, listener)
}
