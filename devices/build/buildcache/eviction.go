package buildcache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"rnws/devices/internal/artifact"
	"rnws/locks"
	"rnws/workspace/budget"
)

const bytesPerMegabyte = 1_000_000

// Removal is a directory that Trim removed, or would remove.
type Removal struct {
	Description string
	Path        string
	Bytes       int64
}

func (c *Cache) getMaxBytes() (int64, error) {
	config, err := c.home.LoadMachineConfig()
	return int64(config.BuildCache.MaxMegabytes) * bytesPerMegabyte, err
}

func (c *Cache) isPinned(directory string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pinCounts[directory] > 0
}

// evictDirectory removes an entry's directory, or returns budget.ErrInUse.
func (c *Cache) evictDirectory(directory string) error {
	c.mu.Lock()
	err := budget.ErrInUse
	if c.pinCounts[directory] == 0 {
		err = locks.RemoveFile(filepath.Join(directory, recordFile))
	}
	c.mu.Unlock()
	if errors.Is(err, budget.ErrInUse) {
		return err
	}
	return os.RemoveAll(directory)
}

func (e Entry) formatDescription() string {
	return fmt.Sprintf("the %s build of %s", e.Target.Platform, e.BuiltBy)
}

// ListEntries returns the stored builds, for the size limit of the state directory.
func (c *Cache) ListEntries() (entries []budget.Entry) {
	for _, entry := range c.readEntries() {
		entries = append(entries, budget.Entry{
			Path: entry.directory, Description: entry.formatDescription(), LastUseTime: entry.lastUseTime,
			Evict: func(context.Context) error { return c.evictDirectory(entry.directory) },
		})
	}
	return entries
}

// Trim removes incomplete entries, then the least recently used builds until the cache is within its size limit. It
// skips the builds that are in use. With isDryRun, it only lists them.
func (c *Cache) Trim(isDryRun bool) (removals []Removal, err error) {
	maxBytes, err := c.getMaxBytes()
	if err != nil {
		return nil, err
	}
	var errs []error
	applyRemoval := func(removal Removal) (isRemoved bool) {
		if c.isPinned(removal.Path) {
			return false
		}
		if !isDryRun {
			if err := c.evictDirectory(removal.Path); err != nil {
				if !errors.Is(err, budget.ErrInUse) {
					errs = append(errs, err)
				}
				return false
			}
		}
		removals = append(removals, removal)
		return true
	}
	var entries []Entry
	var totalBytes int64
	for _, directory := range c.listDirectories() {
		isBeingWritten := c.isPinned(directory) // checked before the read, since a store unpins after its last write
		if entry, err := readEntry(directory); err == nil {
			entries = append(entries, entry)
			totalBytes += entry.Bytes
		} else if !isBeingWritten {
			_, size, _ := artifact.Hash(directory) // the size is only reported
			applyRemoval(Removal{Description: "an incomplete build", Path: directory, Bytes: size})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return a.lastUseTime.Compare(b.lastUseTime) })
	for _, entry := range entries {
		if totalBytes > maxBytes && applyRemoval(Removal{Description: entry.formatDescription(), Path: entry.directory, Bytes: entry.Bytes}) {
			totalBytes -= entry.Bytes
		}
	}
	if !isDryRun {
		errs = append(errs, c.removeOldInstallations())
	}
	return removals, errors.Join(errs...)
}
