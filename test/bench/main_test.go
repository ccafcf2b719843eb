//go:build bench && linux

package bench

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"testing"
)

// isolatedVariable is set for the second run of this program, which takes the measurements.
const isolatedVariable = "BENCH_IS_ISOLATED"

func TestMain(m *testing.M) {
	var err error
	if os.Getenv(isolatedVariable) == "" {
		if err = errors.Join(installPeers(), installPNPMStore()); err == nil {
			err = runIsolated()
		}
	} else if err = requireLoopbackOnly(); err == nil {
		debug.SetGCPercent(800) // excludes the MCP client's garbage collections from the measurements
		m.Run()
		printTable()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// runIsolated runs this program again in a network namespace with only loopback, because some peers send telemetry,
// and in a PID namespace, so that their daemons exit with it. The shell remains as process 1 to reap orphans.
func runIsolated() error {
	cmd := exec.Command("unshare", "--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc",
		"sh", "-c", `PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"; exit $?`, "sh")
	cmd.Args = append(cmd.Args, os.Args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), isolatedVariable+"=1"), os.Stdout, os.Stderr
	return cmd.Run()
}

func requireLoopbackOnly() error {
	interfaces, err := net.Interfaces()
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		return errors.New("an interface other than loopback is up; unset " + isolatedVariable)
	}
	return err
}

// row is one benchmark, registered from its own file. Rows run and are printed in order of rank.
type row[Run any] struct {
	rank int
	name string
	run  Run
}

var (
	peerRows       []row[func(*testing.T, *peerFixture)]
	standaloneRows []row[func(*testing.T)]
)

// registerPeerRow registers a row that uses the shared app, to which rnws and the peers are connected.
func registerPeerRow(rank int, name string, run func(*testing.T, *peerFixture)) {
	peerRows = append(peerRows, row[func(*testing.T, *peerFixture)]{rank, name, run})
}

// registerRow registers a row that does its own setup.
func registerRow(rank int, name string, run func(*testing.T)) {
	standaloneRows = append(standaloneRows, row[func(*testing.T)]{rank, name, run})
}

func compareRank[Run any](a, b row[Run]) int { return cmp.Compare(a.rank, b.rank) }

func TestPeerRows(t *testing.T) {
	var sharedFixture *peerFixture
	for _, row := range slices.SortedFunc(slices.Values(peerRows), compareRank) {
		// The subtest only applies the -run filter. The row runs in this test, which owns the fixture.
		isSelected := false
		t.Run(row.name, func(*testing.T) { isSelected = true })
		if !isSelected {
			continue
		}
		if sharedFixture == nil {
			sharedFixture = newPeerFixture(t)
		}
		row.run(t, sharedFixture)
	}
}

func TestStandaloneRows(t *testing.T) {
	for _, row := range slices.SortedFunc(slices.Values(standaloneRows), compareRank) {
		t.Run(row.name, row.run)
	}
}
