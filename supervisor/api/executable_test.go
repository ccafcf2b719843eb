package api

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"rnws/workspace"
)

func TestPrepareExecutableSelectsACopyThatCanOpenTheStores(t *testing.T) {
	olderBuildID := "0001-000000000001-1"
	laterBuildID := getMigrationPrefix(GetBuildID()) + "-999999999999-1"
	migratedBuildID := "9999-000000000001-1"
	for name, testCase := range map[string]struct{ existingBuildID, expectedBuildID string }{
		"an older copy":                         {olderBuildID, GetBuildID()},
		"a later copy with the same migrations": {laterBuildID, GetBuildID()},
		"a copy with more migrations":           {migratedBuildID, migratedBuildID},
	} {
		t.Run(name, func(t *testing.T) {
			home := workspace.Home(t.TempDir())
			existingPath := getCopyPath(home, testCase.existingBuildID)
			if err := os.MkdirAll(filepath.Dir(existingPath), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(existingPath, nil, 0o700); err != nil {
				t.Fatal(err)
			}
			path, err := prepareExecutable(home)
			if expected := getCopyPath(home, testCase.expectedBuildID); path != expected || err != nil {
				t.Fatalf("prepareExecutable() = %q, %v; expected %q", path, err, expected)
			}
			RemoveOlderCopies(home)
			buildIDs := listCopies(home)
			if !slices.Contains(buildIDs, testCase.expectedBuildID) || slices.Contains(buildIDs, olderBuildID) {
				t.Errorf("listCopies() = %q, expected %q and no older copy", buildIDs, testCase.expectedBuildID)
			}
		})
	}
}
