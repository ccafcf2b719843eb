//go:build tools

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/observe/app"
	"rnws/observe/jsruntime"
	"rnws/observe/screen"
	"rnws/observe/screen/screencmd"
	"rnws/supervisor/commands"
	"rnws/supervisor/project"
	"rnws/test/adbtest"
	"rnws/test/harness"
)

const expoGoAppID = "host.exp.exponent"

func getDeviceStatus(env *harness.Env, serial string) binding.DeviceStatus {
	env.T.Helper()
	statuses := harness.RunJSON[commands.DeviceList](env, string(env.Home), "devices").Devices
	for _, device := range statuses {
		if device.ID == serial {
			return device
		}
	}
	return binding.DeviceStatus{}
}

func isBindingVerified(env *harness.Env, dir string) bool {
	bindings := env.GetStatus(dir).Bindings
	return len(bindings) == 1 && bindings[0].IsVerified
}

// assertPaired checks that the commands and the logs of the project in dir belong to phone. It stores marker in the
// app's global `mark`.
func assertPaired(t *testing.T, env *harness.Env, dir string, phone *adbtest.Phone, marker string) {
	t.Helper()
	assertEqual(t, isBindingVerified(env, dir), true)
	assertEqual(t, phone.GetState().Apps[expoGoAppID].MetroPort, env.GetStatus(dir).Port)
	phone.Eval(fmt.Sprintf("console.log(globalThis.mark = %q)", marker))
	assertEqual(t, env.MustRun(dir, "eval", "mark"), fmt.Sprintf("%q", marker))
	assertContains(t, assertLoggedOnce(t, env, dir, marker).Device, phone.Serial)
}

func TestTwoWorktreesAndTwoIdenticalPhones(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	env.Environ = append(env.Environ, "RNWS_IDLE_TAKEOVER=100s") // 10 s after the MCP client has disconnected
	adb := env.StartADB()
	flags := []string{"--name", "Pixel 7", "--installed", expoGoAppID + ":expo-go"}
	cloneFlags := append([]string{"--android-id", "cloned"}, flags...)
	firstPhone := adb.StartPhone(cloneFlags...)
	secondPhone := adb.StartPhone(flags...)
	mainDir := env.CopyApp(harness.DemoExpo)
	fixDir := env.AddWorktree(harness.DemoExpo, "fix")
	const mainSession, fixSession = "demo-expo@demo-expo", "demo-expo@fix"

	// A name that matches both phones is rejected.
	assertContains(t, env.MustFail(devices.ErrAmbiguous, mainDir, "bind", "PIXEL").Message, firstPhone.Serial, secondPhone.Serial)
	env.MustFail(devices.ErrNotFound, mainDir, "bind", "iPhone")
	env.MustFail(devices.ErrNotBound, mainDir, "app", "stop")

	// Each session accesses only its own phone.
	secondUp := env.RunAsync(fixDir, "up", "--device", secondPhone.Serial)
	assertContains(t, env.MustRun(mainDir, "up", "--device", firstPhone.Serial), "proved: process, root, boot, runtime")
	assertContains(t, (<-secondUp).String(), "exit status 0")
	assertPaired(t, env, mainDir, firstPhone, "first on one")
	assertPaired(t, env, fixDir, secondPhone, "first on two")
	assertEqual(t, len(env.GetLogs(mainDir, "--grep", "first on two")), 0)
	assertEqual(t, len(env.GetLogs(mainDir, "--grep", "rnws-proof-")), 0) // the nonce

	env.MustFail(devices.ErrNotBound, mainDir, "eval", "1", "--device", secondPhone.Serial)
	assertContains(t, env.MustFail(devices.ErrHeld, fixDir, "eval", "1", "-p", mainDir).Message, mainSession)
	assertContains(t, env.MustRun(fixDir, "app", "state", "-p", mainDir), "foreground")
	env.MustFail(project.ErrInUse, fixDir, "down", mainDir)

	// Native logs come only from the bound app, also across an adb reconnect.
	firstPhone.SendCommand("log", adbtest.Fields{"app": "com.example.stranger", "text": "not ours", "tag": "Other"})
	firstPhone.SendCommand("drop-adb", adbtest.Fields{"hold": true})
	firstPhone.SendCommand("log", adbtest.Fields{"text": "said while away", "tag": "Native"})
	firstPhone.SendCommand("resume", nil)
	firstPhone.Connect()
	assertEqual(t, assertLoggedOnce(t, env, mainDir, "said while away").Source, "native")
	assertEqual(t, len(env.GetLogs(mainDir, "--grep", "not ours")), 0)
	assertEqual(t, len(env.GetLogs(mainDir, "--grep", "first on one")), 1)

	// A reload restarts a crashed app, and reports the restart.
	pid := secondPhone.GetState().Apps[expoGoAppID].PID
	firstPhone.SendCommand("crash", adbtest.Fields{"text": "java.lang.IllegalStateException: simulated crash"})
	assertEqual(t, assertLoggedOnce(t, env, mainDir, "simulated crash").Level, "error")
	assertEqual(t, harness.RunJSON[app.ReloadResult](env, mainDir, "reload").Restarted, true)
	assertPaired(t, env, mainDir, firstPhone, "after the crash")
	assertEqual(t, secondPhone.GetState().Apps[expoGoAppID].PID, pid)

	// An app that switches to another project's Metro is reported, and neither project uses it.
	firstPhone.SendCommand("open", adbtest.Fields{"app": expoGoAppID, "port": env.GetStatus(fixDir).Port})
	env.WaitForLog(mainDir, "runs from the Metro of "+fixSession, "--level", "error")
	assertEqual(t, isBindingVerified(env, mainDir), false)
	assertContains(t, env.MustFail(jsruntime.ErrNoRuntime, mainDir, "eval", "1").Message, fixSession)
	assertEqual(t, env.MustRun(fixDir, "eval", "mark"), `"first on two"`)

	// The sessions swap phones.
	env.MustRun(mainDir, "release")
	assertEqual(t, len(firstPhone.GetState().Reverses), 0)
	pendingBind := env.RunAsync(mainDir, "bind", secondPhone.Serial, "--wait")
	env.MustRun(fixDir, "bind", firstPhone.Serial)
	env.MustFail(devices.ErrAmbiguous, fixDir, "eval", "1")
	env.MustRun(fixDir, "release", secondPhone.Serial)
	assertContains(t, (<-pendingBind).String(), "exit status 0")
	assertPaired(t, env, mainDir, secondPhone, "swapped to two")
	assertPaired(t, env, fixDir, firstPhone, "swapped to one")

	// A new supervisor restores the bindings and verifies them again.
	env.KillProcess(env.GetSupervisorPID())
	assertEqual(t, env.MustRun(mainDir, "eval", "mark"), `"swapped to two"`)
	assertEqual(t, env.MustRun(fixDir, "eval", "mark"), `"swapped to one"`)
	assertEqual(t, isBindingVerified(env, mainDir) && isBindingVerified(env, fixDir), true)

	// A phone that adb lists twice has one holder under both serials.
	wifiSerial := secondPhone.ConnectByWiFi()
	assertContains(t, env.MustFail(devices.ErrHeld, fixDir, "bind", wifiSerial).Message, secondPhone.Serial, mainSession)
	env.MustRun(mainDir, "bind", wifiSerial, "--no-launch")
	assertContains(t, env.MustFail(devices.ErrHeld, fixDir, "bind", secondPhone.Serial).Message, wifiSerial, mainSession)
	secondPhone.SendCommand("open", adbtest.Fields{"app": expoGoAppID, "port": env.GetStatus(mainDir).Port})
	env.WaitUntil("the binding with the Wi-Fi serial is verified", func() (any, bool) {
		bindings := env.GetStatus(mainDir).Bindings
		return bindings, len(bindings) == 1 && bindings[0].IsVerified
	})

	env.MustRun(mainDir, "bind", secondPhone.Serial, "--no-launch")
	env.WaitForSuccess(mainDir, "eval", "1")
	assertEqual(t, getDeviceStatus(env, wifiSerial).Holder, "")
	adb.RunADB("disconnect", wifiSerial)
	assertPaired(t, env, mainDir, secondPhone, "by cable again")

	// Other sessions get an error that names the holder, and waiters are served in order.
	assertContains(t, env.MustFail(devices.ErrHeld, fixDir, "bind", firstPhone.Serial, "--session", "third").Message, fixSession)
	var pendingBinds []<-chan harness.Result
	for i, name := range []string{"third", "fourth"} {
		pendingBinds = append(pendingBinds, env.RunAsync(fixDir, "bind", firstPhone.Serial, "--wait", "--session", name))
		env.WaitUntil("session "+name+" is queued", func() (any, bool) {
			waiters := getDeviceStatus(env, firstPhone.Serial).Waiters
			return waiters, len(waiters) == i+1
		})
	}
	assertEqual(t, strings.Join(getDeviceStatus(env, firstPhone.Serial).Waiters, " "), "third fourth")

	env.MustRun(fixDir, "handoff")
	assertContains(t, (<-pendingBinds[0]).String(), "exit status 0", "already running")
	assertEqual(t, env.MustRun(fixDir, "eval", "mark", "--session", "third"), `"swapped to one"`)
	env.MustFail(devices.ErrHeld, fixDir, "eval", "1")
	env.MustRun(fixDir, "handoff", "--session", "third")
	assertContains(t, (<-pendingBinds[1]).String(), "exit status 0", "fourth")

	// A clone that took a phone's ID while no supervisor was running is rejected.
	port := env.GetStatus(fixDir).Port
	env.MustRun(fixDir, "shutdown", "--keep")
	clone := adb.StartPhone(cloneFlags...)
	clone.SendCommand("open", adbtest.Fields{"app": expoGoAppID, "port": port})
	clone.WaitForBoot(1)
	clone.SendCommand("join-inspector", nil)
	env.WaitForOutput(clone.Serial, fixDir, "status")
	assertContains(t, env.MustFail(jsruntime.ErrIDCollision, fixDir, "eval", "mark", "--session", "fourth").Message, firstPhone.Serial, clone.Serial)
	clone.Close()
	adb.RunADB("disconnect", clone.Serial)
	env.MustRun(fixDir, "release", "--session", "fourth")

	// A restarted MCP client keeps its device, and one that stays disconnected loses it.
	agent := env.StartAgent(fixDir)
	agent.MustCall("device", harness.Args{"action": "bind", "device": firstPhone.Serial})
	agent.MustCall("evaluate", harness.Args{"expression": "globalThis.mark = 'agent'"})
	pendingBind = env.RunAsync(mainDir, "bind", firstPhone.Serial, "--wait", "--no-launch", "--session", "successor")
	env.KillProcess(agent.Server.Process.Pid)

	agent = env.StartAgent(fixDir)
	assertContains(t, agent.MustCall("evaluate", harness.Args{"expression": "mark"}), "agent", firstPhone.Serial)
	assertEqual(t, getDeviceStatus(env, firstPhone.Serial).Holder, fixSession)
	env.KillProcess(agent.Server.Process.Pid)
	assertContains(t, (<-pendingBind).String(), "exit status 0", "successor")
	assertEqual(t, len(firstPhone.GetState().Reverses), 0)

	// An installed development build replaces Expo Go, also after a Metro restart.
	env.MustRun(mainDir, "app", "install", adbtest.WriteAPK(t, harness.DemoAppID, "bare"))
	env.MustRun(mainDir, "app", "launch")
	assertEqual(t, env.MustRun(mainDir, "eval", "globalThis.mark ??= 'own build'"), `"own build"`)
	assertEqual(t, secondPhone.GetState().Apps[expoGoAppID].PID, 0)

	assertContains(t, env.MustRun(mainDir, "restart", "--force"), "proved: process, root, boot, runtime")
	assertEqual(t, env.MustRun(mainDir, "eval", "typeof mark"), `"undefined"`)
	assertEqual(t, secondPhone.GetState().Apps[harness.DemoAppID].MetroPort, env.GetStatus(mainDir).Port)

	// A reboot ends the binding, and fails the pending call.
	pendingEval := env.RunAsync(mainDir, "eval", "--json", "--timeout", "5m", "globalThis.isPending = true; new Promise(() => {})")
	env.WaitUntilContains("true", func() string { return secondPhone.Eval("globalThis.isPending === true") })
	secondPhone.SendCommand("reboot", nil)
	secondPhone.Connect()
	assertEqual(t, (<-pendingEval).ExitCode, 2)
	env.WaitForLog(mainDir, "the device has rebooted")
	env.MustRun(fixDir, "bind", secondPhone.Serial, "--no-launch")
	assertContains(t, env.MustRun(fixDir, "down", "--force"), "released "+secondPhone.Serial)
	assertEqual(t, getDeviceStatus(env, secondPhone.Serial).Holder, "")
}

func TestAppLifecycleInBrowser(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir := env.CopyApp(harness.DemoExpo)
	env.ReplaceInFile(filepath.Join(dir, "app", "item", "[id].tsx"), "ItemScreen", "ErrorToastContainer") // the name of a component of Expo's LogBox
	env.RunUp(dir, "--web")
	getScreenState := func() screen.State { return harness.RunJSON[screencmd.ScreenResult](env, dir, "screen").State }
	initialState := getScreenState()
	if initialState != screen.Loading && initialState != screen.Content {
		assertEqual(t, env.MustRun(dir, "eval", "Date.now() - __BUNDLE_START_TIME__ > 3000"), "true") // the state may be blank only after a slow start
	}
	assertEqual(t, isBindingVerified(env, dir), true)
	assertContains(t, assertLoggedOnce(t, env, dir, "Settings").Text, `"platform":"web"`, `"currency":"USD"`)
	assertEqual(t, env.MustRun(dir, "eval", "innerWidth < 500"), "true")

	// Simulate a page that has just loaded its bundle and has rendered nothing.
	env.MustRun(dir, "eval", "__rnws.bundleSeenAt = Date.now() + 1e7; document.getElementById('root').style.display = 'none'")
	assertContains(t, string(getScreenState()), "loading") // or loading-stuck, on a slow machine
	env.MustRun(dir, "eval", "setTimeout(() => { throw new Error('in a timer') }); void Promise.reject(new Error('in a promise'))")
	assertEqual(t, env.WaitForLog(dir, "Uncaught Error: in a timer")[0].Kind, "exception")
	assertEqual(t, env.WaitForLog(dir, "(in promise) Error: in a promise")[0].Kind, "exception")
	assertEqual(t, getScreenState(), screen.Failed)
	assertContains(t, env.Run(dir, "assert", "--text", "No such text").Stdout, "the screen is error")

	assertEqual(t, harness.RunJSON[app.ReloadResult](env, dir, "reload").Restarted, false)
	assertEqual(t, len(env.GetLogs(dir, "--grep", "Demo started")), 2)
	env.MustRun(dir, "app", "open-url", "/item/2")
	assertEqual(t, env.MustRun(dir, "eval", "location.pathname"), `"/item/2"`)
	env.MustRun(dir, "wait", "--text", "Back to the menu", "--timeout", "1m")
	assertEqual(t, len(harness.RunJSON[screencmd.ScreenResult](env, dir, "screen").Overlays), 0)
	env.MustFail(devices.ErrUnsupported, dir, "app", "list")

	env.MustRun(dir, "eval", "globalThis.mark = 1")
	env.KillProcess(env.GetSupervisorPID())
	assertEqual(t, env.MustRun(dir, "eval", "mark"), "1")
	env.MustRun(dir, "app", "stop")
	assertEqual(t, harness.RunJSON[app.ReloadResult](env, dir, "reload").Restarted, true)
	assertEqual(t, len(env.GetLogs(dir, "--grep", "Demo started")), 4)
}
