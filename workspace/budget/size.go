package budget

import (
	"io/fs"
	"path/filepath"
	"time"
)

// PathSize describes a file, or a directory and its contents.
type PathSize struct {
	FileBytes int64     // the sum of the regular files' lengths
	DiskBytes int64     // the allocated space, which is less for a sparse file and more for many small ones
	ModTime   time.Time // the latest modification
}

// MeasurePath does not follow symlinks. A missing path has the zero PathSize.
func MeasurePath(path string) (size PathSize) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err != nil {
			return nil // the file was deleted during the walk
		}
		if info.Mode().IsRegular() {
			size.FileBytes += info.Size()
		}
		size.DiskBytes += getDiskBytes(info)
		if info.ModTime().After(size.ModTime) {
			size.ModTime = info.ModTime()
		}
		return nil
	})
	return size
}
