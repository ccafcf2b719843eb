//go:build unix

package project

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"rnws/lifecycle"
	"rnws/lifecycle/launch"
	"rnws/locks"
	"rnws/test/fakemetro"
	"rnws/test/require"
	"rnws/workspace"
)

// mustStartService starts a service called api with the JSON members in serviceConfig, and returns its port.
func (f *suspendFixture) mustStartService(serviceConfig string) int {
	f.t.Helper()
	f.fake.Write(".rnws/config.json", []byte(`{"services": {"api": {`+serviceConfig+`}}}`))
	info, err := workspace.Load(f.fake.Root)
	require.NoError(f.t, err)
	require.NoError(f.t, info.Err())
	f.updateInfo(info)
	_, err = f.StartMetro(f.t.Context(), launch.Options{Environ: os.Environ()})
	require.NoError(f.t, err)
	return f.Services.ListStatuses(info)[0].Port
}

func TestNextSupervisorFinishesInterruptedSuspend(t *testing.T) {
	home := newTestHome(t)
	firstRegistry, err := OpenRegistry(home)
	require.NoError(t, err)
	f := newSuspendFixture(t, firstRegistry, launch.Options{})
	f.fake.Write("api.js", []byte(`require('node:net').createServer((socket) => socket.destroy()).listen(process.env.PORT, '127.0.0.1')`))
	servicePort := f.mustStartService(`"start": "node api.js"`)

	// The first supervisor exits after it has stopped Metro, and before it stops the service.
	require.NoError(t, locks.WriteRecord(getSuspensionPath(f.stateDir), f.newSuspensionRecord(t.Context(), "a test suspended it")))
	_, err = f.Metro.Down(t.Context(), lifecycle.StopOptions{Kill: true})
	require.NoError(t, err)
	require.NoError(t, firstRegistry.Close())

	f.Project = openTestRegistry(t, home).findProject(f.fake.Root)
	if !fakemetro.IsListening(servicePort) {
		t.Fatalf("port %d is closed, expected the service to outlive the first supervisor", servicePort)
	}
	f.sweepAfter(0)
	f.assertState(lifecycle.StateSuspended)
	if f.Services.IsActive() || fakemetro.IsListening(servicePort) {
		t.Errorf("the service on port %d is running, expected it stopped", servicePort)
	}
}

func TestSweepDelaysRetryOfFailedStop(t *testing.T) {
	registry := openTestRegistry(t, newTestHome(t))
	f := newSuspendFixture(t, registry, launch.Options{})
	stopLogPath := filepath.Join(t.TempDir(), "stops")
	servicePort := f.mustStartService(`"start": "sleep 600", "ready": {"command": "true"}, "stop": "echo stop >> '` + stopLogPath + `'"`)
	// This listener simulates a container that the stop command does not stop.
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(servicePort))
	require.NoError(t, err)
	defer listener.Close()
	require.NoError(t, os.RemoveAll(f.fake.Root))
	assertStopCountAfterSweep := func(expectedCount int) {
		t.Helper()
		registry.StopUnusedProjects(t.Context())
		stopLog, err := os.ReadFile(stopLogPath)
		require.NoError(t, err)
		stopCount := strings.Count(string(stopLog), "stop")
		if stopCount != expectedCount {
			t.Fatalf("the stop command ran %d times, expected %d", stopCount, expectedCount)
		}
	}
	assertStopCountAfterSweep(1)
	assertStopCountAfterSweep(1)
	require.NoError(t, listener.Close())
	f.stopRetryTime = time.Now().Add(-time.Second)
	assertStopCountAfterSweep(2)
	if f.HasProcesses() {
		t.Error("the project has processes, expected none after the second stop")
	}
}
