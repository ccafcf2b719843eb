package verify

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"rnws/lifecycle/metro"
	"rnws/observe/coverage"
	"rnws/observe/flow"
	"rnws/workspace/gitbase"
)

// selector determines which flows a change can affect.
type selector struct {
	analyzer
	files []analyzedFile // the change
	// localFiles caches worktree.listLocalFiles, by commit.
	localFiles map[string][]changedFile
}

// explainRun returns why candidate must run, or "" if record shows that it cannot be affected: it executed no changed
// code, and nothing that it executed has been edited since.
func (s *selector) explainRun(ctx context.Context, candidate flow.Candidate, record flowRecord) (string, error) {
	switch {
	case record.FlowHash == "":
		return "it has no record on " + s.platform, nil
	case candidate.Flow == nil || record.FlowHash != candidate.Hash():
		return "it has changed since its record", nil
	case len(candidate.ParameterValues) > 0:
		return "it has parameters, which records do not store", nil
	case record.Problem != "":
		return record.Problem, nil
	}
	for _, file := range s.files {
		if reason := s.explainChangeEffect(file, record); reason != "" {
			return reason, nil
		}
	}
	editedFiles, err := s.listEditsSince(ctx, record)
	if err != nil {
		return "its record cannot be compared with the worktree: " + err.Error(), context.Cause(ctx)
	}
	for _, file := range editedFiles {
		if reason, err := s.explainEditEffect(ctx, file, record); reason != "" || err != nil {
			return reason, err
		}
	}
	return "", nil
}

// explainChangeEffect returns how the recorded run depends on the difference between file and the base, or "".
func (s *selector) explainChangeEffect(file analyzedFile, record flowRecord) string {
	switch {
	case file.isUnrelated:
		return ""
	case file.unknownReason != "" || !s.modules[file.name] && file.ignoreReason == "":
		return file.name + " has changed, and its effect cannot be recorded"
	case len(file.changed) == 0 || !slices.Contains(record.LoadedModules, file.name):
		return ""
	case record.Functions[file.name] == nil:
		return "it loads " + file.name
	}
	keys := file.outline.ListKeys()
	for _, index := range file.changed {
		if record.Functions[file.name][keys[index]] != "" {
			return fmt.Sprintf("it executes %s in %s", file.outline[index].Name, file.name)
		}
	}
	return ""
}

// listEditsSince returns the files whose content is not that of the recorded run. Their kind is relative to that run.
func (s *selector) listEditsSince(ctx context.Context, record flowRecord) (editedFiles []changedFile, err error) {
	files, isCached := s.localFiles[record.Commit]
	if !isCached {
		if files, err = s.listLocalFiles(ctx, record.Commit); err != nil {
			return nil, err
		}
		s.localFiles[record.Commit] = files
	}
	filesByPath := map[string]changedFile{}
	for _, file := range files {
		filesByPath[file.path] = file
	}
	for path, recordedHash := range record.LocalHashes {
		file := s.describeFile(path, gitbase.Modified)
		if recordedHash == "" {
			file.kind = gitbase.Added
		}
		filesByPath[path] = file
		if file.hash == recordedHash && !file.isDirectory {
			delete(filesByPath, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(filesByPath)) {
		editedFiles = append(editedFiles, filesByPath[path])
	}
	return editedFiles, nil
}

// explainEditEffect returns how the recorded run depends on a later edit of file, or "".
func (s *selector) explainEditEffect(ctx context.Context, file changedFile, record flowRecord) (string, error) {
	reason := file.name + " has changed since its record"
	switch {
	case s.describeUnrelated(file) != "" && !slices.Contains(record.LoadedModules, file.name):
		return "", nil
	case file.kind != gitbase.Modified || file.hash == "":
		return file.name + " was added or deleted since its record, which can change routes and imports", nil
	case !s.modules[file.name] || !metro.HasSourceExtension(file.name) || s.getCategory(file) != "":
		return reason, nil
	case !slices.Contains(record.LoadedModules, file.name):
		return "", nil
	case record.Functions[file.name] == nil:
		return reason, nil
	}
	outline, _, err := s.readOutline(ctx, file)
	if err != nil || !containsFunctions(outline, record.Functions[file.name]) {
		return reason, err
	}
	return "", nil
}

// containsFunctions reports whether outline has each of fingerprints at its key.
func containsFunctions(outline coverage.Outline, fingerprints map[string]string) bool {
	matchCount := 0
	for index, key := range outline.ListKeys() {
		if fingerprints[key] == outline[index].Fingerprint {
			matchCount++
		}
	}
	return matchCount == len(fingerprints)
}
