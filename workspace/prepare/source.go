package prepare

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rnws/internal/lazy"
	"rnws/workspace"
	"rnws/workspace/manifest"
)

var (
	// installConfigNames are the files in an install root that affect the layout of node_modules.
	installConfigNames = []string{".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", ".pnpmfile.cjs", "bunfig.toml"}
	// installScriptNames are the scripts of a workspace package that an install runs.
	installScriptNames = []string{"pnpm:devPreinstall", "preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"}

	patchDirectoryPattern = lazy.Regexp(`--patch-dir[= ]["']?([^\s"']+)`)
	localRangePattern     = lazy.Regexp(`^(file:|link:|portal:|workspace:|\.|/)`)
)

// installTarget is an install root without node_modules.
type installTarget struct {
	lockfile
	checkout  string
	manifests map[string]*manifest.Manifest // keyed by directory, relative to the install root
}

// installSource is an install in another checkout that equals the result of an install in the target.
type installSource struct {
	relocation
	installState
	root         string
	directories  []string // its node_modules directories, relative to root
	patchedPaths []string // the files that patch-package has changed
	isVerified   bool     // false if only its lockfile is known to be equal
}

// getInstallScripts returns the scripts of packageManifest that an install runs, as one text.
func getInstallScripts(packageManifest *manifest.Manifest) (scripts string) {
	for _, name := range installScriptNames {
		if packageManifest.Scripts[name] != "" {
			scripts += name + ": " + packageManifest.Scripts[name] + "\n"
		}
	}
	return scripts
}

func (t installTarget) containsManifest(predicate func(*manifest.Manifest) bool) bool {
	for _, packageManifest := range t.manifests {
		if predicate(packageManifest) {
			return true
		}
	}
	return false
}

func (t installTarget) usesPatchPackage() bool {
	return t.containsManifest(func(packageManifest *manifest.Manifest) bool {
		scripts := getInstallScripts(packageManifest)
		return strings.Contains(scripts, "patch-package") || scripts != "" && packageManifest.HasDependency("patch-package")
	})
}

// getSourceRoot returns the install root's path in the checkout sourceCheckout.
func (t installTarget) getSourceRoot(sourceCheckout string) string {
	return relocation{t.checkout, sourceCheckout}.getTargetPath(t.root)
}

// inspectSource returns an error unless the install in the checkout sourceCheckout can be used for the target.
func (t installTarget) inspectSource(sourceCheckout string) (source installSource, err error) {
	source = installSource{relocation: relocation{sourceCheckout, t.checkout}, root: t.getSourceRoot(sourceCheckout)}
	if entryExists(stagingArea{installRoot: source.root}.getJournalPath()) {
		return source, errors.New("its install is incomplete")
	}
	// Bun's packages do not identify a tarball, so its lockfiles must be equal too.
	if t.manager == workspace.Bun {
		if err := compareFile(source.root, t.root, t.name); err != nil {
			return source, err
		}
	}
	source.installState, err = t.verifyInstall(source.root)
	source.isVerified = err == nil
	if err != nil && t.name != bunBinaryLockfile {
		return source, err
	}
	for _, name := range installConfigNames {
		if entryExists(filepath.Join(t.root, name)) { // an ignored .npmrc with a token may be only in the source
			if err := compareFile(source.root, t.root, name); err != nil {
				return source, err
			}
		}
	}
	for _, directory := range listSortedKeys(t.manifests) {
		if err := t.checkWorkspacePackage(&source, directory); err != nil {
			return source, err
		}
	}
	source.directories, err = t.listModulesDirectories(source)
	return source, err
}

// compareFile returns an error unless the file relativePath has the same text under sourceRoot and targetRoot.
func compareFile(sourceRoot, targetRoot, relativePath string) error {
	sourceContent, sourceErr := readText(filepath.Join(sourceRoot, relativePath))
	targetContent, targetErr := readText(filepath.Join(targetRoot, relativePath))
	if sourceErr != nil || targetErr != nil || !bytes.Equal(sourceContent, targetContent) {
		return fmt.Errorf("it has a different %s", relativePath)
	}
	return nil
}

// checkWorkspacePackage checks the inputs of an install that the lockfile does not cover, for the package in directory.
func (t installTarget) checkWorkspacePackage(source *installSource, directory string) error {
	targetManifest := t.manifests[directory]
	sourceManifest, err := manifest.Read(filepath.Join(source.root, directory))
	if err != nil {
		sourceManifest = &manifest.Manifest{}
	}
	if getInstallScripts(sourceManifest) != getInstallScripts(targetManifest) {
		return fmt.Errorf("its %s has different install scripts", path.Join(directory, manifest.FileName))
	}
	dependencies := listRequiredDependencies(targetManifest)
	for _, name := range listSortedKeys(dependencies) {
		if err := t.checkDependency(*source, directory, name, dependencies[name]); err != nil {
			return err
		}
	}
	patchDirectory := "patches"
	match := patchDirectoryPattern().FindStringSubmatch(getInstallScripts(targetManifest))
	if match != nil {
		patchDirectory = match[1]
	}
	return t.checkPatches(source, directory, path.Join(directory, patchDirectory))
}

// checkDependency checks that the dependency name of the package in directory is installed in the source, is not linked
// to a directory elsewhere, and is current if it is a copy of a directory of the checkout.
func (t installTarget) checkDependency(source installSource, directory, name, versionRange string) error {
	packagePath := findPackage(source.root, filepath.Join(source.root, directory), name)
	if packagePath == "" {
		return newMissingPackageError(name)
	}
	isLocal := localRangePattern().MatchString(versionRange)
	realPath, err := workspace.ResolvePath(packagePath)
	isInstalledCopy := err == nil && strings.Contains(filepath.ToSlash(realPath), "/"+modulesName+"/")
	switch {
	case !isLocal && err != nil:
		return newMissingPackageError(name)
	case !isLocal && !isInstalledCopy && !workspace.IsWithin(realPath, source.source):
		return fmt.Errorf("%s is linked to %s", name, realPath)
	case !isLocal || !isInstalledCopy:
		return nil
	}
	originalPath := resolveLink(filepath.Join(t.root, directory, manifest.FileName), strings.TrimPrefix(versionRange, "file:"))
	for workspaceDirectory, packageManifest := range t.manifests {
		if packageManifest.Name == name && strings.HasPrefix(versionRange, "workspace:") { // pnpm copies an injected package
			originalPath = filepath.Join(t.root, workspaceDirectory)
		}
	}
	if info, err := os.Stat(originalPath); err == nil && info.IsDir() && !isCopyOf(realPath, originalPath) {
		return fmt.Errorf("its installed copy of %s differs from %s", name, originalPath)
	}
	return nil
}

// isCopyOf reports whether each file of the installed package at copyPath equals the same file under originalPath.
func isCopyOf(copyPath, originalPath string) bool {
	return fs.WalkDir(os.DirFS(copyPath), ".", func(relativePath string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == modulesName || isBuildOutput(filepath.Join(copyPath, relativePath), entry)):
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		return compareFile(copyPath, originalPath, relativePath)
	}) == nil
}

func listPatches(root, patchDirectory string) (relativePaths []string) {
	// A missing directory has no patches.
	_ = fs.WalkDir(os.DirFS(root), patchDirectory, func(relativePath string, _ fs.DirEntry, err error) error {
		if err == nil && (path.Ext(relativePath) == ".patch" || path.Ext(relativePath) == ".diff") {
			relativePaths = append(relativePaths, relativePath)
		}
		return nil
	})
	return relativePaths
}

// checkPatches checks that the source has the same patches in patchDirectory, and that patch-package, which runs in
// directory and records nothing, has applied them.
func (t installTarget) checkPatches(source *installSource, directory, patchDirectory string) error {
	targetPatches := listPatches(t.root, patchDirectory)
	for _, relativePath := range slices.Concat(targetPatches, listPatches(source.root, patchDirectory)) {
		if err := compareFile(source.root, t.root, relativePath); err != nil {
			return err
		}
	}
	for _, relativePath := range targetPatches {
		// The patches of pnpm and Bun are named NAME@VERSION.patch, and those of patch-package NAME+VERSION.patch.
		if !strings.Contains(path.Base(relativePath), "+") || !t.usesPatchPackage() {
			continue
		}
		patchedPaths, err := checkPatchApplied(filepath.Join(t.root, relativePath), filepath.Join(source.root, directory))
		if err != nil {
			return err
		}
		source.patchedPaths = append(source.patchedPaths, patchedPaths...)
	}
	return nil
}

// listModulesDirectories returns the node_modules directories of source, with that of the install root last.
func (t installTarget) listModulesDirectories(source installSource) (directories []string, err error) {
	candidates := map[string]bool{}
	for directory := range t.manifests {
		candidates[path.Join(directory, modulesName)] = true
	}
	for _, packagePath := range source.packagePaths {
		candidates[getModulesDirectory(packagePath)] = true
	}
	delete(candidates, "")
	delete(candidates, modulesName)
	for _, directory := range append(listSortedKeys(candidates), modulesName) {
		info, err := os.Lstat(filepath.Join(source.root, directory))
		if err == nil && isLink(info.Mode()) {
			return nil, fmt.Errorf("its %s is a link", directory)
		}
		if err == nil && info.IsDir() {
			directories = append(directories, directory)
		}
	}
	return directories, nil
}
