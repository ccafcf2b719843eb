//go:build unix

package budget

import (
	"io/fs"
	"syscall"
)

func getDiskBytes(info fs.FileInfo) int64 {
	const blockBytes = 512 // the unit of st_blocks, whatever the file system's block size
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Blocks * blockBytes
	}
	return info.Size()
}
