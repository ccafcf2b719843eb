package coverage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"rnws/lifecycle/preload"
	"rnws/locks"
	"rnws/workspace"
	"rnws/workspace/gitbase"
)

const (
	minBaseRefreshInterval = 10 * time.Second
	baseRefreshTimeout     = time.Minute
)

// baseFile is the content of preload.GetBasePath, which lifecycle/preload/changes.cjs reads.
type baseFile struct {
	Worktree string `json:"worktree"`
	Commit   string `json:"commit"`
}

// RefreshBase resolves the default base in the background. The preload instruments the files that differ from it.
func (t *Tracker) RefreshBase() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.baseRefreshTime) < minBaseRefreshInterval {
		return
	}
	t.baseRefreshTime = time.Now()
	t.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(t.ctx, baseRefreshTimeout)
		defer cancel()
		_ = t.writeBase(ctx) // without a base, verify reports the cause, or requests the probes itself
	})
}

func (t *Tracker) writeBase(ctx context.Context) error {
	if !locks.FileExists(filepath.Join(t.project.Worktree, ".git")) {
		return nil
	}
	repository := gitbase.Repository{Directory: t.project.Worktree, Environ: os.Environ()}
	base, err := repository.ResolveBase(ctx, "")
	if errors.Is(err, gitbase.ErrNoBase) {
		base, err = repository.ResolveBase(ctx, "HEAD")
	}
	if err != nil {
		return err
	}
	path := preload.GetBasePath(t.stateDir)
	content := baseFile{Worktree: t.project.Worktree, Commit: base.Commit}
	if storedContent, err := locks.ReadRecord[baseFile](path); err != nil || storedContent != content {
		if err := locks.WriteRecord(path, content); err != nil {
			return err
		}
	}
	return t.markEndedChanges(ctx, repository, base.Commit)
}

// markEndedChanges marks the files whose edits have been merged or reverted, so that their next edit starts a new change.
func (t *Tracker) markEndedChanges(ctx context.Context, repository gitbase.Repository, commit string) error {
	hashes := map[string]string{}
	t.mu.Lock()
	for name, history := range t.loadLocked() {
		if !history.getLatest().EndsChange {
			hashes[name] = history.getLatest().Hash
		}
	}
	t.mu.Unlock()
	if len(hashes) == 0 {
		return nil
	}
	changes, err := repository.ListChanges(ctx, commit)
	if err != nil {
		return err
	}
	for path := range changes {
		delete(hashes, GetModuleName(t.project, path))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for name, hash := range hashes {
		if history := t.files[name]; history != nil && history.getLatest().Hash == hash {
			history.getLatest().EndsChange = true
			t.scheduleSaveLocked()
		}
	}
	return nil
}

// GetModuleName returns the name in project's bundles of the file at path, which is relative to the worktree.
func GetModuleName(project workspace.Project, path string) string {
	name, _ := filepath.Rel(project.Root, filepath.Join(project.Worktree, path)) // cannot fail: both are absolute
	return filepath.ToSlash(name)
}
