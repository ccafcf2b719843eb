package gc

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"rnws/devices"
	"rnws/devices/build"
	"rnws/devices/build/buildcache"
	"rnws/devices/build/fingerprint"
	"rnws/lifecycle"
	"rnws/lifecycle/cache"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/tail"
	"rnws/locks"
	"rnws/observe/timeline"
	"rnws/supervisor/project"
	"rnws/test/fakemetro"
	"rnws/test/require"
	"rnws/workspace"
	"rnws/workspace/budget"
	"rnws/workspace/gitbase"
)

const entryMegabytes = 4

// writeAgedFile writes random bytes, which no file system can compress.
func writeAgedFile(t *testing.T, path string, megabytes int, age time.Duration) string {
	content := make([]byte, megabytes*1_000_000)
	rand.Read(content)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, content, 0o600))
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	return path
}

func TestSizeLimitEvictsRebuildableDataFirst(t *testing.T) {
	t.Setenv("RNWS_FIRST_PORT", strconv.Itoa(fakemetro.ReservePortRange()))
	t.Setenv("ADB_SERVER_SOCKET", "localfilesystem:"+t.TempDir()+"/none/adb")
	home := workspace.Home(t.TempDir())
	registry, err := project.OpenRegistry(home)
	require.NoError(t, err)
	defer registry.Close()
	addProject := func(name string, lastRunAge time.Duration) (info workspace.Project, cachePath string) {
		info = fakemetro.New(t, fakemetro.Options{Name: name}).Project
		dir := home.ProjectDir(info.Root)
		require.NoError(t, workspace.RecordOrigin(dir, info))
		writeAgedFile(t, tail.GetPath(dir, "stdout"), 0, lastRunAge)
		return info, writeAgedFile(t, filepath.Join(cache.GetEntriesDir(launch.GetTempDir(dir)), "ab", "cd"), entryMegabytes, 0)
	}
	addArtifact := func(info workspace.Project, name string, age time.Duration) string {
		return writeAgedFile(t, filepath.Join(project.GetArtifactDir(home.ProjectDir(info.Root)), name), entryMegabytes, age)
	}
	recentInfo, recentCache := addProject("recent", time.Minute)
	_, oldCache := addProject("old", time.Hour)
	deletedInfo, deletedCache := addProject("deleted", time.Second)
	runningInfo, runningCache := addProject("running", 0)
	derivedData := writeAgedFile(t, filepath.Join(build.GetDerivedDataDir(home.ProjectDir(runningInfo.Root)), "ab", "main.o"), entryMegabytes, 0)
	expectedOrder := []string{
		oldCache, recentCache, deletedCache, derivedData, addArtifact(deletedInfo, "deleted.png", 0),
		addArtifact(runningInfo, "older.png", 72*time.Hour), addArtifact(recentInfo, "old.png", 48*time.Hour),
	}
	protectedPaths := []string{runningCache, addArtifact(runningInfo, "new.png", time.Minute)}
	require.NoError(t, os.RemoveAll(deletedInfo.Root))
	runningProject, err := registry.Open(runningInfo)
	require.NoError(t, err)
	_, err = runningProject.StartMetro(t.Context(), launch.Options{Environ: os.Environ()})
	require.NoError(t, err)
	defer func() {
		_, err := runningProject.Stop(t.Context(), lifecycle.StopOptions{Kill: true})
		require.NoError(t, err)
	}()

	enforceLimit := func(megabytes string, isDryRun bool, expectedRemaining []string) ([]budget.Eviction, error) {
		t.Helper()
		require.NoError(t, os.WriteFile(home.Path("config.json"), fmt.Appendf(nil, `{"budgets": {"stateMegabytes": %s}}`, megabytes), 0o600))
		evictions, err := enforceSizeLimit(t.Context(), registry, isDryRun)
		remaining := slices.DeleteFunc(slices.Concat(expectedOrder, protectedPaths), func(path string) bool { return !locks.FileExists(path) })
		if !slices.Equal(remaining, slices.Concat(expectedRemaining, protectedPaths)) {
			t.Fatalf("with a limit of %s MB, expected %v and the protected paths to remain, got %v", megabytes, expectedRemaining, remaining)
		}
		return evictions, err
	}
	if _, err := enforceLimit(`"1"`, false, expectedOrder); err == nil || !strings.Contains(registry.SizeLimiter.GetWarning(), "is not limited") {
		t.Errorf("with an invalid config, expected an error and a warning, got %v and %q", err, registry.SizeLimiter.GetWarning())
	}
	if evictions, err := enforceLimit("1", true, expectedOrder); len(evictions) != len(expectedOrder) {
		t.Errorf("dry run: expected %d evictions, got %+v, error %v", len(expectedOrder), evictions, err)
	}
	_, err = enforceLimit("0", false, expectedOrder)
	require.NoError(t, err)
	for i := range expectedOrder {
		usedMegabytes := budget.MeasurePath(string(home)).DiskBytes / 1_000_000
		_, err = enforceLimit(fmt.Sprint(usedMegabytes-1), false, expectedOrder[i+1:])
		if err != nil || registry.SizeLimiter.GetWarning() != "" {
			t.Errorf("eviction %d: got error %v and warning %q", i, err, registry.SizeLimiter.GetWarning())
		}
	}
	if _, err = enforceLimit("1", false, nil); !strings.Contains(registry.SizeLimiter.GetWarning(), "over its limit of 1.0 MB") {
		t.Errorf("expected a warning about the limit, got %q, error %v", registry.SizeLimiter.GetWarning(), err)
	}

	for root, expectedNotes := range map[string][]string{
		runningInfo.Root: {"the logs and artifacts of the deleted deleted@", "the artifact older.png"},
		recentInfo.Root:  {"the artifact old.png"},
	} {
		index := slices.IndexFunc(registry.ListProjects(), func(p *project.Project) bool { return p.Info().Root == root })
		if index < 0 {
			t.Fatalf("expected %s to be opened for its note", root)
		}
		for _, note := range expectedNotes {
			if page, err := registry.ListProjects()[index].Timeline.Read(t.Context(), timeline.Query{Grep: note, Limit: 2}); len(page.Events) != 1 {
				t.Errorf("expected 1 note with %q in %s, got %v, error %v", note, root, page.Events, err)
			}
		}
	}
}

func TestSizeLimitEvictsBuildsAndBasesOnlyWhenUnused(t *testing.T) {
	t.Setenv("ADB_SERVER_SOCKET", "localfilesystem:"+t.TempDir()+"/none/adb")
	home := workspace.Home(t.TempDir())
	registry, err := project.OpenRegistry(home)
	require.NoError(t, err)
	defer registry.Close()
	require.NoError(t, os.WriteFile(home.Path("config.json"), []byte(`{"budgets": {"stateMegabytes": 1}}`), 0o600))

	checkout := gitbase.GetCheckout(home, workspace.Project{Root: t.TempDir()})
	baseFile := writeAgedFile(t, filepath.Join(string(checkout), "App.js"), entryMegabytes, 0)
	checkoutLock, err := locks.TryLock(checkout.GetLockPath())
	require.NoError(t, err)
	provenance := buildcache.Provenance{Target: buildcache.Target{Platform: devices.Android}, Sources: []fingerprint.Fingerprint{{Hash: "a"}}}
	storedBuild, unpin, err := registry.BuildCache.Store(buildcache.Entry{Provenance: provenance}, writeAgedFile(t, filepath.Join(t.TempDir(), "app.apk"), entryMegabytes, 0))
	require.NoError(t, err)

	assertRemaining := func(expected bool) {
		t.Helper()
		_, err := enforceSizeLimit(t.Context(), registry, false)
		for _, path := range []string{baseFile, storedBuild.Path()} {
			if locks.FileExists(path) != expected {
				t.Errorf("FileExists(%s) = %v, expected %v; error %v", path, !expected, expected, err)
			}
		}
	}
	assertRemaining(true)
	unpin()
	require.NoError(t, checkoutLock.Unlock())
	assertRemaining(false)
}
