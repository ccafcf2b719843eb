package gitbase

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rnws/locks"
)

// isolationArgs disable the user's settings that would run a program, limit the checkout, or write to the user's
// repository.
var isolationArgs = []string{
	"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false",
	"-c", "index.sparse=false", "-c", "submodule.recurse=false",
}

// checkOut makes directory contain the files of commit and of its initialized submodules. Any other file is deleted,
// except in node_modules if retainsModules is set. r.Directory must be the root of a worktree.
//
// directory becomes a separate repository that borrows r's objects, so it is not one of r's worktrees, and r's refs,
// index and stash do not change. The caller must prevent concurrent calls for one directory.
func (r Repository) checkOut(ctx context.Context, commit, directory string, retainsModules bool) error {
	checkout := Repository{Directory: directory, Environ: r.Environ}
	if err := r.initializeCheckout(ctx, checkout); err != nil {
		return err
	}
	// The files are written by r, whose configuration has the filters and the remote of a partial clone.
	writer := r
	writer.indexFile = filepath.Join(directory, ".git", "index")
	if _, err := writer.RunGit(ctx, slices.Concat(isolationArgs, []string{"--work-tree", directory, "read-tree", "--reset", "-u", commit})...); err != nil {
		return err
	}
	cleanArgs := []string{"clean", "-ffdxq"}
	if retainsModules {
		cleanArgs = append(cleanArgs, "--exclude", "node_modules")
	}
	for _, args := range [][]string{{"update-ref", "--no-deref", "HEAD", commit}, cleanArgs} {
		// The explicit --git-dir prevents git from finding an enclosing repository.
		if _, err := checkout.RunGit(ctx, slices.Concat(isolationArgs, []string{"--git-dir", ".git"}, args)...); err != nil {
			return err
		}
	}
	return r.checkOutSubmodules(ctx, checkout, retainsModules)
}

// initializeCheckout creates the repository of checkout, and removes the lock files of an interrupted call.
func (r Repository) initializeCheckout(ctx context.Context, checkout Repository) error {
	output, err := r.RunGit(ctx, "rev-parse", "--show-object-format", "--git-common-dir")
	if err != nil {
		return err
	}
	objectFormat, commonDirectory, _ := strings.Cut(strings.TrimSuffix(output, "\n"), "\n")
	if !filepath.IsAbs(commonDirectory) {
		commonDirectory = filepath.Join(r.Directory, commonDirectory)
	}
	gitDirectory := filepath.Join(checkout.Directory, ".git")
	if err := os.MkdirAll(filepath.Join(gitDirectory, "info"), 0o700); err != nil {
		return err
	}
	for _, name := range []string{"index.lock", "HEAD.lock", "config.lock"} {
		if err := locks.RemoveFile(filepath.Join(gitDirectory, name)); err != nil {
			return err
		}
	}
	if _, err := checkout.RunGit(ctx, "init", "--quiet", "--template=", "--object-format="+objectFormat); err != nil {
		return err
	}
	for _, name := range []string{"shallow", filepath.Join("info", "exclude")} {
		if err := mirrorFile(filepath.Join(commonDirectory, name), filepath.Join(gitDirectory, name)); err != nil {
			return err
		}
	}
	alternate := filepath.ToSlash(filepath.Join(commonDirectory, "objects")) + "\n"
	return os.WriteFile(filepath.Join(gitDirectory, "objects", "info", "alternates"), []byte(alternate), 0o600)
}

// mirrorFile copies source to destination, or deletes destination if source does not exist.
func mirrorFile(source, destination string) error {
	content, err := os.ReadFile(source)
	if errors.Is(err, fs.ErrNotExist) {
		return locks.RemoveFile(destination)
	} else if err != nil {
		return err
	}
	return os.WriteFile(destination, content, 0o600)
}

// checkOutSubmodules checks out the submodules of checkout that are initialized in r.
func (r Repository) checkOutSubmodules(ctx context.Context, checkout Repository, retainsModules bool) error {
	const submoduleMode = "160000 "
	if !locks.FileExists(filepath.Join(checkout.Directory, ".gitmodules")) {
		return nil
	}
	output, err := checkout.RunGit(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for _, entry := range SplitPaths(output) {
		attributes, path, _ := strings.Cut(entry, "\t")
		submodule := Repository{Directory: filepath.Join(r.Directory, path), Environ: r.Environ}
		if !strings.HasPrefix(attributes, submoduleMode) || !locks.FileExists(filepath.Join(submodule.Directory, ".git")) {
			continue
		}
		if err := submodule.checkOut(ctx, strings.Fields(attributes)[1], filepath.Join(checkout.Directory, path), retainsModules); err != nil {
			return err
		}
	}
	return nil
}
