//go:build unix

package prepare

import (
	"io/fs"
	"os"
	"syscall"
)

// noPollFlag has no effect on a regular file, and saves the system calls with which package os would set and clear it.
const noPollFlag = syscall.O_NONBLOCK

func isLink(mode fs.FileMode) bool { return mode&fs.ModeSymlink != 0 }

// createLink creates a link at path with the content linkTarget.
func createLink(_, linkTarget, path string) error { return os.Symlink(linkTarget, path) }
