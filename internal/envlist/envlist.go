// Package envlist reads an environment that is passed as a list of KEY=VALUE entries.
package envlist

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// HasKey reports whether entry sets the variable key. The comparison is case-insensitive on Windows.
func HasKey(entry, key string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return name == key || runtime.GOOS == "windows" && strings.EqualFold(name, key)
}

// Get returns a variable's last value, or "".
func Get(environ []string, key string) string {
	for _, entry := range slices.Backward(environ) {
		if HasKey(entry, key) {
			_, value, _ := strings.Cut(entry, "=")
			return value
		}
	}
	return ""
}

// LookPath finds a program by its absolute path or on this environment's PATH, or returns "".
func LookPath(environ []string, name string) string {
	dirs := filepath.SplitList(Get(environ, "PATH"))
	if filepath.IsAbs(name) {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}
