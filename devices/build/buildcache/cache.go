// Package buildcache stores the native builds of all projects and worktrees, and records which build each device has.
//
// Only the supervisor uses the cache's directory, so its locks are in memory and end with the supervisor.
package buildcache

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"rnws/devices"
	"rnws/devices/internal/artifact"
	"rnws/locks"
	"rnws/workspace"
)

const (
	// recordFile is written last and removed first, so a directory without it is not an entry. Its mtime is the time of
	// the entry's last use.
	recordFile   = "entry.json"
	appDirectory = "app"
)

// Cache is the machine's build cache.
type Cache struct {
	home workspace.Home

	mu        sync.Mutex               // guards the maps, and the removal of entries' records
	pinCounts map[string]int           // by an entry's directory, which is not evicted while it is pinned
	keyLocks  map[string]*keyLockState // by Key.Hash

	installationsMu sync.Mutex // serializes writes of Installation records
}

// Entry is a stored build.
type Entry struct {
	Provenance
	AppID     string    `json:"appId,omitempty"` // empty if the build did not report it
	FileName  string    `json:"fileName"`
	Digest    string    `json:"digest"`
	Bytes     int64     `json:"bytes"`
	BuiltBy   string    `json:"builtBy"` // the full name of the project that built it
	BuildTime time.Time `json:"buildTime"`

	directory   string
	lastUseTime time.Time
}

// Path returns the path of the APK or app bundle, which exists while the entry is pinned.
func (e Entry) Path() string { return filepath.Join(e.directory, appDirectory, e.FileName) }

func (e Entry) matchesKey(key Key) bool { return e.Target == key.Target && e.HasSource(key.Source) }

// New returns the cache in the state directory home.
func New(home workspace.Home) *Cache {
	return &Cache{home: home, pinCounts: map[string]int{}, keyLocks: map[string]*keyLockState{}}
}

// Dir returns the directory that contains the builds.
func (c *Cache) Dir() string { return c.home.Path("builds") }

func (c *Cache) listDirectories() (directories []string) {
	children, _ := os.ReadDir(c.Dir()) // the directory does not exist until the first build
	for _, child := range children {
		directories = append(directories, filepath.Join(c.Dir(), child.Name()))
	}
	return directories
}

func readEntry(directory string) (Entry, error) {
	path := filepath.Join(directory, recordFile)
	entry, err := locks.ReadRecord[Entry](path)
	info, statErr := os.Stat(path)
	if err := cmp.Or(err, statErr); err != nil {
		return Entry{}, err
	}
	entry.directory = directory
	entry.lastUseTime = info.ModTime()
	return entry, nil
}

// readEntries returns the valid entries, newest build first.
func (c *Cache) readEntries() (entries []Entry) {
	for _, directory := range c.listDirectories() {
		if entry, err := readEntry(directory); err == nil {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return b.BuildTime.Compare(a.BuildTime) })
	return entries
}

// HasProject reports whether any build for platform of the project named projectName is stored.
func (c *Cache) HasProject(projectName string, platform devices.Platform) bool {
	return slices.ContainsFunc(c.readEntries(), func(entry Entry) bool {
		return entry.Project == projectName && entry.Target.Platform == platform
	})
}

// Contains reports whether a build for key is stored. It does not verify the build's file.
func (c *Cache) Contains(key Key) bool {
	return slices.ContainsFunc(c.readEntries(), func(entry Entry) bool { return entry.matchesKey(key) })
}

// pinDirectory prevents the eviction of directory until unpin is called.
func (c *Cache) pinDirectory(directory string) (unpin func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pinCounts[directory]++
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pinCounts[directory]--; c.pinCounts[directory] == 0 {
			delete(c.pinCounts, directory)
		}
	})
}

// Find returns the newest intact build for key, which is pinned until unpin is called. unpin is nil on a miss.
func (c *Cache) Find(key Key) (entry Entry, unpin func()) {
	for _, entry := range c.readEntries() {
		if !entry.matchesKey(key) {
			continue
		}
		unpin := c.pinDirectory(entry.directory)
		now := time.Now()
		// Chtimes fails if an eviction began before the pin.
		if os.Chtimes(filepath.Join(entry.directory, recordFile), now, now) == nil {
			if digest, _, err := artifact.Hash(entry.Path()); err == nil && digest == entry.Digest {
				return entry, unpin
			}
		}
		unpin()
		_ = c.evictDirectory(entry.directory) // if it stays, the next lookup rejects it again
	}
	return Entry{}, nil
}

// ListChanges names the inputs in which key differs from the most similar stored build of the project named
// projectName. It returns nil if there is none.
func (c *Cache) ListChanges(projectName string, key Key) (names []string) {
	for _, entry := range c.readEntries() {
		if entry.Project == projectName && entry.Target.Platform == key.Target.Platform {
			if changes := entry.listChanges(key); names == nil || len(changes) < len(names) {
				names = changes
			}
		}
	}
	return names
}

// Store copies the app at path into the cache, and removes the builds that it replaces or that exceed the size limit.
// It fills in the fields of entry that describe the file. The result is pinned until unpin is called.
func (c *Cache) Store(entry Entry, path string) (stored Entry, unpin func(), err error) {
	maxBytes, err := c.getMaxBytes()
	if err != nil {
		return Entry{}, nil, err
	}
	if entry.Digest, entry.Bytes, err = artifact.Hash(path); err != nil {
		return Entry{}, nil, err
	}
	if entry.Bytes > maxBytes {
		return Entry{}, nil, fmt.Errorf("it is larger than buildCache.maxMegabytes, which is %d", maxBytes/bytesPerMegabyte)
	}
	key := Key{Source: entry.Sources[0], Target: entry.Target}
	entry.directory = filepath.Join(c.Dir(), key.ShortHash()+"-"+rand.Text()[:6])
	entry.FileName = filepath.Base(path)
	entry.BuildTime = time.Now()
	unpin = c.pinDirectory(entry.directory)
	if err := writeEntry(entry, path); err != nil {
		unpin()
		return Entry{}, nil, errors.Join(err, os.RemoveAll(entry.directory))
	}
	for _, other := range c.readEntries() {
		if other.matchesKey(key) {
			_ = c.evictDirectory(other.directory) // a build that is in use stays, but Find prefers the newer one
		}
	}
	_, _ = c.Trim(false) // gc reports what cannot be removed
	return entry, unpin, nil
}

func writeEntry(entry Entry, sourcePath string) error {
	if err := os.MkdirAll(filepath.Dir(entry.Path()), 0o700); err != nil {
		return err
	}
	if err := artifact.Copy(sourcePath, entry.Path()); err != nil {
		return err
	}
	return locks.WriteRecord(filepath.Join(entry.directory, recordFile), entry)
}

type keyLockState struct {
	owner    string
	released chan struct{}
}

// LockKey acquires the build lock of key for owner. Before each wait, it calls onWait with the current owner.
func (c *Cache) LockKey(ctx context.Context, key Key, owner string, onWait func(owner string)) (unlock func(), err error) {
	hash := key.Hash()
	for {
		c.mu.Lock()
		state, isLocked := c.keyLocks[hash]
		if !isLocked {
			state = &keyLockState{owner: owner, released: make(chan struct{})}
			c.keyLocks[hash] = state
		}
		c.mu.Unlock()
		if !isLocked {
			return sync.OnceFunc(func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				delete(c.keyLocks, hash)
				close(state.released)
			}), nil
		}
		onWait(state.owner)
		select {
		case <-state.released:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
