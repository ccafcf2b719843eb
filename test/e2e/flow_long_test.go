//go:build tools && long

package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"rnws/observe/flow"
	"rnws/test/harness"
)

func checkRepeatedLoginReplays(t *testing.T, env *harness.Env, dir string) {
	replayCount, _ := strconv.Atoi(os.Getenv("RNWS_TEST_REPLAYS"))
	recordLogin(env, dir)
	for index := range cmp.Or(replayCount, 50) {
		result := replayLogin(env, dir)
		if result.ExitCode != 0 {
			t.Fatalf("replay %d: expected exit status 0, got %s", index+1, result)
		}
		t.Logf("replay %d passed", index+1)
	}
}

func TestLoginReplaysRepeatedlyOnPhone(t *testing.T) {
	env := harness.New(t)
	dir, _ := env.StartDemoOnAndroid()
	checkRepeatedLoginReplays(t, env, dir)
}

func TestLoginReplaysRepeatedlyInBrowser(t *testing.T) {
	env := harness.New(t)
	checkRepeatedLoginReplays(t, env, env.StartDemoOnWeb())
}

func TestClearStateNeverConnectsToAnotherWorktreesMetro(t *testing.T) {
	env := harness.New(t)
	adb := env.StartADB()
	mainDir := env.CopyApp(harness.DemoExpo)
	fixDir := env.AddWorktree(harness.DemoExpo, "fix")
	env.ReplaceInFile(fixDir+"/app/index.tsx", "Coffee counter", "Tea counter")
	// The phone maps host port 8081, the default of an app without a stored address, to the main worktree's Metro.
	phone := adb.StartPhone("--installed", harness.DemoAppID+":bare", "--emulator", "--host-8081", strconv.Itoa(env.RunUp(mainDir).Port))
	port := env.RunUp(fixDir, "--device", phone.Serial).Port
	for _, steps := range []string{"- launchApp:\n    clearState: true\n", "- clearState\n- openLink: demoexpo:///\n"} {
		writeFlow(t, fixDir, "wipe", steps+"- assertVisible: Tea counter\n")
		env.MustRun(fixDir, "flow", "run", "wipe")
		assertEqual(t, phone.GetState().Apps[harness.DemoAppID].MetroPort, port)
	}
	assertEqual(t, len(env.GetLogs(mainDir, "--source", "console")), 0)
}

const uncommonCommandsFlow = `appId: com.example.demoexpo
onFlowStart:
  - evalScript: ${output.first = 'Ann'}
onFlowComplete:
  - takeScreenshot: last
---
- launchApp:
    permissions: {all: deny, camera: allow, calendar: deny}
- doubleTapOn: {id: increment}
- assertVisible: {id: count, text: ".*2.*"}
- openLink: demoexpo://labs/visual
- extendedWaitUntil: {visible: Visual lab, notVisible: Coffee counter, timeout: 30000}
- setOrientation: LANDSCAPE_LEFT
- setOrientation: PORTRAIT
- runScript: {file: greet.js, env: {WHO: abelle}}
- setClipboard: ${output.name}
- tapOn: Name on the cup
- pasteText
- copyTextFrom: {id: name}
- assertTrue: ${maestro.copiedText == 'Annabe'}
- eraseText
- assertNotVisible: Annabe
- inputText: "aq\nb"
`

func TestFlowHooksScriptsAndInputTextMismatch(t *testing.T) {
	env := harness.New(t)
	phone := env.StartADB().StartPhone("--installed", harness.DemoAppID+":bare")
	dir := env.CopyApp(harness.DemoExpo)
	env.RunUp(dir, "--device", phone.Serial)
	flowsDir := filepath.Join(dir, ".rnws", "flows")
	for name, text := range map[string]string{"greet.js": "console.log(WHO); output.name = output.first + WHO", "rare.yaml": uncommonCommandsFlow} {
		env.WriteFile(filepath.Join(flowsDir, name), text)
	}
	env.ReplaceInFile(filepath.Join(dir, "app", "labs", "visual.tsx"), "onChangeText={setName}", "maxLength={6} onChangeText={(text) => setName(text.replace('q', ''))}")
	flowResult := runFailingCheck[flow.RunResult](env, dir, "flow", "run", "rare")
	assertContains(t, flowResult.Failure.FormatSummary(), "step 17, inputText", "got 2")
	assertEqual(t, flowResult.Outcome, flow.Regression)
	assertContains(t, strings.Join(flowResult.Warnings, "\n"), "maxLength has truncated the text", "launchApp skipped permissions", "dropped its line breaks")
	assertEqual(t, len(flowResult.Screenshots), 1)
}

func TestFlowsOnPhone(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	adb := env.StartADB()
	phone := adb.StartPhone("--installed", harness.DemoAppID+":bare")
	dir := env.CopyApp(harness.DemoExpo)
	port := env.RunUp(dir, "--device", phone.Serial).Port

	t.Run("a recorded login replays", func(t *testing.T) { checkRecordedLoginReplays(t, env.ForTest(t), dir) })
	t.Run("the suite passes on two phones, then reports regressions", func(t *testing.T) {
		env := env.ForTest(t)
		adb := adb.ForTest(t)
		checkSuitePassesOnTwoPhones(t, env, dir, adb)
		checkSuiteReportsRegressions(t, env, dir)
	})
	t.Run("clearState keeps the app on its Metro, and manual input replays", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		writeFlow(t, dir, "wipe", "- launchApp:\n    clearState: true\n- assertVisible: Coffee counter\n")
		env.MustRun(dir, "flow", "run", "wipe")
		assertEqual(t, phone.GetState().Apps[harness.DemoAppID].MetroPort, port)
		checkManualScrollingReplays(t, newPhoneInput(env, dir, phone))
	})
	t.Run("device commands apply, and a lock copies media", func(t *testing.T) { assertDeviceCommandsApply(t, env.ForTest(t), dir, phone.ForTest(t)) })
	t.Run("assertNotVisible fails while the native tree is unreadable", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		phone.SendCommand("restless", map[string]any{"hold": true})
		defer phone.SendCommand("restless", map[string]any{})
		writeFlow(t, dir, "gone", "- assertNotVisible: Nothing\n")
		flowResult := runFailingCheck[flow.RunResult](env, dir, "flow", "run", "gone", "--wait", "1ms")
		assertEqual(t, flowResult.Outcome, flow.Broken)
		assertContains(t, flowResult.Failure.Message, "native tree cannot be read")
	})
	t.Run("release saves the session's steps", func(t *testing.T) {
		env := env.ForTest(t)
		env.MustRun(dir, "route", "navigate", "/labs/visual")
		env.MustRun(dir, "tap", "decaf")
		_, flowPath, _ := strings.Cut(env.MustRun(dir, "release"), "as a flow: ")
		assertContains(t, env.MustRun(dir, "flow", "check", flowPath), "0 problems")
	})
}
