package project

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"rnws/lifecycle"
	"rnws/lifecycle/launch"
	"rnws/test/await"
	"rnws/test/fakemetro"
	"rnws/test/require"
	"rnws/workspace"
)

// probingCLI tests the port as both real CLIs do, accepts Fast Refresh sockets, and then runs the fake Metro.
const probingCLI = `
const http = require('node:http');
const createServer = http.createServer;
http.createServer = (...args) => createServer(...args).on('upgrade', (request, socket) => {
  if (request.url !== '/hot') return socket.destroy();
  socket.on('end', () => socket.destroy()).resume().write('HTTP/1.1 101 Switching Protocols\r\n\r\n');
});
const probe = require('node:net').createServer().listen(Number(process.env.RCT_METRO_PORT), () => {
  probe.close(() => require('../../metro.cjs'));
});`

func newTestHome(t *testing.T) workspace.Home {
	t.Setenv("RNWS_FIRST_PORT", strconv.Itoa(fakemetro.ReservePortRange()))
	t.Setenv("ADB_SERVER_SOCKET", "localfilesystem:"+t.TempDir()+"/none/adb")
	return workspace.Home(t.TempDir())
}

// openTestRegistry returns a registry that stops its projects and closes when the test ends.
func openTestRegistry(t *testing.T, home workspace.Home) *Registry {
	t.Helper()
	registry, err := OpenRegistry(home)
	require.NoError(t, err)
	registry.isMemoryLow = func() bool { return false }
	t.Cleanup(func() {
		for _, p := range registry.ListProjects() {
			if _, err := p.Stop(context.Background(), lifecycle.StopOptions{Kill: true}); err != nil {
				t.Error(err)
			}
		}
		require.NoError(t, registry.Close())
	})
	return registry
}

// suspendFixture is a ready project with a fake Metro.
type suspendFixture struct {
	*Project
	t    *testing.T
	fake *fakemetro.Project
	port int
}

func newSuspendFixture(t *testing.T, registry *Registry, options launch.Options) *suspendFixture {
	t.Helper()
	fake := fakemetro.New(t, fakemetro.Options{NoScript: true})
	fake.Write("node_modules/react-native/cli.js", []byte(probingCLI))
	p, err := registry.Open(fake.Project)
	require.NoError(t, err)
	options.Environ = append(os.Environ(), "START_MARKER=first-start")
	_, err = p.StartMetro(t.Context(), options)
	require.NoError(t, err)
	return &suspendFixture{Project: p, t: t, fake: fake, port: p.Status().Port}
}

func (f *suspendFixture) mustSuspend() {
	f.t.Helper()
	_, err := f.Suspend(f.t.Context(), "a test suspended it")
	require.NoError(f.t, err)
	f.assertState(lifecycle.StateSuspended)
}

func (f *suspendFixture) assertState(expected lifecycle.State) {
	f.t.Helper()
	if status := f.Status(); status.State != expected {
		f.t.Fatalf("state = %s (%s), expected %s", status.State, status.Reason, expected)
	}
}

// sweepAfter adds idleDuration to the project's idle time, and waits for the result of one sweep.
func (f *suspendFixture) sweepAfter(idleDuration time.Duration) {
	await.Until(f.t, "no wake is running", func() (*wakeAttempt, bool) { wake := f.suspension.getState().wake; return wake, wake == nil })
	addIdleTime(f.Project, idleDuration)
	f.registry.StopUnusedProjects(f.t.Context())
	f.suspension.tasks.Wait()
}

// sendRequest returns the status code and the body of the response to a GET of path, or the error as text.
func (f *suspendFixture) sendRequest(path string) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(fmt.Sprintf("http://127.0.0.1:%d%s", f.port, path))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func (f *suspendFixture) assertResponse(path string, substrings ...string) {
	f.t.Helper()
	response := f.sendRequest(path)
	for _, substring := range substrings {
		if !strings.Contains(response, substring) {
			f.t.Fatalf("GET %s = %q, expected it to contain %q", path, response, substring)
		}
	}
}

func addIdleTime(p *Project, idleDuration time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastUseTime = p.lastUseTime.Add(-idleDuration)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}
