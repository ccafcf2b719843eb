package prepare

import (
	"os"

	"golang.org/x/sys/unix"
)

// cloneFile shares the blocks of source with destination, which btrfs, XFS and ZFS support.
func cloneFile(source, destination *os.File) error {
	return unix.IoctlFileClone(int(destination.Fd()), int(source.Fd()))
}

func cloneTree(_, _ string) bool { return false }
