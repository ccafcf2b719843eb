package prepare

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"rnws/internal/lazy"
)

const (
	pnpmStatePath    = "node_modules/.modules.yaml"
	pnpmLockfilePath = "node_modules/.pnpm/lock.yaml"
)

// pnpmSections are the parts of pnpm-lock.yaml that determine node_modules, in any version of the format.
var pnpmSections = []string{"packages", "snapshots", "patchedDependencies", "importers", "dependencies", "devDependencies", "optionalDependencies"}

// pnpmBeforeVersion11Pattern matches the versions that never add unapproved build scripts to pnpm-workspace.yaml.
var pnpmBeforeVersion11Pattern = lazy.Regexp(`^pnpm@(\d|10)\.`)

// verifyPNPM compares the lockfile with the copy that pnpm stores for the installed packages.
func (l lockfile) verifyPNPM(installRoot string) (installState, error) {
	state := installState{completionPath: pnpmStatePath}
	modulesContent, modulesErr := readStateFile(installRoot, pnpmStatePath)
	installedContent, err := readStateFile(installRoot, pnpmLockfilePath)
	if err := cmp.Or(modulesErr, err); err != nil {
		return state, err
	}
	var modules struct {
		Included       map[string]bool
		PackageManager string   `yaml:"packageManager"`
		IgnoredBuilds  []string `yaml:"ignoredBuilds"`
	}
	if err := yaml.Unmarshal(modulesContent, &modules); err != nil {
		return state, wrapParseError(pnpmStatePath, err)
	}
	state.mayEditConfig = len(modules.IgnoredBuilds) > 0 && !pnpmBeforeVersion11Pattern().MatchString(modules.PackageManager)
	for _, group := range listSortedKeys(modules.Included) {
		if !modules.Included[group] {
			return state, fmt.Errorf("the install omitted the %s", group)
		}
	}
	return state, comparePNPMLockfiles(getLastDocument(installedContent), getLastDocument(l.content))
}

// getLastDocument removes the first YAML document of a lockfile, if there are two. It locks pnpm itself.
func getLastDocument(content []byte) []byte {
	documents := bytes.Split(content, []byte("\n---\n"))
	return documents[len(documents)-1]
}

func comparePNPMLockfiles(installedContent, expectedContent []byte) error {
	if bytes.Equal(installedContent, expectedContent) {
		return nil
	}
	var installedFile, expectedFile map[string]any
	err := cmp.Or(wrapParseError("pnpm-lock.yaml", yaml.Unmarshal(expectedContent, &expectedFile)), wrapParseError(pnpmLockfilePath, yaml.Unmarshal(installedContent, &installedFile)))
	if err != nil {
		return err
	}
	for _, section := range pnpmSections {
		installed, _ := installedFile[section].(map[string]any)
		expected, _ := expectedFile[section].(map[string]any)
		for _, key := range slices.Concat(listSortedKeys(expected), listSortedKeys(installed)) {
			_, isInstalled := installed[key]
			_, isExpected := expected[key]
			switch {
			case !isInstalled:
				return newMissingPackageError(key)
			case !isExpected:
				return newExtraPackageError(key)
			case !reflect.DeepEqual(installed[key], expected[key]):
				return fmt.Errorf("the entry %q under %s has changed since the install", key, section)
			}
		}
	}
	return nil
}
