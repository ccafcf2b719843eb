//go:build unix

package lifecycle

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"rnws/lifecycle/launch"
	"rnws/lifecycle/ports"
	"rnws/lifecycle/tail"
	"rnws/test/fakemetro"
)

func TestStartScriptsListenOnAssignedLoopbackPort(t *testing.T) {
	const cli = "node node_modules/react-native/cli.js start"
	for name, script := range map[string]string{
		"plain":                 fakemetro.Command,
		"own port":              "FLAVOUR=dev " + fakemetro.Command + " --port 1",
		"wrapped":               "sh -c '" + cli + " --port=1 --host 0.0.0.0'",
		"piped":                 fakemetro.Command + " | cat",
		"replaces NODE_OPTIONS": "NODE_OPTIONS=--no-warnings " + fakemetro.Command,
	} {
		t.Run(name, func(t *testing.T) {
			app := newTestEnv(t).newApp(fakemetro.Options{Script: script})
			status := app.mustUp(launch.Options{})
			listener, isListening := ports.FindListener(ports.ListListeners(t.Context(), app.ListStarts()[0].PID), app.firstPort)
			app.assertTrue(status.Port == app.firstPort && isListening && !listener.IsExposed, "status = %+v, listener = %#v; expected the first port on loopback", status, listener)
			app.mustDown()
			app.assertCleanedUp()
		})
	}
}

func TestExpoGetsOneHostFlag(t *testing.T) {
	for flags, expected := range map[string]string{
		"--tunnel -p 1 --go":             "start --go --port PORT --localhost",
		"--android --ios --web -a -i -w": "start --port PORT --localhost",
		"-cap 1 --scheme web":            "start -c --scheme web --port PORT --localhost",
		"--host=lan":                     "start --port PORT --localhost",
		"--offline":                      "start --offline --port PORT",
	} {
		t.Run(flags, func(t *testing.T) {
			app := newTestEnv(t).newApp(fakemetro.Options{Expo: true})
			app.Config.Start = "node node_modules/expo/bin/cli start " + flags
			app.mustUp(launch.Options{})
			got := strings.ReplaceAll(strings.Join(app.ListStarts()[0].Args, " "), strconv.Itoa(app.firstPort), "PORT")
			app.assertTrue(got == expected, "Expo arguments = %q, expected %q", got, expected)
		})
	}
}

func TestMetroIsOwnedAfterLauncherExits(t *testing.T) {
	for name, startCommand := range map[string]string{
		"in the background":   "(" + fakemetro.Command + " &)",
		"with no environment": `(env -i PATH="$PATH" ` + fakemetro.Command + ` --host 127.0.0.1 --port "$RCT_METRO_PORT" &)`,
	} {
		t.Run(name, func(t *testing.T) {
			app := newTestEnv(t).newAppWithBehavior(fakemetro.Behavior{Children: []string{"node"}})
			app.Config.Start = startCommand
			app.mustUp(launch.Options{})
			app.metro.Close()
			app.openMetro()
			status := app.metro.Status()
			app.assertTrue(status.State == StateReady && status.Owner == OwnerRnws, "status after adoption = %+v, expected StateReady and OwnerRnws", status)
			app.assertTrue(app.mustDown().WasStopped && !fakemetro.IsListening(app.firstPort), "Down did not stop Metro and free its port")
			app.assertCleanedUp()
		})
	}
}

func TestStopEscalatesAndReportsEachStep(t *testing.T) {
	app := newTestEnv(t).newAppWithBehavior(fakemetro.Behavior{IgnoresSignals: true})
	for killOnly, expected := range map[bool][]string{false: {"SIGTERM", "SIGINT", "SIGKILL", "is free"}, true: {"SIGKILL", "is free"}} {
		app.mustUp(launch.Options{})
		result, err := app.metro.Down(t.Context(), StopOptions{Kill: killOnly, Timeout: 50 * time.Millisecond})
		app.assertNoError(err)
		app.assertTrue(slices.EqualFunc(result.Steps, expected, strings.Contains), "Steps = %q, expected %q", result.Steps, expected)
		app.assertCleanedUp()
	}
}

func TestSharedProgramsOutliveMetro(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	nodePath, err := exec.LookPath("node")
	app.assertNoError(err)
	adbPath := filepath.Join(app.Root, "adb")
	editorPath := filepath.Join(app.Root, "my-editor")
	app.assertNoError(os.Symlink(nodePath, adbPath))
	app.assertNoError(os.Symlink(nodePath, editorPath))
	app.SetBehavior(fakemetro.Behavior{Children: []string{adbPath, editorPath, nodePath}})

	app.mustUp(launch.Options{Environ: []string{"REACT_EDITOR=my-editor --wait"}})
	childPIDs := app.ListStarts()[0].Children
	app.mustDown()
	app.assertTrue(isProcessRunning(childPIDs[0]) && isProcessRunning(childPIDs[1]) && !isProcessRunning(childPIDs[2]), "child PIDs %v: expected only the last one stopped", childPIDs)
	app.assertNoError(killProcess(childPIDs[0]))
	app.assertNoError(killProcess(childPIDs[1]))
}

func TestMetroUsesUserWatchmanSocket(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	app.Write("bin/watchman", []byte("#!/bin/sh\necho \"{\\\"sockname\\\":\\\"$TMPDIR/sock\\\"}\"\n"))
	app.mustUp(launch.Options{Environ: []string{"TMPDIR=/users", "PATH=" + filepath.Join(app.Root, "bin") + ":" + os.Getenv("PATH")}})
	app.assertTrue(app.ListStarts()[0].Env["WATCHMAN_SOCK"] == "/users/sock", "WATCHMAN_SOCK = %q, expected /users/sock", app.ListStarts()[0].Env["WATCHMAN_SOCK"])
}

func TestPreloadAddsWatchFoldersAndMarksEchoes(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	app.Write("node_modules/metro/src/Server.js", []byte(`exports.default = class { constructor(c) { console.log(c.watchFolders.join('|')); } };`))
	app.Write("cli/start/server/serverLogLikeMetro.js", []byte(`exports.logLikeMetro = (log, _level, _platform, text) => log(' LOG ', text);`))
	app.Write("start.cjs", []byte(`
		new (require('metro/src/Server').default)({ watchFolders: ['configured'], reporter: { update() {} } });
		require('./cli/start/server/serverLogLikeMetro').logLikeMetro(console.log, 'log', null, 'two\nlines');
		console.log(' WARN  two of its own');
		require('./metro.cjs');`))
	directory := filepath.Join(app.Root, `a, b; $(c) "d" 'é'`)
	app.assertNoError(os.Mkdir(directory, 0o755))
	app.Config.Start = "node start.cjs"
	app.mustUp(launch.Options{WatchFolders: []string{directory}})
	app.assertNoError(app.tryRestart(launch.Options{}))
	app.mustDown()

	app.assertTrue(len(app.recorder.findLines("configured|"+directory)) == 2, "output lines = %v, expected the watch folders printed by both starts", app.recorder.lines)
	app.assertTrue(slices.Equal(app.recorder.findLines("two")[:2], []tail.Line{{Text: " LOG  two\nlines", IsEcho: true}, {Text: " WARN  two of its own"}}), "output lines = %v, expected one echo and then one plain line", app.recorder.lines)
}
