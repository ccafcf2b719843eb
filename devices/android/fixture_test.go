//go:build tools

package android

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"rnws/devices"
	"rnws/test/adbtest"
	"rnws/test/require"
)

var (
	bareApp    = devices.App{ID: "com.example.bare", Host: devices.BareApp}
	expoGo     = devices.App{ID: "host.exp.exponent", Host: devices.ExpoGo}
	devClient  = devices.App{ID: "com.example.dev", Host: devices.DevClient, Scheme: "exp+demo"}
	releaseApp = devices.App{ID: "com.example.release", Host: devices.BareApp}
)

const installedAppsFlag = "--installed=com.example.bare:bare,host.exp.exponent:expo-go,com.example.dev:dev-client:exp+demo,com.example.release:release"

// fixture is a driver with one simulated phone, and a journal with the semantics of a binding's undo log.
type fixture struct {
	*adbtest.Phone
	t       *testing.T
	server  *adbtest.Server
	driver  devices.Driver
	journal []devices.Change
}

func newFixture(t *testing.T, flags ...string) *fixture {
	server := adbtest.Start(t)
	server.Setenv()
	return &fixture{Phone: server.StartPhone(append(flags, installedAppsFlag)...), t: t, server: server, driver: New()}
}

func (f *fixture) launchApp(app devices.App, port int) error {
	return f.driver.LaunchApp(f.t.Context(), f.Serial, devices.LaunchRequest{App: app, Port: port, Journal: f.recordChange})
}

func (f *fixture) undoChanges(driver devices.Driver) {
	f.t.Helper()
	for _, change := range slices.Backward(f.journal) {
		require.NoError(f.t, driver.UndoChange(f.t.Context(), f.Serial, change))
	}
}

func (f *fixture) runShell(commandLine string) { f.server.RunADB("-s", f.Serial, "shell", commandLine) }

// runInBackground runs task until stop is called or the test ends.
func runInBackground(t *testing.T, task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var tasks sync.WaitGroup
	tasks.Go(func() { task(ctx) })
	stop = func() {
		cancel()
		tasks.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// startMetro serves a minimal bundle that sets the global servedBy to the server's port.
func startMetro(t *testing.T) (port int) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprintf(w, `var __d = function () {}, servedBy = %d, RN$AppRegistry = {getAppKeys: () => [], runApplication() {}};
			__d(function () { return {major: 0, minor: 86, patch: 1} }, "Libraries/Core/ReactNativeVersion.js");`,
			request.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).Port)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port
}

func requireEqual(t *testing.T, got, expected any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(expected) {
		t.Fatalf("actual value = %v, expected %v", got, expected)
	}
}
