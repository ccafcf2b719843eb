package api

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"rnws/locks"
	"rnws/workspace"
)

// The supervisor runs from a copy of the binary, bin/BUILD_ID/rnws in the state directory, because the original may be
// in a worktree's node_modules or in npx's cache, which can be deleted at any time.
const executablesDirectory = "bin"

func getCopyPath(home workspace.Home, buildID string) string {
	name := "rnws"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(home.Path(executablesDirectory), buildID, name)
}

// listCopies returns the build IDs of the complete copies, oldest first.
func listCopies(home workspace.Home) (buildIDs []string) {
	entries, _ := os.ReadDir(home.Path(executablesDirectory)) // the directory does not exist before the first start
	for _, entry := range entries {
		if locks.FileExists(getCopyPath(home, entry.Name())) {
			buildIDs = append(buildIDs, entry.Name())
		}
	}
	return buildIDs
}

// prepareExecutable returns the path from which to start the supervisor, normally a copy of this binary. If another
// copy has more migrations, it returns that one, because this binary cannot open the stores that it has migrated.
func prepareExecutable(home workspace.Home) (string, error) {
	buildIDs := listCopies(home)
	newestBuildID := slices.Max(append([]string{""}, buildIDs...))
	if getMigrationPrefix(newestBuildID) > getMigrationPrefix(GetBuildID()) {
		return getCopyPath(home, newestBuildID), nil
	}
	if slices.Contains(buildIDs, GetBuildID()) {
		return getCopyPath(home, GetBuildID()), nil
	}
	executablePath, err := os.Executable()
	if err != nil {
		return "", err
	}
	currentBuildID := readBuildID() // differs from GetBuildID if the executable has been replaced or deleted
	if currentBuildID == "" && newestBuildID != "" {
		return getCopyPath(home, newestBuildID), nil
	}
	copyPath := getCopyPath(home, currentBuildID)
	if currentBuildID == "" || !slices.Contains(buildIDs, currentBuildID) && copyExecutable(executablePath, copyPath) != nil {
		return executablePath, nil // on a full disk, `rnws down` and `rnws gc` must still work
	}
	return copyPath, nil
}

func getMigrationPrefix(buildID string) string {
	prefix, _, _ := strings.Cut(buildID, "-")
	return prefix
}

// copyExecutable copies sourcePath atomically. It preserves the modification time, which is part of the build ID.
func copyExecutable(sourcePath, copyPath string) error {
	source, err := os.Open(sourcePath)
	if err != nil {
		return err
	}
	defer source.Close()
	sourceInfo, err := source.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(copyPath), 0o700); err != nil {
		return err
	}
	temporaryFile, err := os.CreateTemp(filepath.Dir(copyPath), "copy-*")
	if err != nil {
		return err
	}
	defer os.Remove(temporaryFile.Name())
	_, err = io.Copy(temporaryFile, source)
	err = errors.Join(err, temporaryFile.Chmod(0o700), temporaryFile.Sync(), temporaryFile.Close())
	if err == nil {
		err = os.Chtimes(temporaryFile.Name(), sourceInfo.ModTime(), sourceInfo.ModTime())
	}
	if err != nil {
		return err
	}
	return os.Rename(temporaryFile.Name(), copyPath)
}

// RemoveOlderCopies deletes the copies of binaries that are older than this one.
func RemoveOlderCopies(home workspace.Home) {
	entries, _ := os.ReadDir(home.Path(executablesDirectory)) // missing if the copy failed
	for _, entry := range entries {
		if entry.Name() < GetBuildID() {
			_ = os.RemoveAll(filepath.Dir(getCopyPath(home, entry.Name()))) // Windows refuses while the file runs; the next supervisor retries
		}
	}
}
