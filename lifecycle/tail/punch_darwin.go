package tail

import (
	"os"

	"golang.org/x/sys/unix"
)

// punchHole deallocates complete blocks of file, which then read as zeros. The argument of F_PUNCHHOLE has the same
// layout as the start of an fstore_t.
func punchHole(file *os.File, offset, length int64) error {
	return unix.FcntlFstore(file.Fd(), unix.F_PUNCHHOLE, &unix.Fstore_t{Offset: offset, Length: length})
}
