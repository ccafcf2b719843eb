// Package adb is a client for the adb server's socket protocol, which is much faster than running the adb program for
// each command.
package adb

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/locks"
)

const (
	defaultPort  = "5037"
	dialTimeout  = 5 * time.Second
	startTimeout = 30 * time.Second
)

// Server is a client of the adb server that this process's environment specifies.
type Server struct {
	address          address
	addressErr       error
	startGroup       singleflight.Group
	shellPool        shellPool
	reconnectTrigger syncutil.Trigger // fired after a successful connection, so that TrackDevices retries immediately
}

// New returns a Server without connecting.
func New() *Server {
	address, err := parseAddress(os.Getenv)
	return &Server{address: address, addressErr: err, reconnectTrigger: syncutil.NewTrigger()}
}

// IsLocal reports whether the server runs on this machine.
func (s *Server) IsLocal() bool { return s.address.listenSpec != "" }

type address struct {
	network, target string
	listenSpec      string // the argument of adb's -L option; empty for a remote server
}

func parseAddress(getenv func(string) string) (address, error) {
	spec := getenv("ADB_SERVER_SOCKET")
	if spec == "" {
		host := strings.Trim(getenv("ANDROID_ADB_SERVER_ADDRESS"), "[]")
		spec = "tcp:" + net.JoinHostPort(host, cmp.Or(getenv("ANDROID_ADB_SERVER_PORT"), defaultPort))
	}
	scheme, location, _ := strings.Cut(spec, ":")
	switch scheme {
	case "localfilesystem", "local":
		return address{"unix", location, spec}, nil
	case "localabstract":
		return address{"unix", "@" + location, spec}, nil
	}
	if !strings.Contains(location, ":") {
		location = ":" + location
	}
	host, port, _ := net.SplitHostPort(location)
	if portNumber, err := strconv.ParseUint(port, 10, 16); scheme != "tcp" || err != nil || portNumber == 0 {
		return address{}, apierror.InvalidInput.New("%q is not the address of an adb server", spec).
			WithNext("set ADB_SERVER_SOCKET to tcp:HOST:PORT, or ANDROID_ADB_SERVER_PORT to a port, then: rnws shutdown")
	}
	if host == "" || host == "localhost" || host == "127.0.0.1" {
		return address{"tcp", "127.0.0.1:" + port, "tcp:" + port}, nil
	}
	return address{network: "tcp", target: location}, nil
}

// dial connects to a running server.
func (s *Server) dial(ctx context.Context) (*conn, error) {
	if s.addressErr != nil {
		return nil, s.addressErr
	}
	dialer := net.Dialer{Timeout: dialTimeout}
	socket, err := dialer.DialContext(ctx, s.address.network, s.address.target)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), error(devices.ErrNotReady.New("cannot connect to the adb server at %s: %w", s.address.target, err).
			WithNext("start the adb server, or check ADB_SERVER_SOCKET and ANDROID_ADB_SERVER_ADDRESS")))
	}
	return newConn(ctx, socket), nil
}

// dialOrStart connects to the server. Like the adb program, it first starts a local server that is not running.
func (s *Server) dialOrStart(ctx context.Context) (*conn, error) {
	c, err := s.dial(ctx)
	if err != nil && s.IsLocal() && ctx.Err() == nil {
		select {
		case startResult := <-s.startGroup.DoChan("", func() (any, error) { return nil, s.startProcess() }):
			if startResult.Err != nil {
				return nil, startResult.Err
			}
			c, err = s.dial(ctx)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if err == nil {
		s.reconnectTrigger.Fire()
	}
	return c, err
}

func (s *Server) startProcess() error {
	program, err := FindTool(os.Environ(), "platform-tools", "adb")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "-L", s.address.listenSpec, "start-server")
	cmd.WaitDelay = time.Second // the server may inherit the pipes
	locks.Detach(cmd)
	if output, err := cmd.CombinedOutput(); err != nil && (cmd.ProcessState == nil || !cmd.ProcessState.Success()) {
		return devices.ErrCommand.New("the adb server did not start (%w): %s", err, strings.TrimSpace(string(output))).
			WithNext("adb start-server")
	}
	return nil
}
