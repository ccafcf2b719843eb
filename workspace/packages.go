package workspace

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"rnws/workspace/manifest"
)

// ListPackageDirectories returns "." and the directories of the packages of the package workspace at installRoot. They
// are relative to it, with forward slashes.
func ListPackageDirectories(installRoot string) []string {
	var dirScanner scanner
	patterns := dirScanner.scanDirectory(installRoot, nil).workspaceGlobs
	directories := []string{"."}
	var visitDirectory func(relativePath string)
	visitDirectory = func(relativePath string) {
		entries, _ := os.ReadDir(filepath.Join(installRoot, relativePath)) // an unreadable directory has no packages
		for _, entry := range entries {
			switch {
			case entry.Name() == manifest.FileName && relativePath != "." && patterns.matches(relativePath):
				directories = append(directories, relativePath)
			case entry.IsDir() && entry.Name() != "node_modules" && patterns.mayMatchBelow(path.Join(relativePath, entry.Name())):
				visitDirectory(path.Join(relativePath, entry.Name()))
			}
		}
	}
	visitDirectory(".")
	return directories
}

// mayMatchBelow is matchesPrefix with "**", which does not enter hidden directories.
func (g globs) mayMatchBelow(dir string) bool {
	return g.matchesPrefix(dir) || !strings.HasPrefix(path.Base(dir), ".") && slices.ContainsFunc(g, func(element glob) bool {
		prefix, _, isRecursive := strings.Cut(element.pattern, "**")
		return isRecursive && !element.isNegated && doublestar.MatchUnvalidated(prefix+"**", dir)
	})
}
