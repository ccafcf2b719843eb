package freshness

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"rnws/lifecycle/metro"
)

// snapshotSource is the part of metro.Client that describes served code.
type snapshotSource interface {
	FetchSnapshot(ctx context.Context, id string) (metro.Snapshot, error)
	FetchContextHash(ctx context.Context, name string) (string, error)
}

// servedCode describes the code that a Metro with rnws's preload has served to one bundle run. With it, freshness is a
// comparison of hashes and does not depend on timing.
type servedCode struct {
	bundleCount    int               // the number of the report's SnapshotIDs that have been fetched
	hashes         map[string]string // the source hashes in the fetched bundles, by module name
	metroStartTime time.Time
}

// fetchSnapshots adds the bundles that the app has run since the last call.
func (c *servedCode) fetchSnapshots(ctx context.Context, source snapshotSource, snapshotIDs []string) error {
	for ; c.bundleCount < len(snapshotIDs); c.bundleCount++ {
		snapshot, err := source.FetchSnapshot(ctx, snapshotIDs[c.bundleCount])
		if errors.Is(err, metro.ErrNotServed) {
			continue // Metro has restarted, so the bundle's files are compared by time
		} else if err != nil {
			return err
		}
		if c.hashes == nil {
			c.hashes = map[string]string{}
			c.metroStartTime = time.UnixMilli(snapshot.MetroStartMilliseconds)
		}
		for name, hash := range snapshot.Hashes {
			if c.hashes[name] == "" { // a lazy chunk does not replace a module that the app already has
				c.hashes[name] = hash
			}
		}
	}
	return nil
}

// getHash returns the hash of the source that the app has for a module, or "" if that is unknown.
func (c *servedCode) getHash(report refreshReport, name string) string {
	if hash := report.PushedHashes[name]; hash != nil {
		return *hash
	}
	return c.hashes[name]
}

// diskHash is a file's hash in Metro's format.
type diskHash struct {
	value   string
	version uint64 // the file's state when value was computed
}

// matchesHash reports whether the file on disk has servedHash. Call it after readFromDisk.
func (f *sourceFile) matchesHash(ctx context.Context, source snapshotSource, servedHash string, metroStartTime time.Time) (bool, error) {
	if f.isLibrary() && f.changeTime.Before(metroStartTime) {
		return true, nil // avoids reading thousands of files for each bundle run
	}
	version := f.checksum
	if f.isDirectory {
		version += uint64(f.modTime.UnixNano()) // any file may be a member, not only a script
	}
	if f.diskHash.value == "" || f.diskHash.version != version {
		value, err := f.computeHash(ctx, source)
		if err != nil {
			return false, err
		}
		f.diskHash = diskHash{value, version}
	}
	return f.diskHash.value == servedHash, nil
}

// computeHash returns "" for an unreadable file, which matches no served hash.
func (f *sourceFile) computeHash(ctx context.Context, source snapshotSource) (string, error) {
	if f.isDirectory {
		hash, err := source.FetchContextHash(ctx, f.name)
		if errors.Is(err, metro.ErrNotServed) {
			return "", nil
		}
		return hash, err
	}
	content, err := os.Open(f.path)
	if err != nil {
		return "", nil //nolint:nilerr // as documented
	}
	defer content.Close()
	hash := sha1.New()
	_, _ = io.Copy(hash, content) // a partial read produces a different hash
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// envFiles are the files from which Expo reads EXPO_PUBLIC_ variables in development, through a require.context on the
// project's root.
var envFiles = []string{".env", ".env.development", ".env.local", ".env.development.local"}

// checksumEnvFiles returns a checksum that changes with any of envFiles in directory, and their latest modification
// time.
func checksumEnvFiles(directory string) (checksum uint64, modTime time.Time) {
	for _, name := range envFiles {
		if info, err := os.Stat(filepath.Join(directory, name)); err == nil {
			checksum += checksumBytes(fmt.Append(nil, name, info.Size(), info.ModTime().UnixNano()))
			if info.ModTime().After(modTime) {
				modTime = info.ModTime()
			}
		}
	}
	return checksum, modTime
}
