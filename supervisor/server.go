package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/supervisor/api"
	"rnws/supervisor/gc"
	"rnws/supervisor/operations"
)

const (
	sweepInterval = 5 * time.Second
	// idleTimeout is how long the supervisor runs with no Metro, no suspended project, no call and no open dashboard page.
	idleTimeout = 10 * time.Minute
	// shutdownTimeout is how long canceled calls have to send their last frames.
	shutdownTimeout = 3 * time.Second
)

// server is the HTTP server on the supervisor's socket.
type server struct {
	executor   Executor
	socketPath string
	inFlight   *semaphore.Weighted // see maxInFlightCalls

	activeCallCount, totalCallCount atomic.Int64
}

func (s *server) serve(ctx context.Context, listener net.Listener) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+api.PingRoute, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	for _, operation := range operations.All {
		routes.HandleFunc("POST "+api.GetRoute(operation), func(w http.ResponseWriter, r *http.Request) { s.handleCall(operation, w, r) })
	}
	httpServer := &http.Server{Handler: s.handleUpgrade(routes), BaseContext: func(net.Listener) context.Context { return ctx }}

	var tasks panics.Group
	defer tasks.Wait()
	tasks.Go(func() {
		panics.Restart(ctx, func() { s.sweepUntilIdle(ctx) })
		shutdownCtx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
		defer cancel()
		if httpServer.Shutdown(shutdownCtx) != nil {
			_ = httpServer.Close()
		}
	})
	tasks.Go(func() { panics.Restart(ctx, func() { gc.MonitorSize(ctx, s.executor.projects, s.countCallEvents) }) })
	err := httpServer.Serve(listener)
	s.executor.exit()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// countCallEvents returns the number of calls that have started plus the number that have ended.
func (s *server) countCallEvents() int64 { return 2*s.totalCallCount.Load() - s.activeCallCount.Load() }

func (s *server) handleCall(operation *op.Operation, w http.ResponseWriter, r *http.Request) {
	s.totalCallCount.Add(1)
	s.activeCallCount.Add(1)
	defer s.activeCallCount.Add(-1)

	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	var request api.Request
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, api.MaxRequestBytes)).Decode(&request); err != nil {
		_ = encoder.Encode(api.Frame{Error: apierror.InvalidInput.New("cannot decode the request body: %w", err), IsLast: true})
		return
	}
	// An endless stream would block an upgrade forever, so it does not count as in flight.
	if !operation.IsEndlessStream(request.Args) {
		if s.inFlight.Acquire(r.Context(), 1) != nil {
			_ = encoder.Encode(newExitingFrame())
			return
		}
		defer s.inFlight.Release(1)
	}
	// An action starts only after the header is sent, so a client without a header can safely retry.
	flush := http.NewResponseController(w).Flush
	if operation.Effect != op.Read && flush() != nil {
		return
	}
	lastFrame := s.executor.Execute(r.Context(), operation, request, func(frame api.Frame) error {
		if err := encoder.Encode(frame); err != nil {
			return err
		}
		return flush()
	})
	_ = encoder.Encode(lastFrame) // the client may have disconnected
}

// sweepUntilIdle periodically stops unused projects. It makes the supervisor exit after idleTimeout.
func (s *server) sweepUntilIdle(ctx context.Context) {
	defer s.executor.exit()

	lastBusyTime := time.Now()
	var previousCallCount int64
	for time.Since(lastBusyTime) < idleTimeout {
		select {
		case <-syncutil.AfterAligned(sweepInterval):
		case <-ctx.Done():
			return
		}
		callCount := s.totalCallCount.Load()
		hasActiveProject := s.executor.projects.StopUnusedProjects(ctx)
		if hasActiveProject || s.activeCallCount.Load() > 0 || callCount != previousCallCount || s.executor.dashboard.HasClients() {
			lastBusyTime = time.Now()
			previousCallCount = callCount
		}
		if _, err := os.Stat(s.socketPath); errors.Is(err, fs.ErrNotExist) {
			return // no client can connect, so release the lock for a new supervisor
		}
	}
}
