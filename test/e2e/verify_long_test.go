//go:build tools && long

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/test/harness"
)

func TestVerifyRunsAffectedFlowsOnAndroid(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir, _ := env.StartDemoOnAndroid()
	checkAffectedFlows(t, fixture{env, dir})
}

func TestVerifyInChromium(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	f := fixture{env, env.StartDemoOnWeb()}
	checkAffectedFlows(t, f)

	f.RunGit(f.dir, "checkout", "src/cart.ts")
	f.RunGit(f.dir, "clean", "--force", ".rnws")
	f.replaceInFile("app/labs/state.tsx", "dispatch(add('1'))", "dispatch(add('2'))")
	f.waitUntilFresh()
	f.mustRun("route", "navigate", "/labs/state")
	assertEqual(t, f.runVerify().formatFiles(), "app/labs/state.tsx=false[onPress:23]")
	f.mustRun("tap", "cart-add")
	f.mustRun("reload")
	report := f.runVerify()
	assertEqual(t, report.formatFiles(), "app/labs/state.tsx=true[]")
	assertEqual(t, report.Passed, true)
}

func (r verifyReport) formatFlows() string {
	var entries []string
	for _, flowResult := range r.Flows {
		entries = append(entries, fmt.Sprintf("%s=%s", flowResult.ID, flowResult.Outcome))
	}
	return strings.Join(entries, " ")
}

// checkAffectedFlows changes the demo's cart, which every screen imports and only one flow uses.
func checkAffectedFlows(t *testing.T, f fixture) {
	f.RequireNoError(os.RemoveAll(filepath.Join(f.dir, ".rnws")))
	f.writeFile(".rnws/flows/home.yaml", "appId: demo\n---\n- launchApp\n- assertVisible: Coffee counter\n")
	f.writeFile(".rnws/flows/cart.yaml", "appId: demo\n---\n- launchApp\n- scrollUntilVisible: {element: {id: lab-state}}\n- tapOn: {id: lab-state}\n"+
		"- tapOn: {id: cart-add}\n- assertVisible: 'In the cart: 1'\n")

	f.replaceInFile("src/cart.ts", "state.ids = [];", "state.ids.length = 0;")
	report := f.runVerify()
	assertEqual(t, report.formatFlows(), "cart=passed home=passed")
	assertEqual(t, report.formatFiles(), "src/cart.ts=false[clear:11]")
	assertEqual(t, report.formatFailedChecks(), "executed")

	f.replaceInFile("src/cart.ts", "ids.push(", "ids.unshift(")
	report = f.runVerify()
	assertEqual(t, report.formatFlows(), "cart=passed home=unaffected")
	assertEqual(t, report.formatFiles(), "src/cart.ts=true[clear:11]")
	assertEqual(t, report.Passed, true)

	f.replaceInFile("src/cart.ts", "unshift(action.payload)", "unshift(action.payload, action.payload)")
	report = f.runVerify("--wait", "3s")
	assertEqual(t, report.formatFlows(), "cart=regression home=unaffected")
	assertEqual(t, report.formatFailedChecks(), "flows")
}
