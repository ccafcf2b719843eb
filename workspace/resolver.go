package workspace

import (
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	maxCacheEntries = 128

	// nameCacheTTL is how long a project that was selected by directory may keep its cached name after an app with the
	// same name appears in the worktree.
	nameCacheTTL = time.Second
)

// Resolver resolves project selectors. It caches each result for as long as the files that it depends on are
// unchanged. It is safe for concurrent use.
type Resolver struct {
	mu    sync.Mutex
	cache map[query]cacheEntry
}

type cacheEntry struct {
	project        Project
	selectionFiles []fileVersion // files that can change the selected project or its fields
	nameFiles      []fileVersion // files that can only introduce a duplicate name
	nameCheckTime  time.Time
}

// NewResolver returns a Resolver with an empty cache.
func NewResolver() *Resolver { return &Resolver{cache: map[query]cacheEntry{}} }

// Resolve returns the project that selector refers to for a caller in dir. selector is NAME, NAME@WORKTREE or a path.
// An empty selector refers to the project that contains dir, or else the only project in its worktree.
func (r *Resolver) Resolve(dir, selector string) (Project, error) {
	parsedQuery, err := parseQuery(dir, selector)
	if err != nil {
		return Project{}, err
	}
	r.mu.Lock()
	entry, isCached := r.cache[parsedQuery]
	r.mu.Unlock()

	now := time.Now()
	if isCached && areUnchanged(entry.selectionFiles) {
		if now.Sub(entry.nameCheckTime) < nameCacheTTL {
			return entry.project.clone(), nil
		}
		if areUnchanged(entry.nameFiles) {
			entry.nameCheckTime = now
			r.storeEntry(parsedQuery, entry)
			return entry.project.clone(), nil
		}
	}

	dirScanner := scanner{tracksVersions: true}
	project, err := dirScanner.selectProject(parsedQuery)
	if err != nil {
		return Project{}, err
	}
	if !dirScanner.hasUnstableFile {
		r.storeEntry(parsedQuery, newCacheEntry(parsedQuery, project.clone(), dirScanner.versions, now))
	}
	return project, nil
}

func newCacheEntry(parsedQuery query, project Project, versions []fileVersion, now time.Time) cacheEntry {
	entry := cacheEntry{project: project, nameCheckTime: now}
	isSelectedByDirectory := parsedQuery.name == "" && IsWithin(parsedQuery.dir, project.Root)
	visitedVersions := map[fileVersion]bool{}
	for _, version := range versions {
		switch {
		case visitedVersions[version]:
		case isSelectedByDirectory && version.ownerDir != "" && !IsWithin(parsedQuery.dir, version.ownerDir):
			entry.nameFiles = append(entry.nameFiles, version)
		default:
			entry.selectionFiles = append(entry.selectionFiles, version)
		}
		visitedVersions[version] = true
	}
	return entry
}

func (r *Resolver) storeEntry(parsedQuery query, entry cacheEntry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.cache) >= maxCacheEntries {
		clear(r.cache)
	}
	r.cache[parsedQuery] = entry
}

// clone returns a copy that callers can modify without affecting the cache.
func (p Project) clone() Project {
	p.Config.Env = maps.Clone(p.Config.Env)
	p.Config.WatchFolders = slices.Clone(p.Config.WatchFolders)
	return p
}
