package workspace

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

const (
	unknownRef   = "unknown"
	branchPrefix = "refs/heads/"
)

// ReadHead returns the worktree's current branch and commit. Branch and Commit are from the time when p was loaded.
func (p Project) ReadHead() (branch, commit string) {
	var dirScanner scanner
	worktree, _ := dirScanner.readGitCheckout(p.Worktree) // the zero value outside git
	return dirScanner.readHead(worktree)
}

// readHead returns the checked-out branch and commit. branch is empty for a detached HEAD, commit is empty on an
// unborn branch, and both are empty outside git.
func (s *scanner) readHead(worktree checkout) (branch, commit string) {
	if worktree.gitDir == "" {
		return "", ""
	}
	s.trackFile("", filepath.Join(worktree.gitDir, "HEAD"))
	// go-git's PlainOpen rejects repositories with extensions, so its storage is read directly. The storage cannot
	// read reftables and silently truncates SHA-256 hashes.
	refs := dotgit.New(dotgit.NewRepositoryFilesystem(osfs.New(worktree.gitDir), osfs.New(worktree.commonDir)))
	ref, err := refs.Ref(plumbing.HEAD)
	if err == nil && ref.Type() == plumbing.SymbolicReference {
		branch = strings.TrimPrefix(ref.Target().String(), branchPrefix)
		s.trackFile("", filepath.Join(worktree.commonDir, ref.Target().String()))
		s.trackFile("", filepath.Join(worktree.commonDir, "packed-refs"))
		if ref, err = refs.Ref(ref.Target()); errors.Is(err, plumbing.ErrReferenceNotFound) && !hasFormatExtension(worktree) {
			return branch, ""
		}
	}
	if err != nil || ref.Hash().IsZero() || hasFormatExtension(worktree) {
		s.trackFile("", filepath.Join(worktree.gitDir, "reftable"))
		s.trackFile("", filepath.Join(worktree.commonDir, "reftable"))
		return readHeadWithGit(worktree)
	}
	return branch, ref.Hash().String()
}

func hasFormatExtension(worktree checkout) bool {
	config, _ := os.ReadFile(filepath.Join(worktree.commonDir, "config")) // a missing config means the default formats
	config = bytes.ToLower(config)
	return bytes.Contains(config, []byte("objectformat")) || bytes.Contains(config, []byte("refstorage"))
}

func readHeadWithGit(worktree checkout) (branch, commit string) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	output, err := exec.CommandContext(ctx, "git", "--git-dir", worktree.gitDir, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD").Output()
	lines := strings.Fields(string(output))
	if err != nil || len(lines) != 2 {
		return unknownRef, unknownRef
	}
	name, isOnBranch := strings.CutPrefix(lines[1], branchPrefix)
	if isOnBranch {
		branch = name
	}
	return branch, lines[0]
}
