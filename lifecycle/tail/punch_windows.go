package tail

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// punchHole deallocates complete blocks of file, which then read as zeros.
func punchHole(file *os.File, offset, length int64) error {
	handle := windows.Handle(file.Fd())
	var bytesReturned uint32
	if err := windows.DeviceIoControl(handle, windows.FSCTL_SET_SPARSE, nil, 0, nil, 0, &bytesReturned, nil); err != nil {
		return err
	}
	byteRange := [2]int64{offset, offset + length}
	return windows.DeviceIoControl(handle, windows.FSCTL_SET_ZERO_DATA, (*byte)(unsafe.Pointer(&byteRange)), uint32(unsafe.Sizeof(byteRange)), nil, 0, &bytesReturned, nil)
}
