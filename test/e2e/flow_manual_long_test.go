//go:build tools && long

package e2e

import (
	"testing"
	"time"

	"rnws/devices"
	"rnws/devices/web"
	"rnws/test/harness"
	"rnws/workspace"
)

func newBrowserInput(t *testing.T, env *harness.Env, dir string) manualInput {
	browser := web.New(env.Home)
	deviceID := browser.GetProjectDevice(workspace.Project{Root: dir}).ID
	return manualInput{
		fixture: fixture{env, dir},
		drag: func(from, to devices.Point) {
			gesture := devices.Gesture{Kind: devices.Swipe, Start: from, End: to, Duration: 400 * time.Millisecond}
			if from == to {
				gesture = devices.Gesture{Kind: devices.Tap, Start: from}
			}
			env.RequireNoError(browser.PerformGesture(t.Context(), deviceID, gesture))
		},
		typeText: func(text string) { env.RequireNoError(browser.TypeText(t.Context(), deviceID, text)) },
		sendKey:  func(key devices.Key) { env.RequireNoError(browser.PressKeys(t.Context(), deviceID, key)) },
	}
}

func (input manualInput) pressKey(key devices.Key) {
	input.runAndWaitForEvent("key "+string(key), func() { input.sendKey(key) })
}

// checkManualLoginReplays returns the saved steps in the format of saveFlow.
func checkManualLoginReplays(input manualInput, hideKeyboard func()) string {
	input.tap("item-1")
	input.mustRun("wait", "--route", "/item/1")
	input.pressKey(devices.KeyBack)
	input.tap("account")
	input.tap("email")
	input.typeText("a@b.c")
	hideKeyboard()
	input.tap("sign-in")
	input.tap("password")
	input.typeText("by-hand")
	input.pressKey(devices.KeyEnter)
	input.mustRun("wait", "--route", "/account")
	steps := input.saveFlow("recorded")
	result := replayLogin(input.Env, input.dir)
	if result.ExitCode != 0 {
		input.T.Fatalf("replay of the manual login: expected exit status 0, got %s", result)
	}
	return steps
}

// checkManualListInputReplays presses one of several identical elements, and then a list entry that is not mounted
// initially.
func checkManualListInputReplays(t *testing.T, f fixture, input manualInput, query, direction string) {
	f.mustRun("app", "restart")
	f.mustRun("wait", "increment", "--timeout", "60s")
	f.mustRun("app", "open-url", "demoexpo://cases?show=lists"+query)
	f.mustRun("wait", "entry-0")
	secondTagCenter := f.findElement(t, "tag-1").Rect.Center()
	input.runAndWaitForEvent("Pick", func() { input.drag(secondTagCenter, secondTagCenter) })
	from := devices.Point{X: 200, Y: 790}
	to := devices.Point{X: 200, Y: 400}
	if direction == "UP" {
		from, to = to, from
	}
	input.WaitUntilContains("#entry-30", func() string {
		input.drag(from, to)
		return f.mustRun("screen", "--all")
	})
	input.tap("entry-30")
	assertContains(t, input.saveFlow("lists"), "scrollUntilVisible "+direction+" entry-30")
	f.mustRun("flow", "run", "lists")
	f.mustRun("assert", "--text", "Pressed 1 30")
}

func TestManualInputReplaysOnPhone(t *testing.T) {
	env := harness.New(t)
	phone := env.StartADB().StartPhone("--installed", harness.DemoAppID+":bare")
	f := startDemoWithTestPages(t, env, "--device", phone.Serial)
	input := newPhoneInput(env, f.dir, phone)
	steps := checkManualLoginReplays(input, func() { input.sendKey(devices.KeyBack) })
	assertContains(t, steps, "item-1 pressKey", "inputText hideKeyboard tapOn sign-in", "inputText pressKey")
	checkManualListInputReplays(t, f, input, "", "DOWN")
}

func TestManualInputReplaysInBrowser(t *testing.T) {
	env := harness.New(t)
	f := startDemoWithTestPages(t, env, "--web")
	input := newBrowserInput(t, env, f.dir)
	checkManualScrollingReplays(t, input)
	f.mustRun("app", "restart")
	assertContains(t, checkManualLoginReplays(input, func() {}), "item-1 pressKey", "inputText pressKey")
	checkManualListInputReplays(t, f, input, "&inverted=1", "UP")
}
