//go:build bench && linux

package bench

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/test/require"
)

func init() {
	registerRow(60, "idle", func(t *testing.T) {
		const warmupDelay, sampleDuration = 10 * time.Second, 20 * time.Second
		env := harness.New(t)
		dir := t.TempDir()
		for n := range 10 {
			name := fmt.Sprint("app", n)
			env.RunUp(fakemetro.New(t, fakemetro.Options{Dir: filepath.Join(dir, name), Name: name}).Root)
		}
		defer env.MustRun(dir, "shutdown", "--kill")
		supervisor := getProcess(t, env.GetSupervisorPID())
		getCPUSeconds := func() float64 {
			times, err := supervisor.Times()
			require.NoError(t, err)
			return times.User + times.System
		}
		time.Sleep(warmupDelay)
		startSeconds := getCPUSeconds()
		time.Sleep(sampleDuration)
		percent := 100 * (getCPUSeconds() - startSeconds) / sampleDuration.Seconds()
		reportRow("Idle, with 10 projects up", fmt.Sprintf("%.2f%% of a core", percent), "", "", "under 0.2%", percent < 0.2)
	})
}
