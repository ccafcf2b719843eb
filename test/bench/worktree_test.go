//go:build bench && linux

package bench

import (
	"testing"
	"time"

	"rnws/test/harness"
)

func init() {
	registerRow(25, "worktree", func(t *testing.T) {
		env := harness.New(t)
		mainDir := env.CopyApp(harness.DemoExpo)
		worktreeDir := env.AddWorktree(harness.DemoExpo, "seeded")
		env.RemoveMetroCache(mainDir)
		env.FetchBundle(env.RunUp(mainDir).Port, "android")
		env.MustRun(mainDir, "down")

		bundles := map[string]string{}
		newFirstBundleRunner := func(name string, options ...string) runner {
			return runner{name, func() time.Duration {
				env.RemoveMetroCache(worktreeDir)
				port := env.RunUp(worktreeDir, options...).Port
				defer env.MustRun(worktreeDir, "down")
				startTime := time.Now()
				bundle := env.FetchBundle(port, "android")
				elapsed := time.Since(startTime)
				bundles[name] = harness.RemoveSnapshotID(bundle)
				return elapsed
			}}
		}
		measurements := measureMedians(3, newFirstBundleRunner("rnws"), newFirstBundleRunner("a cold cache", "--reset-cache"))
		if bundles["rnws"] != bundles["a cold cache"] {
			t.Fatalf("the seeded bundle (%d bytes) differs from the cold bundle (%d bytes)", len(bundles["rnws"]), len(bundles["a cold cache"]))
		}
		reportComparison("First Android bundle in a new worktree, same bytes", newSpeedupTarget(7), measurements)
	})
}
