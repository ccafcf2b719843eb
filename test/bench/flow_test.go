//go:build bench && linux

package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rnws/test/harness"
	"rnws/test/require"
)

func init() {
	registerRow(45, "flow", func(t *testing.T) {
		const stepCount = 40
		env := harness.New(t)
		dir, _ := env.StartDemoOnAndroid()
		file := filepath.Join(t.TempDir(), "count.yaml")
		stepPair := "- tapOn: One more\n- assertVisible: {id: count}\n"
		require.NoError(t, os.WriteFile(file, []byte("appId: demo\n---\n"+strings.Repeat(stepPair, stepCount/2)), 0o600))
		agent, supervisor := env.StartAgent(dir), getProcess(t, env.GetSupervisorPID())

		// The supervisor's CPU time excludes that of the app and the device.
		newPerStepRunner := func(name string, workload func()) runner {
			getCPUTime := func() time.Duration {
				times, err := supervisor.Times()
				require.NoError(t, err)
				return time.Duration((times.User + times.System) * float64(time.Second))
			}
			return runner{name, func() time.Duration {
				startCPUTime := getCPUTime()
				workload()
				return (getCPUTime() - startCPUTime) / stepCount
			}}
		}
		flowRunner := newPerStepRunner("rnws", func() {
			assertContains(t, "the flow", agent.MustCall("flow", harness.Args{"action": "run", "flow": file}), "count passed: 40 steps")
		})
		screenRunner := newPerStepRunner("three screen calls", func() {
			for range 3 * stepCount {
				assertContains(t, "screen", agent.MustCall("screen", harness.Args{}), "One more")
			}
		})
		reportComparison("rnws's CPU time for a flow's step (taps and assertions)", newMaxRatioTarget(1), measureMedians(3, flowRunner, screenRunner))
	})
}
