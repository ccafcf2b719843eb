package workspace

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// ResolvePath is filepath.EvalSymlinks that also returns each name as the file system stores it. On
// a case-insensitive volume, the default on macOS, one directory would otherwise have many paths.
func ResolvePath(name string) (string, error) {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil || runtime.GOOS == "windows" || !filepath.IsAbs(resolved) { // on Windows, EvalSymlinks restores the case
		return resolved, err
	}
	return path.Join("/", restoreCase(os.DirFS("/"), resolved[1:])), nil
}

// restoreCase returns the stored spelling of relativePath, which exists in fileSystem.
func restoreCase(fileSystem fs.FS, relativePath string) string {
	restored := "."
	for name := range strings.SplitSeq(relativePath, "/") {
		restored = path.Join(restored, findStoredName(fileSystem, restored, name))
	}
	return restored
}

// findStoredName lists directory only if name also resolves in another case, since a listing can be
// slow. It returns name if the directory cannot be listed.
func findStoredName(fileSystem fs.FS, directory, name string) string {
	if _, err := fs.Stat(fileSystem, path.Join(directory, strings.Map(swapCase, name))); err != nil {
		return name
	}
	entries, _ := fs.ReadDir(fileSystem, directory)
	index := slices.IndexFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	if index < 0 {
		index = slices.IndexFunc(entries, func(entry fs.DirEntry) bool { return IsSameIgnoringCase(entry.Name(), name) })
	}
	if index < 0 {
		return name
	}
	return entries[index].Name()
}

// IsSameIgnoringCase compares two paths as APFS does, which also ignores Unicode normalization.
func IsSameIgnoringCase(a, b string) bool {
	return strings.EqualFold(norm.NFC.String(a), norm.NFC.String(b))
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}
