package supervisor

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/supervisor/api"
)

const (
	// maxInFlightCalls is the weight of server.inFlight. A call acquires 1, and an upgrade acquires all of it.
	maxInFlightCalls = 1 << 30
	// drainTimeout is how long an upgrade blocks new calls while it waits for running calls to finish.
	drainTimeout = 300 * time.Millisecond
)

// handleUpgrade rejects the calls of a newer binary, and lets that binary stop this supervisor.
func (s *server) handleUpgrade(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == api.ExitRoute:
			_ = json.NewEncoder(w).Encode(s.drainAndExit(r)) // the client may have disconnected
		case api.IsFromNewerBuild(r):
			w.WriteHeader(http.StatusUpgradeRequired)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *server) drainAndExit(r *http.Request) api.Frame {
	if !api.IsFromNewerBuild(r) {
		return api.Frame{ShouldRetry: true, IsLast: true} // another client has already completed the upgrade
	}
	ctx, cancel := context.WithTimeout(r.Context(), drainTimeout)
	defer cancel()
	if s.inFlight.Acquire(ctx, maxInFlightCalls) != nil {
		return api.Frame{IsLast: true}
	}
	s.executor.exit()
	return newExitingFrame()
}

// executeForDashboard counts a flow run of the dashboard as in flight, so that an upgrade does not interrupt it.
func (s *server) executeForDashboard(ctx context.Context, operation *op.Operation, request api.Request, send func(api.Frame) error) api.Frame {
	if operation.Effect != op.Read {
		if err := s.inFlight.Acquire(ctx, 1); err != nil {
			return api.Frame{Error: apierror.From(err), IsLast: true}
		}
		defer s.inFlight.Release(1)
	}
	return s.executor.Execute(ctx, operation, request, send)
}

// newExitingFrame returns the reply that makes a client resend its request to the next supervisor.
func newExitingFrame() api.Frame {
	return api.Frame{ShouldRetry: true, ExitingProcess: identifySelf(), IsLast: true}
}
