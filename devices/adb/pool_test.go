package adb

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/internal/syncutil"
	"rnws/test/await"
)

// fakeShellServer is an adb server whose devices run the host's sh. Like TCP with Nagle's algorithm, it sends a few
// bytes at a time, each after the previous ones are acknowledged.
type fakeShellServer struct {
	*Server
	shellCount atomic.Int32
	sockets    sync.Map
}

func startShellServer(t *testing.T) *fakeShellServer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	s := &fakeShellServer{Server: &Server{address: address{network: "tcp", target: listener.Addr().String()}}}
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go s.serveConnection(newConn(t.Context(), socket))
		}
	}()
	return s
}

func (s *fakeShellServer) serveConnection(c *conn) {
	defer c.Close()
	_ = c.writeBytes([]byte("OKAYOKAY"))
	transport, _ := c.readString()
	_, _ = c.readString()
	serial := strings.TrimPrefix(transport, "host:transport:")
	s.shellCount.Add(1)
	s.sockets.Store(serial, c)

	acknowledgements := syncutil.NewTrigger()
	shell := exec.CommandContext(c.ctx, "sh")
	shell.Env = append(shell.Environ(), "SERIAL="+serial)
	writeMu := new(sync.Mutex)
	newWriter := func(kind byte) io.Writer { return packetWriter{c, kind, acknowledgements, writeMu} }
	shell.Stdout, shell.Stderr = newWriter(packetStdout), newWriter(packetStderr)
	stdin, _ := shell.StdinPipe()
	go func() {
		defer close(acknowledgements)
		defer stdin.Close()
		for _, data, err := c.readPacket(); err == nil; _, data, err = c.readPacket() {
			_, _ = stdin.Write(data)
			acknowledgements.Fire()
		}
	}()
	_ = shell.Run()
	_, _ = newWriter(packetExit).Write([]byte{byte(shell.ProcessState.ExitCode())})
	_, _ = io.Copy(io.Discard, c.socket) // closing with an unread acknowledgement would reset the connection
}

type packetWriter struct {
	*conn
	kind             byte
	acknowledgements <-chan struct{}
	writeMu          *sync.Mutex
}

func (w packetWriter) Write(data []byte) (int, error) {
	var packets []byte
	for chunk := range slices.Chunk(data, 11) {
		packets = append(binary.LittleEndian.AppendUint32(append(packets, w.kind), uint32(len(chunk))), chunk...)
	}
	w.writeMu.Lock()
	defer w.writeMu.Unlock()
	for segment := range slices.Chunk(packets, 23) {
		<-w.acknowledgements
		if err := w.writeBytes(segment); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func TestPooledShellSeparatesCommandResults(t *testing.T) {
	server := startShellServer(t)
	textGenerator := rapid.StringOfN(rapid.RuneFrom([]rune("a0%$`'\"\\;#\né ")), 0, 60, -1)
	rapid.Check(t, func(rt *rapid.T) {
		expected := Result{textGenerator.Draw(rt, "stdout"), textGenerator.Draw(rt, "stderr"), rapid.IntRange(0, 255).Draw(rt, "status")}
		commandLine := fmt.Sprintf("%s; read -r unsent; %s >&2; (exit %d)", QuoteArgs("printf", "%s", expected.Stdout), QuoteArgs("printf", "%s", expected.Stderr), expected.ExitCode)
		if got, err := server.Device("a").RunShell(t.Context(), commandLine, nil); got != expected || err != nil {
			rt.Fatalf("RunShell(%q) = %#v, %v, expected %#v", commandLine, got, err, expected)
		}
	})
	shellCount := server.shellCount.Load()
	if shellCount != 1 {
		t.Errorf("shell count = %d, expected 1", shellCount)
	}
}

func TestShellsAreNotSharedBetweenDevices(t *testing.T) {
	server := startShellServer(t)
	var calls sync.WaitGroup
	for _, serial := range []string{"a", "b", "a", "b"} {
		calls.Go(func() {
			for range 20 {
				if got, err := server.Device(serial).RunShell(t.Context(), "echo $SERIAL", nil); got.Stdout != serial+"\n" {
					t.Errorf("device %s: RunShell(echo $SERIAL) = %#v, %v, expected its serial", serial, got, err)
				}
			}
		})
	}
	calls.Wait()
}

func TestInterruptedShellIsNotReused(t *testing.T) {
	for name, interruptShell := range map[string]func(*testing.T, *fakeShellServer){
		"command exits the shell": func(t *testing.T, s *fakeShellServer) {
			if got, err := s.Device("a").RunShell(t.Context(), "echo last; exit 7", nil); got != (Result{"last\n", "", 7}) || err != nil {
				t.Errorf("RunShell = %#v, %v, expected stdout last and exit code 7", got, err)
			}
		},
		"context times out": func(t *testing.T, s *fakeShellServer) {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			if _, err := s.Device("a").RunShell(ctx, "while echo more; do :; done", nil); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("RunShell error = %v, expected DeadlineExceeded", err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := startShellServer(t)
			server.assertEchoWorks(t)
			interruptShell(t, server)
			server.assertEchoWorks(t)
		})
	}
}

func TestIdleShellIsClosedOnExitOrOutput(t *testing.T) {
	server := startShellServer(t)
	for _, injectFault := range []func(*conn){
		func(c *conn) { c.Close() },
		func(c *conn) { _ = c.writeBytes([]byte{packetStdout, 1, 0, 0, 0, '!'}) },
	} {
		server.assertEchoWorks(t)
		socket, _ := server.sockets.Load("a")
		injectFault(socket.(*conn))
		await.Until(t, "the shell is removed from the pool", func() (bool, bool) {
			_, isPooled := server.shellPool.bySerial.Load("a")
			return isPooled, !isPooled
		})
	}
	server.assertEchoWorks(t)
}

func (s *fakeShellServer) assertEchoWorks(t *testing.T) {
	t.Helper()
	if got, err := s.Device("a").RunShell(t.Context(), "echo hello", nil); got != (Result{Stdout: "hello\n"}) || err != nil {
		t.Fatalf("RunShell(echo hello) = %#v, %v, expected stdout hello", got, err)
	}
}
