//go:build unix

package api

import (
	"errors"
	"os"
	"strconv"
	"syscall"
)

// getFallbackSocketDir ignores TMPDIR, which can differ between the processes of one user.
func getFallbackSocketDir() string { return "/tmp/rnws-" + strconv.Itoa(os.Getuid()) }

func restrictToCurrentUser(dir string) error {
	// Check the symlink as well as its target, because the owner of a symlink can redirect it later.
	var mode os.FileMode
	for _, stat := range []func(string) (os.FileInfo, error){os.Lstat, os.Stat} {
		info, err := stat(dir)
		if err != nil {
			return err
		}
		if unixStat, ok := info.Sys().(*syscall.Stat_t); !ok || int(unixStat.Uid) != os.Getuid() {
			return errors.New("the directory belongs to another user")
		}
		mode = info.Mode()
	}
	switch {
	case mode.Perm() == 0o700:
		return nil
	case mode&os.ModeSticky != 0:
		return errors.New("the directory is shared by all users (sticky bit)")
	default:
		return os.Chmod(dir, 0o700)
	}
}
