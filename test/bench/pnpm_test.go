//go:build bench && linux

package bench

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"rnws/test/harness"
	"rnws/test/monorepo"
)

const (
	pnpmPackage        = "pnpm@10.34.11"
	pnpmInstallCommand = "pnpm install --offline --frozen-lockfile"
)

// getPNPMDir returns a directory with pnpm, its store, and in "repository" the monorepo's manifests and lockfile.
func getPNPMDir() string { return filepath.Join(getPeersDir(), "pnpm") }

func getPNPMEnviron() []string {
	return []string{
		"PATH=" + filepath.Join(getPNPMDir(), "node_modules/.bin") + ":" + os.Getenv("PATH"),
		"npm_config_store_dir=" + filepath.Join(getPNPMDir(), "store"),
	}
}

// installPNPMStore resolves and downloads the packages of a monorepo with demo-expo and one library, unless an earlier
// run has.
func installPNPMStore() error {
	repositoryDir := filepath.Join(getPNPMDir(), "repository")
	appManifest, err := os.ReadFile(filepath.Join(harness.GetRepoRoot(), harness.DemoExpo, "package.json"))
	if err != nil {
		return err
	}
	markerPath := filepath.Join(getPNPMDir(), pnpmPackage+".json")
	if installedManifest, _ := os.ReadFile(markerPath); bytes.Equal(installedManifest, appManifest) {
		return nil
	}
	err = errors.Join(os.RemoveAll(repositoryDir), monorepo.Files{
		"package.json":                        "{}",
		"repository/.gitignore":               "node_modules\n.expo\n",
		"repository/package.json":             `{"private": true}`,
		"repository/pnpm-workspace.yaml":      "packages: [apps/*, packages/*]\n",
		"repository/packages/ui/package.json": `{"name": "@acme/ui", "version": "1.0.0", "peerDependencies": {"react": "19.2.3"}}`,
		"repository/packages/ui/index.js":     "export { Fragment } from 'react';\n",
		"repository/apps/mobile/package.json": string(bytes.Replace(appManifest, []byte(`"dependencies": {`), []byte(`"dependencies": {"@acme/ui": "workspace:*",`), 1)),
	}.Write(getPNPMDir()))
	if err != nil {
		return err
	}
	cmd := exec.Command("sh", "-c", "npm install --no-audit --no-fund "+pnpmPackage+" && cd repository && pnpm install --ignore-scripts && rm -r node_modules */*/node_modules")
	cmd.Dir, cmd.Env = getPNPMDir(), append(os.Environ(), getPNPMEnviron()...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot install the pnpm monorepo: %w\n%s", err, output)
	}
	return os.WriteFile(markerPath, appManifest, 0o600)
}

func createPNPMMonorepo(env *harness.Env) (mainDir string) {
	env.Environ = append(env.Environ, getPNPMEnviron()...)
	mainDir = filepath.Join(env.T.TempDir(), "monorepo")
	env.RequireNoError(os.CopyFS(mainDir, os.DirFS(filepath.Join(getPNPMDir(), "repository"))))
	appDir := filepath.Join(mainDir, "apps/mobile")
	runShellCommand(env.T, filepath.Join(harness.GetRepoRoot(), harness.DemoExpo), append(os.Environ(), "APP="+appDir), `cp -R app src app.json metro.config.js tsconfig.json "$APP"`)
	env.ReplaceInFile(filepath.Join(appDir, "app/_layout.tsx"), "import ", "import '@acme/ui';\nimport ")
	monorepo.Commit(env.T, mainDir)
	runShellCommand(env.T, mainDir, env.Environ, pnpmInstallCommand)
	return mainDir
}
