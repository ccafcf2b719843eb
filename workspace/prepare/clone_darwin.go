package prepare

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func cloneFile(_, _ *os.File) error { return errors.ErrUnsupported }

// cloneTree clones a directory with one system call, which APFS supports. A failed call creates nothing.
func cloneTree(source, destination string) bool {
	return unix.Clonefile(source, destination, unix.CLONE_NOFOLLOW) == nil
}
