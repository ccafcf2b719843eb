//go:build tools

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/observe/diff"
	"rnws/test/harness"
)

const shopFile = "app/index.js"

// diffFixture is the demo with testdata/diff/shop.js as its first screen, committed to main.
type diffFixture struct{ fixture }

func newDiffFixture(env *harness.Env) diffFixture {
	env.T.Helper()
	f := diffFixture{fixture{env, env.CopyApp(harness.DemoExpo)}}
	env.RequireNoError(os.Remove(filepath.Join(f.dir, "app", "index.tsx")))
	for source, destination := range map[string]string{"shop.js": shopFile, "order.yaml": ".rnws/flows/order.yaml"} {
		content, err := os.ReadFile(filepath.Join("testdata", "diff", source))
		env.RequireNoError(err)
		f.writeFile(destination, string(content))
	}
	env.RunGit(f.dir, "add", ".")
	env.RunGit(f.dir, "commit", "--message=Add the shop")
	return f
}

// startOnPhone runs the app in Expo Go on a simulated phone, and returns the phone's serial.
func (f diffFixture) startOnPhone() string {
	f.T.Helper()
	f.addClearStateToOrderFlow()
	phone := f.StartADB().StartPhone("--installed", "host.exp.exponent:expo-go")
	f.RunUp(f.dir, "--device", phone.Serial)
	return phone.Serial
}

// addClearStateToOrderFlow resets the visit count on a phone, whose data diff does not clear by itself.
func (f diffFixture) addClearStateToOrderFlow() {
	f.T.Helper()
	f.ReplaceInFile(filepath.Join(f.dir, ".rnws", "flows", "order.yaml"), "- launchApp", "- launchApp: {clearState: true}")
}

func (f diffFixture) forTest(t *testing.T) diffFixture { return diffFixture{f.fixture.forTest(t)} }

// editShop replaces oldText in the first screen until the test ends.
func (f diffFixture) editShop(oldText, newText string) {
	f.T.Helper()
	f.RestoreOnCleanup(filepath.Join(f.dir, shopFile))
	f.ReplaceInFile(filepath.Join(f.dir, shopFile), oldText, newText)
}

// runDiff runs `rnws diff`, and checks that its exit status is 1 if it reports a change, and otherwise 0.
func (f diffFixture) runDiff(args ...string) (result diff.Result) {
	f.T.Helper()
	output := f.Run(f.dir, append([]string{"--json", "diff", "--wait=5s"}, args...)...)
	if err := json.Unmarshal([]byte(output.Stdout), &result); err != nil || output.ExitCode != min(1, len(result.Changes)) {
		f.T.Fatalf("rnws diff: expected a result whose exit status matches its changes, got %s", output)
	}
	return result
}

// assertChanges checks that result has one change for each pattern, in order. A pattern is "STEP KIND", optionally
// followed by a colon and a part of "BEFORE -> AFTER".
func assertChanges(t *testing.T, result diff.Result, patterns ...string) {
	t.Helper()
	var lines []string
	isMatch := len(result.Changes) == len(patterns)
	for index, change := range result.Changes {
		line := fmt.Sprintf("%d %s: %s -> %s", change.Step, change.Kind, change.Before, change.After)
		lines = append(lines, line)
		if isMatch {
			prefix, substring, _ := strings.Cut(patterns[index], ": ")
			isMatch = strings.HasPrefix(line, prefix+": ") && strings.Contains(line, substring)
		}
	}
	if !isMatch {
		t.Errorf("expected the changes %q, got:\n%s", patterns, strings.Join(lines, "\n"))
	}
}
