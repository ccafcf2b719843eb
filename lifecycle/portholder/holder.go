// Package portholder listens on the port of a suspended project. It responds to /status, makes other requests wait for
// the project's next Metro, and hands the listening socket over to that Metro so that no connection is refused.
package portholder

import (
	"context"
	"errors"
	"net"
	"strconv"
	"sync"
	"time"

	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/lifecycle/ports"
)

// acceptRetryDelay is the delay after a failed accept, such as one that exceeds the descriptor limit.
const acceptRetryDelay = 50 * time.Millisecond

// ResolveFunc returns the address of the project's Metro, and waits for it during a wake. It starts a wake only if
// shouldWake is set. The text of its error is sent to the client.
type ResolveFunc func(ctx context.Context, shouldWake bool) (addr string, err error)

// Holder holds one project's port, any number of times. Accepted connections outlive Release, and end with Close.
type Holder struct {
	root, stateDir string
	resolveMetro   ResolveFunc
	ctx            context.Context
	cancel         context.CancelFunc
	tasks          panics.Group

	mu   sync.Mutex // guards held, and the start of tasks
	held *heldPort
}

type heldPort struct {
	listener *net.TCPListener
	port     int
	unmark   func()
}

// New returns a Holder for the project at root, which holds no port yet.
func New(root, stateDir string, resolveMetro ResolveFunc) *Holder {
	h := &Holder{root: root, stateDir: stateDir, resolveMetro: resolveMetro}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.removeOffer() // a supervisor that was killed during a wake leaves its offer
	return h
}

// Hold listens on port: on loopback, or with isLAN on all interfaces. It does nothing if a port is already held.
func (h *Holder) Hold(port int, isLAN bool) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.held != nil || h.ctx.Err() != nil {
		return h.ctx.Err()
	}
	// On macOS and Windows, a bind to loopback succeeds while another process listens on all interfaces.
	if ports.FindListeningAddr(port) != "" {
		return ports.ErrPortInUse.New("another process listens on port %d", port)
	}
	host := "127.0.0.1"
	if isLAN {
		host = ""
	}
	var config net.ListenConfig
	config.SetMultipathTCP(false) // Metro receives this socket, and must get the same kind that it would create
	listener, err := config.Listen(h.ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return ports.ErrPortInUse.New("cannot listen on port %d: %w", port, err)
	}
	h.held = &heldPort{listener: listener.(*net.TCPListener), port: port, unmark: ports.MarkHeld(port, h.root)}
	h.tasks.Go(func() { h.acceptConnections(listener) })
	return nil
}

// IsHolding reports whether the Holder listens on a port.
func (h *Holder) IsHolding() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.held != nil
}

// Release stops listening, if a port is held.
func (h *Holder) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.held != nil {
		_ = h.held.listener.Close() // the descriptor is released even if Close fails
		h.held.unmark()
		h.held = nil
	}
}

// Close releases the port, closes all connections and waits for their goroutines.
func (h *Holder) Close() {
	h.cancel()
	h.Release()
	h.tasks.Wait()
}

func (h *Holder) acceptConnections(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			h.tasks.Go(func() { h.serveConnection(conn) })
		case errors.Is(err, net.ErrClosed) || syncutil.Sleep(h.ctx, acceptRetryDelay) != nil:
			return
		}
	}
}
