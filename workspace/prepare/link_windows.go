package prepare

import (
	"cmp"
	"io/fs"
	"os"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"
)

const noPollFlag = 0

// isLink also accepts a junction, which package os reports as irregular.
func isLink(mode fs.FileMode) bool { return mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 }

// createLink creates a link of the same kind as source at path, with the content linkTarget. Package managers link
// directories with junctions, which need no privilege.
func createLink(source, linkTarget, path string) error {
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	widePath, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return createSymbolicLink(source, linkTarget, widePath)
	}
	if err := os.Mkdir(path, 0o777); err != nil {
		return err
	}
	handle, err := windows.CreateFile(widePath, windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_OPEN_REPARSE_POINT|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: err}
	}
	reparseData := winio.EncodeReparsePoint(&winio.ReparsePoint{Target: linkTarget, IsMountPoint: true})
	var returnedBytes uint32
	err = windows.DeviceIoControl(handle, windows.FSCTL_SET_REPARSE_POINT, &reparseData[0], uint32(len(reparseData)), nil, 0, &returnedBytes, nil)
	return cmp.Or(err, windows.CloseHandle(handle))
}

// createSymbolicLink takes the kind of link from source. os.Symlink would inspect linkTarget, which may not exist yet.
func createSymbolicLink(source, linkTarget string, path *uint16) error {
	const allowUnprivilegedCreate = 0x2
	flags := uint32(allowUnprivilegedCreate)
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		flags |= windows.SYMBOLIC_LINK_FLAG_DIRECTORY
	}
	wideTarget, err := windows.UTF16PtrFromString(linkTarget)
	if err != nil {
		return err
	}
	return windows.CreateSymbolicLink(path, wideTarget, flags)
}
