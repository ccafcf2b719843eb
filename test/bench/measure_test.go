//go:build bench && linux

package bench

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"rnws/test/require"
)

// measurement is the result of one runner. Lower is better.
type measurement struct {
	name  string
	value float64
	unit  string
}

func (f measurement) formatWithUnit() string { return formatNumber(f.value) + " " + f.unit }

func formatNumber(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

// runner runs a workload once, and returns the duration of the measured part.
type runner struct {
	name string
	run  func() time.Duration
}

// newTimedRunner returns a runner that measures the entire workload.
func newTimedRunner(name string, workload func()) runner {
	return runner{name, func() time.Duration {
		startTime := time.Now()
		workload()
		return time.Since(startTime)
	}}
}

// measureMedians returns the median of each runner. The runners alternate, and a different one starts each round, so
// that background load affects all equally.
func measureMedians(rounds int, runners ...runner) []measurement {
	durations := make([][]time.Duration, len(runners))
	for round := range rounds {
		for offset := range runners {
			i := (round + offset) % len(runners)
			durations[i] = append(durations[i], runners[i].run())
		}
	}
	measurements := make([]measurement, len(runners))
	for i, r := range runners {
		slices.Sort(durations[i])
		measurements[i] = measurement{r.name, durations[i][rounds/2].Seconds() * 1000, "ms"}
	}
	return measurements
}

// ratioTarget is the maximum ratio of rnws's measurement to the best other measurement.
type ratioTarget struct {
	text  string
	ratio float64
}

func newSpeedupTarget(factor float64) ratioTarget {
	return ratioTarget{fmt.Sprintf("%g× faster", factor), 1 / factor}
}
func newMaxRatioTarget(factor float64) ratioTarget {
	return ratioTarget{fmt.Sprintf("within %g×", factor), factor}
}

var reportRows [][]string

// reportComparison adds a table row for measurements, of which the first is rnws's.
func reportComparison(workload string, target ratioTarget, measurements []measurement) {
	rnwsResult, others := measurements[0], measurements[1:]
	var baselines []string
	for _, otherMeasurement := range others {
		baselines = append(baselines, otherMeasurement.name+" "+otherMeasurement.formatWithUnit())
	}
	ratio := rnwsResult.value / slices.MinFunc(others, func(a, b measurement) int { return cmp.Compare(a.value, b.value) }).value
	ratioText := formatNumber(ratio) + "×"
	if strings.HasSuffix(target.text, "faster") {
		ratioText = formatNumber(1/ratio) + "× faster"
	}
	reportRow(workload, rnwsResult.formatWithUnit(), strings.Join(baselines, ", "), ratioText, target.text, ratio <= target.ratio)
}

// reportRow adds a table row from formatted cells.
func reportRow(workload, rnwsResult, baselines, ratio, target string, isMet bool) {
	reportRows = append(reportRows, []string{workload, rnwsResult, baselines, ratio, target, map[bool]string{true: "yes", false: "**no**"}[isMet]})
}

func printTable() {
	fmt.Println("\n| Work | rnws | Against | Ratio | Target | Met |\n|---|---|---|---|---|---|")
	for _, line := range reportRows {
		fmt.Println("| " + strings.Join(line, " | ") + " |")
	}
}

// assertContains fails unless response contains substring, so that a fast but incorrect response is not measured.
func assertContains(t testing.TB, name, response, substring string) {
	t.Helper()
	if !strings.Contains(response, substring) {
		t.Fatalf("%s: expected %q in:\n%.1500s", name, substring, response)
	}
}

// newCommandRunner returns a runner for a command that must succeed and print expected.
func newCommandRunner(t testing.TB, name, expected string, command func() *exec.Cmd) runner {
	return newTimedRunner(name, func() {
		out, err := command().CombinedOutput()
		assertContains(t, name, string(out), expected)
		require.NoError(t, err)
	})
}

func getProcess(t testing.TB, pid int) *process.Process {
	t.Helper()
	p, err := process.NewProcess(int32(pid))
	require.NoError(t, err)
	return p
}
