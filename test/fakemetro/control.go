package fakemetro

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"rnws/locks"
	"rnws/test/await"
	"rnws/test/require"
)

// StartExternal starts the project's Metro outside rnws, on loopback, until the test ends. It returns the PID when the
// port is open.
func (p *Project) StartExternal(port int) int {
	p.t.Helper()
	cmd := exec.Command("node", "metro.cjs", "--host", "127.0.0.1", "--port", strconv.Itoa(port))
	cmd.Dir = p.Root
	locks.Detach(cmd) // stopping an adopted Metro stops its entire session, which must not be the test's
	require.NoError(p.t, cmd.Start())
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	p.t.Cleanup(func() {
		_ = cmd.Process.Kill() // the test may have stopped the process already
		<-exited
	})
	await.Until(p.t, fmt.Sprintf("the external Metro listens on port %d", port), func() (bool, bool) { isListening := IsListening(port); return isListening, isListening })
	return cmd.Process.Pid
}

// Print makes the Metro on port write text unchanged to "stdout" or "stderr".
func Print(t testing.TB, port int, stream, text string) {
	t.Helper()
	postAction(t, port, stream, text)
}

// Crash makes the Metro on port exit with status 7.
func Crash(t testing.TB, port int) {
	t.Helper()
	postAction(t, port, "exit", "")
}

func postAction(t testing.TB, port int, action, body string) {
	t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post(fmt.Sprintf("http://127.0.0.1:%d/fake/%s", port, action), "text/plain", strings.NewReader(body))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
}

// IsListening reports whether any process accepts connections on a loopback port.
func IsListening(port int) bool {
	conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port))
	return err == nil && conn.Close() == nil
}

// rangeLocks retains the lock of each reserved range until the process exits. go test runs packages concurrently.
var rangeLocks sync.Map

// ReservePortRange returns the first of 20 free ports that no other running test receives. They are below the
// system's ephemeral range.
func ReservePortRange() int {
	const minPort, rangeCount, rangeSize = 20000, 600, 20
	for {
		firstPort := minPort + rangeSize*rand.IntN(rangeCount)
		lock, err := locks.TryLock(filepath.Join(os.TempDir(), "rnws-test-ports-"+strconv.Itoa(os.Getuid()), strconv.Itoa(firstPort)))
		if errors.Is(err, locks.ErrLocked) {
			continue
		} else if err != nil {
			panic(err)
		}
		rangeLocks.Store(firstPort, lock)
		isInUse := false
		for port := firstPort; port < firstPort+rangeSize && !isInUse; port++ {
			probe, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
			isInUse = err != nil || probe.Close() != nil
		}
		// A concurrently forked child inherits the probe sockets until its exec.
		for port := firstPort; port < firstPort+rangeSize && !isInUse; port++ {
			isInUse = IsListening(port)
		}
		if !isInUse {
			return firstPort
		}
	}
}
