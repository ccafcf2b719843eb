package prepare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	yarnClassicStatePath = "node_modules/.yarn-integrity"
	yarnBerryStatePath   = "node_modules/.yarn-state.yml"
)

// yarnPackage is an entry of yarn.lock.
type yarnPackage struct {
	Version      string
	Resolution   string // Yarn 1's "resolved", or Berry's locator
	Conditions   string // the platforms that Berry installs it on
	Dependencies map[string]string
}

// parseYarnClassicLockfile returns the packages of a Yarn 1 lockfile, keyed by each NAME@RANGE that selects them.
func parseYarnClassicLockfile(content []byte) (map[string]*yarnPackage, error) {
	packages := map[string]*yarnPackage{}
	var entry *yarnPackage
	for line := range strings.Lines(string(content)) {
		line = strings.TrimRight(line, " \n")
		key, value, _ := strings.Cut(strings.TrimPrefix(line, "  "), " ")
		switch {
		case line == "" || line[0] == '#':
		case line[0] != ' ' && strings.HasSuffix(line, ":"):
			entry = &yarnPackage{}
			for specifier := range strings.SplitSeq(strings.TrimSuffix(line, ":"), ", ") {
				packages[strings.Trim(specifier, `"`)] = entry
			}
		case line[0] != ' ' || entry == nil:
			return nil, fmt.Errorf("unexpected line %.40q", line)
		case key == "version":
			entry.Version = strings.Trim(value, `"`)
		case key == "resolved":
			entry.Resolution = strings.Trim(value, `"`)
		}
	}
	return packages, nil
}

// verifyYarnClassic compares the lockfile with the copy of its entries that Yarn 1 stores after an install.
func (l lockfile) verifyYarnClassic(installRoot string) (installState, error) {
	state := installState{completionPath: yarnClassicStatePath}
	content, err := readStateFile(installRoot, yarnClassicStatePath)
	if err != nil {
		return state, err
	}
	var installed struct {
		Flags           []string
		LockfileEntries map[string]string
	}
	packages, err := parseYarnClassicLockfile(l.content)
	if err := cmp.Or(wrapParseError(l.name, err), wrapParseError(yarnClassicStatePath, json.Unmarshal(content, &installed))); err != nil {
		return state, err
	}
	for _, flag := range []string{"production", "ignoreOptional"} {
		if slices.Contains(installed.Flags, flag) {
			return state, fmt.Errorf("the install ran with the flag %s", flag)
		}
	}
	for _, specifier := range listSortedKeys(packages) {
		resolution, isInstalled := installed.LockfileEntries[specifier]
		if !isInstalled || resolution != packages[specifier].Resolution {
			name, _ := splitSpecifier(specifier)
			return state, newMissingPackageError(name + " " + packages[specifier].Version)
		}
	}
	for _, specifier := range listSortedKeys(installed.LockfileEntries) {
		if packages[specifier] == nil {
			return state, newExtraPackageError(specifier)
		}
	}
	return state, l.checkDirectDependencies(installRoot, packages)
}

// findYarnPackage returns the entry that a dependency selects, or nil if "resolutions" or a workspace replaces it.
func findYarnPackage(packages map[string]*yarnPackage, name, versionRange string) *yarnPackage {
	return cmp.Or(packages[name+"@"+versionRange], packages[name+"@npm:"+versionRange])
}

// checkDirectDependencies checks the version that each workspace resolves, which can change while the set of packages
// in the lockfile does not.
func (l lockfile) checkDirectDependencies(installRoot string, packages map[string]*yarnPackage) error {
	manifests := readPackageManifests(l.root)
	for _, directory := range listSortedKeys(manifests) {
		dependencies := listRequiredDependencies(manifests[directory])
		for _, name := range listSortedKeys(dependencies) {
			entry := findYarnPackage(packages, name, dependencies[name])
			if entry == nil || !strings.Contains(entry.Resolution, "@npm:") && !strings.Contains(entry.Resolution, "/-/") { // not from a registry
				continue
			}
			packagePath := findPackage(installRoot, filepath.Join(installRoot, directory), name)
			if packagePath == "" {
				return newMissingPackageError(name)
			}
			if err := checkPackageVersion(packagePath, name, entry.Version); err != nil {
				return err
			}
		}
	}
	return nil
}

// verifyYarnBerry compares the lockfile with the locators that the node-modules linker of Yarn 2 and later stores.
func (l lockfile) verifyYarnBerry(installRoot string) (installState, error) {
	state := installState{completionPath: yarnBerryStatePath}
	content, err := readStateFile(installRoot, yarnBerryStatePath)
	if err != nil {
		return state, err
	}
	var installed map[string]struct{ Locations []string }
	var entries map[string]*yarnPackage
	if err := cmp.Or(wrapParseError(l.name, yaml.Unmarshal(l.content, &entries)), wrapParseError(yarnBerryStatePath, yaml.Unmarshal(content, &installed))); err != nil {
		return state, err
	}
	delete(installed, "__metadata")
	bySpecifier, byLocator := indexBerryPackages(entries)

	var installedEntries []*yarnPackage
	installedVersions := map[string]bool{}
	for _, locator := range listSortedKeys(installed) {
		name, reference := splitSpecifier(locator)
		if strings.HasPrefix(reference, "virtual:") { // an instance for one set of peer dependencies
			_, reference, _ = strings.Cut(reference, "#")
		}
		entry := byLocator[name+"@"+reference]
		if entry == nil {
			return state, newExtraPackageError(name + "@" + reference)
		}
		installedEntries = append(installedEntries, entry)
		installedVersions[entry.getVersionKey()] = true
		for _, location := range installed[locator].Locations {
			if strings.HasPrefix(reference, "npm:") && err == nil {
				err = checkPackageVersion(filepath.Join(installRoot, location), name, entry.Version)
			}
			state.packagePaths = append(state.packagePaths, location)
		}
	}
	return state, cmp.Or(err, checkBerryDependencies(installedEntries, installedVersions, bySpecifier), l.checkDirectDependencies(installRoot, bySpecifier))
}

func indexBerryPackages(entries map[string]*yarnPackage) (bySpecifier, byLocator map[string]*yarnPackage) {
	bySpecifier, byLocator = map[string]*yarnPackage{}, map[string]*yarnPackage{}
	for specifiers, entry := range entries {
		if entry == nil {
			continue
		}
		byLocator[entry.Resolution] = entry
		for specifier := range strings.SplitSeq(specifiers, ", ") {
			bySpecifier[specifier] = entry
		}
	}
	return bySpecifier, byLocator
}

// getVersionKey returns a key that a Berry package shares with its patched variants, which are installed in its place.
func (p *yarnPackage) getVersionKey() string {
	name, _ := splitSpecifier(p.Resolution)
	return name + " " + p.Version
}

// checkBerryDependencies checks that the dependencies of installedEntries are installed. The lockfile also has the
// packages of other platforms, with their dependencies.
func checkBerryDependencies(installedEntries []*yarnPackage, installedVersions map[string]bool, packages map[string]*yarnPackage) error {
	for _, parent := range installedEntries {
		for _, name := range listSortedKeys(parent.Dependencies) {
			entry := findYarnPackage(packages, name, parent.Dependencies[name])
			if entry != nil && entry.Conditions == "" && !installedVersions[entry.getVersionKey()] {
				return newMissingPackageError(entry.getVersionKey())
			}
		}
	}
	return nil
}
