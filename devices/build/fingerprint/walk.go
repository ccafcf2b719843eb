package fingerprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"rnws/locks"
	"rnws/workspace"
)

// maxFiles is far above the number of native inputs of any app.
const maxFiles = 200_000

// These names are written by builds, editors and version control, or hold other packages.
var (
	excludedDirectories = []string{
		"node_modules", "Pods", "DerivedData", "xcuserdata", ".DerivedData", ".build", ".claude", ".cxx", ".expo", ".externalNativeBuild",
		".generated", ".git", ".gradle", ".idea", ".kotlin", ".rnws", ".settings", ".swiftpm", ".turbo", ".vscode",
	}
	excludedFiles = []string{".DS_Store", ".classpath", ".git", ".project", ".xcode.env.local", "contents.xcworkspacedata", "IDEWorkspaceChecks.plist"}
)

// fileReader reads each file once per scan, and not at all if an earlier scan has read the same version.
type fileReader struct {
	ctx               context.Context
	projectRoot       string
	generatedPatterns []string               // match the files that builds write into particular packages
	previousSummaries map[string]fileSummary // by absolute path
	summaries         map[string]fileSummary
	err               error // the first failure, after which the results are incomplete
}

// readFile returns the summary of the file at path. ok is false if there is no such regular file.
func (r *fileReader) readFile(path string) (summary fileSummary, ok bool) {
	if summary, ok := r.summaries[path]; ok {
		return summary, true
	}
	if len(r.summaries) >= maxFiles {
		r.recordError(fmt.Errorf("there are more than %d native input files", maxFiles))
	}
	if r.err = cmp.Or(r.err, context.Cause(r.ctx)); r.err != nil {
		return fileSummary{}, false
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrPermission) {
		r.recordError(err)
	}
	if err != nil || !info.Mode().IsRegular() {
		return fileSummary{}, false
	}
	summary, ok = r.previousSummaries[path]
	if !ok || summary.IsRecent || summary.Version != newFileVersion(info) {
		summary, err = summarizeFile(path, newFileVersion(info))
		r.recordError(err)
	}
	r.summaries[path] = summary
	return summary, true
}

func (r *fileReader) recordError(err error) {
	if !errors.Is(err, fs.ErrNotExist) { // a file that was removed meanwhile differs in the next scan
		r.err = cmp.Or(r.err, err)
	}
}

// pathFilter reports whether a walk includes the entry at the slash-separated relativePath.
type pathFilter func(relativePath string, isDirectory bool) bool

func includeAll(string, bool) bool { return true }

// listFiles returns the paths of the source files under root that filter includes. It follows symbolic links.
func (r *fileReader) listFiles(root string, filter pathFilter) (paths []string) {
	visitedLinkTargets := map[string]bool{}
	var walk func(directory, prefix string)
	walk = func(directory, prefix string) {
		entries, err := os.ReadDir(directory)
		r.recordError(err)
		for _, entry := range entries {
			path := directory + string(filepath.Separator) + entry.Name()
			relativePath := prefix + entry.Name()
			isLink := entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 // a Windows junction is irregular
			if !entry.IsDir() && (!isLink || !isDirectory(path)) {
				if filter(relativePath, false) && !r.isExcludedFile(path) {
					paths = append(paths, path)
				}
				continue
			}
			if !filter(relativePath, true) || r.isExcludedDirectory(path, relativePath) {
				continue
			}
			if isLink {
				target, err := filepath.EvalSymlinks(path)
				if err != nil || visitedLinkTargets[target] || workspace.IsWithin(root, target) {
					continue
				}
				visitedLinkTargets[target] = true
			}
			walk(path, relativePath+"/")
		}
	}
	if isDirectory(root) {
		walk(root, "")
	}
	return paths
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (r *fileReader) isExcludedFile(path string) bool {
	name := filepath.Base(path)
	if slices.Contains(excludedFiles, name) || slices.Contains([]string{".iml", ".log", ".swp", ".tsbuildinfo"}, filepath.Ext(name)) {
		return true
	}
	slashPath := filepath.ToSlash(path)
	return slices.ContainsFunc(r.generatedPatterns, func(pattern string) bool {
		literalPrefix := strings.TrimPrefix(pattern, "**/")
		if end := strings.IndexAny(literalPrefix, "*{["); end >= 0 {
			literalPrefix = literalPrefix[:end]
		}
		return strings.Contains(slashPath, literalPrefix) && doublestar.MatchUnvalidated(pattern, slashPath)
	})
}

func (r *fileReader) isExcludedDirectory(path, relativePath string) bool {
	parent, name := filepath.Split(path)
	if name != "build" {
		// A library's directory may contain its example app, which is the project.
		return path == r.projectRoot || slices.Contains(excludedDirectories, name)
	}
	if strings.Contains("/"+relativePath, "/src/") {
		return false // a Java package
	}
	return slices.Contains([]string{"android", "ios", "app"}, filepath.Base(parent)) ||
		slices.ContainsFunc([]string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "package.json"}, func(marker string) bool {
			return locks.FileExists(parent + marker)
		})
}
