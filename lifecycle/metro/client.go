// Package metro is a client for Metro's HTTP and WebSocket protocols.
package metro

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
)

// MaxMessageBytes is the size limit of a WebSocket message or an error response from Metro.
const MaxMessageBytes = 64 << 20

// Client sends requests to the Metro at one local address.
type Client struct {
	Addr string // host:port
}

// httpClient uses no proxy and follows no redirects, so that a server on a local port cannot send rnws to another
// host.
var httpClient = &http.Client{
	Transport:     &http.Transport{IdleConnTimeout: 4 * time.Second, DisableCompression: true}, // Node closes idle sockets at 5 s
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Do sends one request. The caller must close the response body. No Origin header is sent, because the community CLI
// responds to one with 500.
func (c Client) Do(ctx context.Context, method, path string, header http.Header, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+c.Addr+path, body)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	return httpClient.Do(request)
}

// Dial opens a WebSocket at path. The inspector requires an Origin header, which for Expo must be 127.0.0.1 with
// Metro's port. The other sockets reject that Origin and require none.
func (c Client) Dial(ctx context.Context, path string) (*websocket.Conn, error) {
	_, port, err := net.SplitHostPort(c.Addr)
	if err != nil {
		return nil, err
	}
	options := &websocket.DialOptions{HTTPClient: httpClient}
	if strings.HasPrefix(path, "/inspector/") {
		options.HTTPHeader = http.Header{"Origin": {"http://127.0.0.1:" + port}}
	}
	socket, _, err := websocket.Dial(ctx, "ws://"+c.Addr+path, options)
	if err != nil {
		return nil, fmt.Errorf("connect to Metro at %s: %w", c.Addr, err)
	}
	socket.SetReadLimit(MaxMessageBytes)
	return socket, nil
}
