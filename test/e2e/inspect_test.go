package e2e

import (
	"strconv"
	"strings"
	"testing"

	"rnws/internal/apierror"
	"rnws/observe/inject"
	"rnws/observe/inspect"
	"rnws/observe/jsruntime"
	"rnws/observe/screen/screencmd"
	"rnws/test/harness"
)

func checkInspectionOnPhone(t *testing.T, phoneFlags ...string) {
	env, dir, phone := startApp(t, harness.DemoExpo, phoneFlags...)
	checkInspection(t, env, dir, func(t *testing.T, testID string) { phone.ForTest(t).Tap(testID) })

	t.Run("a long press and its async handler are recorded", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		fixture{env, dir}.restoreSourceOnCleanup("src/Button.tsx")
		env.ReplaceInFile(dir+"/src/Button.tsx", "onPress={onPress}", "onPress={onPress} onLongPress={async () => {}}")
		env.MustRun(dir, "wait", "--fresh", "--timeout", "60s")
		env.MustRun(dir, "route", "navigate", "/")
		nodes := harness.RunJSON[inspect.TreeResult](env, dir, "tree", "increment").Nodes
		rect := nodes[len(nodes)-1].Rect
		newTouchEvent := func(phase string) map[string]any {
			return map[string]any{"touch": phase, "x": rect.X + 5, "y": rect.Y + 5}
		}
		phone.SendCommand("input", map[string]any{"events": []any{newTouchEvent("down"), map[string]any{"waitMs": 1000}, newTouchEvent("up")}})
		assertLoggedOnce(t, env, dir, "longPress Button #increment")
		assertContains(t, env.MustRun(dir, "logs", "--json", "--grep", "longPress"), `"async"`)
		assertLoggedOnce(t, env, dir, `of Button #increment "One more" resolved within`)
	})
}

// typeInto enters text by calling the field's onChangeText handler. The text is sent reversed, so that the stored eval
// call does not contain it.
func typeInto(env *harness.Env, dir, testID, text string) {
	env.MustRun(dir, "eval", `(function find(fiber) {
		for (; fiber; fiber = fiber.sibling) {
			const props = fiber.memoizedProps;
			if (props?.testID === '`+testID+`' && props.onChangeText) return props.onChangeText([...'`+reverseString(text)+`'].reverse().join(''));
			find(fiber.child);
		}
	})(globalThis.document ? Object.entries(document.getElementById('root')).find(([key]) => key.startsWith('__reactContainer'))[1].stateNode.current
		: [...__REACT_DEVTOOLS_GLOBAL_HOOK__.getFiberRoots(1)][0].current)`)
}

func reverseString(text string) (result string) {
	for _, r := range text {
		result = string(r) + result
	}
	return result
}

func waitForTreeText(env *harness.Env, agent *harness.Agent, text string) {
	env.T.Helper()
	env.WaitUntilContains(text, func() string { return agent.MustCall("component_tree", nil) })
}

// checkInspection tests the tree, inspect, route and state commands on any platform. Each subtest starts on the home screen.
func checkInspection(t *testing.T, env *harness.Env, dir string, tap func(t *testing.T, testID string)) {
	waitForTreeText(env, env.StartAgent(dir), `Button #increment "One more" `)

	t.Run("tree lists the app's components, and inspect maps a point to its source", func(t *testing.T) {
		env := env.ForTest(t)
		agent := env.StartAgent(dir)
		nodes := harness.RunJSON[inspect.TreeResult](env, dir, "tree", "increment").Nodes
		button := nodes[len(nodes)-1]
		assertEqual(t, nodes[0].Name, "RootLayout")
		assertEqual(t, button.Rect.Height, 48)
		assertContains(t, env.MustRun(dir, "tree", "--full", "--depth", "3"), "AppContainer", "below)")

		point := strconv.Itoa(button.Rect.X+button.Rect.Width/2) + "," + strconv.Itoa(button.Rect.Y+24)
		assertContains(t, env.MustRun(dir, "inspect", point), `Text "One more"`, "used at src/Button.tsx:", "in Button, used at app/index.tsx:")
		assertContains(t, agent.MustCall("component_tree", harness.Args{"action": "inspect", "target": "increment"}),
			`|           <Button testID="increment"`, `"label":"One more"`)
		assertContains(t, env.MustRun(dir, "inspect", "count"), `"style":{`)
		assertEqual(t, strings.Contains(env.MustRun(dir, "inspect", "count"), "[Getter]"), false)
		env.MustFail(inject.ErrAmbiguous, dir, "inspect", "Card")
		assertContains(t, env.MustRun(dir, "inspect", "Card", "--nth", "2"), `"title":"Console"`)
		env.MustFail(inject.ErrNotFound, dir, "inspect", "Absent")
	})

	t.Run("inspect accepts every target syntax of tap", func(t *testing.T) {
		env := env.ForTest(t)
		var ref string
		for _, element := range harness.RunJSON[screencmd.ScreenResult](env, dir, "screen").Elements {
			if element.TestID == "increment" {
				ref = element.Ref
			}
		}
		for _, target := range []string{ref, "id=increment", "one more", "text=One more"} {
			assertContains(t, env.MustRun(dir, "inspect", target), `Button #increment "One more"`, "used at app/index.tsx:")
		}
		assertContains(t, env.MustRun(dir, "inspect", "component=Card", "--nth", "2"), `"title":"Console"`)
		for _, target := range []string{"id=Card", "component=increment", "text=increment", "e999999"} {
			env.MustFail(inject.ErrNotFound, dir, "inspect", target)
		}
	})

	t.Run("presses are recorded with their outcome", func(t *testing.T) {
		env := env.ForTest(t)
		agent := env.StartAgent(dir)
		tap(t, "increment")
		assertEqual(t, assertLoggedOnce(t, env, dir, `press Button #increment "One more"`).Kind, "interaction")
		assertContains(t, env.MustRun(dir, "logs", "--json", "--grep", "#increment"), "outcome", "returned")
		waitForTreeText(env, agent, `#count "1"`)
		assertContains(t, env.MustRun(dir, "inspect", "Home"), "\nstate 1")
	})

	t.Run("routes are read, recorded and changed", func(t *testing.T) {
		env := env.ForTest(t)
		agent := env.StartAgent(dir)
		fixture{env, dir}.popRoutesOnCleanup()
		tap(t, "item-2")
		assertEqual(t, assertLoggedOnce(t, env, dir, "route /item/2").Kind, "route")
		assertContains(t, agent.MustCall("app_state", harness.Args{"action": "route"}), `/item/2 (/item/[id]) {"id":"2"}`, "stack: index, item/[id]*")
		waitForTreeText(env, agent, "Home (hidden)")
		assertContains(t, env.MustRun(dir, "route", "list"), "/item/[id]", "labs/state.tsx")
		assertEqual(t, harness.RunJSON[inspect.RouteState](env, dir, "route", "back").Path, "/")
		env.MustFail(inject.ErrIgnored, dir, "route", "back")
		env.MustFail(inject.ErrNotFound, dir, "route", "navigate", "/absent")
	})

	t.Run("stores are read and changed", func(t *testing.T) {
		env := env.ForTest(t)
		agent := env.StartAgent(dir)
		fixture{env, dir}.popRoutesOnCleanup()
		agent.MustCall("app_change", harness.Args{"action": "navigate", "to": "/labs/state"})
		waitForTreeText(env, agent, "Special of the day: Flat white")
		assertContains(t, agent.MustCall("app_state", nil), "redux", "src/cart.ts", "useSession", "special/today", "AsyncStorage")
		assertEqual(t, env.MustRun(dir, "state", "dispatch", "redux", `{"type":"cart/add","payload":"3"}`), "changed redux.cart.ids")
		assertEqual(t, env.MustRun(dir, "state", "redux.cart.ids[0]"), `"3"`)
		env.MustRun(dir, "state", "dispatch", "useSession", `{"signIns":7}`)
		env.MustRun(dir, "state", "dispatch", "query", `{"key":["special","today"],"data":{"name":"Mocha"}}`)
		for _, text := range []string{"In the cart: 1", "Sign-ins: 7", "Special of the day: Mocha"} {
			waitForTreeText(env, agent, text)
		}
		env.MustFail(inject.ErrNotFound, dir, "state", "redux.basket")
		env.MustFail(apierror.InvalidInput, dir, "state", "dispatch", "redux", "{type: 1}")
		assertEqual(t, env.MustRun(dir, "eval", "require('./src/cart').store.getState().cart.ids"), `["3"]`)
		assertContains(t, env.MustFail(jsruntime.ErrEvalThrew, dir, "eval", "require('./absent')").Message, "no module")
	})

	t.Run("a handler's promise is tracked without marking its rejection as handled", func(t *testing.T) {
		env := env.ForTest(t)
		fixture{env, dir}.restoreSourceOnCleanup(errorLabFile)
		fixture{env, dir}.popRoutesOnCleanup()
		env.ReplaceInFile(dir+"/"+errorLabFile, "() => console.error('Out of oat milk')", `() => {
			const order = new Promise((_, reject) => setTimeout(reject, 100, new TypeError('Seen to')));
			order.catch(() => {});
			return order;
		}`)
		env.ReplaceInFile(dir+"/"+errorLabFile, "() => grindBeans()", "() => new Promise((resolve) => setTimeout(resolve, 100))")
		env.MustRun(dir, "wait", "--fresh", "--timeout", "60s")
		env.MustRun(dir, "route", "navigate", "/labs/errors")
		for _, testCase := range [][2]string{{"error-throw", `"Throw" resolved`}, {"error-log", `"Log an error" rejected`}, {"error-reject", `"Reject" rejected`}} {
			tap(t, testCase[0])
			assertEqual(t, assertLoggedOnce(t, env, dir, testCase[1]+" within").Kind, "outcome")
		}
		assertContains(t, fixture{env, dir}.waitForError("declined"), "rejection: TypeError")
		assertLoggedOnce(t, env, dir, "Uncaught (in promise) TypeError: The card was declined")
		assertEqual(t, len(env.GetLogs(dir, "--grep", "Seen to", "--source", "console")), 0)
	})

	t.Run("a huge value is truncated", func(t *testing.T) {
		env := env.ForTest(t)
		agent := env.StartAgent(dir)
		t.Cleanup(func() { env.MustRun(dir, "eval", "delete globalThis.__RNWS_STATE__") })
		env.MustRun(dir, "eval", "globalThis.__RNWS_STATE__ = {huge: () => ({text: 'x'.repeat(1e7), rows: Array(1e6).fill({})})}, 0")
		output := agent.MustCall("app_state", harness.Args{"path": "huge"})
		assertContains(t, output, "parts are left out")
		if len(output) > 8000 {
			t.Errorf("app_state result: expected at most 8000 bytes, got %d", len(output))
		}
	})

	t.Run("redaction changes only secrets", func(t *testing.T) { checkRedaction(t, env.ForTest(t), dir) })

	t.Run("typed text and tokens are never printed or stored", func(t *testing.T) {
		env := env.ForTest(t)
		agent := env.StartAgent(dir)
		fixture{env, dir}.popRoutesOnCleanup()
		const password = "quince-marmalade"
		assertContains(t, agent.MustCall("app_change", harness.Args{"action": "navigate", "to": "/account"}), "went to /login instead")
		typeInto(env, dir, "email", "kit@acme.com")
		typeInto(env, dir, "password", password)
		env.WaitUntil("Login has exactly 1 state value with typed text", func() (any, bool) {
			output := env.MustRun(dir, "inspect", "Login")
			return output, strings.Count(output, `state "[typed text]"`) == 1
		})
		outputs := env.MustRun(dir, "inspect", "password") + env.MustRun(dir, "tree", "--full", "--limit", "5000")
		tap(t, "sign-in")
		env.WaitForLog(dir, "route /account")
		assertEqual(t, env.MustRun(dir, "state", "useSession.user.token"), `"[redacted]"`)
		assertEqual(t, env.MustRun(dir, "state", "AsyncStorage.session.remembered"), "true")
		outputs += env.MustRun(dir, "state", "AsyncStorage") + env.MustRun(dir, "state", "useSession")
		files := findFilesContaining(env, password)
		if strings.Contains(outputs, password) || strings.Contains(outputs, "kit@") || len(files) > 0 {
			t.Errorf("the typed password or email leaked into the files %v or into this output:\n%.3000s", files, outputs)
		}
	})
}
