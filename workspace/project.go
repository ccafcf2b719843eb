// Package workspace finds projects and worktrees, and reads their configuration.
package workspace

import (
	"cmp"
	"path/filepath"
	"strings"

	"rnws/internal/redact"
)

// Kind identifies the CLI that runs a project's Metro.
type Kind string

// Values of Kind.
const (
	Expo Kind = "expo"
	Bare Kind = "bare"
)

// PackageManager names the program that installs a project and runs its scripts.
type PackageManager string

// Values of PackageManager.
const (
	NPM  PackageManager = "npm"
	Yarn PackageManager = "yarn"
	PNPM PackageManager = "pnpm"
	Bun  PackageManager = "bun"
)

// Project is an app identified by its real path. The same app in two worktrees is two projects.
type Project struct {
	Name           string         `json:"name"` // unique within its worktree
	Root           string         `json:"root"`
	Kind           Kind           `json:"kind"`
	PackageManager PackageManager `json:"packageManager"`
	Worktree       string         `json:"worktree"` // real path; without git, the outermost package workspace or Root
	Branch         string         `json:"branch"`
	Commit         string         `json:"commit"`
	WorktreeName   string         `json:"worktreeName"` // shortest path suffix that is unique among the worktrees

	IsLinked    bool   `json:"-"` // in a linked worktree, not the main checkout
	InstallRoot string `json:"-"` // where the package manager installs: the monorepo's root, or Root
	StartScript string `json:"-"` // package.json's scripts.start, or empty
	Config      Config `json:"-"`

	commonGitDir string   // git directory shared by all its worktrees, or empty
	aliases      []string // alternative names, used if no project has the requested Name
	err          error    // returned for every call on the project
}

// FullName returns NAME@WORKTREE, as in mobile@fix-login.
func (p Project) FullName() string {
	name := p.Name + "@" + cmp.Or(p.WorktreeName, filepath.Base(p.Worktree))
	redact.AllowName(name) // if the worktree is named after a domain, the full name would be redacted as an e-mail address
	return name
}

// IsSameApp reports whether otherProject is this app in another worktree of the same repository.
func (p Project) IsSameApp(otherProject Project) bool {
	return p.commonGitDir != "" && p.commonGitDir == otherProject.commonGitDir && p.Worktree != otherProject.Worktree && p.getRelativeRoot() == otherProject.getRelativeRoot()
}

// ListSiblingRoots returns the path of project in each other worktree of its repository. It does not check that an app
// exists there.
func ListSiblingRoots(project Project) []string {
	_, roots := ListOtherWorktrees(project)
	for i, root := range roots {
		roots[i] = filepath.Join(root, project.getRelativeRoot())
	}
	return roots
}

// ListOtherWorktrees returns the roots of the other worktrees of the repository of project. mainCheckout is the first of
// them, or "" if project is in the main checkout or the repository is bare.
func ListOtherWorktrees(project Project) (mainCheckout string, roots []string) {
	var dirScanner scanner
	for _, worktree := range dirScanner.listWorktrees(dirScanner.findCheckout(project.Root)) {
		if worktree.root == project.Worktree {
			continue
		}
		roots = append(roots, worktree.root)
		if !worktree.isLinked() {
			mainCheckout = worktree.root
		}
	}
	return mainCheckout, roots
}

// Err returns the error, such as an invalid config, with which calls on the project fail.
func (p Project) Err() error { return p.err }

// NewOtherWorktreeFinder returns a function that maps a real path to the other worktree of the project's repository
// that contains it, or to "".
func (p Project) NewOtherWorktreeFinder() func(path string) string {
	var dirScanner scanner
	worktrees := dirScanner.listWorktrees(dirScanner.findCheckout(p.Root))
	return func(path string) string {
		innermostRoot := ""
		for _, worktree := range worktrees {
			if IsWithin(path, worktree.root) && len(worktree.root) > len(innermostRoot) {
				innermostRoot = worktree.root
			}
		}
		if innermostRoot == p.Worktree {
			return ""
		}
		return innermostRoot
	}
}

// ListRootAndAncestors returns the project root, followed by each of its ancestors up to the worktree root.
func (p Project) ListRootAndAncestors() []string {
	directories := []string{p.Root}
	for directory := p.Root; directory != p.Worktree && directory != filepath.Dir(directory); {
		directory = filepath.Dir(directory)
		directories = append(directories, directory)
	}
	return directories
}

// getRelativeRoot returns the project root relative to its worktree.
func (p Project) getRelativeRoot() string { return getRelativePath(p.Worktree, p.Root) }

// IsWithin reports whether path is dir or a descendant of it. Both must be clean paths.
func IsWithin(path, dir string) bool {
	suffix, ok := strings.CutPrefix(path, dir)
	return ok && (suffix == "" || suffix[0] == filepath.Separator || strings.HasSuffix(dir, string(filepath.Separator)))
}

// getRelativePath returns path relative to its ancestor dir, with forward slashes. For dir itself it returns "".
func getRelativePath(dir, path string) string {
	return strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(path, dir)), "/")
}
