package workspace

import (
	"os"
	"time"
)

// fileVersion is the state of a file or directory just before it was read.
type fileVersion struct {
	path     string
	ownerDir string // the directory whose scan read the file; empty if it affects all directories
	state    fileState
}

// fileState is the zero value for a file that does not exist.
type fileState struct {
	modifiedNanos int64
	size          int64
	mode          os.FileMode
}

func readFileState(path string) fileState {
	info, err := os.Stat(path)
	if err != nil {
		return fileState{}
	}
	return fileState{info.ModTime().UnixNano(), info.Size(), info.Mode()}
}

// isStable reports whether any later write must change the mtime. Timestamps have a limited resolution, and a second
// write within the same tick is undetectable.
func (s fileState) isStable(now time.Time) bool {
	resolution := 50 * time.Millisecond
	if s.modifiedNanos%int64(time.Second) == 0 {
		resolution = 2 * time.Second
	}
	return now.Sub(time.Unix(0, s.modifiedNanos)).Abs() > resolution
}

func areUnchanged(versions []fileVersion) bool {
	for _, version := range versions {
		if readFileState(version.path) != version.state {
			return false
		}
	}
	return true
}

// scanner performs one search of the file system. If tracksVersions is set, it records the version of every file that
// the result depends on.
type scanner struct {
	tracksVersions      bool
	skipsOtherWorktrees bool   // skip the other worktrees of the starting repository
	indexDir            string // the directory of the scan indexes; empty to use none
	versions            []fileVersion
	hasUnstableFile     bool // some file was modified too recently for its version to be reliable

	worktreesByRepo map[string][]checkout // keyed by common git directory
}

func (s *scanner) trackFile(ownerDir, path string) {
	if s.tracksVersions {
		s.statAndTrack(ownerDir, path)
	}
}

func (s *scanner) statAndTrack(ownerDir, path string) fileState {
	now := time.Now()
	state := readFileState(path)
	if s.tracksVersions {
		s.versions = append(s.versions, fileVersion{path, ownerDir, state})
		s.hasUnstableFile = s.hasUnstableFile || !state.isStable(now)
	}
	return state
}

func (s *scanner) fileExists(ownerDir, path string) bool {
	return s.statAndTrack(ownerDir, path) != fileState{}
}
