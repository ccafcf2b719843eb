package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"rnws/workspace/manifest"
)

const pnpmWorkspaceFile = "pnpm-workspace.yaml"

// directory is the result of scanning one directory.
type directory struct {
	path    string
	parent  *directory // nil at the root of a checkout
	entries []os.DirEntry

	manifest       *manifest.Manifest // nil if missing or invalid
	workspaceGlobs globs              // globs of the package workspace rooted in this directory
	kind           Kind               // empty unless the directory is an app
	readErrors     []error
}

func (s *scanner) scanDirectory(path string, parent *directory) *directory {
	dir := &directory{path: path, parent: parent}
	s.trackFile(path, path)
	var err error
	if dir.entries, err = os.ReadDir(path); err != nil && !os.IsNotExist(err) {
		dir.readErrors = append(dir.readErrors, err)
	}
	if dir.hasAnyEntry(manifest.FileName) {
		s.trackFile(path, dir.joinPath(manifest.FileName))
		if dir.manifest, err = manifest.Read(path); err != nil {
			dir.readErrors = append(dir.readErrors, err)
		} else {
			dir.workspaceGlobs = parseGlobs(dir.manifest.Workspaces)
		}
	}
	if dir.hasAnyEntry(pnpmWorkspaceFile) {
		var pnpmConfig struct{ Packages []string }
		if err := yaml.Unmarshal(s.readFile(dir, pnpmWorkspaceFile), &pnpmConfig); err != nil {
			dir.readErrors = append(dir.readErrors, fmt.Errorf("%s: %w", dir.joinPath(pnpmWorkspaceFile), err))
		} else if len(pnpmConfig.Packages) > 0 {
			dir.workspaceGlobs = parseGlobs(pnpmConfig.Packages)
		}
	}
	if dir.manifest != nil {
		dir.kind = s.classifyDirectory(dir)
	}
	return dir
}

// readFile returns the content of the file name in dir, or nil if it cannot be read.
func (s *scanner) readFile(dir *directory, name string) []byte {
	s.trackFile(dir.path, dir.joinPath(name))
	content, _ := manifest.ReadText(dir.joinPath(name))
	return content
}

func (d *directory) joinPath(name string) string { return filepath.Join(d.path, name) }

func (d *directory) hasAnyEntry(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, isPresent := slices.BinarySearchFunc(d.entries, name, func(entry os.DirEntry, name string) int {
			return cmp.Compare(entry.Name(), name)
		})
		return isPresent
	})
}

// findScript returns the name of the JavaScript or TypeScript file with the base name stem, or "".
func (d *directory) findScript(stem string) string {
	for _, entry := range d.entries {
		if suffix, ok := strings.CutPrefix(entry.Name(), stem); ok && strings.HasPrefix(suffix, ".") &&
			slices.Contains([]string{".js", ".jsx", ".ts", ".tsx", ".cjs", ".mjs", ".cts", ".mts"}, filepath.Ext(suffix)) {
			return entry.Name()
		}
	}
	return ""
}

func (d *directory) isMonorepo() bool {
	return len(d.workspaceGlobs) > 0 || d.hasAnyEntry("nx.json", "lerna.json")
}

// isInvalidApp reports whether the directory has an app's config files and a package.json that cannot be parsed.
func (d *directory) isInvalidApp() bool {
	return d.manifest == nil && d.hasAnyEntry(manifest.FileName) && (d.hasAppConfig() || d.findScript("metro.config") != "")
}

// isStandalone reports whether the directory counts as a checkout when it is not in a git repository.
func (d *directory) isStandalone() bool {
	return d.kind != "" || d.isMonorepo() || d.isInvalidApp()
}

// findInstallRoot returns the outermost package workspace that includes the directory. Nx installs at its root without
// listing packages.
func (d *directory) findInstallRoot() *directory {
	root := d
	for ancestor := d.parent; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.workspaceGlobs.matches(getRelativePath(ancestor.path, root.path)) || ancestor.hasAnyEntry("nx.json") && root.detectLockfileManager() == "" {
			root = ancestor
		}
	}
	return root
}

// detectPackageManager uses the nearest packageManager field or lockfile in the directory or its ancestors.
func (d *directory) detectPackageManager() PackageManager {
	for ancestor := d; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.manifest != nil {
			name, _, _ := strings.Cut(ancestor.manifest.PackageManager, "@")
			declaredManager := PackageManager(name)
			if slices.Contains([]PackageManager{NPM, Yarn, PNPM, Bun}, declaredManager) {
				return declaredManager
			}
		}
		lockfileManager := ancestor.detectLockfileManager()
		if lockfileManager != "" {
			return lockfileManager
		}
	}
	return NPM
}

// detectLockfileManager returns the package manager of the directory's lockfile, or "". npm is checked last, because
// an accidental "npm install" is the usual cause of a second lockfile. Bun precedes Yarn, because Bun can also write a
// yarn.lock.
func (d *directory) detectLockfileManager() PackageManager {
	switch {
	case d.hasAnyEntry("pnpm-lock.yaml", pnpmWorkspaceFile):
		return PNPM
	case d.hasAnyEntry("bun.lock", "bun.lockb"):
		return Bun
	case d.hasAnyEntry("yarn.lock", ".yarnrc.yml"):
		return Yarn
	case d.hasAnyEntry("package-lock.json", "npm-shrinkwrap.json"):
		return NPM
	}
	return ""
}
