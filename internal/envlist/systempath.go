package envlist

import (
	"slices"
	"strings"
)

// CompleteMacPath appends the standard directories of macOS and Homebrew that searchPath lacks. A
// client opened from the Dock, or one that sets its own PATH, can omit those of lsof, xcrun and idb.
func CompleteMacPath(searchPath string) string {
	directories := strings.FieldsFunc(searchPath, func(r rune) bool { return r == ':' })
	for _, directory := range []string{"/usr/bin", "/bin", "/usr/sbin", "/sbin", "/opt/homebrew/bin", "/usr/local/bin"} {
		if !slices.Contains(directories, directory) {
			directories = append(directories, directory)
		}
	}
	return strings.Join(directories, ":")
}
