package mcp

import (
	"context"
	"crypto/rand"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/supervisor/api"
)

// Idle timeouts: a client counts as disconnected after its session has had no open request for this duration.
const (
	reconnectTimeout   = 10 * time.Second // applies after the client has opened an event stream, which a live client reopens
	sessionIdleTimeout = 10 * time.Minute // applies if the client has never opened an event stream
)

// sessionTracker makes each HTTP session a separate MCP client. The server process outlives its sessions, so the
// supervisor detects a disconnect by the removal of the session's lease file.
type sessionTracker struct {
	Dispatcher
	ctx      context.Context
	leaseDir string

	mu       sync.Mutex              // guards sessions and their fields
	sessions map[string]*httpSession // keyed by session ID
}

// httpSession is one continuous connection period of a session. After it expires, the session counts as a new client.
type httpSession struct {
	ctx       context.Context
	cancel    context.CancelFunc
	leasePath string

	openRequestCount int
	hasStream        bool
	expiryTimer      *time.Timer
}

func (t *sessionTracker) trackRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get("Mcp-Session-Id")
		if id != "" && r.Method == http.MethodDelete {
			t.mu.Lock()
			t.removeSessionLocked(id)
			t.mu.Unlock()
		} else if id != "" {
			defer t.beginRequest(id, r.Method == http.MethodGet)()
		}
		next.ServeHTTP(w, r)
	})
}

func (t *sessionTracker) beginRequest(id string, isStream bool) (endRequest func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	session := t.sessions[id]
	if session == nil {
		session = &httpSession{}
		session.ctx, session.cancel = context.WithCancel(t.ctx)
		session.expiryTimer = time.AfterFunc(sessionIdleTimeout, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			if session.openRequestCount == 0 && t.sessions[id] == session {
				t.removeSessionLocked(id)
			}
		})
		t.sessions[id] = session
	}
	session.openRequestCount++
	session.hasStream = session.hasStream || isStream
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		session.openRequestCount--
		if session.hasStream {
			session.expiryTimer.Reset(reconnectTimeout)
		} else {
			session.expiryTimer.Reset(sessionIdleTimeout)
		}
	}
}

// removeSessionLocked removes a session and cancels its calls. The caller holds t.mu.
func (t *sessionTracker) removeSessionLocked(id string) {
	session := t.sessions[id]
	if session != nil {
		delete(t.sessions, id)
		session.expiryTimer.Stop()
		session.cancel()
		_ = os.Remove(session.leasePath) // a session that made no call has no lease
	}
}

func (t *sessionTracker) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id := range t.sessions {
		t.removeSessionLocked(id)
	}
}

type sessionIDKey struct{}

func withSessionID(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		return next(context.WithValue(ctx, sessionIDKey{}, request.GetSession().ID()), method, request)
	}
}

// acquireLease returns the session with id, and creates its lease file if it has none.
func (t *sessionTracker) acquireLease(id string) (*httpSession, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	session := t.sessions[id]
	if session == nil {
		return nil, context.Canceled
	}
	if session.leasePath == "" {
		leasePath := filepath.Join(t.leaseDir, rand.Text())
		if err := os.WriteFile(leasePath, nil, 0o600); err != nil {
			return nil, err
		}
		session.leasePath = leasePath
	}
	return session, nil
}

// Call dispatches the call with its session's lease, and cancels it if the session expires.
func (t *sessionTracker) Call(ctx context.Context, operation *op.Operation, request api.Request, onFrame func(api.Frame)) api.Frame {
	session, err := t.acquireLease(ctx.Value(sessionIDKey{}).(string))
	if err != nil {
		return api.Frame{Error: apierror.From(err), IsLast: true}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(session.ctx, cancel)()
	request.Caller.Lease = session.leasePath
	return t.Dispatcher.Call(ctx, operation, request, onFrame)
}
