package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"

	"rnws/internal/apierror"
	"rnws/internal/cdp"
	"rnws/lifecycle/metro"
	"rnws/observe/jsruntime"
	"rnws/test/await"
	"rnws/test/fakemetro"
	"rnws/test/harness"
)

func TestEval(t *testing.T) {
	t.Parallel()
	env, dir, phone := startApp(t, harness.BareApp)

	t.Run("values", func(t *testing.T) {
		env := env.ForTest(t)
		for code, expected := range map[string]string{
			"Math.PI":                   "3.141592653589793",
			"{b: 1, a: [null, '<😀é>']}": `{"b":1,"a":[null,"<😀é>"]}`,
			"undefined":                 "undefined",
			"new Promise((r) => setTimeout(r, 50, 'late'))": `"late"`,
			"const n = await Promise.resolve(2); n * 2":     "4",
			"var loop = {}; loop.self = loop; loop":         `{"self":"[Circular]"}`,
		} {
			assertEqual(t, env.MustRun(dir, "eval", code), expected)
		}
		assertEqual(t, harness.RunJSON[struct{ Value float64 }](env, dir, "eval", "1 + 1").Value, 2)
	})

	t.Run("an empty --equals is accepted, and an empty condition is rejected", func(t *testing.T) {
		env := env.ForTest(t)
		assertContains(t, env.MustRun(dir, "assert", "--expression", "''", "--equals", ""), "holds")
		assertEqual(t, env.Run(dir, "assert", "--expression", "'text'", "--equals", "").ExitCode, 1)
		env.MustFail(apierror.InvalidInput, dir, "assert", "--expression", "true", "--route", "")
	})

	t.Run("failures", func(t *testing.T) {
		env := env.ForTest(t)
		assertEqual(t, env.MustFail(jsruntime.ErrEvalThrew, dir, "eval", "throw new TypeError('boom')").Message, "TypeError: boom")
		assertContains(t, env.MustFail(jsruntime.ErrEvalThrew, dir, "eval", "Promise.reject('refused')").Message, "refused")
		assertContains(t, env.MustFail(jsruntime.ErrEvalThrew, dir, "eval", "1 +").Message, "SyntaxError")
		env.MustFail(jsruntime.ErrUnresponsive, dir, "eval", "new Promise(() => {})", "--timeout", "200ms")
	})

	t.Run("a long MCP result is truncated with a notice", func(t *testing.T) {
		env := env.ForTest(t)
		output := env.StartAgent(dir).MustCall("evaluate", harness.Args{"expression": "'x'.repeat(1e7)"})
		assertContains(t, output, "maxBytes")
		if len(output) > 8000 {
			t.Errorf("evaluate result: expected at most 8000 bytes, got %d", len(output))
		}
	})

	// startPendingEval starts an eval that never resolves, and waits until the app has run its code.
	startPendingEval := func(env *harness.Env, phone *harness.Phone) <-chan harness.Result {
		result := env.RunAsync(dir, "eval", "--json", "--timeout", "10m", "globalThis.isPending = true; new Promise(() => {})")
		env.WaitUntilContains("true", func() string { return phone.Eval("globalThis.isPending === true") })
		return result
	}

	t.Run("a reload fails a pending call without retrying it", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		result := startPendingEval(env, phone)
		phone.SendCommand("reload", nil)
		env.RequireFailure(jsruntime.ErrReloaded, <-result)
		assertEqual(t, env.MustRun(dir, "eval", "typeof isPending"), `"undefined"`)
	})

	t.Run("a call succeeds after a reload that rnws has not detected yet", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		bootCount := phone.BootCount()
		phone.SendCommand("reload", nil)
		env.WaitForBoots(phone, bootCount+1)
		assertEqual(t, env.MustRun(dir, "eval", "1"), "1")
		assertEqual(t, len(env.GetLogs(dir, "--grep", "Bare app started")), bootCount+1)
	})

	t.Run("an app exit fails a pending call", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		result := startPendingEval(env, phone)
		phone.Kill()
		env.RequireFailure(jsruntime.ErrDisconnected, <-result)
		env.WaitForLog(dir, "Bare app started")
	})
}

func TestRuntimeWithoutEvaluateIsReportedAsUnusable(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir := env.CopyApp(harness.BareApp)
	phone := env.StartPhone(env.RunUp(dir).Port, "--no-evaluate")
	env.WaitForOutput("unusable", dir, "status")
	env.MustFail(jsruntime.ErrCannotEvaluate, dir, "eval", "1")
	requests := phone.SendCommand("requests", nil)
	if strings.Count(requests, "Runtime.") > 8 {
		t.Errorf("expected at most 8 Runtime requests, got %s", requests)
	}
}

// openDevTools connects a second debugger to the app, and returns a function that reports whether it is still
// connected.
func openDevTools(t *testing.T, port int) (isConnected func() bool) {
	t.Helper()
	client := metro.Client{Addr: net.JoinHostPort("127.0.0.1", strconv.Itoa(port))}
	targets := await.Until(t, "Metro lists an inspector target", func() ([]metro.Target, bool) {
		targets, _ := client.ListTargets(t.Context())
		return targets, len(targets) > 0
	})
	socket, err := client.Dial(t.Context(), targets[0].Path)
	if err != nil {
		t.Fatal(err)
	}
	// Only a response proves the connection, because events that were in flight to the evicted debugger arrive here
	// too.
	devTools := cdp.Open(socket, func(method string, _ json.RawMessage) { t.Log("DevTools received the event", method) })
	t.Cleanup(devTools.Close)
	return func() bool {
		return devTools.Call(t.Context(), "Runtime.evaluate", cdp.Params{"expression": "1"}, nil) == nil
	}
}

func TestEvictedRuntimeStaysDetachedUntilNextCommand(t *testing.T) {
	t.Parallel()
	env, dir, phone := startApp(t, harness.LegacyExpo)
	isDevToolsConnected := openDevTools(t, env.GetStatus(dir).Port)
	assertEqual(t, assertLoggedOnce(t, env, dir, "another debugger connected").Kind, "gap")
	phone.Eval("console.log('while evicted')")
	var echoEvents []harness.Event
	env.WaitUntil("a line from Expo's console echo is stored", func() (any, bool) {
		phone.Eval("console.log('echo', globalThis.echoes = (globalThis.echoes || 0) + 1, 'of a line')")
		echoEvents = env.GetLogs(dir, "--grep", "of a line")
		return echoEvents, len(echoEvents) > 0
	})

	env.MustRun(dir, "shutdown", "--keep")
	assertEqual(t, env.GetStatus(dir).Runtimes[0].State, "detached")
	assertEqual(t, isDevToolsConnected(), true)

	result := env.Run(dir, "eval", "1")
	assertContains(t, result.String(), "exit status 0", "DevTools")
	assertEqual(t, isDevToolsConnected(), false)
	assertLoggedOnce(t, env, dir, "while evicted")
	assertLoggedOnce(t, env, dir, echoEvents[0].Text)
	env.MustRun(dir, "reload")
}

func TestExternalMetroIsObservedButNotStopped(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir := env.CopyApp(harness.BareApp)
	port, pid := env.StartExternalMetro(harness.BareApp, dir)
	env.StartPhone(port, "--single-debugger")
	isDevToolsConnected := openDevTools(t, port)

	report := env.RunUp(dir)
	assertEqual(t, fmt.Sprint(report.Owner, " ", report.Port, " ", report.PID), fmt.Sprint("external ", port, " ", pid))
	assertEqual(t, env.GetStatus(dir).Runtimes[0].State, "detached")
	assertEqual(t, isDevToolsConnected(), true)

	assertEqual(t, env.MustRun(dir, "eval", "1"), "1")
	assertLoggedOnce(t, env, dir, "Bare app started")
	checkUnmockedStartupWarning(t, env, dir)
	env.MustRun(dir, "down")
	env.MustRun(dir, "shutdown")
	assertEqual(t, fakemetro.IsListening(port), true)
}
