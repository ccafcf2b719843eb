//go:build tools

package android

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/apierror"
	"rnws/test/adbtest"
	"rnws/test/await"
	"rnws/test/require"
)

func TestLaunchSetsMetroPortAndUndoRestoresIt(t *testing.T) {
	f := newFixture(t, "--emulator")
	ports := []int{startMetro(t), startMetro(t)}
	for _, app := range []devices.App{bareApp, expoGo, devClient} {
		for _, port := range ports {
			require.NoError(t, f.launchApp(app, port))
			requireEqual(t, f.Eval("servedBy"), port)
		}
	}
	for range 2 {
		f.undoChanges(New())
		state := f.GetState()
		requireEqual(t, state.Reverses, "map[]")
		for _, app := range state.Apps {
			requireEqual(t, []any{app.PID, app.Prefs}, "[0 map[]]")
		}
	}
}

func TestReversePortAloneDoesNotRedirectEmulator(t *testing.T) {
	otherPort := startMetro(t)
	projectPort := startMetro(t)
	f := newFixture(t, "--emulator", "--host-8081", strconv.Itoa(otherPort))
	f.server.RunADB("-s", f.Serial, "reverse", "tcp:8081", adb.FormatTCPSpec(projectPort))
	f.SendCommand("open", adbtest.Fields{"app": bareApp.ID})
	requireEqual(t, f.Eval("servedBy"), otherPort)
	require.NoError(t, f.launchApp(bareApp, projectPort))
	requireEqual(t, f.Eval("servedBy"), projectPort)
}

func TestUndoPreservesExternalSettings(t *testing.T) {
	f := newFixture(t)
	redirectedPort := startMetro(t)
	sharedPort := startMetro(t)
	laterPort := startMetro(t)
	f.server.RunADB("-s", f.Serial, "reverse", adb.FormatTCPSpec(redirectedPort), adb.FormatTCPSpec(sharedPort))
	f.server.RunADB("-s", f.Serial, "reverse", adb.FormatTCPSpec(sharedPort), adb.FormatTCPSpec(sharedPort))
	f.runShell(`run-as com.example.bare mkdir shared_prefs; echo '<map><string name="debug_http_host">pc:1</string><string name="a">b</string></map>' |` +
		`run-as com.example.bare tee shared_prefs/com.example.bare_preferences.xml.bak`)
	expected := f.GetState()
	for _, port := range []int{redirectedPort, sharedPort, redirectedPort, laterPort} {
		require.NoError(t, f.launchApp(bareApp, port))
		requireEqual(t, f.Eval("servedBy"), port)
	}
	// The adb server aborts if an app connects through a reverse port while that port is being rebound.
	require.NoError(t, f.driver.StopApp(t.Context(), f.Serial, bareApp))
	f.server.RunADB("-s", f.Serial, "reverse", adb.FormatTCPSpec(laterPort), adb.FormatTCPSpec(sharedPort))
	expected.Reverses[adb.FormatTCPSpec(laterPort)] = adb.FormatTCPSpec(sharedPort)
	f.undoChanges(f.driver)
	requireEqual(t, f.GetState().Reverses, expected.Reverses)
	requireEqual(t, f.GetState().Apps[bareApp.ID].Prefs, "map[a:b debug_http_host:pc:1]")
}

func TestJournalErrorPreventsChanges(t *testing.T) {
	f := newFixture(t)
	journalErr := errors.New("the disk is full")
	for _, app := range []devices.App{bareApp, expoGo} {
		launch := devices.LaunchRequest{App: app, Port: startMetro(t), Journal: func(devices.Change) error { return journalErr }}
		requireEqual(t, f.driver.LaunchApp(t.Context(), f.Serial, launch), journalErr)
	}
	state := f.GetState()
	requireEqual(t, []any{state.Reverses, state.Files}, "[map[] []]")
}

func TestUndoIsNoOpAfterRebootAndUninstall(t *testing.T) {
	f := newFixture(t)
	port := startMetro(t)
	require.NoError(t, f.launchApp(bareApp, port))
	f.SendCommand("reboot", nil)
	f.Connect()
	f.runShell("pm uninstall " + bareApp.ID)
	f.server.RunADB("-s", f.Serial, "reverse", adb.FormatTCPSpec(port), adb.FormatTCPSpec(port))
	f.undoChanges(f.driver)
	requireEqual(t, len(f.GetState().Reverses), 1)
}

func TestReversePortIsRestoredAfterReconnectAndRestart(t *testing.T) {
	f := newFixture(t)
	port := startMetro(t)
	require.NoError(t, f.launchApp(expoGo, port))
	stop := runInBackground(t, func(ctx context.Context) { f.driver.WatchDevices(ctx, func() {}) })
	f.server.Kill()
	f.server.Start()
	f.Connect()
	await.Until(t, "the app connects through the restored reverse port", func() (int, bool) {
		metroPort := f.GetState().Apps[expoGo.ID].MetroPort
		return metroPort, metroPort == port
	})
	stop()

	f.Connect()
	requireEqual(t, f.GetState().Reverses, "map[]")
	require.NoError(t, New().(*driver).ResumeChange(t.Context(), f.Serial, f.journal[0]))
	f.SendCommand("reload", nil)
	requireEqual(t, f.Eval("servedBy"), port)
}

func TestLaunchErrorCodes(t *testing.T) {
	f := newFixture(t)
	port := startMetro(t)
	for app, expected := range map[devices.App]apierror.Code{
		releaseApp: devices.ErrUnsupported,
		{ID: "com.example", Host: devices.BareApp}:                   devices.ErrNotInstalled,
		{ID: "a; reboot", Host: devices.BareApp}:                     apierror.InvalidInput,
		{ID: devClient.ID, Host: devices.DevClient, Scheme: "other"}: devices.ErrCommand,
	} {
		if err := f.launchApp(app, port); !errors.Is(err, expected) {
			t.Errorf("LaunchApp(%v) error = %v, expected %s", app, err, expected)
		}
	}
}

func TestAppLifecycleAndPermissions(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	app := devices.App{ID: "com.example.fresh", Host: devices.BareApp}
	requireAppState := func(expected string) {
		t.Helper()
		state, err := f.driver.GetAppState(ctx, f.Serial, app)
		require.NoError(t, err)
		requireEqual(t, state, devices.AppState{State: expected, PID: f.GetState().Apps[app.ID].PID})
	}
	requireAppState("not-installed")
	requireEqual(t, apierror.From(f.driver.InstallApp(ctx, f.Serial, "launch_test.go")).Code, apierror.InvalidInput)
	requireEqual(t, apierror.From(f.driver.InstallApp(ctx, f.Serial, adbtest.WriteAPK(t, app.ID, "broken"))).Code, devices.ErrCommand)
	require.NoError(t, f.driver.InstallApp(ctx, f.Serial, adbtest.WriteAPK(t, app.ID, "bare")))
	requireEqual(t, f.GetState().Files, "[]")
	requireAppState("stopped")

	const url = `fresh://a?b='c'&d=$(e) "f";g`
	require.NoError(t, f.driver.OpenURL(ctx, f.Serial, app, url))
	require.NoError(t, f.driver.OpenDevMenu(ctx, f.Serial, app))
	requireAppState("foreground")
	f.runShell("input keyevent HOME")
	requireAppState("background")
	requireEqual(t, apierror.From(f.driver.OpenDevMenu(ctx, f.Serial, app)).Code, devices.ErrCommand)
	requireEqual(t, []any{f.GetState().Apps[app.ID].URLs, f.GetState().Apps[app.ID].Keys}, fmt.Sprintf("[[%s] [MENU HOME]]", url))
	require.NoError(t, f.driver.StopApp(ctx, f.Serial, app))
	requireAppState("stopped")

	require.NoError(t, f.driver.ChangePermission(ctx, f.Serial, app, "grant", "Camera"))
	require.NoError(t, f.driver.ChangePermission(ctx, f.Serial, app, "grant", "location"))
	require.NoError(t, f.driver.ChangePermission(ctx, f.Serial, app, "reset", "location"))
	requireEqual(t, f.GetState().Apps[app.ID].Granted, "[android.permission.CAMERA]")
	for _, permission := range []string{"contacts", "internet"} {
		requireEqual(t, apierror.From(f.driver.ChangePermission(ctx, f.Serial, app, "grant", permission)).Code, devices.ErrCommand)
	}
}
