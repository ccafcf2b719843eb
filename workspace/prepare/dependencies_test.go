package prepare

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"rnws/internal/op"
	"rnws/test/monorepo"
	"rnws/test/require"
)

func (f *fixture) assertDependenciesFrom(result Result, source string) {
	f.Helper()
	if result.Dependencies == nil || result.Dependencies.Source != source {
		f.Fatalf("expected dependencies from %s, got %+v", source, result.Dependencies)
	}
}

func (f *fixture) assertNoDependencies() {
	f.Helper()
	f.assertMissing(filepath.Join(f.side, "node_modules"), filepath.Join(f.side, "libs/ui/node_modules"), filepath.Join(f.side, ".rnws"))
}

func TestCopyIsCompleteAndIndependent(t *testing.T) {
	f := newNPMFixture(t)
	outsideDir := monorepo.New(t)
	relativeOutsideDir, err := filepath.Rel(filepath.Join(f.main, "node_modules"), outsideDir)
	f.requireNoError(err)
	excludedFiles := files{}
	for _, name := range []string{".cache/a", "left/android/build/a", "left/android/.cxx/a", "left/android/.gradle/a", "left/apple/.DerivedData/a"} {
		excludedFiles["node_modules/"+name] = ""
	}
	monorepo.Add(t, f.main, excludedFiles, files{
		"node_modules/.bin/shim":  `NODE_PATH="` + f.main + "/node_modules:" + f.main + `/libs"`,
		"node_modules/.absolute":  monorepo.Link(f.main + "/libs/ui"),
		"node_modules/.reentrant": monorepo.Link("../../main/libs/ui"),
		"node_modules/.outside":   monorepo.Link(relativeOutsideDir),
		"node_modules/left/large": strings.Repeat("x", maxScannedBytes+1),

		"node_modules/left/android/build.gradle": "", "node_modules/left/build.gradle": "", "node_modules/left/build/index.js": "built",
	})
	f.requireNoError(os.Chmod(filepath.Join(f.main, "node_modules/.bin/shim"), 0o775))

	result, warnings := f.prepareSide()
	f.assertDependenciesFrom(result, f.main)
	if !slices.Equal(result.Dependencies.Directories, []string{"libs/ui/node_modules", "node_modules"}) || warnings != "" {
		t.Errorf("expected both directories and no warning, got %+v and %q", result.Dependencies, warnings)
	}
	f.assertIndependent()
	for name := range excludedFiles {
		f.assertMissing(filepath.Join(f.side, name))
	}
	f.assertContent(filepath.Join(f.side, "node_modules/.bin/shim"), `NODE_PATH="`+f.side+"/node_modules:"+f.side+`/libs"`)
	f.assertMode(filepath.Join(f.side, "node_modules/.bin/shim"), 0o775)
	f.assertContent(filepath.Join(f.side, "node_modules/left/build/index.js"), "built")
	f.assertContent(filepath.Join(f.side, "node_modules/left/large"), strings.Repeat("x", maxScannedBytes+1))
	f.assertContent(filepath.Join(f.side, "libs/ui/node_modules/left/package.json"), formatManifest("left", "2.0.0"))

	monorepo.Add(t, f.side, files{"node_modules/.bin/../left/index.js": "edited in place"})
	f.assertContent(filepath.Join(f.main, "node_modules/left/index.js"), "one\ntwo\nthree\n")
	if status := monorepo.RunGit(t, f.side, "status", "--porcelain"); status != "" {
		t.Errorf("expected a clean worktree, got %s", status)
	}
}

const leftPatch = "--- a/node_modules/left/index.js\n+++ b/node_modules/left/index.js\n@@ -1,3 +1,3 @@\n one\n-two\n+patched\n three\n"

func newPatchPackageFiles() files {
	return files{
		"package.json":             strings.Replace(rootManifest, "{", `{"scripts": {"postinstall": "patch-package"},`, 1),
		"patches/left+1.0.0.patch": leftPatch,
	}
}

func TestSourceIsRejectedUnlessItsInstallMatches(t *testing.T) {
	newLockfile := files{"package-lock.json": formatNPMLockfile("1.1.0", false)}
	localDependency := files{"package.json": `{"dependencies": {"left": "file:vendor/left"}}`, "vendor/left/package.json": formatManifest("left", "1.0.0"), "vendor/left/index.js": "new"}
	for name, testCase := range map[string]struct {
		mainFiles, sideFiles files
		removedPath          string // in main
		expectedReason       string
	}{
		"another lockfile":                  {sideFiles: newLockfile, expectedReason: "left is installed as 1.0.0, but the lockfile has 1.1.0"},
		"equal lockfiles, an older install": {mainFiles: newLockfile, sideFiles: newLockfile, expectedReason: "left is installed as 1.0.0"},
		"an interrupted install":            {removedPath: npmStatePath, expectedReason: "cannot be verified without " + npmStatePath},
		"a deleted nested directory":        {removedPath: "libs/ui/node_modules", expectedReason: "libs/ui/node_modules/left is not installed"},
		"a package from another manager":    {mainFiles: files{"node_modules/left/package.json": formatManifest("left", "1.5.0")}, expectedReason: "installed as 1.5.0"},
		"a dependency without a lock entry": {sideFiles: files{"package.json": `{"dependencies": {"right": "1"}}`}, expectedReason: "right is not installed"},
		"another install config":            {sideFiles: files{".npmrc": "install-strategy=nested"}, expectedReason: "different .npmrc"},
		"another install script":            {sideFiles: files{"package.json": `{"scripts": {"postinstall": "jetify"}}`}, expectedReason: "different install scripts"},
		"a patch only in the source":        {mainFiles: files{"patches/left+1.0.0.patch": leftPatch}, expectedReason: "different patches/left+1.0.0.patch"},
		"a patch that is not applied":       {mainFiles: newPatchPackageFiles(), sideFiles: newPatchPackageFiles(), expectedReason: "is not applied to node_modules/left/index.js"},
		"an old copy of a local package":    {sideFiles: localDependency, expectedReason: "installed copy of left differs"},
		"an addon for another Node":         {mainFiles: files{"node_modules/left/build/Release/a.node": "\x00node_register_module_v12\x00"}, expectedReason: "built for Node ABI 12"},
		"an unfinished preparation":         {mainFiles: files{".rnws/preparing/journal.json": "[]"}, expectedReason: "its install is incomplete"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newNPMFixture(t)
			monorepo.Add(t, f.main, testCase.mainFiles)
			monorepo.Add(t, f.side, testCase.sideFiles)
			if testCase.removedPath != "" {
				f.requireNoError(os.RemoveAll(filepath.Join(f.main, testCase.removedPath)))
			}
			_, warnings := f.prepareSide()
			require.Contains(f, warnings, testCase.expectedReason)
			f.assertNoDependencies()
		})
	}
}

func TestAnyWorktreeWithAMatchingInstallIsASource(t *testing.T) {
	f := newNPMFixture(t)
	thirdDir := filepath.Join(f.main, ".claude/worktrees/third")
	monorepo.RunGit(t, f.main, "worktree", "add", thirdDir)
	monorepo.Add(t, thirdDir, newNPMInstall(), files{"package-lock.json": formatNPMLockfile("1.1.0", false)})
	monorepo.Add(t, f.main, files{npmStatePath: formatNPMLockfile("1.1.0", true)})
	result, _ := f.prepareSide()
	f.assertDependenciesFrom(result, thirdDir)
}

func TestCheckoutOutsideTheRepositoryIsPreparedFromExplicitSources(t *testing.T) {
	f := newNPMFixture(t)
	f.requireNoError(os.Remove(filepath.Join(f.side, ".git")))
	monorepo.Add(t, f.main, files{".gitignore": "node_modules\n.env\n", ".env": "A=1"})
	request := f.newRequest(f.side)
	request.Sources = Sources{Main: f.main, Checkouts: []string{f.main}}
	result, _ := f.mustRun(request)
	f.assertDependenciesFrom(result, f.main)
	f.assertCopiedFiles(result, ".env")
}

func TestConfigTurnsEachPartOff(t *testing.T) {
	f := newNPMFixture(t)
	for _, checkout := range []string{f.main, f.side} {
		monorepo.Add(t, checkout, files{".gitignore": "node_modules\n.env\n"})
	}
	monorepo.Add(t, f.main, files{".env": ""})
	request := f.newRequest(f.side)
	request.Project.Config.Prepare.Dependencies = new(false)
	request.Project.Config.Prepare.IgnoredFiles = new(false)
	f.mustRun(request)
	f.assertMissing(filepath.Join(f.side, ".env"))
	f.assertNoDependencies()

	request.Project.Config.Prepare.IgnoredFiles = new(true)
	result, _ := f.mustRun(request)
	f.assertCopiedFiles(result, ".env")
	f.assertNoDependencies()
}

func TestUntrackedConfigOfTheMainCheckoutApplies(t *testing.T) {
	f := newFixture(t, files{".gitignore": ".rnws\n.env\n", "package.json": `{"dependencies": {"expo": "*"}}`, "app.json": "{}"},
		files{".env": "", ".rnws/config.json": `{"prepare": {"ignoredFiles": false}}`})
	result, _ := f.prepareSide()
	f.assertCopiedFiles(result)
}

func TestExistingAndTrackedDirectoriesAreNotWritten(t *testing.T) {
	f := newNPMFixture(t)
	monorepo.Add(t, f.side, files{"node_modules/left/index.js": "own"})
	result, _ := f.prepareSide()
	f.assertContent(filepath.Join(f.side, "node_modules/left/index.js"), "own")
	if result.Dependencies != nil {
		t.Errorf("expected no copy, got %+v", result.Dependencies)
	}

	monorepo.RunGit(t, f.side, "add", "--force", "node_modules")
	f.requireNoError(os.RemoveAll(filepath.Join(f.side, "node_modules")))
	_, warnings := f.prepareSide()
	require.Contains(f, warnings, "would write the tracked file node_modules/left/index.js")
	f.assertNoDependencies()
}

func TestRetainedNestedDirectoryIsAMismatch(t *testing.T) {
	f := newNPMFixture(t)
	monorepo.Add(t, f.side, files{"libs/ui/node_modules/left/package.json": formatManifest("left", "1.9.0")})
	result, _ := f.prepareSide()
	f.assertDependenciesFrom(result, f.main)
	mismatch := FindMismatch(f.getProject(f.side))
	if mismatch == nil || !strings.Contains(mismatch.Reason, "installed as 1.9.0") {
		t.Errorf("expected a mismatch of the nested package, got %v", mismatch)
	}
}

func TestFilesEditedAfterTheInstallAreReported(t *testing.T) {
	f := newNPMFixture(t)
	for _, checkout := range []string{f.main, f.side} {
		monorepo.Add(t, checkout, newPatchPackageFiles())
	}
	monorepo.Add(t, f.main, files{"node_modules/left/index.js": "one\r\npatched\r\nthree\r\n", "node_modules/left/debug.js": "console.log(1)"})
	f.requireNoError(os.Chtimes(filepath.Join(f.main, npmStatePath), time.Now(), time.Now().Add(-time.Second)))
	result, warnings := f.prepareSide()
	f.assertDependenciesFrom(result, f.main)
	require.Contains(f, warnings, "after its install: node_modules/left/debug.js\n")

	f.requireNoError(os.RemoveAll(filepath.Join(f.main, "node_modules")))
	result, warnings = f.mustRun(f.newRequest(f.main))
	f.assertDependenciesFrom(result, f.side)
	require.Contains(f, warnings, "after its install: node_modules/left/debug.js\n")
}

func TestConcurrentCallsMakeOneCopy(t *testing.T) {
	f := newNPMFixture(t)
	var copyCount atomic.Int32
	var calls sync.WaitGroup
	for range 5 {
		calls.Go(func() {
			result, err := Run(t.Context(), f.newRequest(f.side))
			if result.Dependencies != nil {
				copyCount.Add(1)
			}
			if err != nil || !entryExists(filepath.Join(f.side, npmStatePath)) {
				t.Errorf("a call returned before node_modules existed (error: %v)", err)
			}
		})
	}
	calls.Wait()
	if copyCount.Load() != 1 {
		t.Errorf("expected 1 copy, got %d", copyCount.Load())
	}
}

// runWithCopyHook prepares side, and calls onCopy after the source was inspected and before it is copied.
func (f *fixture) runWithCopyHook(ctx context.Context, onCopy func()) (warnings string, err error) {
	reporter := &testReporter{onProgress: func(message string) {
		if strings.HasPrefix(message, "copying") {
			onCopy()
		}
	}}
	_, err = Run(op.WithReporter(ctx, reporter), f.newRequest(f.side))
	return reporter.warnings, err
}

func TestCanceledCopyLeavesNothing(t *testing.T) {
	f := newNPMFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := f.runWithCopyHook(ctx, cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("expected context.Canceled, got %v", err)
	}
	f.assertNoDependencies()
}

func TestInstallInTheSourceAfterItsInspectionIsDetected(t *testing.T) {
	f := newNPMFixture(t)
	warnings, err := f.runWithCopyHook(t.Context(), func() {
		monorepo.Add(t, f.main, files{"node_modules/left/package.json": formatManifest("left", "1.1.0")})
	})
	f.requireNoError(err)
	require.Contains(f, warnings, "left is installed as 1.1.0")
	f.assertNoDependencies()
}

func TestKilledPreparationIsRolledBack(t *testing.T) {
	f := newNPMFixture(t)
	interruptedFiles := files{
		".rnws/preparing/journal.json": `["libs/ui/node_modules", "node_modules", "libs", "../main/node_modules"]`,
		".rnws/preparing/modules/1/a":  "",
	}
	monorepo.Add(t, f.side, interruptedFiles, files{"libs/ui/node_modules/partial": ""})
	f.requireNoError(RollBack(f.home, f.getProject(f.side)))
	f.assertNoDependencies()

	monorepo.Add(t, f.side, interruptedFiles, files{"node_modules/partial": ""})
	result, _ := f.prepareSide()
	f.assertDependenciesFrom(result, f.main)
	f.assertMissing(filepath.Join(f.side, "node_modules/partial"))

	monorepo.Add(t, f.side, interruptedFiles)
	f.requireNoError(RollBack(f.home, f.getProject(f.side)))
	f.assertContent(filepath.Join(f.side, "node_modules/left/index.js"), "one\ntwo\nthree\n") // a complete install is retained
}

func TestOfflineInstallReplacesTheCopyIfItIsSafe(t *testing.T) {
	for name, testCase := range map[string]struct {
		scripts, modulesState string
		installErr            error
		expectsInstall        bool
	}{
		"no scripts":            {expectsInstall: true},
		"a failed install":      {installErr: errors.New("not in the store")},
		"an install script":     {scripts: `"prepare": "husky"`},
		"an unapproved package": {modulesState: "packageManager: pnpm@11.1.0\nignoredBuilds: [left@1.0.0]"},
	} {
		t.Run(name, func(t *testing.T) {
			install := files{pnpmStatePath: testCase.modulesState, pnpmLockfilePath: pnpmLockfile, "node_modules/left/package.json": "{}"}
			f := newFixture(t, files{"package.json": `{"scripts": {` + testCase.scripts + `}}`, "pnpm-lock.yaml": pnpmLockfile}, install)
			f.runInstall = func(_ context.Context, args ...string) error {
				monorepo.Add(t, f.side, install, files{"node_modules/arguments": strings.Join(args, " ")})
				return testCase.installErr
			}
			canClone := supportsCloning(filepath.Join(f.main, "package.json"), filepath.Join(t.TempDir(), "probe"))
			result, _ := f.prepareSide()
			f.assertDependenciesFrom(result, f.main)
			if testCase.expectsInstall && !canClone {
				f.assertContent(filepath.Join(f.side, "node_modules/arguments"), "install --offline --frozen-lockfile")
			} else {
				f.assertMissing(filepath.Join(f.side, "node_modules/arguments"))
			}
		})
	}
}
