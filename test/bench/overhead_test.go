//go:build bench && linux

package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"rnws/test/harness"
	"rnws/test/require"
)

const withoutScript = "without the script"

func init() {
	registerRow(30, "overhead", measureRenderOverhead)
	registerRow(31, "heap", measureHeapGrowth)
	registerRow(32, "timers", measureCallOverhead)
}

// measureRenderOverhead reports the round with the median ratio, because only times of the same round are comparable.
func measureRenderOverhead(t *testing.T) {
	f := newOverheadFixture(t, interpreterFlags)
	f.runRenders(100) // the first round compiles the app's functions to bytecode
	rounds := make([][2]time.Duration, 11)
	for i := range rounds {
		rounds[i] = f.runRenders(100)
		t.Log("CPU times with and without the script:", rounds[i])
	}
	f.WaitForLog(f.dir, `rendered {"left":10}`)

	getRatio := func(cpuTimes [2]time.Duration) float64 { return cpuTimes[0].Seconds() / cpuTimes[1].Seconds() }
	slices.SortFunc(rounds, func(a, b [2]time.Duration) int { return cmp.Compare(getRatio(a), getRatio(b)) })
	median := rounds[len(rounds)/2]
	reportComparison("The app's CPU time for 100 renders on an interpreter, with the script", newMaxRatioTarget(1.03),
		[]measurement{{"rnws", median[0].Seconds() * 1000, "ms"}, {withoutScript, median[1].Seconds() * 1000, "ms"}})
	reportRows = append(reportRows, []string{"The range of those rounds", "", "", fmt.Sprintf("%.3f× to %.3f×", getRatio(rounds[0]), getRatio(rounds[len(rounds)-1])), "", ""})
}

func measureHeapGrowth(t *testing.T) {
	f := newOverheadFixture(t, nil)
	f.runRenders(2700) // after this warm-up, further heap growth is retained memory
	var growthKB [2]float64
	for i, phone := range f.phones {
		growthKB[i] = -f.measureHeapKB(phone)
	}
	for range 3 {
		f.runRenders(300)
		for _, phone := range f.phones {
			phone.Eval("for (let line = 0; line < 5000; line++) console.log('line', {line})")
		}
	}
	f.runRenders(300)
	for i, phone := range f.phones {
		growthKB[i] += f.measureHeapKB(phone)
	}
	const maxGrowthKB = 256
	extraKB := growthKB[0] - growthKB[1]
	reportRow("The app's heap growth over 1,200 renders and 15,000 lines", formatNumber(growthKB[0])+" KB", withoutScript+" "+formatNumber(growthKB[1])+" KB",
		formatNumber(extraKB)+" KB more", "flat: under 256 KB more", extraKB < maxGrowthKB)
}

// measureHeapKB returns the size of the phone's live heap, without the lines that rnws has yet to acknowledge.
func (f *overheadFixture) measureHeapKB(phone *harness.Phone) float64 {
	f.WaitUntil("the script has released its acknowledged lines", func() (any, bool) {
		time.Sleep(200 * time.Millisecond)
		backlogLength := phone.Eval("globalThis.__rnws?.backlog.length ?? 0")
		return backlogLength, backlogLength == "0"
	})
	bytes, err := strconv.ParseFloat(phone.SendCommand("heap", nil), 64)
	require.NoError(f.T, err)
	return bytes / 1024
}

// measureCallOverhead times the functions that the script intercepts most often. The app times each loop itself. A loop
// is shorter than a time slice, so the median excludes other processes.
func measureCallOverhead(t *testing.T) {
	const callCount = 200
	const setTimer = "clearTimeout(setTimeout(callback, 1000))"
	f := newOverheadFixture(t, interpreterFlags)
	for _, workload := range []struct {
		name, setup, statement string
		delay                  time.Duration
	}{
		// The script captures the call sites of 500 timers a second.
		{name: "A timer, set and cleared", statement: setTimer, delay: 250 * time.Millisecond},
		{name: "The same, after the first 500 in a second", setup: "for (let i = 0; i < 1000; i++) " + setTimer, statement: setTimer},
		{name: "`console.log` of a text and an object", statement: "console.log('line', {id: i, name: 'Espresso', tags: ['hot', 'small']})"},
	} {
		code := fmt.Sprintf(`(() => {
			const callback = () => {};
			%s;
			const startTime = performance.now();
			for (let i = 0; i < %d; i++) %s;
			return performance.now() - startTime;
		})()`, workload.setup, callCount, workload.statement)
		newLoopRunner := func(phone *harness.Phone) runner {
			return runner{run: func() time.Duration {
				time.Sleep(max(workload.delay, 50*time.Millisecond)) // the other phone finishes sending its lines
				elapsedMs, err := strconv.ParseFloat(phone.Eval(code), 64)
				require.NoError(t, err)
				return time.Duration(elapsedMs * float64(time.Millisecond))
			}}
		}
		medians := measureMedians(21, newLoopRunner(f.phones[0]), newLoopRunner(f.phones[1]))
		formatCallTime := func(median measurement) string { return formatNumber(median.value*1000/callCount) + " µs" }
		reportRows = append(reportRows, []string{
			workload.name, formatCallTime(medians[0]), withoutScript + " " + formatCallTime(medians[1]), formatNumber(medians[0].value/medians[1].value) + "×", "", "",
		})
	}
	f.WaitForLog(f.dir, "Espresso")
}
