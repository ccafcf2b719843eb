//go:build unix

package lifecycle

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"rnws/lifecycle/launch"
	"rnws/lifecycle/tail"
	"rnws/locks"
	"rnws/test/await"
	"rnws/test/fakemetro"
)

const expoCLI = "node_modules/expo/bin/cli"

// newWrappedApp creates an Expo project with startCommand, in which NODE is replaced by the path of Node.
func newWrappedApp(t *testing.T, startCommand string, behavior fakemetro.Behavior) *testApp {
	app := newTestEnv(t).newApp(fakemetro.Options{Expo: true, Behavior: behavior})
	nodePath, err := exec.LookPath("node")
	app.assertNoError(err)
	app.Config.Start = strings.ReplaceAll(startCommand, "NODE ", nodePath+" ")
	return app
}

func TestPreloadLoadsThroughWrappers(t *testing.T) {
	const startCommand = expoCLI + " start --android --port 1"
	for name, command := range map[string]string{
		"shell script":                   "./start.sh",
		"nested npm script":              "npm run metro",
		"filter that keeps PATH":         `/usr/bin/env -i PATH="$PATH" node ` + startCommand,
		"filter that keeps NODE_OPTIONS": `/usr/bin/env -i NODE_OPTIONS="$NODE_OPTIONS" NODE ` + startCommand,
		"env -i":                         "env -i -u UNSET LANG=C NODE " + startCommand,
		"asynchronous launcher":          "node launch.cjs spawn NODE " + startCommand,
		"synchronous launcher":           "node launch.cjs spawnSync NODE " + startCommand,
		"version manager shim":           `PATH="$PWD/manager:$PATH" NODE_OPTIONS= node ` + startCommand,
	} {
		t.Run(name, func(t *testing.T) {
			app := newWrappedApp(t, command, fakemetro.Behavior{})
			app.Write("start.sh", []byte("#!/bin/sh\nexport NODE_OPTIONS=--no-warnings\nexec node "+startCommand+"\n"))
			app.Write("package.json", []byte(`{"scripts":{"metro":"NODE_OPTIONS=--no-warnings node `+startCommand+`"}}`))
			app.Write("launch.cjs", []byte(`const [, , method, file, ...args] = process.argv; require('child_process')[method](file, args, { env: {}, stdio: 'inherit' });`))
			app.Write("manager/node", []byte("#!/bin/sh\nPATH=${PATH#*:} exec node \"$@\"\n"))
			status := app.mustUp(launch.Options{Environ: []string{"TOKEN=hunter2", "NODE_OPTIONS=--title=hunter2", "WATCHMAN_SOCK=/hunter2", "RCT_METRO_PORT=hunter2"}})

			metroStart := app.ListStarts()[0]
			expectedArgs := []string{"start", "--port", strconv.Itoa(app.firstPort), "--localhost"}
			app.assertTrue(status.Port == app.firstPort && slices.Equal(metroStart.Args, expectedArgs), "status = %+v, arguments = %q; expected the first port and %q", status, metroStart.Args, expectedArgs)
			app.assertTrue(metroStart.Env["TMPDIR"] == launch.GetTempDir(app.stateDir) && metroStart.Env[locks.TokenVariable] == status.Instance && metroStart.Env["EXPO_UNSTABLE_BONJOUR"] == "0",
				"Metro's environment lacks rnws's TMPDIR, RNWS_TREE or EXPO_UNSTABLE_BONJOUR")
			app.assertNoError(filepath.WalkDir(app.stateDir, func(path string, _ fs.DirEntry, err error) error {
				data, _ := os.ReadFile(path)
				app.assertTrue(!bytes.Contains(data, []byte("hunter2")), "%s contains the caller's environment", path)
				return err
			}))
			app.mustDown()
			app.assertCleanedUp()
		})
	}
}

func TestRunCommandOnlyStartsMetro(t *testing.T) {
	const expo, bare = "node " + expoCLI, "node node_modules/react-native/cli.js"
	for command, expected := range map[string]string{
		expo + " run:android --device pixel":                           "start --dev-client --port PORT --localhost",
		expo + " run:ios --no-bundler && " + expo + " start --go":      "start --go --port PORT --localhost",
		bare + " run-android --mode debug":                             "start --port PORT --host 127.0.0.1",
		"(" + bare + " start --max-workers 1 &); " + bare + " run-ios": "start --max-workers 1 --port PORT --host 127.0.0.1",
		expo + " -i": "start --port PORT --localhost",
	} {
		t.Run(expected, func(t *testing.T) {
			app := newWrappedApp(t, command, fakemetro.Behavior{})
			app.mustUp(launch.Options{})
			if strings.Contains(command, "&") {
				app.waitForLines("is skipped")
			}
			starts := app.ListStarts()
			actual := strings.ReplaceAll(strings.Join(starts[0].Args, " "), strconv.Itoa(app.firstPort), "PORT")
			app.assertTrue(len(starts) == 1 && actual == expected, "got %d starts, the first with %q; expected 1 with %q", len(starts), actual, expected)
		})
	}
}

func TestStartFailsEarlyWithoutPreload(t *testing.T) {
	for args, expected := range map[string]string{"start": "would not listen on port", "start -a": "-a would act on a device"} {
		t.Run(args, func(t *testing.T) {
			app := newWrappedApp(t, "(/usr/bin/env -i NODE "+expoCLI+" "+args+")", fakemetro.Behavior{WaitsForRelease: true})
			_, err := app.tryUp(launch.Options{})
			app.assertError(err, ErrStartUnsupported, "NODE_OPTIONS and PATH", expected)
			app.assertCleanedUp()
		})
	}
}

func TestStartFailsIfMetroListensOnAnotherPort(t *testing.T) {
	app := newWrappedApp(t, "", fakemetro.Behavior{})
	otherPort := app.firstPort + 3
	app.Config.Start = fmt.Sprintf("(%s --host 127.0.0.1 --port %d)", fakemetro.Command, otherPort)
	_, err := app.tryUp(launch.Options{})
	app.assertError(err, ErrStartUnsupported, fmt.Sprintf("rnws up --port %d", otherPort))
	app.assertCleanedUp()
	app.assertTrue(app.mustUp(launch.Options{Port: otherPort}).Port == otherPort, "Up with the port that the error suggests did not use that port")
}

func TestSharedProgramDoesNotInheritRnwsVariables(t *testing.T) {
	app := newWrappedApp(t, `env -i PATH="$PATH" node launch.cjs`, fakemetro.Behavior{})
	app.Write("code", []byte("#!/bin/sh\n/usr/bin/env > editor.tmp; mv editor.tmp editor.env\n"))
	app.Write("launch.cjs", []byte(`require('child_process').spawn('./code').on('exit', () => require('./metro.cjs'));`))
	app.mustUp(launch.Options{})
	env, err := os.ReadFile(filepath.Join(app.Root, "editor.env"))
	app.assertNoError(err)
	app.assertTrue(bytes.Contains(env, []byte("PATH=")) && !bytes.Contains(env, []byte("RNWS_")) && !bytes.Contains(env, []byte(app.stateDir)), "editor environment = %s, expected PATH and none of rnws's variables", env)
}

func TestSuspendedMetroFailsUpAndStopsOnSIGTERM(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	pid := app.mustUp(launch.Options{}).PID
	app.assertNoError(syscall.Kill(pid, syscall.SIGSTOP))
	await.Until(t, "Metro is suspended", func() (Status, bool) { return app.metro.Status(), app.metro.CheckNotSuspended() != nil })
	_, err := app.tryUp(launch.Options{})
	app.assertError(err, ErrNotResponding, fmt.Sprintf("kill -CONT %d", pid))
	steps := app.mustDown().Steps
	app.assertTrue(slices.EqualFunc(steps, []string{"SIGTERM", "is free"}, strings.Contains), "Steps = %q, expected SIGTERM and a free port", steps)
}

func TestEchoIsUnaffectedByPrefixingWrapper(t *testing.T) {
	app := newWrappedApp(t, `node start.cjs | while read -r line; do echo "app:dev: $line"; done`, fakemetro.Behavior{})
	app.Write("cli/start/server/serverLogLikeMetro.js", []byte(`exports.logLikeMetro = (log, text) => log(' LOG ', text);`))
	app.Write("start.cjs", []byte(`
		console.log('first line');
		require('./cli/start/server/serverLogLikeMetro').logLikeMetro(console.log, 'from the app');
		console.log('last line');
		require('./metro.cjs');`))
	app.mustUp(launch.Options{})
	await.Until(t, "the wrapper's last line is stored once", func() ([]tail.Line, bool) {
		return app.recorder.findLines(""), len(app.recorder.findLines("app:dev: last line")) == 1
	})
	app.mustDown()

	app.assertTrue(slices.Equal(app.recorder.findLines("from the app"), []tail.Line{{Text: " LOG  from the app", IsEcho: true}}), "stored lines = %v, expected one unprefixed echo", app.recorder.lines)
	app.assertTrue(!slices.Contains(app.recorder.findLines("app:dev:"), tail.Line{Text: "app:dev:"}), "stored a bare prefix: %v", app.recorder.lines)
}
