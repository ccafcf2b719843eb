package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rnws/locks"
	"rnws/supervisor/gc"
	"rnws/supervisor/project"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/test/monorepo"
	"rnws/workspace"
)

func TestGCRemovesOnlyOrphanedAndExpiredData(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	exists := func(path string) bool { return !project.IsDeleted(path) }
	existingRoot := fakemetro.New(t, fakemetro.Options{Name: "existing"}).Root
	deletedRoot := fakemetro.New(t, fakemetro.Options{Name: "deleted"}).Root
	port := env.RunUp(deletedRoot).Port
	env.MustRun(existingRoot, "logs")
	assertEqual(t, env.MustRun(existingRoot, "gc"), "nothing to free")

	artifactDir := project.GetArtifactDir(env.Home.ProjectDir(existingRoot))
	expiredTime := time.Now().Add(-8 * 24 * time.Hour)
	monorepo.Add(t, artifactDir, monorepo.Files{"old.png": "12345", "new.png": "123"})
	env.RequireNoError(os.Chtimes(filepath.Join(artifactDir, "old.png"), expiredTime, expiredTime))
	// gc must not follow a cache directory that is a symbolic link.
	env.RequireNoError(os.Symlink(existingRoot, filepath.Join(env.Home.ProjectDir(deletedRoot), "tmp", "metro-cache")))
	mountPoint := filepath.Join(t.TempDir(), "disk")
	unmountedOrigin := workspace.Origin{Name: "away@disk", Root: filepath.Join(mountPoint, "away"), Disk: workspace.Disk{Mount: mountPoint, Type: "ext4", Device: "/dev/sdz1"}}
	env.RequireNoError(locks.WriteRecord(filepath.Join(env.Home.ProjectDir(unmountedOrigin.Root), "origin.json"), unmountedOrigin))
	env.RequireNoError(os.Mkdir(env.Home.Path("projects", "stray"), 0o700))
	assertContains(t, env.MustRun(string(env.Home), "status"), deletedRoot)
	env.RequireNoError(os.RemoveAll(deletedRoot))
	env.WaitUntil("status no longer lists the deleted project", func() (any, bool) {
		status := env.MustRun(string(env.Home), "status")
		return status, !strings.Contains(status, deletedRoot)
	})

	assertContains(t, env.StartAgent(existingRoot).MustCall("metro_stop", harness.Args{"action": "gc", "dryRun": true}),
		"would free", "the missing "+deletedRoot, "5 B: old artifacts (1)", "not mounted at "+mountPoint, "origin file is missing")
	assertEqual(t, exists(env.Home.ProjectDir(deletedRoot)) && exists(filepath.Join(artifactDir, "old.png")), true)

	report := harness.RunJSON[gc.CollectResult](env, existingRoot, "gc")
	if len(report.FreedItems) != 2 || len(report.SkippedItems) != 2 || report.Bytes <= 5 {
		t.Errorf("gc: expected 2 freed items, 2 retained items and more than 5 bytes, got %+v", report)
	}
	for path, expected := range map[string]bool{
		env.Home.ProjectDir(deletedRoot): false, filepath.Join(artifactDir, "old.png"): false,
		filepath.Join(artifactDir, "new.png"): true, env.Home.ProjectDir(unmountedOrigin.Root): true, filepath.Join(existingRoot, "package.json"): true,
	} {
		if exists(path) != expected {
			t.Errorf("after gc, exists(%q) = %v, expected %v", path, !expected, expected)
		}
	}
	assertEqual(t, env.RunUp(existingRoot).Port, port)
	assertContains(t, env.MustRun(existingRoot, "gc", "--unmounted"), "the missing "+unmountedOrigin.Root)
	assertEqual(t, exists(env.Home.ProjectDir(unmountedOrigin.Root)), false)
}
