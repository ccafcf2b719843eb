package build

import (
	"errors"
	"os"
	"path/filepath"

	"rnws/devices"
	"rnws/locks"
	"rnws/workspace/budget"
)

func getPlatformDir(stateDir string, platform devices.Platform) string {
	return filepath.Join(stateDir, "build", string(platform))
}

func getLockPath(stateDir string, platform devices.Platform) string {
	return filepath.Join(getPlatformDir(stateDir, platform), "lock")
}

// GetDerivedDataDir returns the directory of Xcode's intermediate files for the bare app whose state is in stateDir.
func GetDerivedDataDir(stateDir string) string {
	return filepath.Join(getPlatformDir(stateDir, devices.IOS), "derived")
}

// MoveDerivedData renames GetDerivedDataDir to destination. It returns budget.ErrInUse during a build or its installation.
func MoveDerivedData(stateDir, destination string) error {
	lock, err := locks.TryLock(getLockPath(stateDir, devices.IOS))
	if errors.Is(err, locks.ErrLocked) {
		return budget.ErrInUse
	} else if err != nil {
		return err
	}
	return errors.Join(os.Rename(GetDerivedDataDir(stateDir), destination), lock.Unlock())
}
