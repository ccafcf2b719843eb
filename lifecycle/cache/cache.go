// Package cache seeds a new worktree's Metro cache from the caches of the same app in other worktrees, if that cannot
// change Metro's output.
//
// Prepare hashes the project's files before Metro starts. The modules in hook/ hash the evaluated Babel and Metro
// config inside Metro's process. Seed copies a sibling's entries if both sets of hashes are equal.
package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rnws/internal/textfmt"
	"rnws/locks"
	"rnws/workspace"
)

// StartInfo describes the Metro start for which a cache is prepared.
type StartInfo struct {
	Project    workspace.Project
	Environ    []string
	ResetCache bool                     // Metro starts with --reset-cache
	SeedRoots  []string                 // roots of the same app outside the worktrees of its repository
	GetTempDir func(root string) string // this function returns the TMPDIR, which contains the cache, of the project at root
}

// A Seeder seeds the cache of one Metro start.
type Seeder struct {
	start    StartInfo
	tempDir  string
	metadata cacheMetadata
	siblings []workspace.Project // the same app in other worktrees; empty if the cache has entries
	err      error               // why the cache cannot be seeded from any sibling
}

// GetEntriesDir returns the directory of the transform cache's entries in a Metro's TMPDIR.
func GetEntriesDir(tempDir string) string { return filepath.Join(tempDir, "metro-cache") }

// Prepare writes the cache's metadata and installs the hook. Call it before Metro is spawned.
func Prepare(start StartInfo) *Seeder {
	seeder := &Seeder{start: start, tempDir: start.GetTempDir(start.Project.Root)}
	if workspace.IsEnabled(start.Project.Config.Prepare.MetroCache) && !hasEntries(seeder.tempDir) {
		seeder.siblings = findSiblings(start.Project, start.SeedRoots)
	}
	seeder.err = seeder.writeMetadata()
	if seeder.err == nil && len(seeder.siblings) > 0 {
		seeder.err = os.MkdirAll(getWorkletsDir(seeder.tempDir), 0o700)
	}
	return seeder
}

func findSiblings(project workspace.Project, seedRoots []string) (siblings []workspace.Project) {
	for _, root := range slices.Concat(seedRoots, workspace.ListSiblingRoots(project)) {
		sibling, _ := workspace.Load(root) // an error in its rnws config does not affect its cache
		if project.IsSameApp(sibling) || sibling.Root == root && slices.Contains(seedRoots, root) {
			siblings = append(siblings, sibling)
		}
	}
	return siblings
}

// writeMetadata records the inputs of this start and replaces the hook. It returns an error if the cache must not be
// seeded.
func (s *Seeder) writeMetadata() error {
	previousMetadata, previousErr := readMetadata(s.tempDir)
	// Remove the previous start's evaluation and worklet entries, which are not valid for this start.
	if err := errors.Join(os.RemoveAll(getHookDir(s.tempDir)), os.RemoveAll(getWorkletsDir(s.tempDir))); err != nil {
		return err
	}

	now := time.Now()
	s.metadata = cacheMetadata{StartTime: now, ValidSince: now, WasReset: previousMetadata.WasReset || s.start.ResetCache}
	configInputs, inputsErr := readInputs(s.start.Project)
	if inputsErr == nil {
		s.metadata.FileDigests = configInputs.digests
		s.metadata.EnvironmentDigest = configInputs.hashEnvironment(s.start.Environ)
		s.metadata.LastModified = configInputs.lastModified
	}
	if previousErr == nil && s.metadata.findDifference(previousMetadata) == "" && s.metadata.LastModified.Equal(previousMetadata.LastModified) && !s.start.ResetCache {
		s.metadata.ValidSince = previousMetadata.ValidSince
		s.metadata.EvaluationDigests = previousMetadata.EvaluationDigests
	}
	if err := locks.WriteRecord(getMetadataPath(s.tempDir), s.metadata); err != nil {
		return err
	}
	if err := cmp.Or(writeHook(s.tempDir, s.start.Project.Worktree), inputsErr); err != nil {
		return err
	}
	if s.metadata.WasReset {
		return errors.New("this project was started with --reset-cache")
	}
	return nil
}

// Seed fills an empty cache from the siblings whose inputs are equal. Call it once Metro is ready.
// It returns nil if the cache had entries, or if the app is in no other worktree.
func (s *Seeder) Seed(ctx context.Context) *Result {
	if len(s.siblings) == 0 {
		return nil
	}
	result, err := s.copyEntries(ctx)
	if err != nil {
		return &Result{Reason: err.Error()}
	}
	return result
}

func (s *Seeder) copyEntries(ctx context.Context) (*Result, error) {
	if s.err != nil {
		return nil, s.err
	}
	currentEvaluation, err := waitForEvaluation(ctx, s.tempDir)
	if err != nil {
		return nil, err
	}
	seeds, err := s.selectSeeds(currentEvaluation)
	if err != nil {
		return nil, err
	}
	result := &Result{Seeded: true}
	for _, seed := range seeds {
		result.Sources = append(result.Sources, seed.project.FullName())
	}
	if result.EntryCount, err = copySeedEntries(ctx, s.tempDir, seeds); err != nil {
		return nil, fmt.Errorf("the copy failed after %s: %w", textfmt.FormatAgreement(result.EntryCount, "entry", "entries"), err)
	}
	if result.EntryCount == 0 {
		return nil, fmt.Errorf("%s has no reusable entries that were built with its current config; `rnws restart --reset-cache` in that worktree rebuilds the entries",
			strings.Join(result.Sources, ", "))
	}
	return result, nil
}

// selectSeeds returns the siblings whose entries are valid here. If there is none, the error lists the reason for each sibling.
func (s *Seeder) selectSeeds(currentEvaluation evaluation) ([]seed, error) {
	const maxReasons = 3
	var seeds []seed
	var reasons []string
	for _, sibling := range s.siblings {
		tempDir := s.start.GetTempDir(sibling.Root)
		if !hasEntries(tempDir) {
			continue
		}
		if validSince, err := s.checkSibling(sibling, tempDir, currentEvaluation); err != nil {
			reasons = append(reasons, fmt.Sprintf("%s is not a seed, because %v", sibling.FullName(), err))
		} else {
			seeds = append(seeds, seed{sibling, tempDir, validSince, s.start.Project.Worktree})
		}
	}
	switch {
	case len(seeds) > 0:
		return seeds, nil
	case len(reasons) == 0:
		return nil, errors.New("no other worktree has a cache of this app yet")
	case len(reasons) > maxReasons:
		reasons = append(slices.Clip(reasons[:maxReasons]), fmt.Sprintf("and %d more", len(reasons)-maxReasons))
	}
	return nil, errors.New(strings.Join(reasons, "; "))
}

// checkSibling returns the time from which the sibling's entries were built with this start's inputs.
func (s *Seeder) checkSibling(sibling workspace.Project, tempDir string, currentEvaluation evaluation) (time.Time, error) {
	currentInputs, err := readInputs(sibling)
	if err != nil {
		return time.Time{}, err
	}
	storedMetadata, err := readMetadata(tempDir)
	if err != nil {
		return time.Time{}, err
	}
	name := cmp.Or(s.metadata.findDifference(storedMetadata), findDifferentKey(currentEvaluation.Digests, storedMetadata.EvaluationDigests))
	if name != "" {
		return time.Time{}, fmt.Errorf("it ran with a different %s", name)
	}
	if !maps.Equal(currentInputs.digests, storedMetadata.FileDigests) || !currentInputs.lastModified.Equal(storedMetadata.LastModified) {
		return time.Time{}, errConfigChanged
	}
	return storedMetadata.ValidSince, nil
}
