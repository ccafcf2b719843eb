//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rnws/supervisor/project"
	"rnws/test/fakemetro"
	"rnws/test/monorepo"
	"rnws/test/require"
)

// newWorkspaceScenario uses fake Metros, so that the durations exclude Metro's startup.
func newWorkspaceScenario() scenario {
	const largeWorkspace = "10 apps among 500 packages, in each of 20 worktrees"
	allProjects := args{"all": true}
	getLastAppName := func(r *fixture) string { return fmt.Sprint("app", selectBySize(r, 1, 10)) }
	timeAfterUp := func(r *fixture) {
		r.mustRun("up", "--all")
		r.timeOperation(getLastAppName(r), allProjects)
	}
	return scenario{"workspace", buildWorkspace, []benchCase{
		{"ls", largeWorkspace, func(r *fixture) { r.timeOperation(getLastAppName(r), nil) }},
		{"doctor", "`--all` there", func(r *fixture) { r.timeOperation(getLastAppName(r), allProjects) }},
		{"up", "`--all` there: 10 Metros", func(r *fixture) {
			r.mustRun("down", "--all")
			r.timeOperation("ready", allProjects)
		}},
		{"status", largeWorkspace, func(r *fixture) {
			r.prepareOnce(func() { r.mustRun("up", "--all") })
			r.timeOperation("ready", nil)
		}},
		{"restart", "10 Metros", timeAfterUp},
		{"open", "10 Metros", func(r *fixture) {
			r.mustRun("open", "--stop")
			r.timeOperation("http://", nil)
		}},
		{"suspend", "10 Metros", timeAfterUp},
		{"down", "10 Metros", timeAfterUp},
		{"init", "200 other servers, and a guide of 500 KB", func(r *fixture) {
			r.writeFiles(monorepo.Files{
				".cursor/mcp.json": `{"mcpServers": {` + repeatNumbered(`"s%d": {"command": "serve"},`, selectBySize(r, 0, 199)) + `"last": {"command": "serve"}}}`,
				"AGENTS.md":        repeatNumbered("Rule %d: keep each change small, and test it.\n", selectBySize(r, 10, 10_000)),
			})
			r.timeOperation("updated", nil)
		}},
		{"gc", "5,000 old artifacts", func(r *fixture) {
			artifactCount := selectBySize(r, 5, 5000)
			expiredTime := time.Now().AddDate(0, -1, 0)
			r.prepareOnce(func() { r.mustRun("logs", "-p", "app1") })
			dir := project.GetArtifactDir(r.Home.ProjectDir(filepath.Join(r.dir, "apps", "app1")))
			for n := range artifactCount {
				name := fmt.Sprint("screenshot-", n, ".png")
				monorepo.Add(r.T, dir, monorepo.Files{name: strings.Repeat("x", 4000)})
				require.NoError(r.T, os.Chtimes(filepath.Join(dir, name), expiredTime, expiredTime))
			}
			r.timeOperation(fmt.Sprintf("old artifacts (%d)", artifactCount), nil)
		}},
		{"shutdown", "10 Metros", func(r *fixture) {
			r.mustRun("up", "--all")
			r.timeOperation("stopped", nil)
		}},
	}}
}

func buildWorkspace(r *fixture) {
	r.dir = filepath.Join(monorepo.New(r.T), "main")
	require.NoError(r.T, monorepo.Generate(r.dir, selectBySize(r, 5, 500)))
	// The generated app, which imports every library, is replaced by apps with a fake Metro and the same entry file.
	app := filepath.Join(r.dir, monorepo.App)
	entry, err := os.ReadFile(filepath.Join(app, "index.js"))
	require.NoError(r.T, err)
	require.NoError(r.T, os.RemoveAll(app))
	for n := range selectBySize(r, 1, 10) {
		name := fmt.Sprint("app", n+1)
		fake := fakemetro.New(r.T, fakemetro.Options{Dir: filepath.Join(r.dir, "apps", name), Name: name})
		fake.Write("index.js", entry)
		require.NoError(r.T, os.RemoveAll(filepath.Join(fake.Root, "node_modules")))
	}
	monorepo.Commit(r.T, r.dir)
	for n := range selectBySize(r, 0, 19) {
		r.RunGit(r.dir, "worktree", "add", fmt.Sprint("../branch", n))
	}
}
