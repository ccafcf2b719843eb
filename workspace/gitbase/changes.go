package gitbase

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// ChangeKind is how a path differs from a commit.
type ChangeKind int

// Values of ChangeKind.
const (
	Modified ChangeKind = iota + 1
	Added
	Deleted
)

// regularFileMode is the prefix of the modes of files, as opposed to symbolic links and submodules.
const regularFileMode = "100"

// ListChanges returns the paths at which the worktree differs from commit, including untracked files that are not
// ignored. A renamed file is Deleted and Added. r.Directory must be the root of the worktree.
func (r Repository) ListChanges(ctx context.Context, commit string) (map[string]ChangeKind, error) {
	changes, err := r.listTrackedChanges(ctx, commit)
	if err != nil {
		return nil, err
	}
	untrackedOutput, err := r.RunGit(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	for _, path := range SplitPaths(untrackedOutput) {
		switch {
		case strings.HasSuffix(path, "/"): // another repository or worktree
		case changes[path] == Deleted: // removed from the index only
			changes[path] = Modified
		default:
			changes[path] = Added
		}
	}
	return changes, nil
}

// listTrackedChanges avoids `git diff`, which locks and rewrites the user's index. diff-index also lists the files whose
// timestamps alone differ from the index, so their content is compared here.
func (r Repository) listTrackedChanges(ctx context.Context, commit string) (map[string]ChangeKind, error) {
	output, err := r.RunGit(ctx, "diff-index", "--raw", "-z", "--no-renames", commit, "--")
	if err != nil {
		return nil, err
	}
	changes := map[string]ChangeKind{}
	var modifiedPaths, baseObjects []string
	for entry := range slices.Chunk(SplitPaths(output), 2) {
		var oldMode, newMode, oldObject, newObject, status string
		if _, err := fmt.Sscan(entry[0], &oldMode, &newMode, &oldObject, &newObject, &status); err != nil {
			return nil, ErrGit.New("cannot parse %.200q from git diff-index: %w", entry[0], err).WithNext("git status")
		}
		path := entry[len(entry)-1]
		changes[path] = cmp.Or(map[string]ChangeKind{"A": Added, "D": Deleted}[status], Modified)
		// hash-object reads one path per line, and unquotes it.
		if status == "M" && strings.HasPrefix(newMode, regularFileMode) && !strings.ContainsAny(path, "\r\n\"") {
			modifiedPaths = append(modifiedPaths, path)
			baseObjects = append(baseObjects, oldObject)
		}
	}
	if len(modifiedPaths) == 0 {
		return changes, nil
	}
	output, err = r.runWithInput(ctx, strings.NewReader(strings.Join(modifiedPaths, "\n")+"\n"), "hash-object", "--stdin-paths")
	for index, object := range strings.Fields(output) {
		if object == baseObjects[index] {
			delete(changes, modifiedPaths[index])
		}
	}
	return changes, err
}
