package lifecycle

import (
	"context"

	"rnws/lifecycle/cache"
	"rnws/lifecycle/launch"
	"rnws/workspace"
)

// prepareCache runs before Metro is spawned, and returns a function that seeds the cache after Metro is ready. Neither
// returns an error, because Metro works with an empty cache.
func (m *Metro) prepareCache(plan *launch.Plan, attempt *startAttempt) (seedCache func(context.Context)) {
	seeder := cache.Prepare(cache.StartInfo{
		Project: plan.Project, Environ: plan.Env, ResetCache: plan.ResetCache, SeedRoots: plan.SeedRoots,
		GetTempDir: func(root string) string {
			if root == m.root {
				return launch.GetTempDir(m.stateDir)
			}
			return launch.GetTempDir(workspace.GetSiblingDir(m.stateDir, root))
		},
	})
	return func(ctx context.Context) {
		result := seeder.Seed(ctx)
		if result == nil {
			return
		}
		m.logEvent("info", "%s", result)
		attempt.setCacheResult(result)
	}
}
