// Package appid determines from a project's files which native apps can run it.
package appid

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/lazy"
	"rnws/workspace"
	"rnws/workspace/manifest"
)

// ErrUnknown is returned if the project's files contain no usable app ID.
var ErrUnknown = apierror.Define("APP_ID_UNKNOWN", "The project's files do not specify a valid app id.", "set appIds in .rnws/config.json")

// idSource is the app IDs that one file declares.
type idSource struct {
	path string
	ids  []string
}

// platformSpec contains the platform-specific parts of the app ID lookup.
type platformSpec struct {
	expoGoID        string
	idPattern       func() *regexp.Regexp
	getConfiguredID func(workspace.AppIDs) string
	getExpoID       func(expoConfig) string
	readNativeIDs   func(root string) (idSource, error)
	readSchemes     func(root string) []string
}

var platformSpecs = map[devices.Platform]platformSpec{
	devices.Android: {
		expoGoID: "host.exp.exponent", idPattern: lazy.Regexp(`^[A-Za-z]\w*(\.[A-Za-z]\w*)+$`),
		getConfiguredID: func(ids workspace.AppIDs) string { return ids.Android },
		getExpoID:       func(loadExpoConfig expoConfig) string { return loadExpoConfig.Android.Package },
		readNativeIDs:   readGradleIDs, readSchemes: readAndroidSchemes,
	},
	devices.IOS: {
		expoGoID: "host.exp.Exponent", idPattern: lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9-]*(\.[A-Za-z0-9-]+)*$`),
		getConfiguredID: func(ids workspace.AppIDs) string { return ids.IOS },
		getExpoID:       func(loadExpoConfig expoConfig) string { return loadExpoConfig.IOS.BundleIdentifier },
		readNativeIDs:   readXcodeIDs, readSchemes: readIOSSchemes,
	},
}

// ListCandidates returns the apps that can run project, in order of preference. On success there is at least one.
func ListCandidates(ctx context.Context, project workspace.Project, platform devices.Platform, environ []string) ([]devices.App, error) {
	spec, ok := platformSpecs[platform]
	if !ok {
		return nil, devices.ErrUnsupported.New("platform %s has no app ids", platform)
	}
	loadExpoConfig := sync.OnceValues(func() (expoConfig, error) { return readExpoConfig(ctx, project, environ) })
	source, err := spec.findProjectIDs(project, loadExpoConfig)
	if err != nil {
		return nil, err
	}
	var apps []devices.App
	for _, id := range source.ids {
		if !spec.idPattern().MatchString(id) {
			return nil, newFileError(source.path, "%q is not a valid app id for %s", id, platform)
		}
		app, err := spec.newApp(project, id, loadExpoConfig)
		if err != nil {
			return nil, err
		}
		apps = appendUnique(apps, app)
	}
	if project.Kind == workspace.Expo {
		apps = appendUnique(apps, devices.App{ID: spec.expoGoID, Host: devices.ExpoGo})
	}
	if len(apps) == 0 {
		return nil, ErrUnknown.New("no literal %s app id was found in %s", platform, filepath.Join(project.Root, string(platform))).
			WithNext(`put {"appIds": {"%s": "com.example.app"}} in %s`, platform, getConfigPath(project))
	}
	return apps, nil
}

func (s platformSpec) findProjectIDs(project workspace.Project, loadExpoConfig func() (expoConfig, error)) (idSource, error) {
	configuredID := s.getConfiguredID(project.Config.AppIDs)
	if configuredID != "" {
		return idSource{getConfigPath(project), []string{configuredID}}, nil
	}
	nativeSource, err := s.readNativeIDs(project.Root)
	if err != nil || len(nativeSource.ids) > 0 || project.Kind != workspace.Expo {
		return nativeSource, err
	}
	config, err := loadExpoConfig()
	id := s.getExpoID(config)
	if id != "" {
		return idSource{config.path, []string{id}}, err
	}
	return idSource{}, err
}

func (s platformSpec) newApp(project workspace.Project, id string, loadExpoConfig func() (expoConfig, error)) (devices.App, error) {
	if id == s.expoGoID {
		return devices.App{ID: id, Host: devices.ExpoGo}, nil
	}
	packageJSON, err := manifest.Read(project.Root)
	if err != nil || !packageJSON.HasDependency("expo-dev-client") {
		return devices.App{ID: id, Host: devices.BareApp}, err
	}
	scheme := selectScheme(s.readSchemes(project.Root))
	if scheme == "" {
		config, err := loadExpoConfig()
		if err != nil {
			return devices.App{}, err
		}
		scheme = getDefaultScheme(config.Slug, config.Name, packageJSON.Name)
	}
	return devices.App{ID: id, Host: devices.DevClient, Scheme: scheme}, nil
}

// SelectInstalled returns the first candidate whose ID is in installedIDs.
func SelectInstalled(candidates []devices.App, installedIDs []string, deviceID string) (devices.App, error) {
	var ids []string
	for _, app := range candidates {
		if slices.Contains(installedIDs, app.ID) {
			return app, nil
		}
		ids = append(ids, app.ID)
	}
	return devices.App{}, devices.ErrNotInstalled.New("%s has no app for this project (looked for %s)", deviceID, strings.Join(ids, ", ")).
		WithDetail("candidates", ids).WithNext("rnws up --device %s installs it", apierror.QuoteShellArg(deviceID))
}

func getConfigPath(project workspace.Project) string {
	return filepath.Join(project.Root, ".rnws", "config.json")
}

func newFileError(path, format string, args ...any) error {
	return ErrUnknown.New("%s: "+format, append([]any{path}, args...)...).WithDetail("file", path).
		WithNext(`fix the file, or set "appIds" in the project's .rnws/config.json`)
}

func appendUnique[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
