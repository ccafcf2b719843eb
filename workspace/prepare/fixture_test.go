package prepare

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"rnws/internal/op"
	"rnws/test/monorepo"
	"rnws/workspace"
)

type files = monorepo.Files

// fixture is a repository with the main checkout main and the linked worktree side.
type fixture struct {
	*testing.T
	main, side string
	home       workspace.Home
	runInstall func(ctx context.Context, args ...string) error
}

// newFixture commits trackedFiles, adds the worktree, and then adds untrackedFiles to the main checkout.
func newFixture(t *testing.T, trackedFiles files, untrackedFiles ...files) *fixture {
	baseDir := monorepo.New(t)
	f := &fixture{T: t, main: filepath.Join(baseDir, "main"), side: filepath.Join(baseDir, "side"), home: workspace.Home(t.TempDir())}
	monorepo.Add(t, f.main, files{".gitignore": "node_modules\n"}, trackedFiles)
	monorepo.Commit(t, f.main)
	monorepo.RunGit(t, f.main, "worktree", "add", f.side)
	monorepo.Add(t, f.main, untrackedFiles...)
	return f
}

func (f *fixture) requireNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) getProject(checkout string) workspace.Project {
	manager := workspace.NPM
	for candidate, names := range lockfileNames {
		if slices.ContainsFunc(names, func(name string) bool { return entryExists(filepath.Join(checkout, name)) }) {
			manager = candidate
		}
	}
	return workspace.Project{Root: checkout, Worktree: checkout, PackageManager: manager}
}

func (f *fixture) newRequest(checkout string) Request {
	project := f.getProject(checkout)
	environ := []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=/set/by/a/hook"}
	return Request{Project: project, Sources: FindSources(project), Environ: environ, Home: f.home, RunInstall: f.runInstall}
}

// testReporter collects the warnings of a call.
type testReporter struct {
	onProgress func(message string)

	mu       sync.Mutex
	warnings string
}

func (r *testReporter) Progress(message string) {
	if r.onProgress != nil {
		r.onProgress(message)
	}
}

func (*testReporter) Emit(op.Output) error { return nil }

func (r *testReporter) Warn(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warnings += message + "\n"
}

// mustRun runs request, which must succeed and leave no staging area.
func (f *fixture) mustRun(request Request) (result Result, warnings string) {
	f.Helper()
	reporter := &testReporter{}
	result, err := Run(op.WithReporter(f.Context(), reporter), request)
	f.requireNoError(err)
	f.assertMissing(filepath.Join(request.Project.Root, ".rnws"))
	return result, reporter.warnings
}

func (f *fixture) prepareSide() (result Result, warnings string) {
	f.Helper()
	return f.mustRun(f.newRequest(f.side))
}

func (f *fixture) assertMissing(paths ...string) {
	f.Helper()
	for _, path := range paths {
		if entryExists(path) {
			f.Errorf("expected %s not to exist", path)
		}
	}
}

func (f *fixture) assertContent(path, expected string) {
	f.Helper()
	content, err := os.ReadFile(path)
	if err != nil || string(content) != expected {
		f.Errorf("%s: expected %q, got %q (error: %v)", path, expected, content, err)
	}
}

func (f *fixture) assertMode(path string, expected fs.FileMode) {
	f.Helper()
	info, err := os.Lstat(path)
	f.requireNoError(err)
	if info.Mode() != expected {
		f.Errorf("%s: expected mode %v, got %v", path, expected, info.Mode())
	}
}

// assertIndependent fails if an entry of side links to main or contains its path.
func (f *fixture) assertIndependent() {
	f.Helper()
	f.requireNoError(filepath.WalkDir(f.side, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == ".git" {
			return err
		}
		realPath, err := filepath.EvalSymlinks(path)
		content, _ := os.ReadFile(path) // a link to a directory has no content
		if err != nil || workspace.IsWithin(realPath, f.main) || strings.Contains(string(content), f.main) {
			f.Errorf("%s: expected a link target outside the main checkout, got %q (error: %v)", path, realPath, err)
		}
		return nil
	}))
}

func formatManifest(name, version string) string {
	return monorepo.JSON(map[string]string{"name": name, "version": version})
}

// formatNPMLockfile returns a lockfile of the monorepo of newNPMFixture. Only isInstalled omits the optional package.
func formatNPMLockfile(leftVersion string, isInstalled bool) string {
	optionalEntry := `"node_modules/other-os": {"version": "1.0.0", "optional": true, "os": ["aix"]},`
	if isInstalled {
		optionalEntry = ""
	}
	return `{"lockfileVersion": 3, "packages": {` + optionalEntry + `
		"libs/ui": {"version": "1.0.0"},
		"libs/ui/node_modules/left": {"version": "2.0.0", "integrity": "sha512-b"},
		"node_modules/left": {"version": "` + cmp.Or(leftVersion, "1.0.0") + `", "integrity": "sha512-a"},
		"node_modules/ui": {"resolved": "libs/ui", "link": true}}}`
}

const rootManifest = `{"workspaces": ["libs/*"], "dependencies": {"left": "^1"}}`

func newNPMInstall() files {
	return files{
		npmStatePath:                             formatNPMLockfile("", true),
		"node_modules/left/package.json":         formatManifest("left", "1.0.0"),
		"node_modules/left/index.js":             "one\ntwo\nthree\n",
		"node_modules/.bin/left":                 monorepo.Link("../left/index.js"),
		"node_modules/ui":                        monorepo.Link("../libs/ui"),
		"libs/ui/node_modules/left/package.json": formatManifest("left", "2.0.0"),
	}
}

// newNPMFixture returns an npm monorepo that is installed in the main checkout.
func newNPMFixture(t *testing.T) *fixture {
	return newFixture(t, files{
		"package.json": rootManifest, "package-lock.json": formatNPMLockfile("", false),
		"libs/ui/package.json": `{"name": "ui", "version": "1.0.0", "dependencies": {"left": "^2"}}`,
	}, newNPMInstall())
}
