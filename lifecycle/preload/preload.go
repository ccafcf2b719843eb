// Package preload embeds the Node modules that are loaded into every process of a start command, and defines
// the paths of the files that those modules share with the supervisor.
package preload

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

//go:embed *.cjs
var moduleFiles embed.FS

// WriteModules writes the preload's modules to the subdirectory "preload" of stateDir.
func WriteModules(stateDir string) error {
	if err := os.MkdirAll(filepath.Join(stateDir, "preload"), 0o700); err != nil {
		return err
	}
	names, _ := fs.Glob(moduleFiles, "*") // the pattern is valid
	for _, name := range names {
		source, _ := moduleFiles.ReadFile(name) // reading an embedded file cannot fail
		if err := os.WriteFile(filepath.Join(stateDir, "preload", name), source, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// GetWatchMarkerPath returns the file that the preload creates after it adds the watch folders to Metro's config.
func GetWatchMarkerPath(stateDir string) string { return filepath.Join(stateDir, "metro.watching") }

// GetPreludePath returns the file from which the preload reads the prelude of each bundle.
func GetPreludePath(stateDir string) string { return filepath.Join(stateDir, "prelude.json") }

// GetPlatformPath returns the file to which the preload writes the platform of the last bundle that an app requested.
func GetPlatformPath(stateDir string) string { return filepath.Join(stateDir, "metro.platform") }

// GetBasePath returns the file from which the preload reads the commit that it compares files with.
func GetBasePath(stateDir string) string { return filepath.Join(stateDir, "base.json") }

// GetNodeOption returns the part of NODE_OPTIONS that loads the preload written to stateDir.
func GetNodeOption(stateDir string) string {
	// In a quoted NODE_OPTIONS value, only the quote and the backslash need escaping.
	return `--require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(stateDir, "preload", "bootstrap.cjs")) + `"`
}
