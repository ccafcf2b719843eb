package prepare

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"rnws/workspace"
	"rnws/workspace/manifest"
)

// maxLockfileMegabytes is several times the lockfile of the largest public monorepos.
const maxLockfileMegabytes = 128

// errUnverifiable wraps the reason why an install can be shown neither to match a lockfile nor to differ from it.
var errUnverifiable = errors.New("cannot be verified")

// lockfileNames are the lockfiles of each package manager, in order of precedence.
var lockfileNames = map[workspace.PackageManager][]string{
	workspace.NPM:  {"npm-shrinkwrap.json", "package-lock.json"},
	workspace.Yarn: {"yarn.lock"},
	workspace.PNPM: {"pnpm-lock.yaml"},
	workspace.Bun:  {"bun.lock", bunBinaryLockfile},
}

// lockfile is the lockfile of the install root at root.
type lockfile struct {
	manager workspace.PackageManager
	root    string
	name    string
	content []byte
}

// readText returns the text file at path without a byte order mark, and with LF as its line ending.
func readText(path string) ([]byte, error) {
	content, err := manifest.ReadTextWithLimit(path, maxLockfileMegabytes)
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), err
}

func readLockfile(manager workspace.PackageManager, root string) (lockfile, error) {
	for _, name := range lockfileNames[manager] {
		content, err := readText(filepath.Join(root, name))
		if !errors.Is(err, fs.ErrNotExist) {
			return lockfile{manager, root, name, content}, err
		}
	}
	return lockfile{}, fmt.Errorf("%s has no lockfile of %s", root, manager)
}

// installState describes an install that matches a lockfile. Its paths are relative to the install root.
type installState struct {
	completionPath string   // the package manager writes it at the end of an install
	packagePaths   []string // the locations of the packages, if the package manager records them
	mayEditConfig  bool     // a frozen install may write the package manager's config file
}

// verifyInstall returns an error unless the packages installed at installRoot, of any checkout, are those of l.
func (l lockfile) verifyInstall(installRoot string) (installState, error) {
	switch {
	case l.manager == workspace.PNPM:
		return l.verifyPNPM(installRoot)
	case l.manager == workspace.Bun:
		return l.verifyBun(installRoot)
	case l.manager == workspace.NPM:
		return l.verifyNPM(installRoot)
	case bytes.Contains(l.content, []byte("\n__metadata:")):
		return l.verifyYarnBerry(installRoot)
	default:
		return l.verifyYarnClassic(installRoot)
	}
}

// readStateFile reads the file relativePath, in which a package manager describes the install at installRoot.
func readStateFile(installRoot, relativePath string) ([]byte, error) {
	content, err := readText(filepath.Join(installRoot, relativePath))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the install %w without %s", errUnverifiable, relativePath)
	}
	return content, wrapParseError(relativePath, err)
}

func wrapParseError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the install %w, because %s is invalid: %.200s", errUnverifiable, name, err.Error())
}

func newMissingPackageError(name string) error { return fmt.Errorf("%s is not installed", name) }

func newExtraPackageError(name string) error {
	return fmt.Errorf("%s is installed, but is not in the lockfile", name)
}

// checkPackageVersion returns an error unless directory contains the package name. An empty expectedVersion accepts any.
func checkPackageVersion(directory, name, expectedVersion string) error {
	if expectedVersion == "" && entryExists(directory) {
		return nil
	}
	packageManifest, err := manifest.Read(directory)
	if err != nil {
		return newMissingPackageError(name)
	}
	return compareVersions(name, packageManifest.Version, expectedVersion)
}

// compareVersions ignores a "v" prefix and build metadata, which registries remove.
func compareVersions(name, installedVersion, expectedVersion string) error {
	if installedVersion == expectedVersion {
		return nil
	}
	installed, installedErr := semver.NewVersion(installedVersion)
	expected, expectedErr := semver.NewVersion(expectedVersion)
	if expectedErr != nil || installedErr == nil && installed.Equal(expected) { // a URL or a path does not determine the version
		return nil
	}
	return fmt.Errorf("%s is installed as %s, but the lockfile has %s", name, installedVersion, expectedVersion)
}

// findPackage returns the path at which Node finds the package name from directory, up to installRoot, or "".
func findPackage(installRoot, directory, name string) string {
	for ; ; directory = filepath.Dir(directory) {
		candidate := filepath.Join(directory, modulesName, name)
		if entryExists(candidate) {
			return candidate
		}
		if directory == installRoot || directory == filepath.Dir(directory) {
			return ""
		}
	}
}

// splitSpecifier splits NAME@RANGE, where NAME may have a scope.
func splitSpecifier(specifier string) (name, versionRange string) {
	index := strings.Index(specifier[min(1, len(specifier)):], "@") + 1
	if index == 0 {
		return specifier, ""
	}
	return specifier[:index], specifier[index+1:]
}

func listSortedKeys[V any](entries map[string]V) []string { return slices.Sorted(maps.Keys(entries)) }

// readPackageManifests returns the manifests of the package workspace at installRoot, keyed by relative directory.
func readPackageManifests(installRoot string) map[string]*manifest.Manifest {
	manifests := map[string]*manifest.Manifest{}
	for _, directory := range workspace.ListPackageDirectories(installRoot) {
		if packageManifest, err := manifest.Read(filepath.Join(installRoot, directory)); err == nil {
			manifests[directory] = packageManifest
		}
	}
	return manifests
}

// listRequiredDependencies returns the range of each dependency that every complete install of the package has.
func listRequiredDependencies(packageManifest *manifest.Manifest) map[string]string {
	dependencies := map[string]string{}
	maps.Copy(dependencies, packageManifest.DevDependencies)
	maps.Copy(dependencies, packageManifest.Dependencies)
	maps.DeleteFunc(dependencies, func(name, _ string) bool {
		_, isOptional := packageManifest.OptionalDependencies[name]
		return isOptional || strings.HasPrefix(name, "//") // a key that starts with // is a comment
	})
	return dependencies
}

// getModulesDirectory returns the outermost node_modules in packagePath, or "" if there is none in the install root.
func getModulesDirectory(packagePath string) string {
	parent, _, isInModules := strings.Cut("/"+packagePath, "/"+modulesName+"/")
	if !isInModules || !filepath.IsLocal(packagePath) {
		return ""
	}
	return path.Join(strings.TrimPrefix(parent, "/"), modulesName)
}

// Mismatch describes installed packages that differ from the lockfile.
type Mismatch struct {
	LockfilePath string
	Reason       string // the first difference
}

// String returns the mismatch as one line.
func (m Mismatch) String() string {
	return fmt.Sprintf("node_modules does not match %s: %s", m.LockfilePath, m.Reason)
}

// FindMismatch compares the installed packages of project with its lockfile. It returns nil if they match, if either is
// missing or cannot be verified, or if the project's config turns the check off.
func FindMismatch(project workspace.Project) *Mismatch {
	installRoot := Request{Project: project}.getInstallRoot()
	if !workspace.IsEnabled(project.Config.Prepare.LockfileCheck) || !hasEntries(filepath.Join(installRoot, modulesName)) {
		return nil
	}
	expected, err := readLockfile(project.PackageManager, installRoot)
	if err != nil {
		return nil
	}
	_, err = expected.verifyInstall(installRoot)
	if err == nil || errors.Is(err, errUnverifiable) {
		return nil
	}
	return &Mismatch{LockfilePath: filepath.Join(installRoot, expected.name), Reason: err.Error()}
}
