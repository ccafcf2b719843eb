package harness

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"rnws/locks"
)

// getCacheDirectory returns the parent of all directories that persist between test runs.
func getCacheDirectory() string {
	userCacheDirectory, err := os.UserCacheDir()
	if err != nil {
		panic(err)
	}
	return filepath.Join(userCacheDirectory, "rnws-tests")
}

// hashFiles returns a cache key for the contents of the named files in dir. A missing file counts as empty.
func hashFiles(dir string, names ...string) (string, error) {
	hash := sha256.New()
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		fmt.Fprintf(hash, "%s %d\n%s", name, len(content), content)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil)), nil
}

// lockDirectory locks and returns the first unused directory named prefix-N. The paths are stable because
// a bare app's transform cache entries depend on the project's absolute path.
//
// A test run that is killed releases its lock but leaves Metro running. rnws would adopt that Metro
// as an external one, so a directory is skipped for as long as a process uses it.
func lockDirectory(prefix string) (string, *locks.Lock, error) {
	for index := 0; ; index++ {
		directory := filepath.Join(getCacheDirectory(), prefix+"-"+strconv.Itoa(index))
		if err := os.MkdirAll(directory, 0o700); err != nil {
			return "", nil, err
		}
		lock, err := locks.TryLock(filepath.Join(directory, "lock"))
		if errors.Is(err, locks.ErrLocked) {
			continue
		}
		if err != nil || waitUntilUnused(directory) {
			return directory, lock, err
		}
		if err := lock.Unlock(); err != nil {
			return "", nil, err
		}
	}
}

// waitUntilUnused reports whether directory is unused after a grace period, in which
// the worker processes of the previous test's Metro can exit.
func waitUntilUnused(directory string) bool {
	const gracePeriod, pollInterval = time.Second, 50 * time.Millisecond
	deadline := time.Now().Add(gracePeriod)
	for isUsedByProcess(directory) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pollInterval)
	}
	return true
}

// isUsedByProcess reports whether the working directory or the command line of any process refers to a path in directory.
func isUsedByProcess(directory string) bool {
	prefix := directory + string(filepath.Separator)
	processes, _ := process.Processes()
	return slices.ContainsFunc(processes, func(p *process.Process) bool {
		// Both calls fail for a process that has exited or belongs to another user.
		workingDirectory, _ := p.Cwd()
		commandLine, _ := p.Cmdline()
		return strings.HasPrefix(workingDirectory, prefix) || strings.Contains(commandLine, prefix)
	})
}
