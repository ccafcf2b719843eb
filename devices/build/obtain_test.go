//go:build unix

package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"rnws/test/adbtest"
	"rnws/test/await"
	"rnws/test/monorepo"
	"rnws/test/require"
)

var secondAppJSON = monorepo.Files{appDir + "app.json": `{"expo":{"name":"Second"}}`}

func (m *machine) waitForBuildCount(count int) (pids []string) {
	m.t.Helper()
	return await.Until(m.t, fmt.Sprintf("%d builds have started", count), func() ([]string, bool) {
		pids := m.listRuns("builds")
		return pids, len(pids) == count
	})
}

func TestWorktreesShareBuildsWithEqualKeys(t *testing.T) {
	t.Parallel()
	machine := newMachine(t, fakeExpoFiles)
	first, second := machine.addWorktree("first"), machine.addWorktree("second")
	const secret = "a-secret-value"
	for _, checkout := range []*checkout{first, second} {
		checkout.Environ = append(checkout.Environ, "MAPS_KEY="+secret, "APP_VARIANT="+secret)
	}
	first.requireApp(FromBuild, "First")
	cachedApp := second.requireApp(FromCache, "First")
	require.Contains(t, cachedApp.BuiltBy, "mobile@first")
	machine.requireRunCount("prebuilds", 1)

	require.NoError(t, os.WriteFile(cachedApp.Path, []byte("corrupt"), 0o600))
	first.requireApp(FromBuild, "First")
	first.Rebuild = true
	first.requireApp(FromBuild, "First")
	if entries := machine.cache.ListEntries(); len(entries) != 1 {
		t.Errorf("expected 1 entry after a rebuild, got %v", entries)
	}

	second.Driver = fakeDriver{abi: "arm64-v8a"}
	second.writeFiles(monorepo.Files{"patches/a.patch": ""})
	_, err := second.FindCached(t.Context())
	if !errors.Is(err, ErrNotCached) {
		t.Fatalf("FindCached() = %v, expected ErrNotCached", err)
	}
	require.Contains(t, err.Error(), "differs in the ABI (arm64-v8a, not x86_64), patches/a.patch")

	require.NoError(t, filepath.WalkDir(string(machine.home), func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), secret) {
			t.Errorf("%s contains a value of the environment", path)
		}
		return err
	}))
}

func TestTenRequestsMakeOneBuildAndSurviveKilledBuilders(t *testing.T) {
	t.Parallel()
	machine := newMachine(t, fakeExpoFiles)
	resume := machine.blockBuilds()
	builderCtx, cancelBuilder := context.WithCancel(t.Context())
	defer cancelBuilder()
	builderResult := machine.addWorktree("builder").obtainAsync(builderCtx)
	machine.waitForBuildCount(1)
	var results []<-chan obtainedApp
	for i := range 9 {
		waiter := machine.addWorktree("waiter" + strconv.Itoa(i))
		results = append(results, waiter.obtainAsync(t.Context()))
		await.Until(t, "the request waits", func() (string, bool) {
			return waiter.getMessages(), strings.Contains(waiter.getMessages(), "waiting for the same build in mobile@builder")
		})
	}
	machine.requireRunCount("builds", 1)

	cancelBuilder()
	if result := <-builderResult; !errors.Is(result.err, context.Canceled) {
		t.Errorf("the canceled request returned %v", result.err)
	}
	pid, err := strconv.Atoi(machine.waitForBuildCount(2)[1])
	require.NoError(t, errors.Join(err, syscall.Kill(pid, syscall.SIGKILL)))
	machine.waitForBuildCount(3)
	resume()

	outcomeCounts := map[string]int{}
	for _, results := range results {
		result := <-results
		outcomeCounts[fmt.Sprint(result.Origin, " ", result.content, " ", errors.Is(result.err, ErrFailed))]++
	}
	if got, expected := fmt.Sprint(outcomeCounts), "map[  true:1 build First false:1 cache First false:7]"; got != expected {
		t.Errorf("outcomes = %s, expected %s", got, expected)
	}
	machine.requireRunCount("builds", 3)
}

func TestEditsDuringBuild(t *testing.T) {
	t.Parallel()
	for name, testCase := range map[string]struct {
		edits    []monorepo.Files
		isCached bool
	}{
		"a native input":                {[]monorepo.Files{{appDir + "icon.png": "2"}}, false},
		"a native input, and back":      {[]monorepo.Files{{appDir + "icon.png": "2"}, {appDir + "icon.png": "icon"}}, false},
		"JavaScript and a build's file": {[]monorepo.Files{{appDir + "src/App.tsx": "2", "node_modules/camera/android/libs/download.so": ""}}, true},
	} {
		t.Run(name, func(t *testing.T) {
			machine := newMachine(t, fakeExpoFiles)
			checkout := machine.addWorktree("first")
			resume := machine.blockBuilds()
			results := checkout.obtainAsync(t.Context())
			machine.waitForBuildCount(1)
			for _, edit := range testCase.edits {
				checkout.writeFiles(edit)
			}
			resume()
			app := <-results
			require.NoError(t, app.err)
			if app.Provenance.HasSource(checkout.updateKey().Source) != testCase.isCached {
				t.Errorf("expected the app to match the checkout: %t", testCase.isCached)
			}
			if testCase.isCached {
				machine.addWorktree("second").requireApp(FromCache, "First")
			} else {
				require.Contains(t, checkout.getMessages(), "the build is not cached: apps/mobile/icon.png changed during the build")
				if entries := machine.cache.ListEntries(); len(entries) > 0 {
					t.Errorf("expected an empty cache, got %v", entries)
				}
			}
		})
	}
}

func TestBuildIsNotCachedIfKeyMayBeIncomplete(t *testing.T) {
	t.Parallel()
	for name, configure := range map[string]func(*checkout){
		"a variant that embeds JavaScript": func(c *checkout) { c.Variant = "release" },
		"autolinking fails":                func(c *checkout) { c.Environ = append(c.Environ, "BREAK_AUTOLINKING=1") },
	} {
		t.Run(name, func(t *testing.T) {
			checkout := newMachine(t, fakeExpoFiles).addWorktree("first")
			configure(checkout)
			checkout.requireApp(FromBuild, "First")
			checkout.requireApp(FromBuild, "First")
		})
	}
}

func TestIgnoredNativeDirectoryIsRegenerated(t *testing.T) {
	t.Parallel()
	machine := newMachine(t, fakeExpoFiles)
	checkout := machine.addWorktree("first")
	checkout.writeFiles(monorepo.Files{appDir + "android/local.properties": "sdk.dir=/sdk"})
	checkout.requireApp(FromBuild, "First")

	// An edit of the generated project is built, and is not served to a worktree without it.
	checkout.writeFiles(monorepo.Files{appDir + "android/settings.gradle": "Edited", "node_modules/camera/android/Camera.kt": "2"})
	checkout.requireApp(FromBuild, "Edited")
	machine.requireRunCount("prebuilds", 1)
	other := machine.addWorktree("second")
	other.writeFiles(monorepo.Files{"node_modules/camera/android/Camera.kt": "2"})
	other.requireApp(FromBuild, "First")

	checkout.writeFiles(secondAppJSON)
	checkout.requireApp(FromBuild, "Second")
	backupPaths, _ := filepath.Glob(filepath.Join(checkout.getWorkDir(), "backups", "*", appDir, "android", "*"))
	var contents []string
	for _, path := range append(backupPaths, filepath.Join(checkout.getNativeDir(), "local.properties")) {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		contents = append(contents, string(content))
	}
	if got, expected := strings.Join(contents, ","), "Edited,sdk.dir=/sdk"; got != expected {
		t.Errorf("the backups and local.properties contain %q, expected %q", got, expected)
	}

	other.writeFiles(secondAppJSON)
	other.writeFiles(monorepo.Files{appDir + "android/settings.gradle": "Edited"})
	other.requireApp(FromCache, "Second")
	require.Contains(t, other.getMessages(), "the cached build has no edits to the git-ignored android/")
}

func TestNativeDirectoryIsNeverReplacedUnlessIgnored(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*checkout){
		"tracked":   func(c *checkout) { monorepo.RunGit(c.t, c.Project.Root, "add", "--force", "android/settings.gradle") },
		"untracked": func(c *checkout) { c.writeFiles(monorepo.Files{".gitignore": ""}) },
		"in an ignored project": func(c *checkout) {
			monorepo.RunGit(c.t, c.Project.Root, "rm", "-r", "--cached", ".")
			c.writeFiles(monorepo.Files{".gitignore": "/apps\n"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			machine := newMachine(t, fakeExpoFiles)
			checkout := machine.addWorktree("first")
			checkout.requireApp(FromBuild, "First")
			prepare(checkout)
			checkout.writeFiles(secondAppJSON)
			checkout.requireApp(FromBuild, "First")
			machine.requireRunCount("prebuilds", 1)
			if isWarned := strings.Contains(checkout.getMessages(), "generated from an earlier config"); isWarned != (name != "tracked") {
				t.Errorf("unexpected messages:\n%s", checkout.getMessages())
			}
		})
	}
}

func TestProviderIsQueriedBeforeBuilding(t *testing.T) {
	t.Parallel()
	apkPath := adbtest.WriteAPK(t, "com.example.app", "bare")
	apk, err := os.ReadFile(apkPath)
	require.NoError(t, err)
	machine := newMachine(t, fakeExpoFiles, monorepo.Files{
		appDir + "app.json": `{"expo":{"name":"First","buildCacheProvider":{"plugin":"./provider.js","options":{"key":"provider-key"}}}}`,
		appDir + "provider.js": `exports.resolveBuildCache = async ({ platform, fingerprintHash }, { key }) =>
			platform === 'android' && fingerprintHash === key ? process.env.PROVIDER_APK : null;`,
	})
	checkout := machine.addWorktree("first")
	checkout.Environ = append(checkout.Environ, "PROVIDER_APK="+apkPath)
	checkout.requireApp(FromProvider, string(apk))
	machine.requireRunCount("builds", 0)

	checkout.Environ = append(checkout.Environ, "PROVIDER_APK=package.json")
	checkout.requireApp(FromBuild, "First")
	require.Contains(t, checkout.getMessages(), "package.json is not an APK")

	// The provider's key stays the same, although the native code differs from that of the last build.
	checkout.Environ = append(checkout.Environ, "PROVIDER_APK="+apkPath)
	checkout.writeFiles(monorepo.Files{"patches/a.patch": ""})
	checkout.requireApp(FromBuild, "First")
}
