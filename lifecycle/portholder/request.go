package portholder

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rnws/internal/panics"
)

const (
	maxHeadBytes = 64 << 10 // Node's own limit for a request's head is 16 KB
	headTimeout  = time.Minute
	// drainTimeout limits the wait for a client to close after a response. Closing with unread input would reset the
	// connection, which can discard the response.
	drainTimeout = time.Second
)

// backgroundPaths are the first path segments of requests that apps and tools send without a user's action.
var backgroundPaths = []string{"status", "json", "inspector", "symbolicate", "logs", "onchange", "favicon.ico"}

// shouldWake reports whether request needs Metro on behalf of a user, as for a bundle, a manifest, a page or an asset.
func shouldWake(request *http.Request) bool {
	firstSegment, _, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/")
	return request.Header.Get("Upgrade") == "" && !slices.Contains(backgroundPaths, firstSegment)
}

// serveConnection responds to the first request of conn, or connects conn to Metro.
func (h *Holder) serveConnection(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(h.ctx, func() { conn.Close() })()

	var receivedBytes bytes.Buffer
	_ = conn.SetReadDeadline(time.Now().Add(headTimeout)) // fails only if conn is closed, and then so does the read
	request, err := http.ReadRequest(bufio.NewReader(io.TeeReader(io.LimitReader(conn, maxHeadBytes), &receivedBytes)))
	if err != nil {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	if request.URL.Path == "/status" {
		rootHeader := (&url.URL{Path: filepath.ToSlash(h.root)}).EscapedPath()
		writeResponse(conn, request, http.StatusOK, http.Header{"X-React-Native-Project-Root": {rootHeader}}, "packager-status:running")
		return
	}
	addr, err := h.resolveMetro(h.ctx, shouldWake(request))
	if err != nil {
		writeError(conn, request, err.Error())
		return
	}
	isLocal := conn.RemoteAddr().(*net.TCPAddr).IP.IsLoopback()
	if !isLocal && (!shouldWake(request) || request.ContentLength != 0) {
		writeError(conn, request, "Metro has just started. Repeat the request.")
		return
	}
	metroConn, err := new(net.Dialer).DialContext(h.ctx, "tcp", addr)
	if err != nil {
		writeError(conn, request, "Metro has exited. Run rnws status.")
		return
	}
	defer metroConn.Close()
	defer context.AfterFunc(h.ctx, func() { metroConn.Close() })()
	if isLocal {
		spliceConnections(conn, metroConn, &receivedBytes)
	} else {
		forwardOneRequest(conn, metroConn, request)
	}
}

// spliceConnections sends receivedBytes to Metro, and then copies in both directions until Metro closes.
func spliceConnections(conn, metroConn net.Conn, receivedBytes io.Reader) {
	var upload panics.Group
	upload.Go(func() {
		_, _ = io.Copy(metroConn, io.MultiReader(receivedBytes, conn)) // either side may have disconnected
		_ = metroConn.(*net.TCPConn).CloseWrite()
	})
	_, _ = io.Copy(conn, metroConn)
	beginClose(conn)
	upload.Wait()
}

// forwardOneRequest serves a client on the network. Metro sees a forwarded request as local, and Expo opens its
// debugger only to local clients, so nothing after the checked request is forwarded.
func forwardOneRequest(conn io.Writer, metroConn net.Conn, request *http.Request) {
	request.Header.Set("Connection", "close")
	if request.Header.Get("User-Agent") == "" {
		request.Header.Set("User-Agent", "") // prevents Go's default value
	}
	if request.Write(metroConn) == nil {
		_, _ = io.Copy(conn, metroConn) // either side may have disconnected
	}
}

// writeError responds in the format of Metro's errors, whose message an app displays.
func writeError(conn net.Conn, request *http.Request, message string) {
	body, _ := json.Marshal(map[string]any{"type": "InternalError", "message": message, "errors": []string{}}) // strings always encode
	writeResponse(conn, request, http.StatusServiceUnavailable, http.Header{"Content-Type": {"application/json; charset=UTF-8"}}, string(body))
}

func writeResponse(conn net.Conn, request *http.Request, statusCode int, header http.Header, body string) {
	header.Set("Cache-Control", "no-store")
	response := http.Response{
		StatusCode: statusCode, ProtoMajor: 1, ProtoMinor: 1, Request: request, Header: header, Close: true,
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
	}
	var encodedResponse bytes.Buffer
	_ = response.Write(&encodedResponse) // a buffer accepts every write
	if _, err := encodedResponse.WriteTo(conn); err == nil {
		beginClose(conn)
		_, _ = io.Copy(io.Discard, conn)
	}
}

// beginClose ends the output of conn, and its input after drainTimeout. It ignores the errors of a closed connection.
func beginClose(conn net.Conn) {
	_ = conn.(*net.TCPConn).CloseWrite()
	_ = conn.SetReadDeadline(time.Now().Add(drainTimeout))
}
