// Package gitbase resolves the base commit that a worktree is compared with, and checks it out apart from the user's
// worktrees.
package gitbase

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"

	"rnws/internal/apierror"
	"rnws/internal/envlist"
)

// ErrGit reports a git command that could not start or that failed.
var ErrGit = apierror.Define("GIT_FAILED", "git is not installed, or a git command failed.", "install git, or fix the cause in the message")

// repositoryVariables select a repository, a worktree or an index. git sets them for hooks, which may call rnws.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_NAMESPACE",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
}

// Repository runs git in a directory.
type Repository struct {
	Directory string
	Environ   []string // the caller's environment, whose PATH must contain git

	indexFile string // if set, replaces the repository's index
}

// RunGit runs git with args and returns its standard output. git does not prompt, and does not refresh the index.
func (r Repository) RunGit(ctx context.Context, args ...string) (string, error) {
	return r.runWithInput(ctx, nil, args...)
}

// FilterIgnored returns those of paths that are ignored and not tracked. They need not exist, and a directory ends with
// a slash.
func (r Repository) FilterIgnored(ctx context.Context, paths []string) ([]string, error) {
	output, err := r.runWithInput(ctx, strings.NewReader(strings.Join(paths, "\x00")), "check-ignore", "-z", "--stdin")
	return SplitPaths(output), err
}

// SplitPaths splits the output of a git command that ran with -z.
func SplitPaths(output string) []string {
	return strings.FieldsFunc(output, func(character rune) bool { return character == 0 })
}

func (r Repository) runWithInput(ctx context.Context, input io.Reader, args ...string) (string, error) {
	program := envlist.LookPath(r.Environ, "git")
	if program == "" {
		return "", ErrGit.New("git is not on the PATH").WithNext("install git")
	}
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = r.Directory
	command.Env = append(RemoveRepositoryVariables(r.Environ), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	if r.indexFile != "" {
		command.Env = append(command.Env, "GIT_INDEX_FILE="+r.indexFile)
	}
	command.Stdin = input
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case args[0] == "check-ignore" && command.ProcessState.ExitCode() == 1: // no path is ignored
	case err != nil:
		return "", ErrGit.New("git failed in %s: %.500s", r.Directory, cmp.Or(strings.TrimSpace(stderr.String()), err.Error())).WithNext("git status")
	}
	return string(output), nil
}

// RemoveRepositoryVariables returns a copy of environ in which git finds its repository from the working directory.
func RemoveRepositoryVariables(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		return slices.ContainsFunc(repositoryVariables, func(name string) bool { return envlist.HasKey(entry, name) })
	})
}

// readValue returns the trimmed output of git, or "" if git fails.
func (r Repository) readValue(ctx context.Context, args ...string) string {
	output, _ := r.RunGit(ctx, args...) // these queries report a missing value by failing
	return strings.TrimSpace(output)
}
