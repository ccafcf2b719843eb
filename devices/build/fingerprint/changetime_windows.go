package fingerprint

import (
	"io/fs"
	"syscall"
)

// getChangeNanos returns the creation time, which distinguishes a reinstalled file that has the same size and mtime.
func getChangeNanos(info fs.FileInfo) int64 {
	return info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()
}
