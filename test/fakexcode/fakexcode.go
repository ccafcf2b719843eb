// Package fakexcode fakes Xcode's simulators. Its xcrun is a small program that relays each call to the test's
// process, which stores the simulators' state.
//
// It implements the simctl, xctrace and idb commands that rnws uses; any other command fails the test. Its log ignores
// predicates, so every reader receives every entry.
package fakexcode

import (
	"context"
	_ "embed"
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"
)

//go:embed xcrun.cjs
var xcrun []byte

// Options configure a fake Xcode. With the zero value, apps run no JavaScript.
type Options struct {
	// Phone runs each app that is launched with a Metro on a test/phone, with PhoneFlags as additional flags.
	Phone      bool
	PhoneFlags []string
	// DropsShift makes typed text arrive as a fresh simulator delivers it: every key without Shift.
	DropsShift bool
	// Replay maps the simctl commands list and listapps to a file to print as their output.
	Replay map[string]string
	// Errors maps the xctrace commands record and export to an error message to fail with.
	Errors map[string]string
	// HasOldIDB simulates idb 1.1.8 under Xcode 27, which lacks the newer commands and drops input without an error.
	HasOldIDB bool
}

// Xcode is a set of simulators.
type Xcode struct {
	Bin string // the directory with xcrun and idb

	t       testing.TB
	options Options
	tasks   sync.WaitGroup

	interruption atomic.Pointer[interruption]

	mu         sync.Mutex // also guards the simulators' fields
	changed    *sync.Cond // wakes log readers and recorders
	simulators []*Simulator
}

// New starts a fake Xcode with no simulators. It stops when the test ends.
func New(t testing.TB, options Options) *Xcode {
	t.Helper()
	x := &Xcode{Bin: t.TempDir(), t: t, options: options}
	x.changed = sync.NewCond(&x.mu)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	x.reportError(err)
	for name, content := range map[string]string{
		"xcrun":        string(xcrun),
		"idb":          string(xcrun),
		"open":         "#!/bin/sh\n", // prevents opening the real Simulator on a Mac
		"package.json": "{}",
		"port.json":    strconv.Itoa(listener.Addr().(*net.TCPAddr).Port),
	} {
		x.reportError(os.WriteFile(filepath.Join(x.Bin, name), []byte(content), 0o700))
	}
	x.tasks.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			x.tasks.Go(func() { x.serveConnection(conn) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		for _, s := range x.ListSimulators() {
			s.Shutdown()
		}
		x.tasks.Wait()
	})
	return x
}

// Path returns this process's PATH with Bin prepended.
func (x *Xcode) Path() string { return x.Bin + string(filepath.ListSeparator) + os.Getenv("PATH") }

// Add creates a simulator that is shut down.
func (x *Xcode) Add(name string) *Simulator {
	defer x.lock()()
	return x.addSimulator(name)
}

func (x *Xcode) addSimulator(name string) *Simulator {
	s := &Simulator{
		UDID: strings.ToUpper(uuid.NewString()), name: name, xcode: x, dir: x.t.TempDir(),
		apps: map[string]*app{}, defaults: map[[2]string]string{},
		settings: map[string]string{"appearance": "light", "content_size": "large", "orientation": "PORTRAIT"},
	}
	x.simulators = append(x.simulators, s)
	return s
}

func (x *Xcode) lock() (unlock func()) {
	x.mu.Lock()
	return x.mu.Unlock
}

func (x *Xcode) reportError(err error) {
	if err != nil {
		x.t.Errorf("fake Xcode: %v", err)
	}
}

// response is a chunk of a command's output. Only the last chunk has a status.
type response struct {
	Out    string `json:"out"`
	Err    string `json:"err"`
	Status *int   `json:"status"`
}

func newSuccess(out string) response { return response{Out: out, Status: new(0)} }

func newFailure(status int, text string) response { return response{Err: text + "\n", Status: &status} }

func (x *Xcode) serveConnection(conn net.Conn) {
	defer conn.Close()
	var args []string
	if json.NewDecoder(conn).Decode(&args) != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	x.tasks.Go(func() {
		_, _ = io.Copy(io.Discard, conn) // blocks until either side closes the connection
		defer x.lock()()
		cancel()
		x.changed.Broadcast()
	})
	send := func(a response) { _ = json.NewEncoder(conn).Encode(a) } // the client can disconnect at any time
	send(x.runInterruptibly(args, func() response { return x.runCommand(ctx, args, send) }))
}
