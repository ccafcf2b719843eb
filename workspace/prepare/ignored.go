package prepare

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"rnws/internal/op"
	"rnws/locks"
	"rnws/workspace"
	"rnws/workspace/gitbase"
	"rnws/workspace/manifest"
)

const includeFileName = ".worktreeinclude"

// fileSelector selects the ignored files of a checkout that are copied. Its paths are relative and slash-separated.
type fileSelector struct {
	relocation
	patterns []gitignore.Pattern // the lines of .worktreeinclude
}

// parseIncludePatterns parses text, which has the syntax of .gitignore.
func parseIncludePatterns(text string) (patterns []gitignore.Pattern) {
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, gitignore.ParsePattern(line, nil))
		}
	}
	return patterns
}

func newFileSelector(paths relocation) (fileSelector, error) {
	text, err := manifest.ReadText(filepath.Join(paths.target, includeFileName))
	if errors.Is(err, fs.ErrNotExist) {
		text, err = manifest.ReadText(filepath.Join(paths.source, includeFileName))
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return fileSelector{paths, parseIncludePatterns(string(text))}, err
}

// matchPath returns the result of the last pattern that matches. gitignore.Exclude means that the path is listed.
func (s fileSelector) matchPath(relativePath string, isDir bool) gitignore.MatchResult {
	for _, pattern := range slices.Backward(s.patterns) {
		result := pattern.Match(strings.Split(relativePath, "/"), isDir)
		if result != gitignore.NoMatch {
			return result
		}
	}
	return gitignore.NoMatch
}

func isDefaultFile(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, ".env") || name == "local.properties" || name == ".xcode.env.local"
}

// isExcluded reports whether the entry at the absolute sourcePath is never copied as an ignored file.
func (s fileSelector) isExcluded(sourcePath string, entry fs.DirEntry) bool {
	isCheckout := entry.IsDir() && entryExists(filepath.Join(sourcePath, ".git"))
	isStagingArea := entry.Name() == stagingName && filepath.Base(filepath.Dir(sourcePath)) == ".rnws"
	return entry.Name() == modulesName || isCheckout || isStagingArea || isBuildOutput(sourcePath, entry) ||
		s.matchPath(s.getRelativePath(sourcePath), entry.IsDir()) == gitignore.Include
}

// selectPaths returns the selected paths at or below ignoredPath that are missing in the target. A directory ends with
// a slash.
func (s fileSelector) selectPaths(ignoredPath string) (selectedPaths []string) {
	// An unreadable directory is skipped, as git does.
	_ = filepath.WalkDir(filepath.Join(s.source, ignoredPath), func(sourcePath string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		relativePath := s.getRelativePath(sourcePath)
		targetPath := s.getTargetPath(sourcePath)
		isListed := s.matchPath(relativePath, entry.IsDir()) == gitignore.Exclude
		switch {
		case s.isExcluded(sourcePath, entry):
		// The files of .rnws are copied one by one, because the staging area creates that directory in the target.
		case entry.IsDir() && len(s.patterns) > 0 && (!isListed || entry.Name() == ".rnws"):
			return nil
		case !isListed && !isDefaultFile(entry.Name()):
		case entryExists(targetPath) || !s.isRealDirectory(filepath.Dir(targetPath)):
		case entry.IsDir() && isListed:
			selectedPaths = append(selectedPaths, relativePath+"/")
		case !entry.Type().IsRegular() && !isLink(entry.Type()):
		// A default file creates no directory: Expo would take an android directory with only local.properties for a native project.
		case isListed || locks.FileExists(filepath.Dir(targetPath)):
			selectedPaths = append(selectedPaths, relativePath)
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return selectedPaths
}

// isRealDirectory reports whether directory, in the target, is or can be created as a directory without following a link.
func (s fileSelector) isRealDirectory(directory string) bool {
	for ; len(directory) > len(s.target); directory = filepath.Dir(directory) {
		if info, err := os.Lstat(directory); err == nil && !info.IsDir() {
			return false
		}
	}
	return true
}

// listMissingFiles returns the selected paths that are ignored in the source, and missing and ignored in the target.
func (s fileSelector) listMissingFiles(ctx context.Context, environ []string) ([]string, error) {
	output, err := gitbase.Repository{Directory: s.source, Environ: environ}.RunGit(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, ignoredPath := range gitbase.SplitPaths(output) {
		paths = append(paths, s.selectPaths(ignoredPath)...)
	}
	slices.Sort(paths)
	// git lists a directory and also its files if only the files are ignored.
	paths = slices.Compact(paths)
	if len(paths) > 0 && entryExists(filepath.Join(s.target, ".git")) {
		paths, err = gitbase.Repository{Directory: s.target, Environ: environ}.FilterIgnored(ctx, paths)
	}
	return paths, err
}

// copyIgnoredFiles copies the ignored files of the main checkout that the target lacks. It returns nil if there are none.
func (r Request) copyIgnoredFiles(ctx context.Context) (*FilesResult, error) {
	selector, err := newFileSelector(relocation{r.Sources.Main, r.Project.Worktree})
	if err != nil {
		return nil, err
	}
	paths, err := selector.listMissingFiles(ctx, r.Environ)
	if errors.Is(err, gitbase.ErrGit) {
		op.Warn(ctx, "no ignored files were copied from %s: %v", selector.source, err)
		return nil, nil
	}
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	var copiedPaths []string
	err = r.useStagingArea(ctx, func(staging stagingArea) error {
		for index, relativePath := range paths {
			switch err := selector.copyPath(ctx, staging, relativePath, staging.getPath(strconv.Itoa(index)), paths); {
			case err == nil:
				copiedPaths = append(copiedPaths, relativePath)
			case !errors.Is(err, fs.ErrExist):
				return err
			}
		}
		return nil
	})
	if len(copiedPaths) == 0 {
		return nil, err
	}
	return &FilesResult{Source: selector.source, Paths: copiedPaths}, err
}

// copyPath copies one of selectedPaths through stagedPath. It returns fs.ErrExist if the target has it by now.
func (s fileSelector) copyPath(ctx context.Context, staging stagingArea, relativePath, stagedPath string, selectedPaths []string) error {
	sourcePath := filepath.Join(s.source, relativePath)
	if entryExists(s.getTargetPath(sourcePath)) {
		return fs.ErrExist
	}
	copier, err := copyConsistently(s.relocation, staging, s.isExcluded, stagedPath, func(copier *treeCopier) error {
		switch {
		case strings.HasSuffix(relativePath, "/"):
			return copier.copyDirectory(ctx, sourcePath, stagedPath)
		case s.canCopyAsLink(sourcePath, selectedPaths):
			return copier.copyLink(sourcePath, stagedPath)
		}
		realPath, err := workspace.ResolvePath(sourcePath)
		if err != nil {
			return err
		}
		return copier.copyFile(realPath, stagedPath, false)
	})
	if err != nil {
		return err
	}
	if err := publishPath(stagedPath, s.getTargetPath(sourcePath)); err != nil {
		return err
	}
	if len(copier.rewrittenPaths) > 0 {
		op.Warn(ctx, "the path %s was replaced by %s in %s", s.source, s.target, formatPaths(copier.rewrittenPaths))
	}
	copier.warnOfBinaryPaths(ctx)
	return nil
}

// canCopyAsLink reports whether sourcePath is a link, except one to a regular file of the source that the target will
// not have.
func (s fileSelector) canCopyAsLink(sourcePath string, selectedPaths []string) bool {
	linkTarget, err := os.Readlink(sourcePath)
	if err != nil {
		return false
	}
	destination := resolveLink(sourcePath, linkTarget)
	if info, err := os.Stat(destination); err != nil || !info.Mode().IsRegular() || !workspace.IsWithin(destination, s.source) {
		return true
	}
	return entryExists(s.getTargetPath(destination)) || slices.Contains(selectedPaths, path.Clean(s.getRelativePath(destination)))
}
