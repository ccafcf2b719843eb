package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"rnws/locks"
	"rnws/workspace"
)

// workletsSubdirectory is the part of a cache for entries with worklets or JSX, whose paths are rewritten to this
// worktree when they are read. Rebuilding them would take half of the build time of a seeded bundle.
const workletsSubdirectory = "worklets"

func getWorkletsDir(tempDir string) string {
	return filepath.Join(GetEntriesDir(tempDir), workletsSubdirectory)
}

// relocation is the Relocation type of hook/worklets.cjs.
type relocation struct {
	Subdirectory string `json:"folder"`
	From         string `json:"from"`
	To           string `json:"to"`
}

func (s seed) getRelocation() relocation {
	return relocation{workspace.ShortHash(s.project.Root), s.project.Worktree, s.targetWorktree}
}

// mayBeRelocatable reports whether an entry that contains the sibling's path is a candidate for the worklet store,
// which does the full check.
func (s seed) mayBeRelocatable(content []byte) bool {
	// A worklet's name, and therefore its hash, includes the directory after the first node_modules in its path.
	isSimplePath := func(path string) bool {
		return getLongestUnescapedPart(path) == path && !strings.Contains(path, "node_modules")
	}
	hasDebugPath := bytes.Contains(content, []byte("_init_data")) || bytes.Contains(content, []byte("_jsxFileName"))
	return isSimplePath(s.project.Worktree) && isSimplePath(s.targetWorktree) && hasDebugPath
}

// writeRelocations lists the seeds that have worklet entries in moves.json, which the store of hook/worklets.cjs
// reads.
func writeRelocations(tempDir string, seeds []seed) error {
	var relocations []relocation
	for _, source := range seeds {
		if _, err := os.Stat(filepath.Join(getWorkletsDir(tempDir), source.getRelocation().Subdirectory)); err == nil {
			relocations = append(relocations, source.getRelocation())
		}
	}
	if len(relocations) == 0 {
		return nil
	}
	return locks.WriteRecord(filepath.Join(getWorkletsDir(tempDir), "moves.json"), relocations)
}
