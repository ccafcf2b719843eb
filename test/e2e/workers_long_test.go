//go:build long

package e2e

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"rnws/test/harness"
)

func TestConcurrentColdBundlesShareTransformWorkers(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	// With 6 cores, Metro's default is 4 workers.
	machineScript := filepath.Join(t.TempDir(), "machine.cjs")
	env.RequireNoError(os.WriteFile(machineScript, []byte(`Object.assign(require('os'), { availableParallelism: () => 6, totalmem: () => 64e9 });`), 0o600))
	env.Environ = append(env.Environ, "NODE_OPTIONS=--require "+machineScript)
	roots := []string{env.CopyApp(harness.DemoExpo), env.CopyApp(harness.BareApp)}
	for _, root := range roots {
		env.RemoveMetroCache(root)
		env.RunUp(root)
	}
	var bundles sync.WaitGroup
	for _, root := range roots {
		bundles.Go(func() {
			if result := env.Run(root, "bundle", "--platform", "android"); result.ExitCode != 0 {
				t.Errorf("rnws bundle in %s: expected exit status 0, got %s", root, result)
			}
		})
	}
	bundles.Wait()
	for _, root := range roots {
		assertContains(t, env.MustRun(root, "logs", "--grep", "transform workers"), "2 projects are bundling, so this Metro uses 2 of 4 transform workers")
	}
}
