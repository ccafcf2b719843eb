package portholder

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"rnws/lifecycle/metro"
	"rnws/test/fakemetro"
	"rnws/test/require"
)

func startHolder(t *testing.T, root string, resolveMetro ResolveFunc) (holder *Holder, addr string) {
	t.Helper()
	port := fakemetro.ReservePortRange()
	holder = New(root, t.TempDir(), resolveMetro)
	t.Cleanup(holder.Close)
	require.NoError(t, holder.Hold(port, false))
	return holder, "127.0.0.1:" + strconv.Itoa(port)
}

func sendText(t *testing.T, addr, text string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, text)
	require.NoError(t, err)
	return conn
}

func TestStatusNamesProjectWithoutResolvingMetro(t *testing.T) {
	const root = "/my app é日本 #1%"
	_, addr := startHolder(t, root, func(context.Context, bool) (string, error) { return "", errors.New("unexpected call") })
	status, err := metro.Client{Addr: addr}.FetchStatus(t.Context())
	if err != nil || !status.IsRunning || !status.MatchesDirectory(root) {
		t.Errorf("FetchStatus() = %+v, %v, expected a running Metro of %q", status, err, root)
	}
}

func TestOnlyUserRequestsWake(t *testing.T) {
	_, addr := startHolder(t, "/app", func(_ context.Context, shouldWake bool) (string, error) {
		return "", errors.New("shouldWake=" + strconv.FormatBool(shouldWake))
	})
	const upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\n"
	for _, testCase := range []struct {
		requestLine, headers string
		expected             bool
	}{
		{"GET /index.bundle?platform=ios", "", true},
		{"GET /index.bundle//&platform=android", "", true},
		{"GET /", "expo-platform: android\r\n", true},
		{"GET /assets/icon.png", "", true},
		{"GET /statuses", "", true},
		{"GET /inspector/device?name=phone", upgrade, false},
		{"GET /message?role=ios", upgrade, false},
		{"GET /hot", upgrade, false},
		{"GET /json/list", "", false},
		{"GET /favicon.ico", "", false},
		{"POST /symbolicate", "Content-Length: 0\r\n", false},
	} {
		response, err := io.ReadAll(sendText(t, addr, testCase.requestLine+" HTTP/1.1\r\nHost: localhost\r\n"+testCase.headers+"\r\n"))
		require.NoError(t, err)
		if text := string(response); !strings.HasPrefix(text, "HTTP/1.1 503") || !strings.Contains(text, "shouldWake="+strconv.FormatBool(testCase.expected)) {
			t.Errorf("%s: expected status 503 with shouldWake=%t, got %q", testCase.requestLine, testCase.expected, text)
		}
	}
}

func TestWaitingRequestReachesMetroUnchanged(t *testing.T) {
	echoServer, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer echoServer.Close()
	go func() {
		if conn, err := echoServer.Accept(); err == nil {
			_, _ = io.Copy(conn, conn)
			conn.Close()
		}
	}()
	isWaiting, isReady := make(chan struct{}), make(chan struct{})
	holder, addr := startHolder(t, "/app", func(context.Context, bool) (string, error) {
		close(isWaiting)
		<-isReady
		return echoServer.Addr().String(), nil
	})

	const head = "POST /api/items HTTP/1.1\r\nhOsT: 10.0.2.2:8081\r\nx-forwarded-for: a\r\nexpo-platform:  ios\r\nContent-Length: 9\r\n\r\nfirst"
	conn := sendText(t, addr, head)
	<-isWaiting
	holder.Release()
	close(isReady)
	_, err = io.WriteString(conn, "rest")
	require.NoError(t, errors.Join(err, conn.(*net.TCPConn).CloseWrite()))
	if received, err := io.ReadAll(conn); err != nil || string(received) != head+"rest" {
		t.Errorf("Metro received %q (error %v), expected %q", received, err, head+"rest")
	}
}

func TestNetworkClientGetsOneRequestForwarded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Host+" "+r.URL.Path+" "+r.Header.Get("Expo-Platform")+" ["+r.UserAgent()+"]")
	}))
	defer server.Close()
	metroConn, err := net.Dial("tcp", server.Listener.Addr().String())
	require.NoError(t, err)
	defer metroConn.Close()
	request, err := http.ReadRequest(bufio.NewReader(strings.NewReader("GET /index.bundle HTTP/1.1\r\nHost: 192.168.1.5:8081\r\nexpo-platform: ios\r\n\r\n")))
	require.NoError(t, err)

	var response strings.Builder
	forwardOneRequest(&response, metroConn, request)
	if text := response.String(); !strings.HasSuffix(text, "192.168.1.5:8081 /index.bundle ios []") || !strings.Contains(text, "Connection: close") {
		t.Errorf("response = %q, expected the request's Host and headers, and a closed connection", text)
	}
}
