package cache

import (
	"os"
	"path/filepath"

	"rnws/workspace"
)

// ClearIfPlaceholdersChanged empties the cache in tempDir if config's placeholders had other values at the previous
// start, as after a service has moved to another port. A Babel config may have inlined the old value under any name.
func ClearIfPlaceholdersChanged(tempDir string, config workspace.Config) error {
	digest := config.HashPlaceholderVariables()
	digestPath := filepath.Join(tempDir, "metro-cache.placeholders")
	previousDigest, _ := os.ReadFile(digestPath) // the file does not exist until a start has placeholders
	if string(previousDigest) == digest {
		return nil
	}
	if len(previousDigest) > 0 {
		if err := os.RemoveAll(GetEntriesDir(tempDir)); err != nil {
			return err
		}
	}
	return os.WriteFile(digestPath, []byte(digest), 0o600)
}
