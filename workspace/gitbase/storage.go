package gitbase

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rnws/workspace"
)

// Checkout is the directory in which rnws checks out the bases of one repository. All of its worktrees share it.
type Checkout string

func getCheckoutsDirectory(home workspace.Home) string { return home.Path("bases") }

// GetCheckout returns the checkout for the repository of project. It need not exist.
func GetCheckout(home workspace.Home, project workspace.Project) Checkout {
	mainCheckout, _ := workspace.ListOtherWorktrees(project)
	return Checkout(filepath.Join(getCheckoutsDirectory(home), workspace.BaseCheckoutPrefix+workspace.ShortHash(cmp.Or(mainCheckout, project.Worktree))))
}

// ListCheckouts returns the existing checkouts of all repositories.
func ListCheckouts(home workspace.Home) (checkouts []Checkout) {
	entries, _ := os.ReadDir(getCheckoutsDirectory(home)) // the directory does not exist until the first checkout
	for _, entry := range entries {
		if entry.IsDir() {
			checkouts = append(checkouts, Checkout(filepath.Join(getCheckoutsDirectory(home), entry.Name())))
		}
	}
	return checkouts
}

// GetLockPath returns the file that must be locked while the checkout is used or removed.
func (c Checkout) GetLockPath() string { return string(c) + workspace.BaseCheckoutLockSuffix }

// GetLastUseTime returns the time of the last Update.
func (c Checkout) GetLastUseTime() time.Time {
	info, err := os.Stat(string(c))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// getStampPath returns the file that contains the digest of the dependency files for which node_modules is complete.
func (c Checkout) getStampPath() string {
	return filepath.Join(string(c), ".git", "dependencies-digest")
}

// Update makes the checkout contain the files of commit, from the worktree at source.Directory. It retains node_modules
// only if that was complete for equal manifests, lockfiles and patches. Call markComplete once it is complete again.
func (c Checkout) Update(ctx context.Context, source Repository, commit string) (markComplete func() error, err error) {
	digest, err := source.hashDependencyFiles(ctx, commit)
	if err != nil {
		return nil, err
	}
	previousDigest, _ := os.ReadFile(c.getStampPath()) // a missing stamp matches no digest
	retainsModules := string(previousDigest) == digest
	if !retainsModules {
		if err := os.RemoveAll(c.getStampPath()); err != nil {
			return nil, err
		}
	}
	if err := source.checkOut(ctx, commit, string(c), retainsModules); err != nil {
		return nil, err
	}
	markComplete = func() error { return os.WriteFile(c.getStampPath(), []byte(digest), 0o600) }
	return markComplete, os.Chtimes(string(c), time.Now(), time.Now())
}

var dependencyFileNames = []string{
	"package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "pnpm-workspace.yaml", "bun.lock", "bun.lockb",
	"bunfig.toml", ".npmrc", ".yarnrc", ".yarnrc.yml",
}

// hashDependencyFiles returns a digest of the files of commit that determine node_modules.
func (r Repository) hashDependencyFiles(ctx context.Context, commit string) (string, error) {
	output, err := r.RunGit(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	var entries []string
	for _, entry := range SplitPaths(output) {
		_, file, _ := strings.Cut(entry, "\t")
		if slices.Contains(dependencyFileNames, path.Base(file)) || path.Ext(file) == ".patch" {
			entries = append(entries, entry)
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(entries, "\x00")))), err
}

// Contains reports whether the real path is in the checkout, which need not exist.
func (c Checkout) Contains(path string) bool {
	parent, err := workspace.ResolvePath(filepath.Dir(string(c)))
	return err == nil && workspace.IsWithin(path, filepath.Join(parent, filepath.Base(string(c))))
}

// Remove deletes the checkout. If it is interrupted, the next Update does not retain the remaining node_modules.
func (c Checkout) Remove() error {
	return cmp.Or(os.RemoveAll(c.getStampPath()), os.RemoveAll(string(c)))
}
