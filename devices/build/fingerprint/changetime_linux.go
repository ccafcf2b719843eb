package fingerprint

import (
	"io/fs"
	"syscall"
)

// getChangeNanos returns the time of the last inode change, which a program cannot set.
func getChangeNanos(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctim.Nano() }
