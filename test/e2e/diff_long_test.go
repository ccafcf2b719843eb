//go:build tools && long

package e2e

import (
	"fmt"
	"testing"

	"rnws/internal/cdp"
	"rnws/test/harness"
	"rnws/workspace"
)

// injectedChanges are edits of testdata/diff/shop.js, each with the changes that the flow order must report.
var injectedChanges = []struct {
	name, oldText, newText string
	expected               []string
}{
	{"text", "Total: {cups", "Sum: {cups", []string{`4 element: "Total: 3 dollars" #total -> text "Sum: 3 dollars"`}},
	{"colour", `color="#4f46e5"`, `color="#16a34a"`, []string{`4 pixel: #4f46e5 in button "Pay" #pay -> #16a34a`}},
	{"shifted layout", "marginTop: 0", "marginTop: 30", []string{"4 element: moved"}},
	{"removed button", `<Button testID="print" label="Print" onPress={() => {}} />`, "", []string{`4 element: button "Print" #print -> `}},
	{"extra request", "setCups(cups + 1);", "setCups(cups + 1); fetch('/fixture/delay/0');", []string{"3 request: /fixture/delay/:id 200"}},
	{"failing request", "status/200", "status/500", []string{"4 request: /fixture/status/:id 500"}},
	{"new error", "setCups(cups + 1);", "setCups(cups + 1); console.error(new Error('No more cups'));", []string{"3 error: No more cups"}},
	{"redirect", "router.push('/item/1')", "router.push('/account')", []string{"7 route: /item/1 -> /login"}},
	{"render storm", "renderCount < 0", "renderCount < 40", []string{"4 render: Receipt: 40 renders"}},
	{
		"crash", "function Receipt({ cups }) {", "function Receipt({ cups }) { throw new Error('No receipt');",
		[]string{"4 error: No receipt", "5 step: passed -> failed"},
	},
}

func checkDiffAccuracy(t *testing.T, f diffFixture) {
	t.Run("unchanged code", func(t *testing.T) {
		const runCount, baseRunInterval = 20, 7
		for index := range runCount {
			result := f.forTest(t).runDiff("order", fmt.Sprint("--no-cache=", index%baseRunInterval == 0))
			assertChanges(t, result)
			t.Logf("run %d: %d ms, ignored %+v", index+1, result.Milliseconds, result.Ignored)
		}
	})
	for _, injected := range injectedChanges {
		t.Run(injected.name, func(t *testing.T) {
			f := f.forTest(t)
			f.editShop(injected.oldText, injected.newText)
			assertChanges(t, f.runDiff("order"), injected.expected...)
		})
	}
}

func TestDiffIsAccurateOnPhone(t *testing.T) {
	t.Parallel()
	f := newDiffFixture(harness.New(t))
	f.WarmBaseCheckout(harness.DemoExpo, f.dir)
	f.startOnPhone()
	checkDiffAccuracy(t, f)
}

func TestDiffIsAccurateInBrowser(t *testing.T) {
	t.Parallel()
	f := newDiffFixture(harness.New(t))
	f.WarmBaseCheckout(harness.DemoExpo, f.dir)
	f.RunUp(f.dir, "--web")
	checkDiffAccuracy(t, f)
	t.Run("report", func(t *testing.T) { checkReportOpensFromDashboard(t, f.forTest(t)) })
}

// checkReportOpensFromDashboard follows the dashboard's link to a report with several changes.
func checkReportOpensFromDashboard(t *testing.T, f diffFixture) {
	f.editShop(`color="#4f46e5"`, `color="#16a34a"`)
	f.editShop("Total: {cups", "Sum: {cups")
	f.editShop("status/200", "status/500")
	assertChanges(t, f.runDiff("order"), "4 element", "4 pixel", "4 request")
	page := f.OpenDashboard()
	page.Eval("location.hash = " + cdp.FormatLiteral("#/"+workspace.ShortHash(f.dir)+"?tab=diffs"))
	page.WaitForText(".state .item", "3 changes")
	page.SaveScreenshot("diff-list")
	page.Resize(1240, 800)
	page.Eval(`Object.assign(document.querySelector('.state .item a'), {target: '_self'}).click()`)
	page.WaitForText("ins", "Sum: 3 dollars")
	page.WaitForText("figure:has(img)", "Difference")
	page.SaveScreenshot("diff-report")
}
