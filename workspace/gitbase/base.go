package gitbase

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"

	"rnws/internal/apierror"
)

// ErrNoBase reports that --base, or its default, does not resolve to a commit.
var ErrNoBase = apierror.Define("BASE_NOT_FOUND", "The base is not a commit: there is no repository, no commit, no such ref or no merge base.", "pass an existing ref with --base")

// mergeBaseSuffix selects the merge base of a ref and HEAD, as in `git diff main...`.
const mergeBaseSuffix = "..."

// Base is the commit that a worktree is compared with.
type Base struct {
	Commit      string `json:"commit"`      // the full object name, which is safe as an argument of git
	Description string `json:"description"` // the caller's ref, or "merge base with BRANCH"
}

// String returns the abbreviated commit and the description.
func (b Base) String() string { return fmt.Sprintf("%.8s (%s)", b.Commit, b.Description) }

// ResolveBase returns the commit that ref names. For "REF..." it returns the merge base of REF and HEAD, and for an
// empty ref the merge base of the default branch and HEAD.
func (r Repository) ResolveBase(ctx context.Context, ref string) (Base, error) {
	const maxRefBytes = 1024
	if strings.HasPrefix(ref, "-") || len(ref) > maxRefBytes || strings.ContainsFunc(ref, unicode.IsControl) {
		return Base{}, apierror.InvalidInput.New("base %.80q is not a git ref", ref).WithNext("pass a branch, a tag or a commit, for example: --base main")
	}
	if _, err := r.RunGit(ctx, "rev-parse", "--git-dir"); err != nil {
		if !strings.Contains(err.Error(), "not a git repository") {
			return Base{}, err
		}
		return Base{}, ErrNoBase.New("%s is not in a git repository", r.Directory).WithNext("git init, and commit the code to compare with")
	}
	base, err := r.findBase(ctx, ref)
	return base, cmp.Or(context.Cause(ctx), err)
}

func (r Repository) findBase(ctx context.Context, ref string) (Base, error) {
	if r.findCommit(ctx, "HEAD") == "" {
		return Base{}, ErrNoBase.New("the branch of %s has no commit yet", r.Directory).WithNext("commit the code to compare with")
	}
	if ref == "" {
		name, commits := r.findDefaultBranch(ctx)
		if len(commits) == 0 {
			return Base{}, r.newMissingCommitError(ctx, "the repository has no default branch: neither origin/HEAD, main nor master exists")
		}
		return r.findMergeBase(ctx, name, commits)
	}
	name, isMergeBase := strings.CutSuffix(ref, mergeBaseSuffix)
	commit := r.findCommit(ctx, name)
	switch {
	case commit == "":
		return Base{}, r.newMissingCommitError(ctx, fmt.Sprintf("base %q is not a branch, a tag or a commit of this repository", name))
	case isMergeBase:
		return r.findMergeBase(ctx, name, []string{commit})
	default:
		return Base{Commit: commit, Description: ref}, nil
	}
}

// findCommit returns the object name of the commit that ref names, or "".
func (r Repository) findCommit(ctx context.Context, ref string) string {
	commit := r.readValue(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if strings.Trim(commit, "0123456789abcdef") != "" { // git accepts ^REF, and prints ^COMMIT
		return ""
	}
	return commit
}

// findDefaultBranch returns the default branch's name, and its local and remote commits. Either may be ahead.
func (r Repository) findDefaultBranch(ctx context.Context) (name string, commits []string) {
	const remotePrefix = "refs/remotes/origin/"
	remoteDefault := strings.TrimPrefix(r.readValue(ctx, "symbolic-ref", "--quiet", remotePrefix+"HEAD"), remotePrefix)
	for _, name := range []string{remoteDefault, "main", "master", r.readValue(ctx, "config", "init.defaultBranch")} {
		if name == "" {
			continue
		}
		for _, prefix := range []string{"refs/heads/", remotePrefix} {
			commit := r.findCommit(ctx, prefix+name)
			if commit != "" {
				commits = append(commits, commit)
			}
		}
		if len(commits) > 0 {
			return name, commits
		}
	}
	return "", nil
}

// findMergeBase returns the newest commit that HEAD has in common with any of commits.
func (r Repository) findMergeBase(ctx context.Context, name string, commits []string) (Base, error) {
	commit := r.readValue(ctx, append([]string{"merge-base", "HEAD"}, commits...)...)
	if commit == "" {
		return Base{}, r.newMissingCommitError(ctx, "HEAD has no commit in common with "+name)
	}
	return Base{Commit: commit, Description: "merge base with " + name}, nil
}

func (r Repository) newMissingCommitError(ctx context.Context, message string) error {
	if r.readValue(ctx, "rev-parse", "--is-shallow-repository") == "true" {
		return ErrNoBase.New("%s; this is a shallow clone, which lacks the older commits", message).
			WithNext("git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'; in CI, check out with fetch-depth: 0")
	}
	return ErrNoBase.New("%s", message).WithNext("pass --base with a ref that git branch --all lists, after git fetch if necessary")
}
