//go:build tools

package e2e

import (
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"testing"

	"rnws/supervisor/commands"
	"rnws/test/harness"
	"rnws/workspace"
	"rnws/workspace/gitbase"
)

func TestDiffComparesTheWorktreeWithItsBase(t *testing.T) {
	t.Parallel()
	const password = "correct-horse-42"
	f := newDiffFixture(harness.New(t))
	f.WarmBaseCheckout(harness.DemoExpo, f.dir)
	f.writeFile(".rnws/flows/coupon.yaml", "appId: demo\n---\n- launchApp\n- assertVisible: 'Visits: [1-9]'\n- tapOn: {id: coupon}\n- inputText: ${PASSWORD}\n"+
		"- hideKeyboard\n- tapOn: {id: order}\n- assertVisible: Receipt\n")
	f.ReplaceInFile(filepath.Join(f.dir, shopFile), "Total: {cups * 3} dollars", "{'<b>'}Coupon {globalThis.coupon}")
	f.ReplaceInFile(filepath.Join(f.dir, shopFile), "setOrdered(true);", "globalThis.coupon = coupon; setOrdered(true);")
	serial := f.startOnPhone()
	f.mustRun("net", "mock", "/fixture/status", "--status", "201") // the base must get the mock too
	f.MustFail(gitbase.ErrNoBase, f.dir, "diff", "order", "--base", "missing")

	result := f.runDiff("coupon", "-e", "PASSWORD="+password)
	assertChanges(t, result, `6 element: "Total: 0 dollars" #total -> text "<b>Coupon ${PASSWORD}"`)
	if result.Flows[0].IsBaseCached || len(result.Ignored) < 2 {
		t.Errorf("expected a new base result that ignores the clock and the order's ID, got %+v", result)
	}
	f.assertRunsWorktree(serial)

	agentReply := f.StartAgent(f.dir).MustCall("diff", harness.Args{"flows": []string{"coupon"}, "env": []string{"PASSWORD=" + password}})
	assertContains(t, agentReply, "1 change in 1 flow", "coupon, step 6, tapOn")
	if files := findFilesContaining(f.Env, password); len(files) > 0 {
		t.Errorf("expected no file with the password, got %q", files)
	}

	assertContains(t, f.fetchFromDashboard("reports", nil), `"flows":["coupon"],"changes":1`, filepath.Base(result.Report))
	assertContains(t, f.fetchFromDashboard("report", url.Values{"name": {filepath.Base(result.Report)}}), "; sandbox", "&lt;b&gt;Coupon", "data:image/png;base64,")
	assertContains(t, f.fetchFromDashboard("report", url.Values{"name": {filepath.Base(result.Summary)}}), "404 page not found")

	assertContains(t, f.mustRun("gc", "--older-than", "1ms"), "the base checkout of a diff", "a cached base result of a diff")
	assertEqual(t, len(gitbase.ListCheckouts(f.Home)), 0)
}

// assertRunsWorktree checks that the device is bound for the worktree and runs its app, and that no base remains.
func (f diffFixture) assertRunsWorktree(deviceID string) {
	f.T.Helper()
	f.WaitForSuccess(f.dir, "eval", "1", "--device", deviceID)
	f.WaitUntil("only the worktree's project has a process or a device", func() (any, bool) {
		processes := f.ListProcesses()
		isBase := func(commandLine string) bool { return containsAll(commandLine, f.Home.Path("bases")) }
		deviceList := f.mustRun("devices")
		return append(processes, deviceList), !slices.ContainsFunc(processes, isBase) && !containsAll(deviceList, "@base-")
	})
	if status := f.mustRun("status"); containsAll(status, "base-") {
		f.T.Errorf("expected no base in rnws status, got:\n%s", status)
	}
}

// fetchFromDashboard returns the Content-Security-Policy and the body of one of the project's routes.
func (f diffFixture) fetchFromDashboard(route string, query url.Values) string {
	f.T.Helper()
	address, err := url.Parse(harness.RunJSON[commands.OpenResult](f.Env, f.dir, "open").Dashboard)
	f.RequireNoError(err)
	address.Path = "/api/" + workspace.ShortHash(f.dir) + "/" + route
	address.RawQuery += "&" + query.Encode()
	response, err := http.Get(address.String())
	f.RequireNoError(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	f.RequireNoError(err)
	return response.Header.Get("Content-Security-Policy") + "\n" + string(body)
}
