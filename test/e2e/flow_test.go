//go:build tools

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rnws/observe/flow"
	"rnws/test/adbtest"
	"rnws/test/harness"
)

// Neither value matches a secret pattern, so they are redacted only because they are flow parameters.
const flowEmail, flowPassword = "one,two@three", "opensesame"

func writeFlow(t *testing.T, dir, id, steps string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, ".rnws", "flows", id+".yaml"), []byte("appId: com.example.demoexpo\n---\n"+steps), 0o600); err != nil {
		t.Fatal(err)
	}
}

// runFailingCheck runs a command that must exit with status 1, and decodes its JSON result.
func runFailingCheck[T any](env *harness.Env, dir string, args ...string) (value T) {
	env.T.Helper()
	result := env.Run(dir, append(args, "--json")...)
	if result.ExitCode != 1 || json.Unmarshal([]byte(result.Stdout), &value) != nil {
		env.T.Fatalf("rnws %s: expected exit status 1 and a JSON result, got %s", strings.Join(args, " "), result)
	}
	return value
}

// recordLogin signs in from the home screen, and saves those steps as the flow "recorded".
func recordLogin(env *harness.Env, dir string) flow.SaveResult {
	env.WaitForOutput("Coffee counter", dir, "screen")
	env.MustRun(dir, "steps", "scroll account", "tap id=account", "type -t id=email first@example.com", "type -t id=password first-one", "key dismiss", "tap sign-in")
	return harness.RunJSON[flow.SaveResult](env, dir, "flow", "save", "recorded", "--intent", "Sign in")
}

func replayLogin(env *harness.Env, dir string) harness.Result {
	return env.Run(dir, "flow", "run", "recorded", "-e", "EMAIL="+flowEmail, "-e", "PASSWORD="+flowPassword)
}

func checkRecordedLoginReplays(t *testing.T, env *harness.Env, dir string) {
	saveResult := recordLogin(env, dir)
	assertEqual(t, strings.Join(saveResult.Parameters, " "), "EMAIL PASSWORD")
	assertEqual(t, strings.Count(saveResult.YAML, "tapOn"), 4)
	assertContains(t, saveResult.YAML, "id: sign-in", "at /login", "at /account")
	assertEqual(t, strings.Contains(saveResult.YAML, "appId: web"), false)
	assertContains(t, env.MustFail(flow.ErrParameters, dir, "flow", "run", "recorded").Message, "EMAIL, PASSWORD")
	assertContains(t, replayLogin(env, dir).Stdout, "recorded passed")
	for _, flowInfo := range harness.RunJSON[flow.ListResult](env, dir, "flow", "list").Flows {
		if flowInfo.ID == "recorded" {
			assertEqual(t, flowInfo.Status, "active")
		}
	}
	assertEqual(t, strings.Join(append(findFilesContaining(env, flowEmail), findFilesContaining(env, flowPassword)...), " "), "")
}

func checkSuitePassesOnTwoPhones(t *testing.T, env *harness.Env, dir string, adb *adbtest.Server) {
	secondPhone := adb.StartPhone("--installed", harness.DemoAppID+":bare")
	env.MustRun(dir, "bind", secondPhone.Serial)
	usedDevices := map[string]bool{}
	for _, flowResult := range harness.RunJSON[flow.SuiteResult](env, dir, "flow", "suite").Flows {
		usedDevices[flowResult.Device] = true
	}
	assertEqual(t, len(usedDevices), 2)
	env.MustRun(dir, "release", secondPhone.Serial)
}

// checkSuiteReportsRegressions edits a locked flow, changes a text and renames a testID.
// It requires that the history contains exactly one suite run, which passed.
func checkSuiteReportsRegressions(t *testing.T, env *harness.Env, dir string) {
	fixture{env, dir}.restoreSourceOnCleanup(".rnws/e2e", "app/labs/state.tsx", "app/login.tsx")
	locksDir := filepath.Join(dir, ".rnws", "e2e")
	lockEntries, _ := os.ReadDir(locksDir)
	for _, lock := range lockEntries {
		if !slices.Contains([]string{"login", "lab-state", "lab-errors"}, lock.Name()) {
			_ = os.RemoveAll(filepath.Join(locksDir, lock.Name()))
		}
	}
	env.ReplaceInFile(filepath.Join(locksDir, "lab-errors", "lab-errors.yaml"), "3 + 4 + 2", "9")
	env.ReplaceInFile(filepath.Join(dir, "app", "labs", "state.tsx"), "In the cart: {cartSize}", "In the cart: {cartSize * 2}")
	env.ReplaceInFile(filepath.Join(dir, "app", "login.tsx"), `testID="sign-in"`, `testID="enter"`)
	env.MustRun(dir, "reload")
	report := runFailingCheck[flow.SuiteResult](env, dir, "flow", "suite", "--wait", "2s")
	assertEqual(t, strings.Join(report.NewlyFailing, " "), "lab-errors lab-state login")
	editedResult := report.Flows[0]
	stateResult := report.Flows[1]
	loginResult := report.Flows[2]
	assertEqual(t, editedResult.Outcome, flow.Edited)
	assertEqual(t, stateResult.Outcome, flow.Regression)
	assertContains(t, stateResult.Failure.FormatSummary(), `step 3, assertVisible "In the cart: 2"`)
	assertContains(t, strings.Join(stateResult.Failure.Candidates, "\n"), "In the cart: 4")
	assertEqual(t, stateResult.Failure.Repair, "")
	screenshot, _ := os.ReadFile(stateResult.Failure.Screenshot)
	assertContains(t, string(screenshot[:min(8, len(screenshot))]), "PNG")
	junit, _ := os.ReadFile(report.JUnit)
	assertContains(t, string(junit), `tests="3" failures="2" errors="1"`)

	assertContains(t, loginResult.Failure.Repair, "-    id: sign-in\n+    id: \"enter\"\n")
	applyCmd := exec.Command("git", "apply", "--check")
	applyCmd.Dir = dir
	applyCmd.Stdin = strings.NewReader(loginResult.Failure.Repair)
	output, err := applyCmd.CombinedOutput()
	if err != nil {
		t.Errorf("git apply --check rejects the repair: %v\n%s", err, output)
	}
	runs := harness.RunJSON[flow.HistoryResult](env, dir, "flow", "history").Runs
	assertEqual(t, len(runs) == 2 && !runs[0].Passed && runs[1].Passed, true)
}

func TestFlowsInBrowser(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir := env.CopyApp(harness.DemoExpo)
	env.WriteFile(filepath.Join(dir, "app", "broken.js"), brokenRouteSource)
	env.RunUp(dir, "--web")

	t.Run("a recorded login replays", func(t *testing.T) { checkRecordedLoginReplays(t, env.ForTest(t), dir) })
	t.Run("clearState empties the storage, and a failure shows no parameter", func(t *testing.T) {
		env := env.ForTest(t)
		env.MustRun(dir, "eval", "void (localStorage.session ??= 'null')")
		assertEqual(t, env.MustRun(dir, "eval", "'session' in localStorage"), "true")
		writeFlow(t, dir, "cup", `
- clearState
- openLink: demoexpo://labs/visual
- tapOn: Name on the cup
- inputText: ${WHO}
- retry:
    commands:
      - evalScript: ${output.tries = (output.tries || 0) + 1}
      - assertTrue: ${output.tries == 2}
- runFlow:
    when: {platform: Android}
    commands: [tapOn: Nothing]
- tapOn: Show receipt
- assertVisible: One coffee for ${WHO}
- assertNotVisible: Receipt
`)
		text := env.StartAgent(dir).MustCall("flow_info", harness.Args{"action": "check", "paths": []string{".rnws"}})
		assertContains(t, text, "0 problems")
		failure := runFailingCheck[flow.RunResult](env, dir, "flow", "run", "cup", "-e", "WHO=Quillon", "--wait", "2s").Failure
		assertContains(t, failure.FormatSummary(), "step 9", "still on the screen")
		assertContains(t, strings.Join(failure.Screen, "\n"), "One coffee for ")
		assertEqual(t, strings.Join(findFilesContaining(env, "Quillon"), " "), "")
		assertEqual(t, env.MustRun(dir, "eval", "'session' in localStorage"), "false")
	})
	t.Run("a directory runs in place", func(t *testing.T) { assertDirectoryRunsInPlace(t, env.ForTest(t), dir) })
	t.Run("a line break submits, and assertNotVisible fails under an error overlay", func(t *testing.T) {
		env := env.ForTest(t)
		writeFlow(t, dir, "crash", `
- openLink: demoexpo://login
- extendedWaitUntil: {visible: {id: password}, timeout: 60000}
- tapOn: {id: password}
- inputText: "abc\n"
- extendedWaitUntil: {visible: {id: problem}, timeout: 60000}
- openLink: demoexpo://labs/errors
- extendedWaitUntil: {visible: {id: error-throw}, timeout: 60000}
- tapOn: {id: error-throw}
- extendedWaitUntil: {visible: Dismiss error, timeout: 60000}
- assertNotVisible: {id: error-throw, optional: true}
- runFlow: {when: {notVisible: Nothing}, commands: [back]}
`)
		flowResult := runFailingCheck[flow.RunResult](env, dir, "flow", "run", "crash", "--wait", "2s")
		assertContains(t, strings.Join(flowResult.Warnings, "\n"), "assertNotVisible", "LogBox")
		assertContains(t, flowResult.Failure.FormatSummary(), "step 11", "an error hides the app")
	})
}
