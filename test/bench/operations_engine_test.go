//go:build bench && linux

package bench

import (
	"fmt"
	"os/exec"
	"strings"

	"rnws/observe/network"
	"rnws/test/harness"
	"rnws/test/require"
)

func listMockCases() []benchCase {
	const largeMocks = "100 mocks of 30 KB"
	buildBody := func(r *fixture) string {
		return "[" + repeatNumbered(`{"id":%d,"name":"Flat white"},`, selectBySize(r, 1, 1000)) + "{}]"
	}
	withMocks := func(round func(*fixture)) func(*fixture) {
		return func(r *fixture) {
			r.prepareOnce(func() {
				for n := len(harness.RunJSON[network.ListResult](r.Env, r.dir, "net").Mocks); n < selectBySize(r, 0, 99); n++ {
					r.mustRun("net", "mock", fmt.Sprint("/menu/", n), "--body", buildBody(r))
				}
			})
			round(r)
		}
	}
	newAddRuleRound := func(arguments func(*fixture) args) func(*fixture) {
		return withMocks(func(r *fixture) {
			_, id, _ := strings.Cut(r.timeOperation("added m", arguments(r)), "added ")
			r.mustRun("net", "unmock", strings.Fields(id)[0])
		})
	}
	return []benchCase{
		{"net mock", largeMocks, newAddRuleRound(func(r *fixture) args { return args{"url": "/last", "body": buildBody(r)} })},
		{"net bodies", largeMocks, newAddRuleRound(func(*fixture) args { return args{"url": "/last"} })},
		{"net unmock", "one of " + largeMocks, withMocks(func(r *fixture) {
			ruleID := harness.RunJSON[network.RulesResult](r.Env, r.dir, "net", "mock", "/last", "--body", buildBody(r)).AddedID
			r.timeOperation("removed "+ruleID, args{"rule": ruleID})
		})},
		{"net replay", "a body of 30 KB", func(r *fixture) {
			r.prepareOnce(func() {
				r.mustRun("net", "unmock")
				r.mustRun("eval", fmt.Sprintf("fetch('http://127.0.0.1:%d/fixture/status/200').then(() => 0)", r.GetStatus(r.dir).Port))
				r.mustRun("wait", "--request", "/fixture")
			})
			latestRequest := harness.RunJSON[network.ListResult](r.Env, r.dir, "net", "--limit=1").Requests[0]
			r.timeOperation(" 200 ", args{"id": latestRequest.ID, "method": "POST", "body": buildBody(r)})
		}},
	}
}

func listDebugCases() []benchCase {
	const largeBreakpoints, largePause = "100 breakpoints in one file", "100 breakpoints, 200 frames and " + largeState
	const pauseLocation = "app/heavy.js:11"
	withBreakpoints := func(round func(*fixture)) func(*fixture) {
		return withHeavyPage(func(r *fixture) {
			r.prepareOnce(func() {
				for n := strings.Count(r.mustRun("debug", "status"), "src/steps.js:"); n < selectBySize(r, 1, 99); n++ {
					r.mustRun("debug", "break", fmt.Sprint("src/steps.js:", 3*n+2))
				}
			})
			round(r)
		})
	}
	newPausedRound := func(expected string, arguments args) func(*fixture) {
		return withBreakpoints(func(r *fixture) {
			r.mustRun("debug", "break", pauseLocation)
			r.mustRun("eval", fmt.Sprintf("void setTimeout(heavy.descend, 20, %d)", selectBySize(r, 2, 200)))
			r.mustRun("debug", "status", "--wait=30s")
			r.timeOperation(expected, arguments)
			r.mustRun("debug", "clear", pauseLocation)
			r.Run(r.dir, "debug", "resume") // fails if the app is not paused
		})
	}
	return []benchCase{
		{"debug break", largeBreakpoints, withBreakpoints(func(r *fixture) {
			r.timeOperation("src/steps.js:299", args{"at": "src/steps.js:299"})
			r.mustRun("debug", "clear", "src/steps.js:299")
		})},
		{"debug exceptions", largeBreakpoints, withBreakpoints(func(r *fixture) {
			r.timeOperation("uncaught", args{"on": "uncaught"})
			r.mustRun("debug", "exceptions", "none")
		})},
		{"debug pause", largeBreakpoints, withWarmup(withBreakpoints(func(r *fixture) {
			r.mustRun("eval", "globalThis.ticks = setInterval(heavy.descend, 5, 0)")
			r.timeOperation("pause", nil) // waits at most one second
			assertContains(r.T, "debug status", r.mustRun("debug", "status", "--wait=30s"), "paused: pause")
			r.mustRun("debug", "resume")
			r.mustRun("eval", "clearInterval(ticks)")
		}))},
		{"debug status", largePause, newPausedRound("count = ", nil)},
		{"debug eval", largePause, newPausedRound("Customer 1", args{"expression": "orders"})},
		{"debug step", largePause, newPausedRound("sum = ", nil)},
		{"debug resume", largePause, newPausedRound("running", nil)},
		{"debug clear", "all of " + largeBreakpoints, func(r *fixture) {
			r.isPrepared = false
			withBreakpoints(func(r *fixture) {
				if response := r.timeOperation("running", nil); strings.Contains(response, "src/steps.js") {
					r.T.Fatalf("debug clear left a breakpoint in src/steps.js: %s", response)
				}
			})(r)
			r.setupTime = 0 // the setup is repeated in each round
		}},
		{"devtools", noInput, newCallRound("ws=", nil)},
	}
}

func listProfileCases() []benchCase {
	newStopRound := func(kind, expected, small, large string) func(*fixture) {
		return func(r *fixture) {
			r.mustRun("profile", "start", kind)
			r.mustRun("eval", selectBySize(r, small, large), "--timeout=1m")
			r.timeOperation(expected, nil)
		}
	}
	const renderExpression = "(heavy.render(), new Promise((done) => setTimeout(done, 50)))"
	return withHeavyPageForAll([]benchCase{
		{"profile start", "`cpu`; " + noInput, func(r *fixture) {
			r.timeOperation("cpu", args{"kind": "cpu"})
			r.Run(r.dir, "profile", "stop") // fails if the profile has no sample
		}},
		{"profile stop", "`cpu`, of 2 s", newStopRound("cpu", "busy for", "heavy.work(50)", "heavy.work(2000)")},
		{"profile stop", "`react`, of " + largePage, newStopRound("react", "Row", renderExpression, renderExpression)},
		{"profile stop", "`trace`, which has one size on the simulated phone", newStopRound("trace", ".perfetto-trace", renderExpression, renderExpression)},
		{"profile show", "a heap snapshot with 500,000 orders", func(r *fixture) {
			objectCount := selectBySize(r, 20_000, 500_000)
			r.prepareOnce(func() {
				node := exec.Command("node", "-e", fmt.Sprintf(`class Order {}
					globalThis.orders = Array.from({length: %d}, () => new Order()); v8.writeHeapSnapshot('orders.heapsnapshot')`, objectCount))
				node.Dir = r.dir
				require.NoError(r.T, node.Run())
			})
			r.timeOperation(fmt.Sprint(objectCount, " "), args{"file": "orders.heapsnapshot"})
		}},
	})
}
