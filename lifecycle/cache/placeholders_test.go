package cache

import (
	"errors"
	"path/filepath"
	"testing"

	"rnws/workspace"
)

func TestCacheIsClearedOnlyWhenPlaceholderValuesChange(t *testing.T) {
	tempDir := t.TempDir()
	for _, start := range []struct {
		port            string
		expectedEntries bool
	}{{"8082", true}, {"8082", true}, {"8084", false}, {"8084", true}} {
		config := workspace.Config{Env: map[string]string{"API": start.port}, EnvTemplates: map[string]string{"API": "${services.api.port}"}}
		if err := errors.Join(writeEntry(filepath.Join(GetEntriesDir(tempDir), "00", "ab"), nil), ClearIfPlaceholdersChanged(tempDir, config)); err != nil {
			t.Fatal(err)
		}
		if hasEntries(tempDir) != start.expectedEntries {
			t.Errorf("start with port %s: hasEntries() = %v, expected %v", start.port, hasEntries(tempDir), start.expectedEntries)
		}
	}
}
