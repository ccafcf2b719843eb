package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/locks"
	"rnws/test/monorepo"
)

// backdateRecentFiles sets the modification time of every recently modified file to modTime, which makes it stable.
func backdateRecentFiles(root string, modTime time.Time) error {
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || time.Since(info.ModTime()) > time.Minute {
			return err
		}
		return os.Chtimes(path, modTime, modTime)
	})
}

func TestDiscoverWithIndexEqualsCompleteScan(t *testing.T) {
	baseDir := monorepo.New(t)
	mainDir, otherDir := filepath.Join(baseDir, "main"), filepath.Join(baseDir, "other")
	libraries := files{"package.json": `{"workspaces":["packages/*"]}`}
	for i := range minIndexedDirectories {
		libraries[fmt.Sprintf("packages/lib%d/package.json", i)] = `{"devDependencies":{"react-native":"*"},"scripts":{"start":"react-native start"}}`
	}
	monorepo.Add(t, mainDir, libraries, newExpoAppFiles("packages/app", "app"))
	monorepo.Commit(t, mainDir)
	monorepo.RunGit(t, mainDir, "worktree", "add", otherDir)
	home := Home(t.TempDir())
	indexPath := filepath.Join(home.GetScanIndexDir(), ShortHash(otherDir)+".json")

	edits := []files{
		newExpoAppFiles("packages/lib1", "app"), newExpoAppFiles("packages/lib2/example", "example"), newExpoAppFiles("tools/a/b", "tool"),
		{"packages/lib3/index.js": ""}, {"packages/lib3/index.js": `AppRegistry.registerComponent("a", () => App)`},
		{"packages/lib1/package.json": "{}"}, {"packages/app/package.json": "{"}, newExpoAppFiles("packages/app", "renamed"),
		{".rnws/config.json": `{"exclude":["packages/lib*"]}`}, {".rnws/config.json": `{"include":["dist/app"]}`}, newExpoAppFiles("dist/app", "built"),
	}
	modTime := time.Now().Add(-24 * time.Hour)
	var reuseCount int
	rapid.Check(t, func(t *rapid.T) {
		err := os.RemoveAll(filepath.Join(otherDir, rapid.SampledFrom([]string{"missing", "tools", "dist", ".rnws", "packages/lib2/example"}).Draw(t, "removed")))
		err = errors.Join(err, rapid.SampledFrom(edits).Draw(t, "edit").Write(otherDir))
		modTime = modTime.Add(time.Second)
		if rapid.Bool().Draw(t, "isStable") {
			err = errors.Join(err, backdateRecentFiles(otherDir, modTime))
		}
		expected, discoverErr := Discover(mainDir)
		if err := errors.Join(err, discoverErr); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			if index, err := locks.ReadRecord[scanIndex](indexPath); err == nil && index.isCurrent(otherDir) {
				reuseCount++
			}
			if actual, err := home.Discover(mainDir); !reflect.DeepEqual(actual, expected) {
				t.Fatalf("expected %+v, got %+v, error %v", expected, actual, err)
			}
		}
	})
	if reuseCount == 0 {
		t.Error("expected some scans to use the index, got 0")
	}
}
