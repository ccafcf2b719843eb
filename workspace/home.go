package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Home is the directory that contains all of rnws's state.
type Home string

// FindHome returns RNWS_HOME, or else the platform's per-user state directory. It does not create the directory.
func FindHome() (Home, error) {
	dir := os.Getenv("RNWS_HOME")
	if dir == "" {
		stateDir, err := getUserStateDir()
		if err != nil {
			return "", fmt.Errorf("cannot determine the state directory; set RNWS_HOME: %w", err)
		}
		dir = filepath.Join(stateDir, "rnws")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

func getUserStateDir() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // LocalAppData, which does not roam between machines
	case "darwin":
		return os.UserConfigDir()
	}
	dir := os.Getenv("XDG_STATE_HOME")
	if filepath.IsAbs(dir) {
		return dir, nil
	}
	dir, err := os.UserHomeDir()
	return filepath.Join(dir, ".local", "state"), err
}

// Path joins parts to the home directory.
func (h Home) Path(parts ...string) string {
	return filepath.Join(append([]string{string(h)}, parts...)...)
}

// ProjectDir returns the state directory of the project at root, which contains its store, Metro's output and cache,
// and its artifacts. The name is short because Unix socket paths under it have a length limit.
func (h Home) ProjectDir(root string) string { return h.Path("projects", ShortHash(root)) }

// GetSiblingDir returns the ProjectDir of the project at root, in the home that contains the project state directory
// dir.
func GetSiblingDir(dir, root string) string { return filepath.Join(filepath.Dir(dir), ShortHash(root)) }

// ShortHash returns the first 12 hexadecimal digits of the SHA-256 of path.
func ShortHash(path string) string {
	sum := sha256.Sum256([]byte(path))
	return hex.EncodeToString(sum[:6])
}
