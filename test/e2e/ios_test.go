//go:build tools && unix

package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"rnws/devices"
	"rnws/devices/build"
	"rnws/observe/app"
	"rnws/test/fakexcode"
	"rnws/test/harness"
)

// fakeNode is a node wrapper that simulates `expo prebuild` and `expo run:ios`, which require macOS. It passes every other command line
// to the real node.
const fakeNode = `#!/bin/sh
case "$*" in
*"prebuild --clean --platform ios") mkdir ios && touch ios/Podfile;;
*"run:ios --device generic --no-bundler --output "*) echo "Compiling for port ${RCT_METRO_PORT:-none}"; mkdir -p "$7" && cp -R %q "$7";;
*) exec %q "$@";;
esac
`

func TestIOSSimulatorSession(t *testing.T) {
	t.Parallel()
	xcode := fakexcode.New(t, fakexcode.Options{Phone: true, DropsShift: true})
	simulator := xcode.Add("iPhone 16")
	sameNameSimulator := xcode.Add("iPhone 16")
	nodePath, _ := exec.LookPath("node")
	writeExecutable(t, filepath.Join(xcode.Bin, "node"), fmt.Sprintf(fakeNode, xcode.Build(devices.App{ID: harness.DemoAppID, Host: devices.BareApp}), nodePath))
	env := harness.New(t)
	env.Environ = append(env.Environ, "PATH="+xcode.Path())
	dir := env.CopyApp(harness.DemoExpo)

	// The simulator is listed, booted and bound.
	assertEqual(t, getDeviceStatus(env, simulator.UDID).State, devices.Shutdown)
	env.MustFail(devices.ErrAmbiguous, dir, "boot", "iphone")
	env.MustRun(dir, "boot", simulator.UDID)
	assertContains(t, env.MustRun(dir, "bind", "ios"), simulator.UDID)
	assertEqual(t, getDeviceStatus(env, simulator.UDID).Holder, "demo-expo@demo-expo")
	assertEqual(t, getDeviceStatus(env, sameNameSimulator.UDID).State, devices.Shutdown)

	// `rnws run` builds, installs, launches and verifies the app.
	runResult := harness.RunJSON[app.BuildResult](env, dir, "run", "ios")
	_, port := simulator.GetAppProcess(harness.DemoAppID)
	assertEqual(t, runResult.Port, port)
	assertEqual(t, isBindingVerified(env, dir), true)
	env.WaitForLog(dir, "Compiling for port none", "--source", "native")
	assertEqual(t, env.GetStatus(dir).Bindings[0].Native.State, build.Fresh)

	t.Run("a launch after a stop is verified again", func(t *testing.T) {
		env := env.ForTest(t)
		env.MustRun(dir, "app", "stop")
		pid, _ := simulator.GetAppProcess(harness.DemoAppID)
		assertEqual(t, pid, 0)
		assertContains(t, env.MustRun(dir, "app", "launch"), "proved")
		assertEqual(t, env.MustRun(dir, "eval", "6 * 7"), "42")
	})
	t.Run("typing survives a dropped Shift, and the keyboard hides", func(t *testing.T) { checkTypingOnIOS(t, env.ForTest(t), dir) })
	t.Run("the keys of up --follow work", func(t *testing.T) { checkFollowKeys(t, env.ForTest(t), dir, xcode.Bin, simulator) })
	t.Run("metrics and traces", fixture{env, dir}.checkSimulatorPerformance)
	t.Run("release reverts the session's changes", func(t *testing.T) {
		env := env.ForTest(t)
		assertEqual(t, len(simulator.ListDefaults()) > 0, true)
		env.MustRun(dir, "release")
		assertEqual(t, fmt.Sprint(simulator.ListDefaults()), "[]")
		assertEqual(t, getDeviceStatus(env, simulator.UDID).Holder, "")
	})
}
