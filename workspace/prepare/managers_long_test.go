//go:build long

package prepare

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rnws/test/monorepo"
	"rnws/test/require"
	"rnws/workspace"
)

// newRealMonorepo has two versions of a package, an alias, a peer dependency, a program, a package that Yarn patches, an
// optional package for macOS, and a local directory.
func newRealMonorepo(workspaceRange string) files {
	return files{
		".gitignore":   "node_modules\n.yarn\n",
		"package.json": `{"name": "root", "private": true, "workspaces": ["apps/*", "libs/**"], "devDependencies": {"semver": "7.6.0"}}` + "\n",
		"apps/mobile/package.json": monorepo.JSON(map[string]any{
			"name": "mobile", "version": "1.0.0", "scripts": map[string]string{"start": "semver 1.2.3 && node index.js"},
			"optionalDependencies": map[string]string{"fsevents": "2.3.3"},
			"dependencies": map[string]string{
				"react": "19.1.0", "@acme/ui": workspaceRange, "alias": "npm:ms@2.1.3", "use-sync-external-store": "1.5.0",
				"resolve": "1.22.8", "semver": "6.3.1", "local": "file:../../vendor/local",
			},
		}),
		"apps/mobile/index.js":      `console.log(require("react").version, require("@acme/ui"), require("local"), require("alias")("1s"))`,
		"libs/acme/ui/package.json": `{"name": "@acme/ui", "version": "1.0.0", "dependencies": {"react": "18.3.1", "use-sync-external-store": "1.5.0"}}`,
		"libs/acme/ui/index.js":     `module.exports = require("react").version + " " + __dirname`,
		"vendor/local/package.json": `{"name": "local", "version": "1.0.0"}`,
		"vendor/local/index.js":     `module.exports = "local"`,
	}
}

func runProgram(ctx context.Context, directory string, command ...string) (string, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = directory
	cmd.Env = append(os.Environ(), "CI=", "DO_NOT_TRACK=1", "npm_config_update_notifier=false", "npm_config_audit=false", "npm_config_fund=false", "YARN_ENABLE_IMMUTABLE_INSTALLS=false")
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%v failed: %w\n%s", command, err, output)
	}
	return string(output), nil
}

func (f *fixture) mustRunProgram(directory string, command ...string) string {
	f.Helper()
	output, err := runProgram(f.Context(), directory, command...)
	f.requireNoError(err)
	return output
}

func TestRealInstallsOfEachPackageManager(t *testing.T) {
	tools := &fixture{T: t, main: monorepo.New(t, files{"package.json": "{}"})}
	tools.mustRunProgram(tools.main, "npm", "install", "pnpm@10.34.11", "yarn@1.22.22", "@yarnpkg/cli-dist@4.19.0", "bun@1.5.0")
	registry := strings.TrimSpace(tools.mustRunProgram(tools.main, "npm", "config", "get", "registry"))
	getToolPath := func(path string) string { return filepath.Join(tools.main, "node_modules", path) }
	pnpm, bun := []string{"node", getToolPath("pnpm/bin/pnpm.cjs")}, []string{getToolPath(".bin/bun")}
	const pnpmConfig = "packages: [apps/*, libs/**]\n"

	for name, testCase := range map[string]struct {
		workspaceRange string
		config         files
		command        []string
	}{
		"npm":           {"*", nil, []string{"npm"}},
		"Yarn 1":        {"*", files{".yarnrc": "disable-self-update-check true\nregistry \"" + registry + "\"\n"}, []string{"node", getToolPath("yarn/bin/yarn.js")}},
		"Yarn 4":        {"workspace:*", files{"yarn.lock": "", ".yarnrc.yml": "enableTelemetry: false\nnodeLinker: node-modules\nnpmRegistryServer: " + registry + "\n"}, []string{"node", getToolPath("@yarnpkg/cli-dist/bin/yarn.js")}},
		"pnpm isolated": {"workspace:*", files{"pnpm-workspace.yaml": pnpmConfig}, pnpm},
		"pnpm hoisted":  {"workspace:*", files{"pnpm-workspace.yaml": pnpmConfig + "nodeLinker: hoisted\n"}, pnpm},
		"Bun isolated":  {"workspace:*", files{"bunfig.toml": "[install]\nlinker = \"isolated\"\n"}, bun},
		"Bun hoisted":   {"workspace:*", files{"bunfig.toml": "[install]\nlinker = \"hoisted\"\n"}, bun},
	} {
		t.Run(name, func(t *testing.T) {
			baseDir := monorepo.New(t)
			f := &fixture{T: t, main: filepath.Join(baseDir, "main"), side: filepath.Join(baseDir, "side"), home: workspace.Home(t.TempDir())}
			runManager := func(directory string, args ...string) string {
				return f.mustRunProgram(directory, slices.Concat(testCase.command, args)...)
			}
			monorepo.Add(t, f.main, newRealMonorepo(testCase.workspaceRange), testCase.config)
			runManager(f.main, "install")
			monorepo.Commit(t, f.main)

			for _, canInstall := range []bool{true, false} {
				monorepo.RunGit(t, f.main, "worktree", "add", "--force", "--detach", f.side)
				request := f.newRequest(f.side)
				if canInstall {
					request.RunInstall = func(ctx context.Context, args ...string) error {
						_, err := runProgram(ctx, f.side, slices.Concat(testCase.command, args)...)
						if err != nil {
							t.Error(err)
						}
						return err
					}
				}
				result, warnings := f.mustRun(request)
				t.Log(result.FormatLines(), warnings)
				f.assertDependenciesFrom(result, f.main)
				f.assertIndependent()
				output := runManager(filepath.Join(f.side, "apps/mobile"), "run", "start")
				require.Contains(f, output, "1.2.3\n19.1.0 18.3.1 "+f.side+"/libs/acme/ui local 1000")
				status := monorepo.RunGit(t, f.side, "status", "--porcelain")
				if mismatch := FindMismatch(request.Project); mismatch != nil || status != "" || warnings != "" {
					t.Errorf("expected no mismatch, changed file or warning; got %v, %q and %q", mismatch, status, warnings)
				}
				if canInstall {
					f.requireNoError(os.RemoveAll(f.side))
				}
			}

			// The package manager accepts the copy and upgrades it. The other checkouts then switch to that commit.
			manifestPath := filepath.Join(f.side, "apps/mobile/package.json")
			content, err := os.ReadFile(manifestPath)
			f.requireNoError(err)
			f.requireNoError(os.WriteFile(manifestPath, []byte(strings.Replace(string(content), "ms@2.1.3", "ms@2.1.2", 1)), 0o600))
			runManager(f.side, "install")
			monorepo.RunGit(t, f.side, "commit", "--all", "--message=Downgrade")
			monorepo.RunGit(t, f.main, "merge", strings.TrimSpace(monorepo.RunGit(t, f.side, "rev-parse", "HEAD")))
			if mismatch := FindMismatch(f.getProject(f.main)); mismatch == nil {
				t.Error("expected a mismatch after the branch switch")
			}
			thirdDir := filepath.Join(baseDir, "third")
			monorepo.RunGit(t, f.main, "worktree", "add", thirdDir)
			result, warnings := f.mustRun(f.newRequest(thirdDir))
			t.Log(warnings)
			f.assertDependenciesFrom(result, f.side)
		})
	}
}
