//go:build long && tools && linux

package libraries

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"

	"rnws/test/require"
)

func readJSON[T any](t *testing.T, path string) (value T) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, errors.Join(err, json.Unmarshal(content, &value)))
	return value
}

// registryPackage is a package's metadata in the npm registry.
type registryPackage struct {
	Name     string
	Versions []*semver.Version
	DistTags map[string]*semver.Version `json:"dist-tags"`
}

func fetchPackage(t *testing.T, name string) (metadata registryPackage) {
	t.Helper()
	require.NoError(t, json.Unmarshal(require.RunProgram(t, "", nil, "npm", "view", name, "name", "versions", "dist-tags", "--json"), &metadata))
	slices.SortFunc(metadata.Versions, (*semver.Version).Compare)
	return metadata
}

// findNewestVersion returns nil if no version satisfies the range.
func (p registryPackage) findNewestVersion(t *testing.T, versionRange string) *semver.Version {
	t.Helper()
	constraint, err := semver.NewConstraint(versionRange)
	require.NoError(t, err)
	for _, version := range slices.Backward(p.Versions) {
		if constraint.Check(version) {
			return version
		}
	}
	return nil
}

// getSpecForSDK returns name@version for the SDK's dist-tag, or without that tag for the newest release up to the SDK.
func (p registryPackage) getSpecForSDK(t *testing.T, sdk uint64) string {
	t.Helper()
	version := p.DistTags[fmt.Sprint("sdk-", sdk)]
	if version == nil {
		version = p.findNewestVersion(t, fmt.Sprint("<", sdk+1))
	}
	return fmt.Sprintf("%s@%s", p.Name, version)
}

// extractPackage downloads a package without its dependencies, and returns its directory.
func extractPackage(t *testing.T, spec string) string {
	t.Helper()
	directory := t.TempDir()
	tarball := strings.TrimSpace(string(require.RunProgram(t, directory, nil, "npm", "pack", "--silent", spec)))
	require.RunProgram(t, directory, nil, "tar", "-xzf", tarball)
	return filepath.Join(directory, "package")
}

// installApp installs a copy of the app in sourceDirectory, with its dependencies at the versions that expoSpec bundles, as
// `expo install --fix` would. The result is cached by the app's content and expoSpec.
func installApp(t *testing.T, name, sourceDirectory, expoSpec string) string {
	t.Helper()
	archive := require.RunProgram(t, sourceDirectory, nil, "tar", "--create", "--sort=name", "--mtime=@0", "--owner=0", "--group=0", "--numeric-owner", ".")
	cacheDirectory, err := os.UserCacheDir()
	require.NoError(t, err)
	directory := filepath.Join(cacheDirectory, "rnws-tests", "installs", fmt.Sprintf("%.8x", sha256.Sum256(append(archive, expoSpec...))), name)
	markerPath := filepath.Join(filepath.Dir(directory), "complete")
	if _, err := os.Stat(markerPath); err == nil {
		return directory
	}
	require.NoError(t, errors.Join(os.RemoveAll(directory), os.CopyFS(directory, os.DirFS(sourceDirectory))))

	manifestPath := filepath.Join(directory, "package.json")
	manifest := readJSON[map[string]any](t, manifestPath)
	dependencies := manifest["dependencies"].(map[string]any)
	dependencies["expo"] = strings.TrimPrefix(expoSpec, "expo@")
	for dependency, versionRange := range readJSON[map[string]string](t, filepath.Join(extractPackage(t, expoSpec), "bundledNativeModules.json")) {
		if dependencies[dependency] != nil {
			dependencies[dependency] = versionRange
			replaceIfUnavailable(t, dependencies, dependency, archive)
		}
	}
	content, err := json.MarshalIndent(manifest, "", "  ")
	require.NoError(t, errors.Join(err, os.WriteFile(manifestPath, content, 0o600)))
	require.RunProgram(t, directory, nil, "npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline")
	require.NoError(t, os.WriteFile(markerPath, nil, 0o600))
	return directory
}

// replaceIfUnavailable handles a registry mirror that lags behind a new SDK. An Expo package that it lacks is taken at its
// newest version if appSource imports it, and is removed otherwise.
func replaceIfUnavailable(t *testing.T, dependencies map[string]any, name string, appSource []byte) {
	t.Helper()
	if !strings.Contains(name, "expo") {
		return
	}
	metadata := fetchPackage(t, name)
	if metadata.findNewestVersion(t, dependencies[name].(string)) != nil {
		return
	}
	t.Logf("the registry has no version of %s that matches %s", name, dependencies[name])
	delete(dependencies, name)
	if regexp.MustCompile(`from ['"]` + regexp.QuoteMeta(name) + `['"/]`).Match(appSource) {
		dependencies[name] = metadata.findNewestVersion(t, "*").String()
	}
}
