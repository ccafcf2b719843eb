package prepare

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const npmStatePath = "node_modules/.package-lock.json"

// npmPackage is an entry of package-lock.json, or of the file at npmStatePath.
type npmPackage struct {
	Version, Resolved, Integrity     string
	Link, Optional, Peer, Extraneous bool
	OS                               any // a string or an array of strings
}

// npmLegacyPackage is an entry of lockfile version 1, which nests the packages.
type npmLegacyPackage struct {
	npmPackage
	Dependencies map[string]npmLegacyPackage
}

// parseNPMLockfile returns the packages in a node_modules directory of the install root, keyed by path.
func parseNPMLockfile(content []byte) (map[string]npmPackage, error) {
	var file struct{ Packages map[string]npmPackage }
	if err := json.Unmarshal(content, &file); err != nil {
		return nil, err
	}
	if file.Packages == nil {
		var root struct{ Dependencies map[string]npmLegacyPackage }
		if err := json.Unmarshal(content, &root); err != nil {
			return nil, err
		}
		file.Packages = map[string]npmPackage{}
		flattenNPMPackages(file.Packages, "", root.Dependencies)
	}
	for packagePath, entry := range file.Packages {
		if getModulesDirectory(packagePath) == "" || entry.Extraneous {
			delete(file.Packages, packagePath)
		}
	}
	return file.Packages, nil
}

func flattenNPMPackages(packages map[string]npmPackage, prefix string, dependencies map[string]npmLegacyPackage) {
	for name, entry := range dependencies {
		packagePath := prefix + modulesName + "/" + name
		packages[packagePath] = entry.npmPackage
		flattenNPMPackages(packages, packagePath+"/", entry.Dependencies)
	}
}

// verifyNPM compares the lockfile with npm's record of the install, and that record with the packages on disk.
func (l lockfile) verifyNPM(installRoot string) (installState, error) {
	state := installState{completionPath: npmStatePath}
	content, err := readStateFile(installRoot, npmStatePath)
	if err != nil {
		return state, err
	}
	installedPackages, stateErr := parseNPMLockfile(content)
	expectedPackages, lockfileErr := parseNPMLockfile(l.content)
	if err := cmp.Or(wrapParseError(l.name, lockfileErr), wrapParseError(npmStatePath, stateErr)); err != nil {
		return state, err
	}
	for _, packagePath := range listSortedKeys(expectedPackages) {
		expected := expectedPackages[packagePath]
		name := strings.TrimPrefix(packagePath, modulesName+"/")
		installed, isInstalled := installedPackages[packagePath]
		switch {
		case isInstalled:
			err = cmp.Or(compareNPMPackages(name, installed, expected), checkPackageVersion(filepath.Join(installRoot, packagePath), name, installed.Version))
		case !expected.Optional && !expected.Peer: // --legacy-peer-deps omits peer dependencies
			err = newMissingPackageError(name)
		}
		if err != nil {
			return state, err
		}
	}
	state.packagePaths = listSortedKeys(installedPackages)
	for _, packagePath := range state.packagePaths {
		if _, isExpected := expectedPackages[packagePath]; !isExpected {
			return state, newExtraPackageError(strings.TrimPrefix(packagePath, modulesName+"/"))
		}
	}
	return state, checkPlatformPackages(installedPackages, expectedPackages)
}

func compareNPMPackages(name string, installed, expected npmPackage) error {
	if installed.Link && strings.HasPrefix(expected.Version, "file:") { // lockfile version 1
		return nil
	}
	if err := compareVersions(name, installed.Version, expected.Version); err != nil && !installed.Link {
		return err
	}
	algorithm, _, _ := strings.Cut(installed.Integrity, "-")
	hasOtherContent := installed.Integrity != "" && strings.HasPrefix(expected.Integrity, algorithm+"-") && installed.Integrity != expected.Integrity
	// Only a link's path and a git URL's commit identify a package. Other URLs depend on the configured registry.
	_, installedCommit, _ := strings.Cut(installed.Resolved, "#")
	_, expectedCommit, _ := strings.Cut(cmp.Or(expected.Resolved, expected.Version), "#")
	hasOtherCommit := strings.HasPrefix(installed.Resolved, "git") && installedCommit != expectedCommit
	if hasOtherContent || hasOtherCommit || installed.Link != expected.Link || installed.Link && installed.Resolved != expected.Resolved {
		return fmt.Errorf("%s is installed from another source than the lockfile has", name)
	}
	return nil
}

// checkPlatformPackages detects an install that omitted the optional dependencies, or ran on another operating system.
func checkPlatformPackages(installedPackages, expectedPackages map[string]npmPackage) error {
	platform := strings.Replace(runtime.GOOS, "windows", "win32", 1)
	var err error
	for packagePath, expected := range expectedPackages {
		if systems, _ := expected.OS.([]any); slices.Contains(systems, any(platform)) {
			if _, isInstalled := installedPackages[packagePath]; isInstalled {
				return nil
			}
			err = errors.New("no optional dependency for " + platform + " is installed")
		}
	}
	return err
}
