// Package dashboard is the web page that shows every project, and its HTTP server.
package dashboard

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/supervisor/api"
	"rnws/supervisor/project"
	"rnws/workspace"
)

// ErrNoPort means that the dashboard cannot listen on any port.
var ErrNoPort = apierror.Define("DASHBOARD_UNAVAILABLE", "The dashboard found no free port.", "free a loopback port, then rnws open")

// ExecuteFunc runs a call through the supervisor's executor.
type ExecuteFunc func(ctx context.Context, operation *op.Operation, request api.Request, send func(api.Frame) error) api.Frame

// Dashboard starts and stops the page's server, and owns the state that outlives a server.
type Dashboard struct {
	home     workspace.Home
	projects *project.Registry
	execute  ExecuteFunc

	runs        runRegistry
	doctorCache doctorCache

	mu           sync.Mutex // guards the fields below
	activeServer *server
	startErr     error
}

// New returns a Dashboard that is not started.
func New(home workspace.Home, projects *project.Registry, execute ExecuteFunc) *Dashboard {
	return &Dashboard{home: home, projects: projects, execute: execute, doctorCache: doctorCache{entries: map[string]doctorEntry{}}}
}

// server is one run of the dashboard, from Start to Stop.
type server struct {
	*Dashboard
	settings         workspace.DashboardSettings
	url              string
	key, runID       string // the inputs of computeToken
	token, csrfToken string
	siblingCache     siblingCache

	httpServer  *http.Server
	cancel      context.CancelFunc
	serveTask   sync.WaitGroup
	openSockets sync.WaitGroup // hijacked connections, which http.Server does not track
	clientCount atomic.Int64   // the number of open pages
}

// URL returns the page's URL. It is empty if the server is not running; the error is the reason for a failed start.
func (d *Dashboard) URL() (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.activeServer == nil {
		return "", d.startErr
	}
	return d.activeServer.url, nil
}

// HasClients reports whether a page is open.
func (d *Dashboard) HasClients() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.activeServer != nil && d.activeServer.clientCount.Load() > 0
}

// Start starts the server with the user's settings and environ. If those disable the dashboard, it starts only if
// isForced is set.
func (d *Dashboard) Start(environ []string, isForced bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.startErr = d.startLocked(environ, isForced)
}

func (d *Dashboard) startLocked(environ []string, isForced bool) error {
	if d.activeServer != nil {
		return nil
	}
	settings, err := d.home.LoadDashboardSettings(environ)
	if err != nil || !settings.Enabled && !isForced {
		return err
	}
	key, err := d.home.LoadOrCreateToken("dashboard.token") // stable across supervisors, so that an open page can reconnect
	if err != nil {
		return err
	}
	listener, err := listenOnFreePort(settings.Port)
	if err != nil {
		return err
	}
	s := &server{Dashboard: d, settings: settings, key: key, runID: rand.Text()[:runIDLength]}
	s.token = computeToken(key, s.runID, listener.Addr().String())
	s.csrfToken = computeToken(key, s.runID, listener.Addr().String()+"/csrf")
	s.url = "http://" + listener.Addr().String() + "/?token=" + s.token
	var serverCtx context.Context
	serverCtx, s.cancel = context.WithCancel(context.Background())
	s.httpServer = &http.Server{Handler: s.newHandler(), ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return serverCtx }}
	s.serveTask.Go(func() { _ = s.httpServer.Serve(listener) }) // returns when Stop is called
	d.activeServer = s
	return nil
}

// Close stops the server, and interrupts the flow runs that pages have started.
func (d *Dashboard) Close() {
	d.Stop()
	d.runs.close()
}

// Stop stops the server and cancels every read that a page has made. Flow runs continue.
func (d *Dashboard) Stop() {
	d.mu.Lock()
	s := d.activeServer
	d.activeServer, d.startErr = nil, nil
	d.mu.Unlock()
	if s == nil {
		return
	}
	s.cancel()
	shutdownCtx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if s.httpServer.Shutdown(shutdownCtx) != nil {
		_ = s.httpServer.Close()
	}
	s.serveTask.Wait()
	s.openSockets.Wait()
}

func listenOnFreePort(firstPort int) (listener net.Listener, err error) {
	const maxAttempts = 100
	for port := firstPort; port < min(firstPort+maxAttempts, 1<<16); port++ {
		if listener, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			return listener, nil
		}
	}
	return nil, ErrNoPort.New("the dashboard cannot listen on port %d or the following ports: %w", firstPort, err).WithNext("set RNWS_DASHBOARD to a free port, then rnws open")
}
