//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"rnws/test/harness"
	"rnws/test/require"
)

func init() {
	registerRow(27, "suspended", measureSuspendedMemory)
	registerRow(28, "wake", measureWake)
}

// measureSuspendedMemory compares 20 worktrees that have each served a bundle, running and then suspended.
func measureSuspendedMemory(t *testing.T) {
	const worktreeCount, maxMegabytes = 20, 100
	env := harness.New(t)
	mainDir := env.CopyApp(harness.DemoExpo)
	env.WriteFile(env.Home.Path("config.json"), `{"suspend": {"enabled": false}}`) // memory pressure must not change the baseline
	var dirs []string
	for n := range worktreeCount {
		dir := env.AddWorktree(harness.DemoExpo, fmt.Sprint("suspended", n))
		env.FetchBundle(env.RunUp(dir).Port, "android")
		dirs = append(dirs, dir)
		t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) }) // the harness would retain 20 copies of node_modules
	}
	defer env.MustRun(mainDir, "shutdown", "--kill")
	measureMegabytes := func() (processes []*process.Process, megabytes float64) {
		processes = findProcessesByEnv("RNWS_HOME=" + string(env.Home))
		privateMB, sharedMB, _ := measureResidentMemory(processes) // Node's own file counts once
		return processes, privateMB + sharedMB
	}
	_, runningMB := measureMegabytes()
	for _, dir := range dirs {
		assertContains(t, "suspend", env.MustRun(dir, "suspend"), ": suspended")
	}
	processes, suspendedMB := measureMegabytes()
	if len(processes) != 1 {
		t.Fatalf("expected only the supervisor's process, got %d processes", len(processes))
	}
	suspended := measurement{"rnws", suspendedMB, "MB"}
	reportRow("20 suspended worktrees, with the supervisor", suspended.formatWithUnit(), "", "", fmt.Sprintf("under %d MB", maxMegabytes), suspendedMB < maxMegabytes)
	reportComparison("The same, against the memory before the suspend", newMaxRatioTarget(1.0/worktreeCount), []measurement{suspended, {"20 running worktrees", runningMB, "MB"}})
}

// measureWake compares a bundle request to a suspended project with `up` and the same request, under one supervisor.
func measureWake(t *testing.T) {
	env := harness.New(t)
	dir := env.CopyApp(harness.DemoExpo)
	port := env.RunUp(dir).Port
	env.FetchBundle(port, "android") // fills Metro's cache
	wakeRunner := runner{"rnws", func() time.Duration {
		assertContains(t, "suspend", env.MustRun(dir, "suspend"), ": suspended")
		startTime := time.Now()
		env.FetchBundle(port, "android")
		return time.Since(startTime)
	}}
	upRunner := runner{"`up` and a warm bundle", func() time.Duration {
		env.MustRun(dir, "down")
		startTime := time.Now()
		env.FetchBundle(env.RunUp(dir).Port, "android")
		return time.Since(startTime)
	}}
	reportComparison("A bundle from a suspended project", newMaxRatioTarget(1.2), measureMedians(7, wakeRunner, upRunner))
}
