package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"rnws/lifecycle/launch"
	"rnws/workspace"
)

// The paths of the test apps, relative to the repository root.
const (
	DemoExpo   = "demo-expo"
	BareApp    = "test/bare-app"
	LegacyExpo = "test/legacy-expo-app"
)

// CopyApp copies app into a new git repository with node_modules, and returns its directory. Tests may edit the copy.
// They never use the checkout's own directory, where a developer's Metro may be running.
func (env *Env) CopyApp(app string) string {
	env.T.Helper()
	dir := filepath.Join(env.workDirectory, filepath.Base(app))
	env.RequireNoError(removeAllExceptModules(dir))
	env.RequireNoError(copySources(getAppSource(app), dir))
	env.WriteFile(filepath.Join(dir, ".gitignore"), "node_modules\n.expo\n")
	env.RunGit(dir, "init", "--initial-branch=main")
	env.RunGit(dir, "add", ".")
	env.RunGit(dir, "commit", "--message=Start")
	env.installModules(app, dir)
	env.linkMetroCache(app, dir)
	return dir
}

// getAppSource returns the absolute path of app, which is a test app or the absolute path of another installed app.
func getAppSource(app string) string {
	if filepath.IsAbs(app) {
		return app
	}
	return filepath.Join(GetRepoRoot(), app)
}

// AddWorktree adds a worktree with node_modules to the repository that CopyApp created for app, and returns its directory.
func (env *Env) AddWorktree(app, branch string) string {
	env.T.Helper()
	mainDir := filepath.Join(env.workDirectory, filepath.Base(app))
	dir := filepath.Join(env.workDirectory, "worktrees", filepath.Base(app), branch)
	modulesDir := filepath.Join(dir, "node_modules")
	backupDir := dir + ".modules"
	// git requires an empty directory. Both renames fail if node_modules does not exist yet.
	_ = os.Rename(modulesDir, backupDir)
	env.RequireNoError(os.RemoveAll(dir))
	env.RunGit(mainDir, "worktree", "add", "-b", branch, dir)
	_ = os.Rename(backupDir, modulesDir)
	env.installModules(app, dir)
	env.linkMetroCache(app, dir)
	return dir
}

// RunGit runs git in dir without the user's and the system's git configuration.
func (env *Env) RunGit(dir string, args ...string) {
	env.T.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	output, err := cmd.CombinedOutput()
	if err != nil {
		env.T.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}

// installModules hard-links app's node_modules into dir. It reuses the node_modules
// of an earlier run only if that was linked for the same package-lock.json.
func (env *Env) installModules(app, dir string) {
	env.T.Helper()
	key, err := hashFiles(getAppSource(app), "package-lock.json")
	env.RequireNoError(err)
	modulesDir := filepath.Join(dir, "node_modules")
	keyFile := filepath.Join(modulesDir, ".lockfile-hash")
	installedKey, _ := os.ReadFile(keyFile)
	if string(installedKey) != key {
		env.RequireNoError(os.RemoveAll(modulesDir))
		if err := linkTree(filepath.Join(getAppSource(app), "node_modules"), modulesDir); err != nil {
			env.T.Fatalf("cannot link the node_modules of %s (make modules installs them): %v", app, err)
		}
		env.WriteFile(keyFile, key)
	}
	// Build tools write to .cache, which the key does not cover.
	env.RequireNoError(os.RemoveAll(filepath.Join(modulesDir, ".cache")))
}

// linkMetroCache links the Metro cache of the project in dir to a directory that persists between runs, because
// a cold bundle takes about a minute of CPU time. The directory is keyed by the app's dependencies and build
// configuration, and Metro keys each entry by the content of its source file.
func (env *Env) linkMetroCache(app, dir string) {
	env.T.Helper()
	key, err := hashFiles(getAppSource(app), "package-lock.json", "package.json", "app.json", "babel.config.js", "metro.config.js")
	env.RequireNoError(err)
	if app == BareApp { // some of its entries contain the path of dir, which rnws removes from their keys
		key += "-" + workspace.ShortHash(dir)
	}
	cacheDir := filepath.Join(getCacheDirectory(), "caches", filepath.Base(app)+"-"+key)
	tempDir := launch.GetTempDir(env.Home.ProjectDir(dir))
	env.RequireNoError(os.MkdirAll(cacheDir, 0o700))
	env.RequireNoError(os.MkdirAll(tempDir, 0o700))
	env.RequireNoError(os.Symlink(cacheDir, filepath.Join(tempDir, "metro-cache")))
}

// RemoveMetroCache unlinks the persistent Metro cache from the project in dir, so that its next bundle is cold.
func (env *Env) RemoveMetroCache(dir string) {
	env.T.Helper()
	env.RequireNoError(os.RemoveAll(launch.GetTempDir(env.Home.ProjectDir(dir))))
}
