package cache

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"rnws/internal/panics"
	"rnws/workspace"
)

// maxSeedBytes bounds the time to copy from a very large cache. It is several times the size of the bundles of a very
// large app.
const maxSeedBytes = 512 << 20

// maxEntryBytes bounds the memory of a copy. It is several times the entry of the largest library.
const maxEntryBytes = 32 << 20

// seed is a sibling's cache.
type seed struct {
	project        workspace.Project
	tempDir        string
	validSince     time.Time
	targetWorktree string // the worktree being seeded
}

// selectSubdirectory returns the subdirectory of the new cache for an entry with content. isPortable is false if the
// entry may depend on inputs that are not in its cache key.
func (s seed) selectSubdirectory(content []byte) (subdirectory string, isPortable bool) {
	contains := func(substring string) bool { return bytes.Contains(content, []byte(substring)) }
	inlinesManifest := contains(`slug"`) || contains(`slug\`) // for example, expo-constants on the web
	// An image entry lists the scale variants in its directory, which only a lockfile guarantees to be equal.
	isProjectImage := contains("__packager_asset") && !contains("%2Fnode_modules%2F")
	// Sass inlines the files that a style sheet imports.
	isStyleSheet := contains("data-expo-css-hmr") || contains("skipCache")
	switch {
	case inlinesManifest || isStyleSheet || isProjectImage || contains(getLongestUnescapedPart(s.tempDir)):
		return "", false
	case contains(getLongestUnescapedPart(s.project.Worktree)):
		return filepath.Join(workletsSubdirectory, s.getRelocation().Subdirectory), s.mayBeRelocatable(content)
	}
	return "", true
}

// getLongestUnescapedPart returns the longest substring of path that JavaScript, JSON and URL escaping leave
// unchanged, and which therefore occurs in every encoding of path.
func getLongestUnescapedPart(path string) string {
	parts := strings.FieldsFunc(path, func(r rune) bool {
		return !strings.ContainsRune("/._-", r) && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
	return slices.MaxFunc(append(parts, ""), func(a, b string) int { return cmp.Compare(len(a), len(b)) })
}

type cacheEntry struct {
	fs.FileInfo
	name   string // the shard directory and the cache key
	source seed
}

// listNewestEntries returns the seeds' entries that were built with the recorded inputs, newest first, without
// duplicate keys, up to maxSeedBytes.
func listNewestEntries(seeds []seed) []cacheEntry {
	var entries []cacheEntry
	visitedNames := map[string]bool{}
	for _, source := range seeds {
		dir := os.DirFS(GetEntriesDir(source.tempDir))
		names, _ := fs.Glob(dir, "??/[0-9a-f]*") // excludes Metro's temporary files
		for _, name := range names {
			if visitedNames[name] {
				continue
			}
			if info, err := fs.Stat(dir, name); err == nil && info.Size() <= maxEntryBytes && !info.ModTime().Before(source.validSince) {
				visitedNames[name] = true
				entries = append(entries, cacheEntry{info, name, source})
			}
		}
	}
	slices.SortFunc(entries, func(a, b cacheEntry) int { return b.ModTime().Compare(a.ModTime()) })
	var totalBytes int64
	for i, entry := range entries {
		totalBytes += entry.Size()
		if totalBytes > maxSeedBytes {
			return entries[:i]
		}
	}
	return entries
}

// hasEntries reports whether the cache in tempDir has any entry.
func hasEntries(tempDir string) bool {
	dir := os.DirFS(GetEntriesDir(tempDir))
	shards, _ := fs.Glob(dir, "??") // the patterns are valid
	return slices.ContainsFunc(shards, func(shard string) bool {
		names, _ := fs.Glob(dir, shard+"/[0-9a-f]*")
		return len(names) > 0
	})
}

// copySeedEntries copies the seeds' entries into the cache in tempDir and returns their count. Hard links are unsafe:
// some versions of Metro write in place, which would modify the sibling's entry.
func copySeedEntries(ctx context.Context, tempDir string, seeds []seed) (int, error) {
	var copiedCount atomic.Int64
	var copyGroup errgroup.Group
	copyGroup.SetLimit(runtime.GOMAXPROCS(0))
	for _, entry := range listNewestEntries(seeds) {
		copyGroup.Go(panics.Wrap(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			content, err := os.ReadFile(filepath.Join(GetEntriesDir(entry.source.tempDir), entry.name))
			subdirectory, isPortable := entry.source.selectSubdirectory(content)
			if err != nil || !isPortable {
				return nil // the sibling may be clearing its cache
			}
			if err := writeEntry(filepath.Join(GetEntriesDir(tempDir), subdirectory, entry.name), content); err != nil {
				return err
			}
			copiedCount.Add(1)
			return nil
		}))
	}
	err := cmp.Or(copyGroup.Wait(), writeRelocations(tempDir, seeds))
	return int(copiedCount.Load()), err
}

// writeEntry writes atomically, because Metro is already reading the cache. It omits fsync, as Metro does.
func writeEntry(file string, content []byte) error {
	dir, name := filepath.Split(file)
	temporaryPath := filepath.Join(dir, ".seeding-"+name)
	if err := cmp.Or(os.MkdirAll(dir, 0o700), os.WriteFile(temporaryPath, content, 0o600)); err != nil {
		return err
	}
	return os.Rename(temporaryPath, file)
}
