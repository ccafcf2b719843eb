package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rnws/test/harness"
)

func countRequests(phone *harness.Phone, method string) int {
	return strings.Count(phone.SendCommand("requests", nil), `"`+method+`"`)
}

// The phone fails the test on any interrupt that would crash Hermes V1 before 250829098.0.17.
func TestAttachInterruptsNoPromiseCode(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir := env.CopyApp(harness.BareApp)
	env.ReplaceInFile(filepath.Join(dir, "index.js"), "AppRegistry.registerComponent", "console.log('first line', 1e-7, Math.PI);\nAppRegistry.registerComponent")
	port := env.RunUp(dir).Port
	phone := env.StartPhone(port, "--interrupt-fault")
	env.WaitForAttached(dir, 1)
	assertEqual(t, assertLoggedOnce(t, env, dir, "first line").Text, "first line 1e-7 3.141592653589793")

	env.MustRun(dir, "reload")
	env.KillProcess(env.GetSupervisorPID())
	assertEqual(t, env.MustRun(dir, "eval", "1"), "1")
	phone.SendCommand("redial", nil)
	phone.Eval("console.log('after the redial')")
	assertLoggedOnce(t, env, dir, "after the redial")
	assertEqual(t, len(env.GetLogs(dir, "--grep", "first line")), 2)
	assertEqual(t, countRequests(phone, "Runtime.enable"), 0)
	assertEqual(t, countRequests(phone, "Debugger.stepOver"), 2) // once per bundle run

	otherPhone := env.StartPhone(port, "--name", "Other", "--android-id", "other")
	env.WaitForAttached(dir, 2)
	const heartbeatInterval = 4 * time.Second
	startTime := time.Now()
	evaluateCount := countRequests(phone, "Runtime.evaluate")
	for range 2 {
		otherPhone.SendCommand("reload", nil)
	}
	evaluateCount = countRequests(phone, "Runtime.evaluate") - evaluateCount
	heartbeatCount := int(time.Since(startTime)/heartbeatInterval) + 1
	if evaluateCount > heartbeatCount {
		t.Errorf("expected at most %d Runtime.evaluate requests while another device reloaded, got %d", heartbeatCount, evaluateCount)
	}
}

// The phone fails the test if this value is logged while Runtime is enabled, since Hermes would abort on its preview.
func TestReplayRunsNoAppCodeWhileRuntimeIsEnabled(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir := env.CopyApp(harness.BareApp)
	port, _ := env.StartExternalMetro(harness.BareApp, dir)
	phone := env.StartPhone(port)
	phone.Eval(`console.log('before the attach', 1e-7, {nested: [1e-7]});
		void setInterval(() => {
			if (globalThis.__rnws) for (const padding of ['', 'a', 'aa']) console.log({error: new Error(padding + '\u8a9e'.repeat(40))});
		}, 1)`)
	env.RunUp(dir)
	env.WaitForAttached(dir, 1)
	assertEqual(t, countRequests(phone, "Runtime.enable"), 1)
	assertEqual(t, assertLoggedOnce(t, env, dir, "before the attach 0").Text, `before the attach 0 {"nested":[1e-7]}`)
	assertLoggedOnce(t, env, dir, "rounded the numbers")
}
