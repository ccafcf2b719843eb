package doctor

import (
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rnws/workspace"
)

// ComputeFingerprint returns a hash that changes with the project's commit, manifests, lockfile and Metro config, and
// when a package is installed or removed. It reads only file metadata, so it is much cheaper than Check. It does not
// cover the imports of the app's source files.
func ComputeFingerprint(project workspace.Project) uint64 {
	hash := fnv.New64a()
	_, commit := project.ReadHead()
	_, _ = io.WriteString(hash, commit) // a hash never fails
	for _, root := range slices.Compact([]string{project.Root, project.InstallRoot}) {
		writeEntryVersions(hash, root, isInstallationFile)
		writeEntryVersions(hash, filepath.Join(root, "node_modules"), func(name string) bool { return name != ".cache" })
	}
	return hash.Sum64()
}

func isInstallationFile(name string) bool {
	return name == "package.json" || name == "app.json" || strings.HasPrefix(name, "metro.config.") || strings.Contains(name, "lock")
}

// writeEntryVersions writes the name, size and modification time of the selected entries of directory, and of the
// packages in each scope. It follows links, because a workspace package gets its own node_modules in its real directory.
func writeEntryVersions(hash io.Writer, directory string, isSelected func(name string) bool) {
	entries, _ := os.ReadDir(directory) // a missing directory has no entries
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		if !isSelected(entry.Name()) {
			continue
		}
		if strings.HasPrefix(entry.Name(), "@") && entry.IsDir() {
			writeEntryVersions(hash, path, isSelected)
		} else if info, err := os.Stat(path); err == nil {
			_, _ = fmt.Fprintln(hash, path, info.Size(), info.ModTime().UnixNano()) // a hash never fails
		}
	}
}
