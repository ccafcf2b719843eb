package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/test/harness"
	"rnws/test/monorepo"
)

// copyMinimalApp reduces the demo to the parts that a shared cache would get wrong: the routes, and a web manifest
// that depends on the directory. Its cold bundle takes only seconds.
func copyMinimalApp(t *testing.T, env *harness.Env) string {
	t.Helper()
	dir := env.CopyApp(harness.DemoExpo)
	env.RemoveMetroCache(dir)
	env.RunGit(dir, "rm", "-r", "app", "src")
	env.ReplaceInFile(filepath.Join(dir, "package.json"), "expo-router/entry", "main")
	monorepo.Add(t, dir, monorepo.Files{
		"main.js":       `require("expo-router/_ctx"); require("./worklet");`,
		"worklet.js":    `module.exports = function () { "worklet"; return "worklet as built"; };`,
		"main.web.js":   `require("expo-constants");`,
		"app/index.js":  `require("react"); module.exports = "route of main";`,
		"app.config.js": `module.exports = ({config}) => ({...config, name: "app in " + require("path").basename(__dirname)});`,
	})
	env.RunGit(dir, "add", ".")
	env.RunGit(dir, "commit", "--message=Shrink")
	return dir
}

// addMinimalWorktree adds a worktree of the minimal app, with a distinct route and no Metro cache.
func addMinimalWorktree(env *harness.Env, name string) string {
	env.T.Helper()
	dir := env.AddWorktree(harness.DemoExpo, name)
	env.RemoveMetroCache(dir)
	env.ReplaceInFile(filepath.Join(dir, "app/index.js"), "route of main", "route of "+name)
	return dir
}

func assertBundleContainsOnly(t *testing.T, code, expectedText, unexpectedText string) {
	t.Helper()
	if !strings.Contains(code, expectedText) || strings.Contains(code, unexpectedText) {
		t.Errorf("expected the bundle to contain %q (found: %v) and not %q (found: %v)", expectedText, strings.Contains(code, expectedText), unexpectedText, strings.Contains(code, unexpectedText))
	}
}

func listCacheEntries(env *harness.Env, dir string) []string {
	entries, _ := filepath.Glob(filepath.Join(env.Home.ProjectDir(dir), "tmp/metro-cache/??/[0-9a-f]*"))
	return entries
}

// replaceInCacheEntries replaces text in the Metro cache with marker, which has the same length, so that a bundle
// reveals its cache hits.
func replaceInCacheEntries(env *harness.Env, dir, text, marker string) {
	env.T.Helper()
	env.WaitUntil("a cache entry contains "+text, func() (any, bool) {
		entries := listCacheEntries(env, dir)
		hasMatch := false
		for _, entry := range entries {
			content, _ := os.ReadFile(entry)
			if strings.Contains(string(content), text) {
				env.WriteFile(entry, strings.ReplaceAll(string(content), text, marker))
				hasMatch = true
			}
		}
		return entries, hasMatch
	})
}
