//go:build tools

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/observe/flow"
	"rnws/test/adbtest"
	"rnws/test/harness"
)

// writeSuite writes files into the project's e2e directory, and adds a header to each flow that has none.
func writeSuite(env *harness.Env, projectDirectory string, files map[string]string) {
	env.T.Helper()
	for name, text := range files {
		if strings.HasPrefix(strings.TrimSpace(text), "- ") {
			text = "appId: com.example.demoexpo\n---\n" + text
		}
		env.WriteFile(filepath.Join(projectDirectory, "e2e", name), text)
	}
}

// brokenRouteSource is the content of app/broken.js, which assertDirectoryRunsInPlace requires.
const brokenRouteSource = "export { ErrorBoundary } from 'expo-router';\nexport default function Broken() { throw new Error('thrown in a route'); }\n"

func assertDirectoryRunsInPlace(t *testing.T, env *harness.Env, projectDirectory string) {
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		fmt.Fprintf(response, `{"method": %q}`, request.Method)
	}))
	defer server.Close()
	env.RestoreOnCleanup(filepath.Join(projectDirectory, "e2e"))
	writeSuite(env, projectDirectory, map[string]string{
		"config.yaml":      "excludeTags: [wip]\nexecutionOrder: {flowsOrder: [widget, route]}\n",
		"excluded.yaml":    "appId: a\ntags: [wip]\n---\n- tapOn: Nothing\n",
		"module.mjs":       "export default function run() {}",
		"with-module.yaml": "- runScript: module.mjs",
		"invalid.yaml":     "- unknownCommand",
		"seed.js":          "output.method = json(http.put(SERVER).body).method; console.log(MAESTRO_FILENAME);",
		"script.yaml":      "- runScript: seed.js\n- assertTrue: ${output.method === 'PUT'}\n- assertWithAI: it looks right",
		"widget.yaml": `
- clearKeychain
- openLink: demoexpo://labs/errors
- extendedWaitUntil: {visible: {css: '[data-testid=error-add]'}, timeout: 60000}
- takeScreenshot: {path: total, cropOn: {id: error-total}}
- assertScreenshot: {path: total, cropOn: {id: error-total}, thresholdPercentage: 100}
- tapOn: {css: '[data-testid=error-add]'}
- assertScreenshot: {path: total, cropOn: {id: error-total}, thresholdPercentage: 100, optional: true}
- tapOn: {id: error-render}
- assertNotVisible: Nothing`,
		"route.yaml": `
- openLink: demoexpo://broken
- extendedWaitUntil: {notVisible: Nothing, timeout: 1, optional: true}
- extendedWaitUntil: {visible: Something went wrong, timeout: 60000}
- assertNotVisible: Nothing`,
	})
	report := runFailingCheck[flow.SuiteResult](env, projectDirectory, "flow", "run", "e2e", "-e", "SERVER="+server.URL, "--junit", "report.xml")
	var outcomes []string
	for _, flowResult := range report.Flows {
		outcomes = append(outcomes, flowResult.ID+" "+string(flowResult.Outcome))
	}
	const expected = "widget passed, route passed, invalid broken, script passed, with-module broken"
	got := strings.Join(outcomes, ", ")
	if got != expected {
		t.Fatalf("flow outcomes = %q, expected %q\n%s", got, expected, report.Text())
	}
	assertContains(t, strings.Join(report.Flows[0].Warnings, "\n"), "of the pixels match", "beside an error boundary's fallback")
	assertContains(t, strings.Join(report.Flows[1].Warnings, "\n"), "an error hides the app")
	assertContains(t, report.Flows[3].Text(), "console: script", "AI service")
	junit, _ := os.ReadFile(filepath.Join(projectDirectory, "report.xml"))
	assertContains(t, string(junit), `tests="5" failures="0" errors="2"`, "is an ES module", `file="e2e/widget.yaml"`)

	writeSuite(env, projectDirectory, map[string]string{"tagged.yaml": "appId: a\ntags: [smoke]\n---\n- stopApp\n- openLink: demoexpo://login\n" +
		"- tapOn: {id: email}\n- pressKey: Tab\n- assertVisible: {id: password, focused: true}\n"})
	assertContains(t, env.Run(projectDirectory, "flow", "run", "e2e", "--include-tags", "smoke").Stderr, "flow 1 of 1: tagged passed")
	assertEqual(t, env.MustRun(projectDirectory, "eval", "navigation.entries().length"), "1") // the root page was never loaded
	writeSuite(env, projectDirectory, map[string]string{"quick.yaml": "appId: a\ntags: [quick]\n---\n- assertTrue: ${1 < 2}\n"})
	assertContains(t, env.StartAgent(projectDirectory).MustCall("flow", harness.Args{"action": "run", "flow": "e2e", "includeTags": []string{"quick"}}), "green: 1 of 1")
}

func assertDeviceCommandsApply(t *testing.T, env *harness.Env, projectDirectory string, phone *adbtest.Phone) {
	env.RestoreOnCleanup(filepath.Join(projectDirectory, "e2e"))
	env.RestoreOnCleanup(filepath.Join(projectDirectory, ".rnws", "e2e"))
	writeSuite(env, projectDirectory, map[string]string{"photo.png": "an image", "device.yaml": `
- launchApp:
    clearKeychain: true
    arguments: {isTest: true, count: 3, user: "${USER_NAME}"}
    permissions: {all: deny, camera: allow}
- addMedia: [photo.png]
- setLocation: {latitude: 52.5, longitude: 13.4}
- setDarkMode: enabled
- assertDarkMode
- toggleDarkMode
- assertLightMode
- assertDarkMode: {optional: true}
- setAirplaneMode: enabled
- toggleAirplaneMode
- pressKey: Volume Up`})
	lockResult := harness.RunJSON[flow.LockResult](env, projectDirectory, "flow", "lock", "e2e/device.yaml", "-e", "USER_NAME=Ann O'Neil")
	assertEqual(t, strings.Join(lockResult.Warnings, "\n"), "assertDarkMode is optional, and failed: expected dark mode to be on, but it is off")
	state, _ := json.Marshal(phone.GetState())
	assertContains(t, string(state), `"isTest":"--ez true"`, `"count":"--ei 3"`, `"user":"--es Ann O'Neil"`, `"Granted":["android.permission.CAMERA"]`, "photo.png")
	copiedContent, _ := os.ReadFile(filepath.Join(lockResult.Directory, "photo.png"))
	assertEqual(t, string(copiedContent), "an image")

}
