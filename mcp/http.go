package mcp

import (
	"context"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/internal/apierror"
	"rnws/supervisor/api"
)

// ErrCannotListen means that the HTTP server cannot listen on its port.
var ErrCannotListen = apierror.Define("MCP_PORT_UNAVAILABLE", "rnws mcp --http cannot listen on its port.", "pass another port")

// Path is the URL path of the MCP endpoint.
const Path = "/mcp"

// Endpoint describes how a client connects to the HTTP server.
type Endpoint struct {
	URL       string `json:"url"`
	TokenFile string `json:"tokenFile"`
}

// Text omits the token, because this output is often logged.
func (e Endpoint) Text() string {
	return "serving MCP at " + e.URL + "\nSend the header \"Authorization: Bearer TOKEN\", with the token in " + e.TokenFile
}

// ServeHTTP serves streamable HTTP until ctx is canceled. Each session has a lease, a file in leaseDir, while its
// client is connected.
func ServeHTTP(ctx context.Context, listener net.Listener, token, leaseDir string, dispatcher Dispatcher, newServer func(Dispatcher) *sdk.Server) error {
	tracker := &sessionTracker{Dispatcher: dispatcher, ctx: ctx, leaseDir: leaseDir, sessions: map[string]*httpSession{}}
	defer tracker.close()
	server := newServer(tracker)
	server.AddReceivingMiddleware(withSessionID)
	sessionHandler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		SessionTimeout: 24 * time.Hour, MaxRequestBodyBytes: api.MaxRequestBytes,
		DisableLocalhostProtection: true, // authenticate checks the Host header, and also accepts the host names that containers use
	})
	routes := http.NewServeMux()
	routes.Handle(Path, tracker.trackRequests(sessionHandler))
	httpServer := &http.Server{Handler: authenticate(token, routes), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = httpServer.Close() })()
	if err := httpServer.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// authenticate rejects other users and web pages, including those that use DNS rebinding. It accepts any port in the
// Host header, because a tunnel may forward from another port.
func authenticate(token string, next http.Handler) http.Handler {
	allowedHosts := []string{"127.0.0.1", "::1", "localhost", "host.docker.internal", "host.containers.internal"}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, requestToken, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		origin := r.Header.Get("Origin")
		switch {
		case !slices.Contains(allowedHosts, strings.ToLower((&url.URL{Host: r.Host}).Hostname())):
			http.Error(w, "the Host must be one of "+strings.Join(allowedHosts, ", "), http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "the Origin header must be absent or match the Host header: cross-origin requests are forbidden", http.StatusForbidden)
		case !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(strings.TrimSpace(requestToken)), []byte(token)) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send Authorization: Bearer TOKEN; rnws mcp --http prints the path of the token file", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
