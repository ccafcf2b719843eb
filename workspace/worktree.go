package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rnws/workspace/manifest"
)

// checkout is a git worktree. Outside git it is a package workspace, an app, or a plain directory that may contain
// either.
type checkout struct {
	root      string
	gitDir    string
	commonDir string
}

func (c checkout) isLinked() bool { return c.gitDir != c.commonDir }

// FindWorktree returns the real path of the worktree that contains dir, and whether it is a linked worktree. Outside
// git it returns the outermost package workspace or app that contains dir, or else dir.
func FindWorktree(dir string) (path string, isLinked bool) {
	if realPath, err := resolveDirectory(dir); err == nil {
		dir = realPath
	}
	var dirScanner scanner
	worktree := dirScanner.findCheckout(dir)
	return worktree.root, worktree.isLinked()
}

// FindLinkedWorktree returns the real path of the linked worktree that contains dir, or "".
func FindLinkedWorktree(dir string) string {
	dir, err := resolveDirectory(dir)
	if err != nil {
		return ""
	}
	var dirScanner scanner
	for ancestor := range walkUp(dir) {
		if worktree, ok := dirScanner.readGitCheckout(ancestor); ok && worktree.isLinked() {
			return worktree.root
		} else if ok {
			break
		}
	}
	return ""
}

// walkUp yields dir and then each of its ancestors.
func walkUp(dir string) func(func(string) bool) {
	return func(yield func(string) bool) {
		for ancestor := dir; yield(ancestor) && filepath.Dir(ancestor) != ancestor; {
			ancestor = filepath.Dir(ancestor)
		}
	}
}

func (s *scanner) findCheckout(dir string) checkout {
	for ancestor := range walkUp(dir) {
		if worktree, ok := s.readGitCheckout(ancestor); ok {
			return worktree
		}
	}
	root := dir
	for ancestor := range walkUp(dir) {
		hasManifest := s.fileExists("", filepath.Join(ancestor, manifest.FileName))
		if (hasManifest || s.fileExists("", filepath.Join(ancestor, pnpmWorkspaceFile))) && s.scanDirectory(ancestor, nil).isStandalone() {
			root = ancestor
		}
	}
	return checkout{root: root}
}

// readGitCheckout returns the git checkout at root, if any. It reads only .git and commondir, which exist in every
// repository format.
func (s *scanner) readGitCheckout(root string) (checkout, bool) {
	gitDir := filepath.Join(root, ".git")
	state := s.statAndTrack("", gitDir)
	switch {
	case state.mode.IsDir():
		gitDir, _ = ResolvePath(gitDir) // the stat above succeeded
	case state.size > 0:
		gitDir = s.resolveGitPathFile(gitDir)
	default:
		return checkout{}, false
	}
	worktree := checkout{root: root, gitDir: gitDir, commonDir: gitDir}
	if gitDir == "" {
		// The repository no longer exists, but the directory is still separate from the enclosing checkout.
		return worktree, true
	}
	commonDir := s.resolveGitPathFile(filepath.Join(gitDir, "commondir"))
	if commonDir != "" {
		worktree.commonDir = commonDir
	}
	return worktree, true
}

// resolveGitPathFile returns the real path stored in one of git's path files, or "" if the file or its target is
// missing.
func (s *scanner) resolveGitPathFile(file string) string {
	text, err := manifest.ReadText(file)
	if err != nil {
		return ""
	}
	target := strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:"))
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	realPath, err := ResolvePath(target)
	if err != nil {
		s.trackFile("", target)
	}
	return realPath
}

// listWorktrees returns the existing checkouts of the repository of worktree, including worktree.
func (s *scanner) listWorktrees(worktree checkout) []checkout {
	if worktree.commonDir == "" {
		return []checkout{worktree}
	}
	checkouts, isCached := s.worktreesByRepo[worktree.commonDir]
	if !isCached {
		checkouts = s.readRegisteredWorktrees(worktree.commonDir)
	}
	if !slices.Contains(checkouts, worktree) { // moved or copied without updating git's records
		checkouts = append(checkouts, worktree)
	}
	if s.worktreesByRepo == nil {
		s.worktreesByRepo = map[string][]checkout{}
	}
	s.worktreesByRepo[worktree.commonDir] = checkouts
	return checkouts
}

func (s *scanner) readRegisteredWorktrees(commonDir string) []checkout {
	roots := []string{filepath.Dir(commonDir)}
	recordsDir := filepath.Join(commonDir, "worktrees")
	s.trackFile("", recordsDir)
	entries, _ := os.ReadDir(recordsDir) // does not exist until a linked worktree is added
	for _, entry := range entries {
		recordPath := filepath.Join(recordsDir, entry.Name(), "gitdir")
		s.trackFile("", recordPath)
		dotGit := s.resolveGitPathFile(recordPath)
		if dotGit != "" {
			roots = append(roots, filepath.Dir(dotGit))
		}
	}
	var checkouts []checkout
	for _, root := range roots {
		if worktree, ok := s.readGitCheckout(root); ok && worktree.commonDir == commonDir && !slices.Contains(checkouts, worktree) {
			checkouts = append(checkouts, worktree)
		}
	}
	return checkouts
}

// getWorktreeName returns the shortest path suffix of root that matches none of others.
func getWorktreeName(root string, others []checkout) string {
	parts := strings.Split(filepath.ToSlash(root), "/")
	for i := len(parts) - 1; i > 0; i-- {
		name := strings.Join(parts[i:], "/")
		if !slices.ContainsFunc(others, func(worktree checkout) bool { return worktree.root != root && worktree.matchesName(name) }) {
			return name
		}
	}
	return filepath.ToSlash(root)
}

// matchesName reports whether name is the worktree's full path, or a case-insensitive path suffix of it.
func (c checkout) matchesName(name string) bool {
	root := filepath.ToSlash(c.root)
	name = filepath.ToSlash(name)
	return root == name || strings.HasSuffix(strings.ToLower(root), "/"+strings.ToLower(name))
}
