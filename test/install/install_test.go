//go:build long && unix

package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rnws/internal/apierror"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/test/monorepo"
	"rnws/test/require"
)

const packageVersion = "1.2.3"

func TestNPMPackages(t *testing.T) {
	packDirectory := t.TempDir()
	platform := strings.TrimSpace(string(require.RunProgram(t, packDirectory, nil, "node", "-p", "process.platform + '-' + process.arch")))
	require.RunProgram(t, harness.GetRepoRoot(), nil, "node", "cmd/npm/pack.cjs", "--version=v"+packageVersion, "--platforms="+platform, "--output="+packDirectory)
	registryURL := startRegistry(t, packDirectory, platform)

	// newEnv returns an Env whose package managers use only the test's registry, and caches of their own.
	newEnv := func(t *testing.T) *harness.Env {
		env := harness.New(t)
		env.Environ = slices.DeleteFunc(env.Environ, func(entry string) bool {
			name := strings.ToLower(entry)
			return strings.HasPrefix(name, "npm_config_") || strings.HasPrefix(name, "yarn_") || strings.HasPrefix(name, "bun_") || strings.HasPrefix(name, "xdg_")
		})
		env.Environ = append(env.Environ, "HOME="+t.TempDir(), "npm_config_registry="+registryURL, "npm_config_audit=false",
			"npm_config_update_notifier=false", "DO_NOT_TRACK=1")
		return env
	}
	app := fakemetro.New(t, fakemetro.Options{})
	toolsDirectory := monorepo.New(t, monorepo.Files{"package.json": "{}"})
	require.RunProgram(t, toolsDirectory, nil, "npm", "install", "--no-audit", "pnpm@10.34.11", "yarn@1.22.22", "@yarnpkg/cli-dist@4.19.0", "bun@1.5.0")
	getToolPath := func(path string) string { return filepath.Join(toolsDirectory, "node_modules", path) }

	for name, addCommand := range map[string][]string{
		"npm":    {"npm", "install", "--save-dev"},
		"pnpm":   {"node", getToolPath("pnpm/bin/pnpm.cjs"), "add", "--save-dev"},
		"Yarn 1": {"node", getToolPath("yarn/bin/yarn.js"), "add", "--dev", "--registry", registryURL},
		"Yarn 4": {"node", getToolPath("@yarnpkg/cli-dist/bin/yarn.js"), "add", "--dev"},
		"Bun":    {getToolPath(".bin/bun"), "add", "--dev"},
	} {
		t.Run("a dependency installed by "+name, func(t *testing.T) {
			env := newEnv(t)
			root := monorepo.New(t, monorepo.Files{
				"package.json": `{"name":"shop","private":true}`, ".gitignore": "node_modules\n.yarn\n",
				".yarnrc.yml": "nodeLinker: node-modules\nenableTelemetry: false\nunsafeHttpWhitelist: [127.0.0.1]\nnpmRegistryServer: " + registryURL + "\n",
			})
			require.RunProgram(t, root, env.Environ, append(addCommand, "rnws")...)
			env.RunGit(root, "init")
			installedEnv := env.ForTest(t)
			installedEnv.Binary = filepath.Join(root, "node_modules", ".bin", "rnws")
			require.Contains(t, installedEnv.MustRun(root, "--version"), packageVersion)
			installedEnv.MustFail(apierror.InvalidInput, root, "no-such-command")
			installedEnv.MustRun(root, "init", "claude")
			env.RunGit(root, "add", ".")
			env.RunGit(root, "commit", "--message=Add rnws")

			// The committed entry works in a new worktree, which has no node_modules, and without a registry.
			worktreeRoot := filepath.Join(t.TempDir(), "feature")
			env.RunGit(root, "worktree", "add", worktreeRoot)
			env.Environ = append(env.Environ, "npm_config_offline=true", "npm_config_cache="+t.TempDir())
			agent := env.StartConfiguredAgent(worktreeRoot, ".mcp.json", worktreeRoot)
			require.Contains(t, agent.MustCall("workspace_status", harness.Args{"project": app.Root}), "app: stopped")
		})
	}

	t.Run("npx, whose cache is then deleted", func(t *testing.T) {
		env := newEnv(t)
		cacheDirectory := t.TempDir()
		env.Environ = append(env.Environ, "npm_config_cache="+cacheDirectory)
		root := fakemetro.New(t, fakemetro.Options{}).Root
		require.RunProgram(t, root, env.Environ, "npx", "--yes", "rnws", "init", "cursor")
		agent := env.StartConfiguredAgent(root, ".cursor/mcp.json", t.TempDir())
		require.Contains(t, agent.MustCall("metro_start", nil), "app: ready")

		env.RequireNoError(os.RemoveAll(cacheDirectory))
		env.MustRun(root, "shutdown", "--keep")
		require.Contains(t, agent.MustCall("workspace_status", nil), "app: ready")
	})

	t.Run("two global installs of the tarballs share one supervisor", func(t *testing.T) {
		env := newEnv(t)
		var supervisorPIDs []int
		for range 2 {
			prefix := t.TempDir()
			require.RunProgram(t, packDirectory, env.Environ, "npm", "install", "--global", "--offline", "--prefix", prefix,
				"./rnws-"+packageVersion+".tgz", "./rnws-"+platform+"-"+packageVersion+".tgz")
			installedEnv := env.ForTest(t)
			installedEnv.Binary = filepath.Join(prefix, "bin", "rnws")
			supervisorPIDs = append(supervisorPIDs, installedEnv.GetSupervisorPID())
		}
		if supervisorPIDs[0] != supervisorPIDs[1] {
			t.Errorf("supervisor PIDs = %v, expected one supervisor", supervisorPIDs)
		}
	})
}
