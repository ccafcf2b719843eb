//go:build bench && linux

package bench

import (
	"os"
	"path/filepath"
	"testing"

	"rnws/observe/timeline"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/test/require"
	"rnws/workspace"
	"rnws/workspace/store"
)

func init() {
	registerRow(50, "store", func(t *testing.T) {
		env := harness.New(t)
		smallProject, largeProject := createFilledProject(t, env, 50_000), createFilledProject(t, env, 500_000)
		agent := env.StartAgent(smallProject)
		for _, query := range []struct {
			name, expected string
			args           harness.Args
			target         ratioTarget
		}{
			{"The newest 50", "request", harness.Args{"limit": 50}, newMaxRatioTarget(2)},
			{"The one error", "went wrong", harness.Args{"level": "error"}, newMaxRatioTarget(2)},
			{"50 from a time on", "request", harness.Args{"since": "1h", "limit": 50}, newMaxRatioTarget(2)},
			{"`--grep` through all", "went wrong", harness.Args{"grep": "went wrong"}, ratioTarget{"at worst linear: 10×, and a tenth for noise", 11}},
		} {
			newQueryRunner := func(name, root string) runner {
				return newTimedRunner(name, func() {
					query.args["project"] = root
					assertContains(t, name, agent.MustCall("logs", query.args), query.expected)
				})
			}
			reportComparison(query.name+", of 500,000 events", query.target, measureMedians(21, newQueryRunner("rnws", largeProject), newQueryRunner("of 50,000:", smallProject)))
		}
	})
}

func createFilledProject(t *testing.T, env *harness.Env, eventCount int) (root string) {
	root = fakemetro.New(t, fakemetro.Options{}).Root
	fillProjectStore(t, env, root, eventCount)
	return root
}

// fillProjectStore writes one error and then eventCount info lines to the project's store.
func fillProjectStore(t *testing.T, env *harness.Env, root string, eventCount int) {
	dir := env.Home.ProjectDir(root)
	require.NoError(t, os.MkdirAll(dir, 0o700))
	db, err := store.Open(filepath.Join(dir, "project.db"), store.Project)
	require.NoError(t, err)
	defer db.Close()
	log, err := timeline.Open(db, workspace.Retention{})
	require.NoError(t, err)
	defer log.Close()

	log.Append(timeline.NewNote(timeline.Error, "something went wrong"))
	for n := range eventCount {
		log.Append(timeline.NewNote(timeline.Info, "request %d finished in %d ms", n, n%300))
	}
}
