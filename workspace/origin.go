package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/shirou/gopsutil/v3/disk"

	"rnws/locks"
)

// Origin identifies the project to which a state directory belongs. It remains after the project is deleted.
type Origin struct {
	Name string `json:"name"`
	Root string `json:"root"`
	Disk Disk   `json:"disk"`
}

// Disk is a mounted file system.
type Disk struct {
	Mount  string `json:"mount"`
	Type   string `json:"type"`
	Device string `json:"device"`
}

// NewOrigin returns the Origin of the existing directory root.
func NewOrigin(name, root string) Origin { return Origin{Name: name, Root: root, Disk: findDisk(root)} }

func getOriginPath(dir string) string { return filepath.Join(dir, "origin.json") }

// RecordOrigin writes the Origin of project to dir. If the project root is inaccessible, it retains the existing
// record.
func RecordOrigin(dir string, project Project) error {
	origin := Origin{Name: project.FullName(), Root: project.Root}
	storedOrigin, readErr := ReadOrigin(dir)
	if _, err := os.Stat(project.Root); err == nil {
		origin.Disk = findDisk(project.Root)
	} else if readErr == nil {
		return nil
	}
	if origin == storedOrigin {
		return nil
	}
	return locks.WriteRecord(getOriginPath(dir), origin)
}

// ReadOrigin reads the Origin of the state directory dir.
func ReadOrigin(dir string) (Origin, error) { return locks.ReadRecord[Origin](getOriginPath(dir)) }

// IsDeleted reports whether the project root is missing from a file system that is still mounted. It returns an error
// if that cannot be determined.
func (o Origin) IsDeleted() (bool, error) {
	if _, err := os.Stat(o.Root); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if o.Disk == (Disk{}) {
		return false, fmt.Errorf("the project directory %s is missing, and its disk was not recorded", o.Root)
	}
	if findDisk(o.Root) != o.Disk {
		return false, fmt.Errorf("its disk is not mounted at %s", o.Disk.Mount)
	}
	return true, nil
}

// findDisk returns the file system that contains path, which need not exist.
func findDisk(path string) Disk {
	var match Disk
	mounts, _ := disk.Partitions(true) // on error, the result is the zero Disk
	for _, mount := range mounts {
		if IsWithin(path, mount.Mountpoint) && len(mount.Mountpoint) >= len(match.Mount) {
			match = Disk{mount.Mountpoint, mount.Fstype, mount.Device}
		}
	}
	if match.Mount == "/" { // always mounted, but its device name can change between boots
		return Disk{Mount: "/"}
	}
	return match
}

// RemoveState removes the project state directory dir. The origin file is removed last, so that a partly removed
// directory can still be identified.
func RemoveState(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if path != getOriginPath(dir) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}
