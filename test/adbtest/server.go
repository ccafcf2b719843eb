// Package adbtest starts a real adb server for a test, and simulated phones that connect to it. It needs adb, so tests
// that use it have the tools build tag.
package adbtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"rnws/test/await"
	"rnws/test/require"
)

const commandTimeout = time.Minute

// Server is an isolated adb server. Its only devices are the phones that the test connects.
type Server struct {
	*serverProcess
	t testing.TB
}

// serverProcess is the state that all handles of one server share.
type serverProcess struct {
	Port int
	Home string // contains the server's keys, and is also the (empty) Android SDK directory

	program string
	process *exec.Cmd
}

// ForTest returns a handle of the same server that reports failures to t, for use in a subtest.
func (s *Server) ForTest(t testing.TB) *Server {
	return &Server{serverProcess: s.serverProcess, t: t}
}

// Start runs a server until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	s := New(t)
	s.Start()
	return s
}

// New selects a port for a server that the test, or the code under test, starts later.
func New(t testing.TB) *Server {
	t.Helper()
	program, err := exec.LookPath("adb")
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	s := &Server{t: t, serverProcess: &serverProcess{Port: listener.Addr().(*net.TCPAddr).Port, Home: t.TempDir(), program: program}}
	t.Cleanup(s.Kill)
	return s
}

// Environ returns the environment entries that direct a program to this server. They include HOME, so that a server
// that the program starts is equally isolated.
func (s *Server) Environ() []string {
	return []string{
		"ADB_SERVER_SOCKET=tcp:" + strconv.Itoa(s.Port),
		"ANDROID_ADB_SERVER_PORT=" + strconv.Itoa(s.Port),
		"HOME=" + s.Home, "ANDROID_HOME=" + s.Home, "ANDROID_SDK_ROOT=" + s.Home,
		"ANDROID_ADB_LOG_PATH=" + filepath.Join(s.Home, "adb.log"),
		// Disables discovery of emulators on ports 5555 and up, of USB devices, and of network devices.
		"ADB_EMU=0", "ADB_USB=0", "ADB_MDNS=0",
	}
}

// Setenv applies Environ to the test's process.
func (s *Server) Setenv() {
	for _, entry := range s.Environ() {
		key, value, _ := strings.Cut(entry, "=")
		s.t.Setenv(key, value)
	}
}

// Start starts the server, or restarts it after Kill. Phones must then call Connect again.
func (s *Server) Start() {
	s.t.Helper()
	s.process = s.newCommand(context.Background(), "server", "nodaemon")
	require.NoError(s.t, s.process.Start())
	s.waitForListening(true)
}

// Kill stops the server, including one that the code under test started.
func (s *Server) Kill() {
	s.t.Helper()
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
		s.process = nil
	}
	if s.IsListening() {
		s.RunADB("kill-server")
		s.waitForListening(false)
	}
}

func (s *Server) waitForListening(expected bool) {
	s.t.Helper()
	await.Until(s.t, fmt.Sprintf("IsListening() is %t for the adb server on port %d", expected, s.Port), func() (bool, bool) {
		isListening := s.IsListening()
		return isListening, isListening == expected
	})
}

// IsListening reports whether a server accepts connections on the port.
func (s *Server) IsListening() bool {
	conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", s.Port))
	return err == nil && conn.Close() == nil
}

// RunADB runs the adb program, which must succeed, and returns its output.
func (s *Server) RunADB(args ...string) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	output, err := s.newCommand(ctx, args...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("adb %s failed: %v\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output))
}

func (s *Server) newCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.program, args...)
	cmd.Env = append(os.Environ(), s.Environ()...)
	return cmd
}
