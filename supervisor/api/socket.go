package api

import (
	"fmt"
	"os"
	"path/filepath"

	"rnws/workspace"
)

// PrepareSocketPath returns the socket path of the supervisor of home. It creates the parent directory if needed, and
// restricts it to the current user.
func PrepareSocketPath(home workspace.Home) (string, error) {
	if err := createPrivateDir(string(home)); err != nil {
		return "", err
	}
	// Different paths to one home share one lock file, so they must also share one socket.
	dir, err := workspace.ResolvePath(string(home))
	if err != nil {
		return "", err
	}
	const maxPathLength = 100 // macOS allows 103 bytes
	path := filepath.Join(dir, "supervisor.sock")
	if len(path) <= maxPathLength {
		return path, nil
	}
	return filepath.Join(getFallbackSocketDir(), workspace.ShortHash(dir)+".sock"), createPrivateDir(getFallbackSocketDir())
}

func createPrivateDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := restrictToCurrentUser(dir); err != nil {
		return fmt.Errorf("cannot restrict %s to the current user: %w", dir, err)
	}
	return nil
}
