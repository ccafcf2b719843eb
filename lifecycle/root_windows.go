package lifecycle

import (
	"fmt"
	"os"
	"syscall"
)

// getDirectoryID returns the identity of the directory at path, or "" if it cannot be read.
func getDirectoryID(path string) string {
	directory, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer directory.Close()
	var info syscall.ByHandleFileInformation
	if syscall.GetFileInformationByHandle(syscall.Handle(directory.Fd()), &info) != nil {
		return ""
	}
	return fmt.Sprintf("%d:%d:%d", info.VolumeSerialNumber, info.FileIndexHigh, info.FileIndexLow)
}
