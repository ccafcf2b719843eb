//go:build bench && linux

package bench

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"rnws/test/harness"
	"rnws/test/require"
	"rnws/workspace"
)

// pageMonitorScript records the render delay of each timestamped line, and the page's longest pause.
const pageMonitorScript = `globalThis.delays = []; globalThis.longestPause = 0;
new MutationObserver((changes) => changes.flatMap((change) => [...change.addedNodes]).forEach((row) => {
  const stamp = /stamped (\d+)/.exec(row.textContent);
  if (stamp) requestAnimationFrame(() => delays.push(Date.now() - stamp[1]));
})).observe(document.querySelector('.timeline'), {childList: true, subtree: true});
let last = performance.now();
setInterval(() => { longestPause = Math.max(longestPause, performance.now() - last); last = performance.now(); }, 10);`

func init() {
	registerRow(70, "dashboard", func(t *testing.T) {
		env := harness.New(t)
		dir := env.CopyApp(harness.BareApp)
		fillProjectStore(t, env, dir, 500_000)
		phone := env.StartPhone(env.RunUp(dir).Port)
		env.WaitForAttached(dir, 1)
		page := env.OpenDashboard()
		reportLimit := func(workload string, elapsedMs, maxMs float64) {
			reportRow(workload, formatNumber(elapsedMs)+" ms", "", "", "within "+formatNumber(maxMs)+" ms", elapsedMs <= maxMs)
		}
		evaluateNumber := func(expression string) float64 {
			value, err := strconv.ParseFloat(page.Eval(expression), 64)
			require.NoError(t, err)
			return value
		}

		startTime := time.Now()
		page.Eval("location.hash = '#/" + workspace.ShortHash(dir) + "'")
		page.WaitForText(".row", "Bare app started")
		reportLimit("The page opens a project with 500,000 events", time.Since(startTime).Seconds()*1000, 1000)

		page.Eval(pageMonitorScript)
		var delays []float64
		for n := range 41 {
			phone.Eval("console.log('stamped ' + Date.now())")
			time.Sleep(150 * time.Millisecond) // polling would add load to the page
			env.WaitUntil("the line shows", func() (any, bool) {
				delayCount := int(evaluateNumber("delays.length"))
				return delayCount, delayCount > n
			})
			delays = append(delays, evaluateNumber("delays.at(-1)"))
		}
		slices.Sort(delays)
		reportLimit("From `console.log` until the page draws it", delays[len(delays)/2], 100)

		page.Eval("longestPause = 0")
		phone.Eval("for (let i = 1; i <= 50000; i++) console.log('burst ' + i + ';')")
		page.WaitForText(".row:last-child", "burst 50000;")
		reportLimit("The page's longest pause in a burst of 50,000", evaluateNumber("longestPause"), 200)
	})
}
