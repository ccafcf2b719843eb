package gc

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rnws/devices/build"
	"rnws/lifecycle"
	"rnws/lifecycle/cache"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/tail"
	"rnws/locks"
	"rnws/supervisor/project"
	"rnws/workspace"
	"rnws/workspace/budget"
)

// minArtifactAge protects an artifact that is being written, or whose path a caller has just received.
const minArtifactAge = time.Hour

// evictableState contains what the size limit may remove, in the order of eviction.
type evictableState struct {
	caches          []budget.Entry // data that rnws can rebuild
	builds          []budget.Entry // native builds and their intermediate files, which take longer to rebuild
	suspendedCaches []budget.Entry // Metro caches, without which a wake is slow
	deletedProjects []budget.Entry
	artifacts       []budget.Entry
}

func listEvictableState(registry *project.Registry) (state evictableState) {
	for _, dir := range registry.ListStateDirs() {
		origin, err := readValidOrigin(dir)
		if err != nil {
			continue
		}
		if entry, ok := newMetroCacheEntry(registry, origin, dir); ok && registry.GetMetroState(origin.Root) == lifecycle.StateSuspended {
			state.suspendedCaches = append(state.suspendedCaches, entry)
		} else if ok {
			state.caches = append(state.caches, entry)
		}
		if entry, ok := newDerivedDataEntry(registry.GetHome(), origin, dir); ok {
			state.builds = append(state.builds, entry)
		}
		isDeleted, err := origin.IsDeleted()
		if isDeleted {
			state.deletedProjects = append(state.deletedProjects, budget.Entry{
				Path: dir, Description: "the logs and artifacts of the deleted " + origin.Name, LastUseTime: getLastRunTime(dir),
				Evict: func(ctx context.Context) error { return registry.RemoveProject(ctx, origin.Root) },
			})
		} else if err == nil {
			state.artifacts = append(state.artifacts, listArtifactEntries(origin, project.GetArtifactDir(dir))...)
		}
	}
	state.caches = append(state.caches, registry.ListDiffEntries()...)
	state.builds = append(state.builds, registry.BuildCache.ListEntries()...)
	indexDir := registry.GetHome().GetScanIndexDir()
	if info, err := os.Stat(indexDir); err == nil {
		state.caches = append(state.caches, budget.Entry{
			Path: indexDir, Description: "the indexes of rnws ls", LastUseTime: info.ModTime(),
			Evict: func(context.Context) error { return os.RemoveAll(indexDir) },
		})
	}
	return state
}

// getLastRunTime returns when the Metro of the project state directory dir last started, printed a line or stopped.
func getLastRunTime(dir string) time.Time {
	return budget.MeasurePath(tail.GetPath(dir, "stdout")).ModTime
}

func getTrashDir(home workspace.Home) string { return home.Path("evicted") }

// moveAndRemove calls move to rename a directory, and then removes it. A program that starts at that moment therefore
// finds the directory either complete or missing.
func moveAndRemove(home workspace.Home, move func(destination string) error) error {
	trashDir := getTrashDir(home)
	if err := os.MkdirAll(trashDir, 0o700); err != nil {
		return err
	}
	return errors.Join(move(filepath.Join(trashDir, rand.Text())), os.RemoveAll(trashDir))
}

func newDerivedDataEntry(home workspace.Home, origin workspace.Origin, dir string) (budget.Entry, bool) {
	path := build.GetDerivedDataDir(dir)
	evictEntry := func(context.Context) error {
		return moveAndRemove(home, func(destination string) error { return build.MoveDerivedData(dir, destination) })
	}
	return budget.Entry{
		Path: path, Description: "the Xcode build files of " + origin.Name, ProjectRoot: origin.Root, LastUseTime: budget.MeasurePath(path).ModTime, Evict: evictEntry,
	}, locks.FileExists(path)
}

func newMetroCacheEntry(registry *project.Registry, origin workspace.Origin, dir string) (budget.Entry, bool) {
	cacheDir := cache.GetEntriesDir(launch.GetTempDir(dir))
	evictEntry := func(context.Context) error {
		return moveAndRemove(registry.GetHome(), func(destination string) error {
			if isMetroRunning(registry, origin.Root) {
				return budget.ErrInUse
			}
			return os.Rename(cacheDir, destination)
		})
	}
	entry := budget.Entry{Path: cacheDir, Description: "the Metro cache of " + origin.Name, ProjectRoot: origin.Root, LastUseTime: getLastRunTime(dir), Evict: evictEntry}
	return entry, locks.FileExists(cacheDir) && !isMetroRunning(registry, origin.Root)
}

func isMetroRunning(registry *project.Registry, root string) bool {
	_, hasRecord := lifecycle.ReadRecordedRoot(registry.GetHome().ProjectDir(root))
	return hasRecord || !slices.Contains([]lifecycle.State{lifecycle.StateStopped, lifecycle.StateCrashed, lifecycle.StateSuspended}, registry.GetMetroState(root))
}

func listArtifactEntries(origin workspace.Origin, dir string) (entries []budget.Entry) {
	artifacts, _ := os.ReadDir(dir) // the directory does not exist until the first artifact
	for _, artifact := range artifacts {
		path := filepath.Join(dir, artifact.Name())
		modTime := budget.MeasurePath(path).ModTime
		if time.Since(modTime) >= minArtifactAge {
			entries = append(entries, budget.Entry{
				Path: path, Description: "the artifact " + artifact.Name(), ProjectRoot: origin.Root, LastUseTime: modTime,
				Evict: func(context.Context) error { return os.RemoveAll(path) },
			})
		}
	}
	return entries
}
