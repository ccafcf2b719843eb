package project

import (
	"bytes"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"rnws/lifecycle"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/ports"
	"rnws/supervisor/api"
	"rnws/test/await"
	"rnws/test/fakemetro"
	"rnws/test/require"
)

func TestRequestWakesProjectWithItsOptionsAndEnvironment(t *testing.T) {
	f := newSuspendFixture(t, openTestRegistry(t, newTestHome(t)), launch.Options{PackageManager: "pnpm", StopWhenIdle: true})
	f.mustSuspend()
	f.assertResponse("/status", "200 packager-status:running")
	f.assertResponse("/json/list", "503")
	f.assertState(lifecycle.StateSuspended)

	stopDialing := fakemetro.DialContinuously(t, f.port)
	f.assertResponse("/reload", "200 OK")
	stopDialing()

	starts := f.fake.ListStarts()
	if len(starts) != 2 || starts[1].Env["START_MARKER"] != "first-start" {
		t.Errorf("expected 2 starts with the first start's environment, got %d", len(starts))
	}
	options := f.Metro.GetRequestedOptions()
	if status := f.Status(); status.State != lifecycle.StateReady || status.Port != f.port || options.PackageManager != "pnpm" || !options.StopWhenIdle {
		t.Errorf("expected a ready Metro on port %d with the first start's options, got %+v and %+v", f.port, status, options)
	}
}

func TestFailedWakeLeavesProjectSuspended(t *testing.T) {
	f := newSuspendFixture(t, openTestRegistry(t, newTestHome(t)), launch.Options{})
	f.mustSuspend()
	f.fake.SetBehavior(fakemetro.Behavior{Fail: "broken config"})
	f.assertResponse("/reload", "503", "rnws status")
	f.assertResponse("/reload", "503", "rnws status")
	f.sweepAfter(0)
	f.assertState(lifecycle.StateSuspended)
	if startCount, reason := len(f.fake.ListStarts()), f.Status().Reason; startCount != 2 || !strings.Contains(reason, "broken config") {
		t.Errorf("expected 2 starts and Metro's error as the reason, got %d starts and %q", startCount, reason)
	}

	f.fake.SetBehavior(fakemetro.Behavior{})
	require.NoError(t, f.Wake(t.Context(), nil))
	f.assertResponse("/reload", "200 OK")
}

func TestStopCancelsWakeAndFreesPort(t *testing.T) {
	f := newSuspendFixture(t, openTestRegistry(t, newTestHome(t)), launch.Options{})
	f.mustSuspend()
	f.fake.SetBehavior(fakemetro.Behavior{WaitsForRelease: true})
	response := make(chan string)
	go func() { response <- f.sendRequest("/reload") }()
	await.Until(t, "the second Metro has started", func() (int, bool) { count := len(f.fake.ListStarts()); return count, count == 2 })
	f.assertState(lifecycle.StateStarting)
	f.assertResponse("/status", "200 packager-status:running")

	_, err := f.Stop(t.Context(), lifecycle.StopOptions{})
	require.NoError(t, err)
	if text := <-response; !strings.HasPrefix(text, "503") {
		t.Errorf("response = %q, expected status 503", text)
	}
	f.assertState(lifecycle.StateStopped)
	if _, isActive := readActiveRoot(f.stateDir); isActive || fakemetro.IsListening(f.port) {
		t.Errorf("expected no record and a free port %d, got a record: %t", f.port, isActive)
	}
}

func TestNextSupervisorHoldsPortAndNeedsCommand(t *testing.T) {
	home := newTestHome(t)
	firstRegistry, err := OpenRegistry(home)
	require.NoError(t, err)
	f := newSuspendFixture(t, firstRegistry, launch.Options{})
	f.mustSuspend()
	require.NoError(t, firstRegistry.Close())
	assertNoFileContains(t, string(home), "first-start")

	// Another process takes the port first, and then frees it.
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(f.port))
	require.NoError(t, err)
	registry := openTestRegistry(t, home)
	f.Project = registry.findProject(f.fake.Root)
	if reason := f.Status().Reason; !strings.Contains(reason, "another process listens") {
		t.Errorf("reason = %q, expected it to name the port conflict", reason)
	}
	require.NoError(t, listener.Close())
	f.sweepAfter(0)

	f.assertResponse("/status", "200 packager-status:running")
	f.assertResponse("/reload", "503", "rnws up")
	if err := f.Wake(t.Context(), nil); !errors.Is(err, api.ErrSuspended) {
		t.Errorf("Wake without an environment = %v, expected %s", err, api.ErrSuspended)
	}
	otherProject, err := registry.Open(fakemetro.New(t, fakemetro.Options{NoScript: true}).Project)
	require.NoError(t, err)
	if _, err := otherProject.StartMetro(t.Context(), launch.Options{Port: f.port, Environ: os.Environ()}); !errors.Is(err, ports.ErrPortInUse) {
		t.Errorf("another project's start on the held port = %v, expected %s", err, ports.ErrPortInUse)
	}
	if !registry.StopUnusedProjects(t.Context()) {
		t.Error("the sweep reports nothing up, expected the held port to keep the supervisor running")
	}

	stopDialing := fakemetro.DialContinuously(t, f.port)
	require.NoError(t, f.Wake(t.Context(), append(os.Environ(), "START_MARKER=second-start")))
	stopDialing()
	if marker := f.fake.ListStarts()[1].Env["START_MARKER"]; marker != "second-start" || f.Status().Port != f.port {
		t.Errorf("expected the command's environment on port %d, got %q on port %d", f.port, marker, f.Status().Port)
	}
}

func assertNoFileContains(t *testing.T, directory, text string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(directory, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(text)) {
			t.Errorf("%s contains %q", path, text)
		}
		return err
	}))
}

func TestDeletedWorktreeFreesHeldPort(t *testing.T) {
	registry := openTestRegistry(t, newTestHome(t))
	f := newSuspendFixture(t, registry, launch.Options{})
	f.mustSuspend()
	require.NoError(t, os.RemoveAll(f.fake.Root))
	isAnyUp := registry.StopUnusedProjects(t.Context())
	if isAnyUp || fakemetro.IsListening(f.port) || len(registry.ListProjects()) > 0 {
		t.Errorf("expected nothing up, a free port and no open project, got isAnyUp %t and %d projects", isAnyUp, len(registry.ListProjects()))
	}
}

func TestStartOnAnotherPortFreesHeldPort(t *testing.T) {
	f := newSuspendFixture(t, openTestRegistry(t, newTestHome(t)), launch.Options{})
	f.mustSuspend()
	result, err := f.StartMetro(t.Context(), launch.Options{Port: f.port + 1, Environ: os.Environ()})
	require.NoError(t, err)
	if !result.WasSuspended || f.Status().Port != f.port+1 || fakemetro.IsListening(f.port) {
		t.Errorf("expected a wake on port %d and a free port %d, got %+v on port %d", f.port+1, f.port, result, f.Status().Port)
	}
}

func TestExternalMetroEndsSuspensionAndIsNeverSuspended(t *testing.T) {
	f := newSuspendFixture(t, openTestRegistry(t, newTestHome(t)), launch.Options{})
	f.mustSuspend()
	f.fake.StartExternal(f.port + 1)
	f.DiscoverMetro(t.Context())
	f.sweepAfter(metroIdleTimeout)
	f.assertState(lifecycle.StateReady)
	if fakemetro.IsListening(f.port) {
		t.Errorf("port %d is held, expected it free", f.port)
	}
	if _, err := f.Suspend(t.Context(), "a test suspended it"); !errors.Is(err, lifecycle.ErrExternal) {
		t.Errorf("Suspend = %v, expected %s", err, lifecycle.ErrExternal)
	}
}
