package tail

import (
	"os"

	"golang.org/x/sys/unix"
)

// punchHole deallocates complete blocks of file, which then read as zeros.
func punchHole(file *os.File, offset, length int64) error {
	return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, length)
}
