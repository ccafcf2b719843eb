package e2e

import (
	"fmt"
	"strings"
	"testing"

	"rnws/devices"
	"rnws/observe/jsruntime"
	"rnws/supervisor/project"
	"rnws/test/fakemetro"
	"rnws/test/harness"
)

func TestEachDirectoryResolvesToItsOwnApp(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	expoDir := env.CopyApp(harness.DemoExpo)
	bareDir := env.CopyApp(harness.BareApp)
	agents := map[string]*harness.Agent{expoDir: env.StartAgent(expoDir), bareDir: env.StartAgent(bareDir)}

	assertContains(t, agents[expoDir].MustCall("metro_start", nil), "demo-expo: ready")
	if len(agents[expoDir].GetProgress()) == 0 {
		t.Error("expected progress notifications from metro_start, got none")
	}
	ports := map[string]int{expoDir: env.GetStatus(expoDir).Port, bareDir: env.RunUp(bareDir).Port}
	phones := map[string]*harness.Phone{}
	for dir, port := range ports {
		phones[dir] = env.StartPhone(port) // both phones have the same name and Android ID
		phones[dir].Eval(fmt.Sprintf("globalThis.marker = 'app on %d'; console.log('hello from', marker)", port))
	}

	for dir, port := range ports {
		marker := fmt.Sprintf("app on %d", port)
		assertEqual(t, env.MustRun(dir, "eval", "marker"), `"`+marker+`"`)
		assertContains(t, agents[dir].MustCall("evaluate", harness.Args{"expression": "marker"}), marker, fmt.Sprint(":", port))
		assertEqual(t, assertLoggedOnce(t, env, dir, "hello from").Text, "hello from "+marker)
		assertContains(t, agents[dir].MustCall("logs", harness.Args{"grep": "hello"}), marker)
	}
	assertContains(t, agents[bareDir].MustCall("evaluate", harness.Args{"expression": "marker", "project": expoDir}), fmt.Sprint("app on ", ports[expoDir]))

	phones[expoDir].Kill()
	env.WaitForAttached(expoDir, 0)
	env.MustFail(jsruntime.ErrNoRuntime, expoDir, "eval", "marker")
	agents[expoDir].MustFail(jsruntime.ErrNoRuntime, "evaluate", harness.Args{"expression": "marker"})
	assertEqual(t, env.MustRun(bareDir, "eval", "marker"), fmt.Sprintf(`"app on %d"`, ports[bareDir]))

	assertContains(t, agents[expoDir].MustCall("metro_stop", nil), "stopped")
	assertContains(t, env.MustRun(bareDir, "down"), "stopped", "SIGTERM")
	processes := env.ListProcesses()
	if len(processes) != 1 || fakemetro.IsListening(ports[expoDir]) || fakemetro.IsListening(ports[bareDir]) {
		t.Errorf("expected only the supervisor to run and the ports %v to be free, got the processes %q", ports, processes)
	}
	env.MustFail(project.ErrMetroDown, expoDir, "eval", "marker")
	assertLoggedOnce(t, env, expoDir, "hello from")
}

func TestTwoAppsOfOneProjectRequireBinding(t *testing.T) {
	t.Parallel()
	env, dir, firstPhone := startApp(t, harness.BareApp, "--name", "Pixel")
	secondPhone := env.StartPhone(env.GetStatus(dir).Port, "--name", "Galaxy", "--android-id", "2")
	env.WaitForAttached(dir, 2)
	firstPhone.Eval("globalThis.who = 1; console.log('I am first')")
	secondPhone.Eval("globalThis.who = 2; console.log('I am second')")

	assertContains(t, env.MustFail(jsruntime.ErrAmbiguous, dir, "eval", "who").Message, "Pixel", "Galaxy")
	env.MustFail(devices.ErrNotFound, dir, "eval", "who", "--device", "iPhone")
	apiErr := env.MustFail(jsruntime.ErrAmbiguous, dir, "eval", "who", "--device", "Galaxy")
	assertContains(t, apiErr.Message, "must be bound")
	env.MustRun(dir, strings.Fields(strings.TrimPrefix(apiErr.Next, "rnws "))...)
	assertEqual(t, env.MustRun(dir, "eval", "who"), "2")
	env.MustFail(devices.ErrHeld, dir, "eval", "who", "--session", "other")
	env.MustFail(devices.ErrUnsupported, dir, "app", "stop")
	env.MustRun(dir, "bind", "pixel")
	env.MustFail(devices.ErrAmbiguous, dir, "eval", "who")
	events := env.WaitForLog(dir, "I am", "--device", "PIXEL")
	if len(events) != 1 || events[0].Text != "I am first" {
		t.Errorf("logs --device PIXEL = %+v, expected only the event \"I am first\"", events)
	}

	env.MustRun(dir, "reload", "--device", "pixel")
	assertEqual(t, firstPhone.Eval("typeof who"), `"undefined"`)
	assertEqual(t, secondPhone.Eval("who"), "2")
}
