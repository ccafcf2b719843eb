package verify

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/observe/coverage"
	"rnws/workspace"
	"rnws/workspace/gitbase"
)

const maxChangedFiles = 5000

// changedFile is a file that differs from a commit.
type changedFile struct {
	path    string // relative to the worktree
	name    string // relative to the project's root, as in a bundle
	kind    gitbase.ChangeKind
	hash    string // "" for a deleted file or a directory
	modTime time.Time

	isDirectory bool // as for a submodule, whose content has no hash
}

// worktree reads the files of a project's git worktree.
type worktree struct {
	gitbase.Repository
	project workspace.Project
}

func newWorktree(project workspace.Project, environ []string) worktree {
	return worktree{gitbase.Repository{Directory: project.Worktree, Environ: environ}, project}
}

func (w worktree) getAbsolutePath(path string) string { return filepath.Join(w.Directory, path) }

// listChangedFiles returns the files that differ from commit, sorted by path.
func (w worktree) listChangedFiles(ctx context.Context, commit string) (files []changedFile, err error) {
	changes, err := w.ListChanges(ctx, commit)
	if len(changes) > maxChangedFiles {
		return nil, apierror.InvalidInput.New("%d files differ from commit %.8s, and the limit is %d", len(changes), commit, maxChangedFiles).
			WithNext("pass a closer --base, or add generated files to .gitignore")
	}
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		files = append(files, w.describeFile(path, changes[path]))
	}
	return files, err
}

func (w worktree) describeFile(path string, kind gitbase.ChangeKind) changedFile {
	file := changedFile{path: path, name: coverage.GetModuleName(w.project, path), kind: kind}
	info, err := os.Stat(w.getAbsolutePath(path))
	if err != nil || !info.Mode().IsRegular() {
		file.isDirectory = err == nil && info.IsDir()
		return file
	}
	file.modTime = info.ModTime()
	if content, err := os.Open(w.getAbsolutePath(path)); err == nil {
		defer content.Close()
		file.hash = hashContent(content)
	}
	return file
}

// estimateDeletionTime returns the modification time of the nearest existing directory of the deleted file at path.
func (w worktree) estimateDeletionTime(path string) time.Time {
	for path != "." {
		path = filepath.Dir(path)
		if info, err := os.Stat(w.getAbsolutePath(path)); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

// hashContent returns the hash by which Metro identifies a source.
func hashContent(content io.Reader) string {
	hash := sha1.New()
	_, _ = io.Copy(hash, content) // a partial read produces a different hash
	return hex.EncodeToString(hash.Sum(nil))
}

// listLocalFiles returns the files that differ from commit, and the project's .env files, which git often ignores.
func (w worktree) listLocalFiles(ctx context.Context, commit string) ([]changedFile, error) {
	files, err := w.listChangedFiles(ctx, commit)
	entries, _ := os.ReadDir(w.project.Root) // git reports an unreadable project
	for _, entry := range entries {
		isEnvFile := strings.HasPrefix(entry.Name(), ".env") && !entry.IsDir()
		if isEnvFile && !slices.ContainsFunc(files, func(file changedFile) bool { return file.name == entry.Name() }) {
			files = append(files, w.describeModule(entry.Name()))
		}
	}
	return files, err
}

// describeModule returns the file of the module name.
func (w worktree) describeModule(name string) changedFile {
	path, _ := filepath.Rel(w.Directory, filepath.Join(w.project.Root, name)) // cannot fail: both are absolute
	return w.describeFile(filepath.ToSlash(path), gitbase.Modified)
}
