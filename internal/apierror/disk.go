package apierror

import (
	"slices"
	"strings"
)

// DiskFull is the code of a write that failed for lack of disk space.
var DiskFull = Define("DISK_FULL", "A file or a store could not be written, because the disk is full.", "free disk space, for example with rnws gc, and try again")

// isDiskFull matches the error text, because SQLite and atomic writes do not wrap the system error.
func isDiskFull(err error) bool {
	text := strings.ToLower(err.Error())
	return slices.ContainsFunc([]string{
		"no space left on device", "quota exceeded", "not enough space on the disk", "database or disk is full",
		"disk i/o error (4874)", // SQLITE_IOERR_SHMSIZE: the WAL index cannot grow
	}, func(phrase string) bool { return strings.Contains(text, phrase) })
}
