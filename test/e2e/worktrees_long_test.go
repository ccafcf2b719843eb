//go:build long

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"rnws/lifecycle/bundle"
	"rnws/supervisor/project"
	"rnws/test/harness"
	"rnws/test/monorepo"
)

func TestWorktreesThatShareNodeModulesServeTheirOwnRoutes(t *testing.T) {
	env := harness.New(t)
	mainDir := copyMinimalApp(t, env)
	// The worktrees are siblings of the app, so that the relative path from a package to a route omits their common
	// prefix.
	parentDir, err := os.MkdirTemp(filepath.Dir(mainDir), "linked-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(parentDir)
	for name, otherName := range map[string]string{"one": "two", "two": "one"} {
		dir := filepath.Join(parentDir, name)
		env.RunGit(mainDir, "worktree", "add", dir)
		env.ReplaceInFile(filepath.Join(dir, "app/index.js"), "route of main", "route of "+name)
		if err := os.Symlink(filepath.Join(mainDir, "node_modules"), filepath.Join(dir, "node_modules")); err != nil {
			t.Fatal(err)
		}
		assertBundleContainsOnly(t, env.FetchBundle(env.RunUp(dir, "--watch-folders", filepath.Join(mainDir, "node_modules")).Port, "android"), "route of "+name, "route of "+otherName)
		defer env.MustRun(dir, "down") // runs before the directory is removed
	}
}

func TestWorktreeWithDifferentAppJSONIsNotSeeded(t *testing.T) {
	env := harness.New(t)
	mainDir := copyMinimalApp(t, env)
	env.FetchBundle(env.RunUp(mainDir).Port, "web")
	worktreeDir := addMinimalWorktree(env, "seeded")
	env.ReplaceInFile(filepath.Join(worktreeDir, "app.json"), `"demoexpo"`, `"otherscheme"`)
	assertBundleContainsOnly(t, env.FetchBundle(env.RunUp(worktreeDir).Port, "web"), "otherscheme", `"demoexpo`)
	assertContains(t, assertLoggedOnce(t, env, worktreeDir, "cache starts").Text, "cold", "app.json")
}

func TestBabelPluginThatInlinesBranchPreventsSeeding(t *testing.T) {
	env := harness.New(t)
	mainDir := copyMinimalApp(t, env)
	monorepo.Add(t, mainDir, monorepo.Files{
		"main.js": `module.exports = "branch placeholder";`,
		"babel.config.js": `const branch = require("child_process").execFileSync("git", ["rev-parse", "--abbrev-ref", "HEAD"], {encoding: "utf8"}).trim();
			function replacePlaceholder({node}) { if (node.value === "branch placeholder") Object.assign(node, {value: "branch " + branch, extra: undefined}); }
			module.exports = {presets: [require.resolve("expo/internal/babel-preset")], plugins: [{visitor: {StringLiteral: replacePlaceholder}}]};`,
	})
	env.RunGit(mainDir, "add", ".")
	env.RunGit(mainDir, "commit", "--message=Inline the branch")
	assertBundleContainsOnly(t, env.FetchBundle(env.RunUp(mainDir).Port, "android"), "branch main", "branch seeded")
	worktreeDir := addMinimalWorktree(env, "seeded")
	assertContains(t, env.MustRun(worktreeDir, "up", "--json"), `"cache":{"seeded":false,"reason":"the Babel config runs git`)
	assertBundleContainsOnly(t, env.FetchBundle(env.RunUp(worktreeDir).Port, "android"), "branch seeded", "branch main")
}

func TestSeededBundleEqualsColdBundle(t *testing.T) {
	env := harness.New(t)
	mainDir := env.CopyApp(harness.DemoExpo)
	worktreeDir := env.AddWorktree(harness.DemoExpo, "seeded")
	env.RemoveMetroCache(mainDir)
	env.RemoveMetroCache(worktreeDir)
	env.FetchBundle(env.RunUp(mainDir).Port, "android")
	port := env.RunUp(worktreeDir).Port
	seededBundle := harness.RemoveSnapshotID(env.FetchBundle(port, "android"))
	assertContains(t, assertLoggedOnce(t, env, worktreeDir, "cache starts").Text, "entries from")

	env.MustRun(worktreeDir, "restart", "--reset-cache", "--port", strconv.Itoa(port))
	coldBundle := harness.RemoveSnapshotID(env.FetchBundle(port, "android"))
	if seededBundle != coldBundle || strings.Contains(seededBundle, mainDir+"/") {
		t.Errorf("the seeded bundle (%d bytes) differs from the cold bundle (%d bytes), or contains the main worktree's path", len(seededBundle), len(coldBundle))
	}
}

func TestBundlesAndCaches(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	mainDir := copyMinimalApp(t, env)
	routePath := filepath.Join(mainDir, "app/index.js")
	env.MustFail(project.ErrMetroDown, mainDir, "bundle")
	env.MustFail(project.ErrMetroDown, mainDir, "doctor", "--bundle")
	port := env.RunUp(mainDir).Port

	t.Run("bundle reports size and progress, but no code", func(t *testing.T) {
		env := env.ForTest(t)
		agent := env.StartAgent(mainDir)
		output := agent.MustCall("bundle", harness.Args{"platform": []string{"android", "web"}})
		assertContains(t, output, "ok  android dev", "ok  web dev", " kB")
		env.WaitUntilContains(" modules", func() string { return strings.Join(agent.GetProgress(), "\n") })
		assertContains(t, strings.Join(agent.GetProgress(), "\n"), "building android dev")
		assertEqual(t, strings.Contains(output, "route of"), false)
	})

	t.Run("a build error has a location and a code frame", func(t *testing.T) {
		env := env.ForTest(t)
		env.RestoreOnCleanup(routePath)
		for invalidCode, expected := range map[string]string{"const x = ;": "TransformError " + routePath + ":2:11", `require("./lost");`: "UnableToResolveError " + routePath + ":2:10"} {
			env.ReplaceInFile(routePath, `main";`, "main\";\n"+invalidCode)
			result := env.Run(mainDir, "bundle", "--platform", "android")
			assertEqual(t, result.ExitCode, 1)
			assertContains(t, result.Stdout, expected, "> 2 | "+invalidCode)
			env.MustFail(bundle.ErrBuildFailed, mainDir, "doctor", "--bundle")
			env.ReplaceInFile(routePath, "\n"+invalidCode, "")
		}
		assertContains(t, env.Run(mainDir, "bundle", "--entry", "lost.js").Stdout, "FAILED", "Unable to resolve module ./lost.js")
	})

	t.Run("doctor analyzes the modules that Metro bundles", func(t *testing.T) {
		env := env.ForTest(t)
		env.RestoreOnCleanup(routePath)
		duplicateReactDir := filepath.Join(mainDir, "ui/node_modules/react")
		monorepo.Add(t, mainDir, monorepo.Files{
			"ui/index.js": `require("react");`, "ui/node_modules/react/index.js": "",
			"ui/node_modules/react/package.json": `{"name":"react","version":"18.3.1"}`,
		})
		env.ReplaceInFile(routePath, `require("react");`, `require("react"); require("../ui");`)
		result := env.Run(mainDir, "doctor", "--bundle")
		assertEqual(t, result.ExitCode, 1)
		assertContains(t, result.Stdout, "DUPLICATE_VERSIONS", "18.3.1  "+duplicateReactDir, "from Metro's bundle")
	})

	assertBundleContainsOnly(t, env.FetchBundle(port, "web"), "app in demo-expo", "app in seeded")
	assertBundleContainsOnly(t, env.FetchBundle(port, "android"), "route of main", "route of seeded")
	replaceInCacheEntries(env, mainDir, "worklet as built", "worklet as taken")
	worktreeDir := addMinimalWorktree(env, "seeded")
	output := env.MustRun(worktreeDir, "up")
	worktreePort := env.RunUp(worktreeDir).Port

	t.Run("a new worktree gets a seeded cache and serves only its own code", func(t *testing.T) {
		env := env.ForTest(t)
		assertContains(t, output, "entries from demo-expo@demo-expo")
		env.WaitForLog(worktreeDir, "the android bundle is warm")
		code := env.FetchBundle(worktreePort, "android")
		assertBundleContainsOnly(t, code, "route of seeded", "route of main")
		assertBundleContainsOnly(t, code, worktreeDir+"/worklet.js", mainDir+"/")
		assertBundleContainsOnly(t, code, "worklet as taken", "worklet as built")
		assertBundleContainsOnly(t, env.FetchBundle(worktreePort, "web"), "app in seeded", "app in demo-expo")
		assertBundleContainsOnly(t, env.FetchBundle(port, "android"), "route of main", "route of seeded")
	})

	t.Run("--reset-cache clears only that project's cache", func(t *testing.T) {
		env := env.ForTest(t)
		markerPath := filepath.Join(env.Home.ProjectDir(worktreeDir), "tmp/metro-cache/00/marker")
		monorepo.Add(t, filepath.Dir(markerPath), monorepo.Files{"marker": ""})
		countBefore := len(listCacheEntries(env, mainDir))
		env.MustRun(worktreeDir, "restart", "--reset-cache")
		env.WaitUntil("the marker file is removed from the cache", func() (any, bool) {
			_, err := os.Stat(markerPath)
			return err, os.IsNotExist(err)
		})
		countAfter := len(listCacheEntries(env, mainDir))
		if countBefore == 0 || countAfter != countBefore {
			t.Errorf("expected the main worktree's cache to keep its entries; count before: %d, after: %d", countBefore, countAfter)
		}
	})
}
