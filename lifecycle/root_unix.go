//go:build unix

package lifecycle

import (
	"fmt"
	"os"
	"syscall"
)

// getDirectoryID returns the device and inode of the directory at path, or "" if it cannot be read. The inode cannot
// be reused while it is the working directory of the start command.
func getDirectoryID(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprintf("%d:%d", stat.Dev, stat.Ino)
}
