package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/observe/verify"
	"rnws/test/harness"
	"rnws/workspace/gitbase"
)

// verifyReport is the JSON of `rnws verify`.
type verifyReport struct {
	Passed bool
	Files  []struct {
		Path, Reason string
		Executed     any
		NeverRan     []verify.FunctionResult
	}
	Ignored []verify.IgnoredFile
	Checks  []verify.Check
	Flows   []verify.FlowResult
}

// runVerify runs `rnws verify`, and checks that its exit status matches the report's Passed.
func (f fixture) runVerify(args ...string) (report verifyReport) {
	f.T.Helper()
	result := f.Run(f.dir, append([]string{"verify", "--json"}, args...)...)
	if json.Unmarshal([]byte(result.Stdout), &report) != nil || result.ExitCode != map[bool]int{true: 0, false: 1}[report.Passed] {
		f.T.Fatalf("rnws verify: expected a report that matches the exit status, got %s", result)
	}
	f.T.Logf("rnws verify %s: %s", strings.Join(args, " "), result.Stdout)
	return report
}

// formatFiles returns "PATH=EXECUTED[NEVER RAN]" for each file.
func (r verifyReport) formatFiles() string {
	var entries []string
	for _, file := range r.Files {
		entries = append(entries, fmt.Sprintf("%s=%v%v", file.Path, file.Executed, formatFunctions(file.NeverRan)))
	}
	return strings.Join(entries, " ")
}

func formatFunctions(functions []verify.FunctionResult) (names []string) {
	for _, function := range functions {
		names = append(names, fmt.Sprintf("%s:%d", function.Name, function.Line))
	}
	return names
}

func (r verifyReport) formatFailedChecks() string {
	var names []string
	for _, check := range r.Checks {
		if !check.Passed && !check.IsSkipped {
			names = append(names, check.Name)
		}
	}
	return strings.Join(names, " ")
}

func (f fixture) replaceInFile(relativePath, oldText, newText string) {
	f.T.Helper()
	f.ReplaceInFile(filepath.Join(f.dir, relativePath), oldText, newText)
}

const verifyAppSource = `import { useState } from 'react';
import { Text, View } from 'react-native';
import { STEP, increment } from './counter';

export default function App() {
  const [taps, setTaps] = useState(0);
  return (
    <View style={{ margin: 48 }}>
      <Text testID="taps" onPress={() => setTaps(increment(taps))}>{taps} taps of {STEP}</Text>
      <Text testID="warn" onPress={() => console.error('An earlier error')}>Warn</Text>
    </View>
  );
}
`

const verifyCounterSource = `export const STEP = 1;

export function increment(value) {
  return value + STEP;
}

export function decrement(value) {
  return value - STEP;
}
`

func TestVerify(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fixture{env, env.CopyApp(harness.BareApp)}
	app.writeFile("App.js", verifyAppSource)
	app.writeFile("counter.js", verifyCounterSource)
	env.RunGit(app.dir, "add", ".")
	env.RunGit(app.dir, "commit", "--message=Add a counter")
	port := env.RunUp(app.dir).Port
	phone := env.StartPhone(port, "--legacy-hermes")
	env.WaitForAttached(app.dir, 1)

	runSubtest := func(name string, test func(t *testing.T, f fixture, phone *harness.Phone)) {
		t.Run(name, func(t *testing.T) {
			f := app.forTest(t)
			f.restoreSourceOnCleanup("App.js", "counter.js")
			test(t, f, phone.ForTest(t))
		})
	}
	runSubtest("an imported function has not run until a tap calls it", checkManualExecution)
	runSubtest("a new error fails and an earlier one does not", checkNewErrors)
	runSubtest("each kind of file has its execution status", checkFileKinds)
	runSubtest("probes are only in the development bundle of a changed file", func(t *testing.T, f fixture, _ *harness.Phone) {
		f.replaceInFile("counter.js", "value + STEP", "value + 9 * STEP")
		f.waitUntilFresh()
		assertEqual(t, strings.Count(fetchModule(f, port, "counter", "dev=true"), "var __rnwsProbes="), 1)
		assertEqual(t, strings.Contains(fetchModule(f, port, "counter", "dev=false"), "__rnwsProbes"), false)
		f.writeFile("counter.js", verifyCounterSource)
		f.waitUntilFresh()
		assertEqual(t, strings.Contains(fetchModule(f, port, "counter", "dev=true"), "__rnwsProbes"), false)
	})
	runSubtest("another base adds probes to committed files", func(t *testing.T, f fixture, phone *harness.Phone) {
		f.MustFail(gitbase.ErrNoBase, f.dir, "verify", "--base", "no-such-ref")
		assertEqual(t, f.runVerify("--base", "HEAD~1").formatFiles(), "App.js=true[onPress:9 onPress:10] counter.js=false[increment:3 decrement:7]")
		phone.Tap("taps")
		assertEqual(t, f.runVerify("--base", "HEAD~1").formatFiles(), "App.js=true[onPress:10] counter.js=true[decrement:7]")
	})
}

func fetchModule(f fixture, port int, entry, query string) string {
	return f.FetchURL(fmt.Sprintf("http://127.0.0.1:%d/%s.bundle?platform=android&minify=false&modulesOnly=true&runModule=false&%s", port, entry, query))
}

func checkManualExecution(t *testing.T, f fixture, phone *harness.Phone) {
	f.replaceInFile("counter.js", "value + STEP", "value + 2 * STEP")
	f.replaceInFile("counter.js", "value - STEP", "value - 2 * STEP")
	f.waitUntilFresh()
	report := f.runVerify()
	assertEqual(t, report.formatFiles(), "counter.js=false[increment:3 decrement:7]")
	assertEqual(t, report.formatFailedChecks(), "executed")

	phone.Tap("taps")
	f.mustRun("reload")
	f.mustRun("shutdown", "--keep")
	f.WaitForAttached(f.dir, 1)
	report = f.runVerify()
	assertEqual(t, report.formatFiles(), "counter.js=true[decrement:7]")
	assertEqual(t, report.Passed, true)
	assertContains(t, f.StartAgent(f.dir).MustCall("verify", nil), "passed: the change from", "never ran: decrement (line 7)")

	f.replaceInFile("counter.js", "value + 2 * STEP", "value + 3 * STEP")
	assertEqual(t, f.runVerify().formatFiles(), "counter.js=false[increment:3 decrement:7]")
}

func checkNewErrors(t *testing.T, f fixture, phone *harness.Phone) {
	f.mustRun("reload")
	phone.Tap("warn")
	f.WaitForLog(f.dir, "An earlier error")
	f.replaceInFile("App.js", "setTaps(increment(taps))", "console.error(new Error('A new error'))")
	f.waitUntilFresh()
	phone.Tap("warn")
	phone.Tap("taps")
	report := f.runVerify()
	assertEqual(t, report.formatFailedChecks(), "errors")
	assertContains(t, fmt.Sprint(report.Checks), "1 new error", "1 also occurred before", "A new error at App.js:9:56")
	assertEqual(t, f.runVerify("--ignore-error", "A new error").Passed, true)

	f.replaceInFile("App.js", "useState(0)", "useState(5)")
	f.waitUntilFresh()
	phone.Tap("taps")
	assertEqual(t, f.runVerify().formatFailedChecks(), "errors")

	f.replaceInFile("App.js", "useState(5)", "useState(")
	assertContains(t, f.runVerify().formatFailedChecks(), "bundle")
}

func checkFileKinds(t *testing.T, f fixture, _ *harness.Phone) {
	newFiles := map[string]string{
		"README.md": "# Notes", "jest.config.js": "module.exports = {};", "android/Main.kt": "class Main", "unused.js": "export const f = () => 1;", "counter.ios.js": "export const STEP = 3;",
	}
	for name, content := range newFiles {
		f.RestoreOnCleanup(filepath.Join(f.dir, name))
		f.writeFile(name, content)
	}
	f.replaceInFile("App.js", "export default", "// The root component.\nexport default")
	f.replaceInFile("counter.js", "STEP = 1", "STEP = 7")
	junitPath := filepath.Join(t.TempDir(), "verify.xml")
	report := f.runVerify("--junit", junitPath)
	assertEqual(t, report.formatFiles(), "android/Main.kt=unknown[] counter.ios.js=unknown[] counter.js=true[] unused.js=false[f:1]")
	assertEqual(t, fmt.Sprint(report.Ignored), "[{App.js only comments, types or formatting changed} {README.md documentation} {jest.config.js a test}]")
	junit, err := os.ReadFile(junitPath)
	f.RequireNoError(err)
	assertContains(t, string(junit), `tests="9" failures="2" errors="2"`, "nothing imports it")

	assertEqual(t, f.runVerify("--ignore", "unused.js").Passed, false)
	assertEqual(t, f.runVerify("--ignore", "unused.js", "--ignore", "android", "--ignore", "*.ios.js").Passed, true)
}
