package lifecycle

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"rnws/internal/apierror"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/ports"
	"rnws/lifecycle/process"
	"rnws/locks"
	"rnws/test/fakemetro"
)

func TestConcurrentUpCallsStartOneMetro(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	results := make([]StartResult, 20)
	var callers sync.WaitGroup
	for i := range results {
		callers.Go(func() {
			var err error
			if results[i], err = app.tryUp(launch.Options{}); err != nil || app.metro.Status().State != StateReady {
				t.Errorf("Up() error = %v, state = %s; expected nil and StateReady", err, app.metro.Status().State)
			}
		})
	}
	callers.Wait()
	newStarts := slices.DeleteFunc(results, func(result StartResult) bool { return result.WasRunning })
	app.assertTrue(len(newStarts) == 1 && len(app.ListStarts()) == 1, "%d callers reported a new start and %d processes started, expected 1 and 1", len(newStarts), len(app.ListStarts()))
	status := app.metro.Status()
	app.assertTrue(status.Port == app.firstPort && status.PID == app.ListStarts()[0].PID && status.Owner == OwnerRnws, "status = %+v, expected the started process on the first port", status)
}

func TestStartContinuesAfterCallerCancels(t *testing.T) {
	app := newTestEnv(t).newAppWithBehavior(fakemetro.Behavior{WaitsForRelease: true})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for len(app.ListStarts()) == 0 && ctx.Err() == nil {
			time.Sleep(portPollInterval)
		}
		cancel()
	}()
	_, err := app.metro.Up(ctx, app.Project.Project, addTestEnviron(launch.Options{}))
	app.assertError(apierror.From(err), apierror.Canceled)
	app.Release()
	app.waitForState(StateReady)
}

func TestNoWaitReturnsWhileStarting(t *testing.T) {
	app := newTestEnv(t).newAppWithBehavior(fakemetro.Behavior{WaitsForRelease: true})
	status := app.mustUp(launch.Options{NoWait: true})
	app.assertTrue(status.State == StateStarting && status.Port == app.firstPort && isProcessRunning(status.PID), "status = %+v, expected StateStarting with a running PID", status)
	app.Release()
	app.waitForState(StateReady)
}

func TestFailedStartReportsCauseAndCleansUp(t *testing.T) {
	for name, testCase := range map[string]struct {
		behavior     fakemetro.Behavior
		options      launch.Options
		code         apierror.Code
		expectedText string
	}{
		"throws":                    {fakemetro.Behavior{Fail: "metro.config.js is broken", Children: []string{"node"}}, launch.Options{}, ErrStartFailed, "Error: metro.config.js is broken"},
		"never listens":             {fakemetro.Behavior{WaitsForRelease: true}, launch.Options{Timeout: 300 * time.Millisecond}, ErrStartTimeout, "nothing listened"},
		"is not Metro":              {fakemetro.Behavior{Status: "web"}, launch.Options{Timeout: time.Second}, ErrStartTimeout, "not ready"},
		"another root":              {fakemetro.Behavior{Root: "/somewhere/else"}, launch.Options{}, ErrStartFailed, "else"},
		"unsupported watch folders": {fakemetro.Behavior{}, launch.Options{WatchFolders: []string{os.TempDir()}}, ErrWatchFoldersUnsupported, "metro.config.js"},
		"no Node":                   {fakemetro.Behavior{}, launch.Options{Environ: []string{"PATH="}}, process.ErrProgramMissing, "node"},
		"invalid port":              {fakemetro.Behavior{}, launch.Options{Port: 70000}, apierror.InvalidInput, "70000"},
		"missing watch folder":      {fakemetro.Behavior{}, launch.Options{WatchFolders: []string{"/no/such"}}, apierror.InvalidInput, "/no/such"},
	} {
		t.Run(name, func(t *testing.T) {
			app := newTestEnv(t).newAppWithBehavior(testCase.behavior)
			_, err := app.tryUp(testCase.options)
			app.assertError(err, testCase.code, testCase.expectedText)
			app.assertTrue(app.metro.Status().State == StateStopped, "status = %+v, expected StateStopped", app.metro.Status())
			app.assertCleanedUp()
		})
	}
}

func TestMissingDependenciesErrorHasInstallCommand(t *testing.T) {
	for _, script := range []string{"", "npx react-native start", "node index.js"} {
		t.Run(script, func(t *testing.T) {
			app := newTestEnv(t).newApp(fakemetro.Options{Script: script})
			app.assertNoError(os.RemoveAll(filepath.Join(app.Root, "node_modules")))
			_, err := app.tryUp(launch.Options{})
			app.assertError(err, launch.ErrDependenciesMissing, "react-native", "npm install in "+app.Root)
		})
	}
}

func TestInstallRunsBeforeStartAndReportsFailure(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	app.Config.Start = fakemetro.Command
	options := launch.Options{Install: true, Environ: []string{"npm_config_offline=true", "npm_config_audit=false"}}

	app.Write("package.json", []byte(`{"name":`))
	_, err := app.tryUp(options)
	app.assertError(err, ErrInstallFailed, "EJSONPARSE")
	app.assertCleanedUp()

	app.Write("package.json", []byte(`{"name":"app"}`))
	app.mustUp(options)
	app.assertTrue(locks.FileExists(filepath.Join(app.Root, "package-lock.json")), "package-lock.json does not exist after the install")
}

func TestCallerEnvironmentIsPassedButNotStored(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	app.Config.Env = map[string]string{"API_URL": "configured"}
	app.mustUp(launch.Options{Environ: []string{"CI=1", "TOKEN=hunter2", "API_URL=callers", "NODE_OPTIONS=--title=hunter2"}})

	env := app.ListStarts()[0].Env
	_, hasCI := env["CI"]
	app.assertTrue(!hasCI && env["TOKEN"] == "hunter2" && env["API_URL"] == "configured" && env["TMPDIR"] == launch.GetTempDir(app.stateDir) &&
		strings.HasPrefix(env["NODE_OPTIONS"], "--title=hunter2 ") &&
		env["EXPO_UNSTABLE_BONJOUR"] == "0" && env["EXPO_UNSTABLE_CDP_LOGS"] == "0", "Metro's environment must contain the caller's, the configured and rnws's variables, and not CI")
	app.assertNoError(filepath.WalkDir(app.home, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		app.assertTrue(!bytes.Contains(data, []byte("hunter2")), "%s contains the caller's environment", path)
		return err
	}))
}

func TestRootWithSpecialCharactersIsRecognized(t *testing.T) {
	for name, behavior := range map[string]fakemetro.Behavior{
		"encoded": {}, "truncated": {Header: "cut"}, "absent": {Header: "absent"}, "500": {Status: "500"},
	} {
		t.Run(name, func(t *testing.T) {
			app := newTestEnv(t).newApp(fakemetro.Options{Behavior: behavior, Dir: filepath.Join(t.TempDir(), "my 100%41 é日本 #1%")})
			app.mustUp(launch.Options{})
			secondResult, err := app.tryUp(launch.Options{})
			app.assertTrue(err == nil && secondResult.WasRunning && len(app.ListStarts()) == 1, "second Up() = %+v, %v; expected WasRunning and one process", secondResult, err)

			app.mustDown()
			pid := app.StartExternal(app.firstPort + 7)
			status := app.mustUp(launch.Options{})
			app.assertTrue(status.Owner == OwnerExternal && status.PID == pid, "status = %+v, expected the external Metro", status)
		})
	}
}

func TestUpRejectsAndRestartAppliesDifferentOptions(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	statusBefore := app.mustUp(launch.Options{})
	for expectedHint, options := range map[string]launch.Options{
		"--lan": {LAN: new(true)}, "--reset-cache": {ResetCache: true}, "same options": {WatchFolders: []string{app.home}},
	} {
		_, err := app.tryUp(options)
		app.assertError(err, ErrOptionsDiffer, "rnws restart", expectedHint)
	}

	app.assertNoError(app.tryRestart(launch.Options{Port: app.firstPort + 5, ResetCache: true}))
	app.assertTrue(!isProcessRunning(statusBefore.PID) && slices.Contains(app.ListStarts()[1].Args, "--reset-cache"), "arguments after Restart = %v, expected --reset-cache and the old process stopped", app.ListStarts()[1].Args)

	app.Config.Port = app.firstPort + 6
	app.assertNoError(app.tryRestart(launch.Options{}))
	statusAfter := app.metro.Status()
	app.assertTrue(statusAfter.Port == app.firstPort+5 && statusAfter.Instance != statusBefore.Instance, "status after Restart without options = %+v, expected the requested port and a new Instance", statusAfter)
	app.assertTrue(!slices.Contains(app.ListStarts()[2].Args, "--reset-cache"), "Restart without options passed --reset-cache again")

	app.newApp(fakemetro.Options{}).StartExternal(app.firstPort + 9)
	app.assertError(app.tryRestart(launch.Options{Port: app.firstPort + 9}), ports.ErrPortInUse)
	app.assertTrue(app.metro.Status() == statusAfter, "a failed Restart changed the status to %+v", app.metro.Status())
}

func TestStopWhenIdleIsClearedByPlainUp(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	app.mustUp(launch.Options{StopWhenIdle: true})
	app.metro.Close()
	app.openMetro()
	app.assertTrue(app.metro.Status().StopWhenIdle, "StopWhenIdle = false after adoption, expected true")
	app.assertTrue(!app.mustUp(launch.Options{}).StopWhenIdle, "StopWhenIdle = true after Up without the option, expected false")
	app.assertTrue(!app.mustUp(launch.Options{StopWhenIdle: true}).StopWhenIdle, "StopWhenIdle = true after Up joined a running Metro, expected false")
}

// The start command binds the fake Metro to loopback, so that the test opens no network port.
func TestLANSettingIsStoredAndVerified(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	app.Config.Start = fakemetro.Command + " --host 127.0.0.1"
	for _, lan := range []*bool{new(true), nil} {
		_, err := app.tryUp(launch.Options{LAN: lan})
		app.assertError(err, ErrWrongBind, "loopback only")
	}
	app.mustUp(launch.Options{LAN: new(false)})
	app.mustDown()
	app.assertTrue(!app.mustUp(launch.Options{}).LAN, "LAN = true after a start with LAN off, expected false")
}

func TestExposedMetroIsRejectedWithoutLAN(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	err := app.metro.markReady(ownershipRecord{}, portOwner{Listener: ports.Listener{IsExposed: true}, isMetro: true, root: app.Root})
	app.assertError(err, ErrWrongBind, "--lan")
}
