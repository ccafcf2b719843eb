package importgraph

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"rnws/workspace/manifest"
)

const nodeModules = "node_modules"

// fileCache reads each directory, link and manifest once. Resolving one import tests about a dozen file names in a
// directory, and one listing serves them all.
type fileCache struct {
	extensions []string

	listings  map[string]map[string]fs.FileMode
	realPaths map[string]string
	manifests map[string]*manifest.Manifest
}

func newFileCache(extensions []string) *fileCache {
	return &fileCache{extensions, map[string]map[string]fs.FileMode{}, map[string]string{}, map[string]*manifest.Manifest{}}
}

func (d *fileCache) listDir(dir string) map[string]fs.FileMode {
	listing, isCached := d.listings[dir]
	if !isCached {
		entries, _ := os.ReadDir(dir) // an unreadable directory is empty for Metro too
		listing = make(map[string]fs.FileMode, len(entries))
		for _, entry := range entries {
			listing[entry.Name()] = entry.Type()
		}
		d.listings[dir] = listing
	}
	return listing
}

func (d *fileCache) hasEntry(dir, name string) bool {
	_, exists := d.listDir(dir)[name]
	return exists
}

// resolveLinks returns the real path, or "" for a link cycle. Unlike filepath.EvalSymlinks, it follows the junctions
// that package managers create on Windows.
func (d *fileCache) resolveLinks(path string) string {
	realPath, isCached := d.realPaths[path]
	if isCached {
		return realPath
	}
	if filepath.Dir(path) == path {
		return path
	}
	d.realPaths[path] = ""
	parent := d.resolveLinks(filepath.Dir(path))
	if parent == "" {
		return ""
	}
	realPath = filepath.Join(parent, filepath.Base(path))
	if target, err := os.Readlink(realPath); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		realPath = d.resolveLinks(filepath.Clean(target))
	}
	d.realPaths[path] = realPath
	return realPath
}

// resolveFile returns the real path of dir/name, or "" if that is not a file.
func (d *fileCache) resolveFile(dir, name string) string {
	mode, exists := d.listDir(dir)[name]
	if !exists || mode.IsDir() {
		return ""
	}
	if mode.IsRegular() {
		return filepath.Join(d.resolveLinks(dir), name)
	}
	realPath := d.resolveLinks(filepath.Join(dir, name))
	if mode, exists := d.listDir(filepath.Dir(realPath))[filepath.Base(realPath)]; !exists || mode.IsDir() {
		return ""
	}
	return realPath
}

// getManifest returns the manifest in dir. It returns an empty manifest, never nil, if the file is missing or invalid.
func (d *fileCache) getManifest(dir string) *manifest.Manifest {
	packageManifest := d.manifests[dir]
	if packageManifest == nil {
		var err error
		packageManifest, err = manifest.Read(dir)
		if err != nil {
			packageManifest = &manifest.Manifest{}
		}
		d.manifests[dir] = packageManifest
	}
	return packageManifest
}

// lookupPackage implements Node's package lookup, from the real directory startDir upwards.
func (d *fileCache) lookupPackage(startDir, name string) string {
	firstSegment, _, _ := strings.Cut(name, "/")
	for dir := startDir; ; dir = filepath.Dir(dir) {
		if modulesDir := filepath.Join(dir, nodeModules); d.hasEntry(dir, nodeModules) && d.hasEntry(modulesDir, firstSegment) {
			if packageDir := d.resolveLinks(filepath.Join(modulesDir, name)); packageDir != "" && len(d.listDir(packageDir)) > 0 {
				return packageDir
			}
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
	}
}

// findPackageRoot returns the root of the package that contains dir, or "". It skips manifests in a package's
// subdirectories: those have no name, or are nested deeper than a package manager installs a package.
func (d *fileCache) findPackageRoot(dir string) string {
	if relativePath, ok := cutAfterNodeModules(dir); ok {
		name, _ := splitSpecifier(relativePath)
		return dir[:len(dir)-len(relativePath)+len(name)]
	}
	for ; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if d.hasEntry(dir, manifest.FileName) && d.getManifest(dir).Name != "" {
			return dir
		}
	}
	return ""
}

func cutAfterNodeModules(path string) (string, bool) {
	const marker = "/" + nodeModules + "/"
	path = filepath.ToSlash(path)
	markerIndex := strings.LastIndex(path, marker)
	if markerIndex < 0 {
		return "", false
	}
	return path[markerIndex+len(marker):], true
}

// splitSpecifier splits "@scope/name/deep/file" into the package name and the subpath.
func splitSpecifier(specifier string) (name, subpath string) {
	name, subpath, _ = strings.Cut(specifier, "/")
	if strings.HasPrefix(name, "@") && subpath != "" {
		unscopedName, scopedSubpath, _ := strings.Cut(subpath, "/")
		return name + "/" + unscopedName, scopedSubpath
	}
	return name, subpath
}
