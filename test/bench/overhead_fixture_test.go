//go:build bench && linux

package bench

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"rnws/test/harness"
	"rnws/test/require"
)

// interpreterFlags turn off each of V8's compilers for JavaScript and regular expressions, because a device's Hermes
// has none. --jitless would also remove WebAssembly, which the phone's layout engine needs.
var interpreterFlags = []string{"--no-sparkplug", "--no-maglev", "--no-opt", "--regexp-interpret-all"}

// overheadFixture is one app on two phones that share a processor. Only the first phone has the script: the second
// loads the app from a Metro without rnws, whose bundle has no prelude.
type overheadFixture struct {
	*harness.Env
	dir    string
	phones [2]*harness.Phone
}

func newOverheadFixture(t *testing.T, engineFlags []string) *overheadFixture {
	env := harness.New(t)
	f := &overheadFixture{Env: env, dir: env.CopyApp(harness.BareApp)}
	app, err := os.ReadFile("testdata/Busy.js")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(f.dir, "App.js"), app, 0o600))
	rnwsPort := env.RunUp(f.dir).Port
	externalPort, _ := env.StartExternalMetro(harness.BareApp, f.dir)

	nodeCommand := append([]string{"taskset", "--cpu-list", strconv.Itoa(findAllowedCPU(t)), "node"}, engineFlags...)
	f.phones[0] = harness.StartPhoneWithNode(t, nodeCommand, "--port", strconv.Itoa(rnwsPort))
	env.WaitForBoots(f.phones[0], 1)
	f.phones[1] = harness.StartPhoneWithNode(t, nodeCommand, "--port", strconv.Itoa(externalPort), "--hold-inspector")
	env.WaitForBoots(f.phones[1], 1)
	env.WaitForAttached(f.dir, 1)
	assertContains(t, "the first phone", f.phones[0].Eval("typeof __rnws?.vitals"), "object")
	assertContains(t, "the second phone", f.phones[1].Eval("typeof __rnws"), "undefined")
	return f
}

// findAllowedCPU returns the index of a processor on which this process may run.
func findAllowedCPU(t *testing.T) int {
	var allowedCPUs unix.CPUSet
	require.NoError(t, unix.SchedGetaffinity(0, &allowedCPUs))
	index := 0
	for !allowedCPUs.IsSet(index) {
		index++
	}
	return index
}

// runRenders renders the list renderCount times on both phones at once, and returns the CPU time of each phone's process.
// The scheduler alternates between the phones every few milliseconds, so a change of the processor's speed affects both.
func (f *overheadFixture) runRenders(renderCount int) (cpuTimes [2]time.Duration) {
	for i, phone := range f.phones {
		cpuTimes[i] = -readCPUTime(f.T, phone.PID())
	}
	for _, phone := range f.phones {
		phone.Eval("globalThis.left = 1, work(" + strconv.Itoa(renderCount) + ")")
	}
	for isRendering := true; isRendering; {
		time.Sleep(200 * time.Millisecond)
		isRendering = false
		for _, phone := range f.phones { // both phones are polled equally often
			isRendering = phone.Eval("left") != "0" || isRendering
		}
	}
	for i, phone := range f.phones {
		cpuTimes[i] += readCPUTime(f.T, phone.PID())
	}
	return cpuTimes
}

// readCPUTime returns the CPU time of all threads of process pid. /proc would round it to 10 ms.
func readCPUTime(t testing.TB, pid int) time.Duration {
	const schedulerClock = 2 // with the inverted pid, the clock ID that clock_getcpuclockid(3) returns
	var value unix.Timespec
	require.NoError(t, unix.ClockGettime(int32(^pid<<3|schedulerClock), &value))
	return time.Duration(value.Nano())
}
