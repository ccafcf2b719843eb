package flow

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rnws/internal/op"
	"rnws/observe/timeline"
	"rnws/workspace"
)

func writeDirectory(t *testing.T, config string) string {
	t.Helper()
	directory := t.TempDir()
	for name, text := range map[string]string{
		"config.yaml":        config,
		"ci.yaml":            "includeTags: slow\n",
		"a.yaml":             "appId: x\ntags: [smoke]\nproperties: {junitClassname: shop, owner: <qa>}\n---\n- back\n",
		"b.yml":              "appId: x\nname: Sign in\ntags: [smoke, slow]\n---\n- back\n",
		"fails.yaml":         "appId: x\n---\n- back\n",
		"invalid.yaml":       "appId: x\ntags: [wip]\n---\n- back: [\n",
		"ios.yaml":           "appId: x\n---\n- back\n",
		"parameter.yaml":     "appId: x\n---\n- inputText: ${CITY}\n",
		"shop/cart.yaml":     "appId: x\n---\n- back\n",
		"shop/deep/pay.yaml": "appId: x\n---\n- back\n",
	} {
		file := filepath.Join(directory, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return directory
}

// runWithoutDevice plans directory and runs it with outcomes that depend on the flow's id.
func runWithoutDevice(t *testing.T, directory string, selection selectionInput) ([]RunResult, error) {
	plan, err := planDirectory(t.Context(), op.Caller{Dir: directory}, directory, runInput{selectionInput: selection})
	if err != nil {
		return nil, err
	}
	return plan.results, plan.runPending(t.Context(), func(_ context.Context, planned plannedFlow) (RunResult, error) {
		outcome, ok := map[string]Outcome{"fails": Regression, "ios": Skipped}[planned.flow.id]
		if !ok {
			outcome = Passed
		}
		return RunResult{ID: planned.flow.id, Outcome: outcome, flow: planned.flow.Flow}, nil
	})
}

func TestDirectorySelectionAndOrder(t *testing.T) {
	for _, test := range []struct {
		config    string
		selection selectionInput
		expected  string
	}{
		{expected: "a b fails:regression invalid:broken ios:inapplicable parameter:skipped"},
		{config: "\ufeffincludeTags: smoke\r\n\r\ntestOutputDir: out\r\nfuture: 1\r\n", expected: "a b"},
		{config: "includeTags: [smoke]", selection: selectionInput{ExcludeTags: []string{"x, slow"}}, expected: "a"},
		{config: "includeTags: [smoke]", selection: selectionInput{Config: "ci.yaml"}, expected: "b"},
		{config: "flows: ['shop/*', ./a.yaml]", expected: "a shop/cart"},
		{config: "flows: shop/**.yaml", expected: "shop/cart shop/deep/pay"},
		{config: "flows: '**/*'", expected: "shop/cart shop/deep/pay"},
		{config: "flows: ['**', '!*', '!**/deep/**']", expected: "shop/cart"},
		{config: "flows: '{a,b,f}*'\nexecutionOrder: {flowsOrder: [fails, Sign in, absent]}", expected: "fails:regression b a"},
		{config: "flows: '{a,b,f}*'\nexecutionOrder: {flowsOrder: [fails, Sign in], continueOnFailure: false}", expected: "fails:regression b:skipped a"},
		{config: "flows: '{a,in}*'\nexecutionOrder: {flowsOrder: [invalid, a], continueOnFailure: false}", expected: "invalid:broken a:skipped"},
		{config: "executionOrder: {flowsOrder: [absent, a]}", expected: "error: no selected flow has the name absent"},
		{config: "flows: ['!a.yaml']", expected: "error: config.yaml:1: flows has only exclusions"},
		{config: "flows:\n  - !a.yaml", expected: "error: config.yaml:2:"},
		{config: "flows: none/*", expected: "error: matches the globs"},
		{config: "ExcludeTags: [wip]", expected: "error: the nearest is excludeTags"},
		{config: "includeTags: [absent]", expected: `error: includeTags ["absent"]`},
	} {
		results, err := runWithoutDevice(t, writeDirectory(t, test.config), test.selection)
		var summaries []string
		for _, flowResult := range results {
			summaries = append(summaries, strings.TrimSuffix(flowResult.ID+":"+string(flowResult.Outcome), ":passed"))
		}
		message, expectsError := strings.CutPrefix(test.expected, "error: ")
		if expectsError != (err != nil) || expectsError && !strings.Contains(err.Error(), message) || !expectsError && strings.Join(summaries, " ") != test.expected {
			t.Errorf("config %q: expected %q, got %v, %v", test.config, test.expected, summaries, err)
		}
	}
}

func TestDirectoryJUnitUsesMaestroNames(t *testing.T) {
	directory := writeDirectory(t, "")
	results, err := runWithoutDevice(t, directory, selectionInput{})
	if err != nil {
		t.Fatal(err)
	}
	document := string(formatJUnit(nil, workspace.Project{Root: directory}, SuiteResult{Directory: directory, Flows: results}, time.Now()))
	for _, expected := range []string{
		`tests="6" failures="1" errors="2" skipped="1"`, `name="Sign in" classname="Sign in" file="b.yml"`, `name="a" classname="shop"`,
		`<property name="owner" value="&lt;qa&gt;">`, `value="smoke, slow"`, "invalid.yaml:4: invalid YAML",
	} {
		if !strings.Contains(document, expected) {
			t.Errorf("expected the JUnit report to contain %q, got %s", expected, document)
		}
	}
}

func TestRunOfOnlyInapplicableFlowsDoesNotPass(t *testing.T) {
	if newRunRecord(time.Now(), "", RunResult{Outcome: Inapplicable}).Passed || !newRunRecord(time.Now(), "", RunResult{Outcome: Inapplicable}, RunResult{Outcome: Passed}).Passed {
		t.Error("newRunRecord().Passed: expected false for [Inapplicable] and true for [Inapplicable Passed]")
	}
}

// suiteTestEnv is an environment with a project and no device.
type suiteTestEnv struct {
	reportEnv
	device unresponsiveEnv
}

func (c suiteTestEnv) Flows() *Store                    { return c.device.flows }
func (c suiteTestEnv) Timeline() *timeline.Log          { return c.device.log }
func (suiteTestEnv) Caller() op.Caller                  { return op.Caller{} }
func (suiteTestEnv) Project() workspace.Project         { return workspace.Project{} }
func (suiteTestEnv) RequireMetro(context.Context) error { return nil }

func TestInterruptedSuiteKeepsFinishedResults(t *testing.T) {
	directory := writeDirectory(t, "includeTags: smoke")
	env := suiteTestEnv{device: newUnresponsiveEnv(t)}
	plan, err := planDirectory(t.Context(), op.Caller{}, directory, runInput{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	in := suiteInput{JUnit: filepath.Join(directory, "report.xml")}
	_, err = runSuite(ctx, env, plan, in, func(ctx context.Context, _ func(context.Context, DeviceEnv) error) error {
		return plan.runPending(ctx, func(_ context.Context, planned plannedFlow) (RunResult, error) {
			cancel()
			return RunResult{ID: planned.flow.id, Outcome: Passed, flow: planned.flow.Flow}, nil
		})
	})
	document, _ := os.ReadFile(in.JUnit)
	if err != nil || !strings.Contains(string(document), `tests="2" failures="0" errors="1"`) {
		t.Errorf("runSuite() wrote %s (err = %v), expected 2 tests with 1 error", document, err)
	}
	runs, err := env.Flows().listRuns(1, map[string]any{"is_suite": true})
	if err != nil || len(runs) != 1 || runs[0].Passed || runs[0].Flows[0].Outcome != Passed {
		t.Errorf("history = %+v (err = %v), expected one failed run whose first flow passed", runs, err)
	}
}
