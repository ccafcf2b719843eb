package appid

import (
	"path/filepath"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/devices/internal/projectcli"
	"rnws/workspace"
	"rnws/workspace/manifest"
)

// From this SDK on, Expo Go's major version equals the only SDK version that it supports.
const firstNumberedSDK = 54

// CheckExpoGo returns ErrNotInstalled if this version of Expo Go cannot run the project's SDK. Such a version shows an
// error screen and never requests a bundle.
func CheckExpoGo(project workspace.Project, platform devices.Platform, version string) error {
	sdkVersion, err := ReadSDKVersion(project)
	if err != nil {
		return err
	}
	expoGoMajor := ParseMajorVersion(version)
	if sdkVersion == 0 || expoGoMajor == 0 || sdkVersion == expoGoMajor || max(sdkVersion, expoGoMajor) < firstNumberedSDK {
		return nil
	}
	return devices.ErrNotInstalled.New("the device has Expo Go %s, which cannot run a project of SDK %d", version, sdkVersion).
		WithNext("rnws up --device %s installs the matching version", platform)
}

// AcceptsExpoGo reports whether expo start would open project in Expo Go, and whether the project's appIds name it.
func AcceptsExpoGo(project workspace.Project, platform devices.Platform) (isAccepted, isConfigured bool) {
	spec := platformSpecs[platform]
	if configuredID := spec.getConfiguredID(project.Config.AppIDs); configuredID != "" || project.Kind != workspace.Expo {
		return configuredID == spec.expoGoID, configuredID == spec.expoGoID
	}
	packageJSON, err := manifest.Read(project.Root)
	return err == nil && !packageJSON.HasDependency("expo-dev-client"), false
}

// ReadSDKVersion returns the major version of the installed expo package, or 0 if there is none.
func ReadSDKVersion(project workspace.Project) (int, error) {
	path := projectcli.ResolvePackageFile(project, filepath.Join("expo", manifest.FileName))
	if path == "" {
		return 0, nil
	}
	expoPackage, err := manifest.Read(filepath.Dir(path))
	if err != nil {
		return 0, err
	}
	return ParseMajorVersion(expoPackage.Version), nil
}

// ParseMajorVersion returns 0 if version is invalid.
func ParseMajorVersion(version string) int {
	majorText, _, _ := strings.Cut(version, ".")
	majorVersion, _ := strconv.Atoi(majorText)
	return majorVersion
}
