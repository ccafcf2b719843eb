package prepare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"rnws/locks"
	"rnws/workspace"
)

const (
	stagingName = "preparing"
	modulesName = "node_modules"
)

// A stagingArea is a directory in which copies are built before they are renamed to their final paths. It is inside
// the install root, and so on the same file system. Its journal lists the node_modules directories that are incomplete
// as a set, which the next user of the area removes.
type stagingArea struct {
	installRoot    string
	permittedModes fs.FileMode // the permission bits that the umask leaves
}

func (s stagingArea) getPath(names ...string) string {
	return filepath.Join(append([]string{s.installRoot, ".rnws", stagingName}, names...)...)
}

func (s stagingArea) getJournalPath() string { return s.getPath("journal.json") }

// useStagingArea calls action with an empty staging area, while it has the lock of the project's install root.
func (r Request) useStagingArea(ctx context.Context, action func(stagingArea) error) error {
	staging := stagingArea{installRoot: r.getInstallRoot()}
	lock, err := AcquireLock(ctx, GetLockPath(r.Home.Path("projects"), staging.installRoot))
	if err != nil {
		return err
	}
	defer lock.Unlock() //nolint:errcheck // the OS releases the lock when the supervisor exits

	if err := staging.recoverFromKill(r.Project.PackageManager); err != nil {
		return err
	}
	err = os.MkdirAll(staging.getPath(), 0o777)
	if err == nil {
		err = os.WriteFile(staging.getPath(".gitignore"), []byte("*\n"), 0o600)
	}
	if info, statErr := os.Stat(staging.getPath()); err == nil && statErr == nil {
		staging.permittedModes = info.Mode().Perm()
	}
	if err == nil {
		err = action(staging)
	}
	return cmp.Or(err, staging.rollBack())
}

// RollBack removes what an interrupted Run has left in the install root of project, unless a Run is in progress.
func RollBack(home workspace.Home, project workspace.Project) error {
	staging := stagingArea{installRoot: Request{Project: project}.getInstallRoot()}
	if !entryExists(staging.getPath()) {
		return nil
	}
	lock, err := locks.TryLock(GetLockPath(home.Path("projects"), staging.installRoot))
	if errors.Is(err, locks.ErrLocked) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(staging.recoverFromKill(project.PackageManager), lock.Unlock())
}

// beginChange records that directories, which are relative to the install root and do not exist, are being created.
func (s stagingArea) beginChange(directories []string) error {
	return locks.WriteRecord(s.getJournalPath(), directories)
}

// commitChange records that the directories of beginChange are complete.
func (s stagingArea) commitChange() error { return locks.RemoveFile(s.getJournalPath()) }

// undoChange removes the directories of an uncommitted change.
func (s stagingArea) undoChange() error {
	directories, err := locks.ReadRecord[[]string](s.getJournalPath())
	if err != nil {
		return s.commitChange() // there is no change, or the journal does not identify it
	}
	for _, directory := range slices.Backward(directories) {
		path := filepath.Join(s.installRoot, directory)
		parent, err := workspace.ResolvePath(filepath.Dir(path))
		if err != nil || filepath.Base(path) != modulesName || !workspace.IsWithin(parent, s.installRoot) {
			continue
		}
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return s.commitChange()
}

// recoverFromKill is rollBack for an area that an earlier process has left. It retains an install that is complete by
// now, because the package manager outlived that process or the user has run it since.
func (s stagingArea) recoverFromKill(manager workspace.PackageManager) error {
	if entryExists(s.getJournalPath()) && isInstallComplete(manager, s.installRoot) {
		if err := s.commitChange(); err != nil {
			return err
		}
	}
	return s.rollBack()
}

func isInstallComplete(manager workspace.PackageManager, installRoot string) bool {
	expected, err := readLockfile(manager, installRoot)
	if err == nil {
		_, err = expected.verifyInstall(installRoot)
	}
	// Bun writes no state file, but links the programs after the packages.
	return err == nil && (manager != workspace.Bun || entryExists(filepath.Join(installRoot, modulesName, ".bin")))
}

// rollBack undoes an uncommitted change, and removes the staging area.
func (s stagingArea) rollBack() error {
	if err := s.undoChange(); err != nil {
		return err
	}
	if err := os.RemoveAll(s.getPath()); err != nil {
		return err
	}
	if info, err := os.Lstat(filepath.Dir(s.getPath())); err == nil && info.IsDir() {
		_ = os.Remove(filepath.Dir(s.getPath())) // fails unless .rnws is empty
	}
	return nil
}

// publishDirectories moves staged directories to directories, which are relative to the install root, all or none.
func (s stagingArea) publishDirectories(directories []string, getStagedPath func(index int) string) error {
	for _, directory := range directories {
		path := filepath.Join(s.installRoot, directory)
		if hasEntries(path) {
			return fmt.Errorf("%s was created during the copy", path)
		}
		_ = os.Remove(path) // an empty directory counts as missing
	}
	err := s.beginChange(directories)
	for index := 0; err == nil && index < len(directories); index++ {
		err = os.Rename(getStagedPath(index), filepath.Join(s.installRoot, directories[index]))
	}
	if err != nil {
		return errors.Join(err, s.undoChange())
	}
	return s.commitChange()
}

// publishPath moves the staged file or directory to path. It returns fs.ErrExist if path exists.
func publishPath(stagedPath, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if info, err := os.Lstat(stagedPath); err == nil && info.Mode().IsRegular() {
		// Unlike a rename, a hard link never replaces a file. Some file systems do not support it.
		if err := os.Link(stagedPath, path); err == nil || errors.Is(err, fs.ErrExist) {
			return cmp.Or(err, os.Remove(stagedPath))
		}
	}
	if entryExists(path) {
		return fs.ErrExist
	}
	return os.Rename(stagedPath, path)
}

// entryExists reports whether path exists, also as a dangling link.
func entryExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
