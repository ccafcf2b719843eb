package api

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"rnws/workspace/store"
)

// GetBuildID returns an ID that orders binaries: a newer binary's ID sorts later. All binaries use the same order, so
// an older one never replaces the supervisor of a newer one.
var GetBuildID = sync.OnceValue(readBuildID)

// releaseCommitTime is set by release builds, in Unix seconds.
var releaseCommitTime = ""

// readBuildID orders by migration count first, because a binary with fewer migrations cannot open the stores; then by
// commit time; then by the modification time of the executable. A release omits the modification time, so that its
// installs in several worktrees do not replace each other's supervisor. The result is empty if the executable has been
// deleted, or if another file has replaced a release.
func readBuildID() string {
	initialInfo, initialErr := getInitialExecutableInfo()
	fileInfo, err := statExecutable()
	if err != nil || initialErr != nil {
		return ""
	}
	if releaseCommitTime != "" && !fileInfo.ModTime().Equal(initialInfo.ModTime()) {
		return ""
	}
	if releaseCommitTime != "" {
		return fmt.Sprintf("%04d-%012s-%019d", store.CountMigrations(), releaseCommitTime, 0)
	}
	commitTime := fileInfo.ModTime()
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.time" {
				commitTime, _ = time.Parse(time.RFC3339, setting.Value) // the go command writes this format
			}
		}
	}
	return fmt.Sprintf("%04d-%012d-%019d", store.CountMigrations(), commitTime.Unix(), fileInfo.ModTime().UnixNano())
}

var getInitialExecutableInfo = sync.OnceValues(statExecutable)

func statExecutable() (os.FileInfo, error) {
	executablePath, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.Stat(executablePath)
}
