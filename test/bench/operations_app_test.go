//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rnws/observe/media"
	"rnws/test/harness"
	"rnws/test/monorepo"
	"rnws/test/require"
)

const largePage, largeState = "2,000 buttons", "a state of 600 KB"

// newAppScenario returns the cases that operate on a running app.
func newAppScenario() scenario {
	return scenario{"app", buildDemo, slices.Concat(listRouteCases(), listFlowCases(), listScreenCases(), listStateCases(), listMockCases(), listDebugCases(), listProfileCases())}
}

// withHeavyPage runs round on testdata/Heavy.js, and opens that page first if necessary.
func withHeavyPage(round func(*fixture)) func(*fixture) {
	return func(r *fixture) {
		if !r.isOnPage {
			startTime := time.Now()
			r.mustRun("route", "navigate", fmt.Sprint("/heavy?buttons=", selectBySize(r, 40, 2000)))
			r.mustRun("wait", "counter", "--timeout=1m")
			r.mustRun("eval", fmt.Sprintf(`heavy.useOrders.setState({orders: Array.from({length: %d}, (_, id) => (
				{id, price: 3, customer: {name: 'Customer ' + id, address: {city: 'Oslo', floors: [1, 2]}}, items: ['latte', 'bun']}))})`, selectBySize(r, 5, 5000)))
			r.isOnPage = true
			r.setupTime = time.Since(startTime)
		}
		round(r)
	}
}

func listRouteCases() []benchCase {
	return []benchCase{
		{"route list", largeApp, newCallRound("/labs/state", nil)},
		{"route navigate", largeApp, func(r *fixture) {
			r.timeOperation("/login", args{"to": "/login"})
			r.mustRun("route", "back")
		}},
		{"route back", largeApp, func(r *fixture) {
			r.mustRun("route", "navigate", "/login")
			r.timeOperation("index*", nil)
		}},
	}
}

// tapStepPair is two steps of a flow on the demo's first screen.
const tapStepPair = "- tapOn: One more\n- assertVisible: {id: count}\n"

// listFlowCases returns cases that run on the demo's first screen.
func listFlowCases() []benchCase {
	newFlowRound := func(expected string, arguments args) func(*fixture) {
		return func(r *fixture) {
			r.writeFiles(monorepo.Files{".rnws/flows/count.yaml": "appId: demo\n---\n" + strings.Repeat(tapStepPair, selectBySize(r, 1, 30))})
			r.timeOperation(expected, arguments)
		}
	}
	return []benchCase{
		{"steps", "30 taps", func(r *fixture) {
			r.timeOperation("#count", args{"steps": slices.Repeat([]string{"tap increment"}, selectBySize(r, 2, 30))})
		}},
		{"flow run", "60 steps", newFlowRound("count passed", args{"flow": "count"})},
		{"flow lock", "60 steps", newFlowRound("locked in", args{"flow": "count", "replace": true})},
		{"flow suite", "20 flows", func(r *fixture) {
			r.prepareOnce(func() {
				require.NoError(r.T, os.RemoveAll(filepath.Join(r.dir, ".rnws", "e2e")))
				for n := range selectBySize(r, 1, 20) {
					r.writeFiles(monorepo.Files{fmt.Sprintf(".rnws/flows/short%d.yaml", n): "appId: demo\n---\n" + tapStepPair})
					r.mustRun("flow", "lock", fmt.Sprint("short", n))
				}
			})
			r.timeOperation(fmt.Sprintf("green: %[1]d of %[1]d ", selectBySize(r, 1, 20)), nil)
		}},
		{"flow save", "hundreds of taps", func(r *fixture) {
			r.prepareOnce(func() { r.mustRun("tap", "increment") })
			r.timeOperation("id: increment", args{"flow": "saved", "replace": true})
		}},
		{"diff", "60 steps; the base is cached", func(r *fixture) {
			r.prepareOnce(func() {
				r.writeFiles(monorepo.Files{".rnws/flows/compared.yaml": "appId: demo\n---\n" + strings.Repeat(tapStepPair, selectBySize(r, 1, 30))})
				r.RunGit(r.dir, "add", ".")
				r.RunGit(r.dir, "commit", "--message=Add the base")
				r.WarmBaseCheckout(harness.DemoExpo, r.dir)
				r.mustRun("diff", "compared")
			})
			r.timeOperation("no change", args{"flows": []string{"compared"}})
		}},
	}
}

func listScreenCases() []benchCase {
	const largeImage = "the whole screen, of 1030×2290 pixels"
	getArea := func(r *fixture) string { return selectBySize(r, "0,100,100,100", "0,0,412,916") }
	scrollToTop := func(r *fixture) { r.mustRun("scroll", "counter") }
	cases := []benchCase{
		{"screen", largePage, newCallRound("#button-1 ", nil)},
		{"screen", "`--native` of them", newCallRound("#button-1 ", args{"native": true})},
		{"screen", "`--source` of them", withWarmup(newCallRound("app/heavy.js:", args{"source": true}))},
		{"observe", largePage, newCallRound(".png", nil)},
		{"tree", largePage, newCallRound("#button-1 ", nil)},
		{"inspect", largePage, newCallRound("app/heavy.js:", args{"target": "button-20"})},
		{"route", largePage, newCallRound("heavy*", nil)},
		{"wait", largePage, newCallRound("counter", args{"target": "counter"})},
		{"assert", largePage, newCallRound("counter", args{"target": "counter"})},
		{"perf", largePage, newCallRound("memory", nil)},
		{"tap", largePage, newCallRound("Taps:", args{"target": "counter"})},
		{"screenshot", largeImage, func(r *fixture) { r.timeOperation(".png", args{"area": getArea(r)}) }},
		{"record baseline", largePage, func(r *fixture) {
			require.NoError(r.T, os.RemoveAll(filepath.Join(r.dir, ".rnws", "baselines")))
			r.timeOperation("page.android.png", args{"name": "page"})
		}},
		{"compare", largeImage, func(r *fixture) {
			baselinePath := harness.RunJSON[media.ScreenshotResult](r.Env, r.dir, "screenshot", "--area", getArea(r)).Path
			r.timeOperation("same", args{"before": baselinePath})
		}},
		{"record start", largePage, func(r *fixture) {
			r.timeOperation("recording", nil)
			r.mustRun("tap", "counter")
			r.mustRun("record", "stop")
		}},
		{"record stop", largePage, func(r *fixture) {
			r.mustRun("record", "start")
			r.mustRun("tap", "counter")
			r.timeOperation(".mp4", nil)
		}},
		{"swipe", largePage, func(r *fixture) {
			r.timeOperation("swiped", args{"direction": "up"})
			scrollToTop(r)
		}},
		{"scroll", largePage + ", to the 40th", func(r *fixture) {
			r.timeOperation(selectBySize(r, "#button-20", "#button-40"), args{"target": selectBySize(r, "button-20", "button-40")})
			scrollToTop(r)
		}},
		{"type", "50 characters, among " + largePage, func(r *fixture) {
			text := strings.Repeat("two words ", selectBySize(r, 1, 5))
			r.timeOperation(fmt.Sprint("typed ", len(text)), args{"target": "field", "text": text})
			r.mustRun("type", "--clear")
		}},
		{"key", largePage, func(r *fixture) {
			r.mustRun("tap", "field")
			r.timeOperation("keyboard hidden", args{"key": "dismiss"})
		}},
		{"rotate", largePage, func(r *fixture) {
			r.timeOperation("landscape", args{"orientation": "landscape"})
			r.mustRun("rotate", "portrait")
		}},
	}
	return withHeavyPageForAll(cases)
}

func withHeavyPageForAll(cases []benchCase) []benchCase {
	for i := range cases {
		cases[i].round = withHeavyPage(cases[i].round)
	}
	return cases
}

func listStateCases() []benchCase {
	visitCount := 0
	return withHeavyPageForAll([]benchCase{
		{"eval", "a result of 600 KB", newCallRound("Customer 1", args{"expression": "heavy.useOrders.getState()"})},
		{"state", "the list of stores, among " + largePage, newCallRound("useOrders", nil)},
		{"state", largeState, newCallRound("Customer 1", args{"path": "useOrders"})},
		{"state dispatch", largeState, func(r *fixture) {
			visitCount++
			r.timeOperation("useOrders.visits", args{"store": "useOrders", "change": fmt.Sprintf(`{"visits":%d}`, visitCount)})
		}},
	})
}
