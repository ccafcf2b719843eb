package appid

import (
	"io/fs"
	"maps"
	"os"
	"strings"

	"rnws/devices/internal/plists"
	"rnws/internal/lazy"
)

// xcodeObject has the fields that this package reads from any object in a project.pbxproj file.
type xcodeObject struct {
	Name              string         `plist:"name"`
	ProductType       string         `plist:"productType"`
	Targets           []string       `plist:"targets"`
	ConfigurationList string         `plist:"buildConfigurationList"`
	Configurations    []string       `plist:"buildConfigurations"`
	Settings          map[string]any `plist:"buildSettings"`
}

// buildSettings are the settings of one target in one configuration.
type buildSettings map[string]any

// readXcodeIDs returns the bundle IDs of the app targets. It omits IDs that depend on settings outside the project
// file.
func readXcodeIDs(root string) (idSource, error) {
	path, builds, err := readDebugSettings(root)
	result := idSource{path: path}
	for _, settings := range builds {
		id := settings.expandSetting("PRODUCT_BUNDLE_IDENTIFIER")
		if id != "" && !strings.Contains(id, dynamicValue) {
			result.ids = appendUnique(result.ids, id)
		}
	}
	return result, err
}

// readDebugSettings returns the settings of each app target in each debug configuration.
func readDebugSettings(root string) (path string, builds []buildSettings, err error) {
	names, _ := fs.Glob(os.DirFS(root), "ios/*.xcodeproj/project.pbxproj") // Glob fails only on an invalid pattern
	path, text, err := readFirstExisting(root, names...)
	if path == "" {
		return "", nil, err
	}
	var document struct {
		Objects map[string]xcodeObject `plist:"objects"`
		Root    string                 `plist:"rootObject"`
	}
	if err := plists.Decode(text, &document); err != nil {
		return "", nil, newFileError(path, "%v", err)
	}
	objects := document.Objects
	project := objects[document.Root]
	projectSettings := map[string]buildSettings{}
	for _, id := range objects[project.ConfigurationList].Configurations {
		projectSettings[objects[id].Name] = objects[id].Settings
	}
	for _, id := range project.Targets {
		target := objects[id]
		if target.ProductType != "com.apple.product-type.application" {
			continue
		}
		for _, id := range objects[target.ConfigurationList].Configurations {
			configuration := objects[id]
			if strings.Contains(strings.ToLower(configuration.Name), "debug") {
				settings := buildSettings{"TARGET_NAME": target.Name, "CONFIGURATION": configuration.Name, "SRCROOT": ".", "PROJECT_DIR": "."}
				maps.Copy(settings, projectSettings[configuration.Name])
				maps.Copy(settings, configuration.Settings)
				builds = append(builds, settings)
			}
		}
	}
	return path, builds, nil
}

var (
	settingReferencePattern      = lazy.Regexp(`\$[({](\w+)((?::\w+)*)[)}]`)
	invalidIdentifierCharPattern = lazy.Regexp(`[^A-Za-z0-9.\x00-]`)
)

// expandSetting returns the value of key with its $(NAME) references expanded.
func (s buildSettings) expandSetting(key string) string {
	remainingExpansions := 32 // terminates circular references
	var expandKey func(key string) string
	expandKey = func(key string) string {
		value, ok := s[key].(string)
		remainingExpansions--
		if !ok || remainingExpansions < 0 {
			return dynamicValue
		}
		return settingReferencePattern().ReplaceAllStringFunc(value, func(reference string) string {
			match := settingReferencePattern().FindStringSubmatch(reference)
			value := expandKey(match[1])
			if strings.Contains(match[2], ":rfc1034identifier") {
				value = invalidIdentifierCharPattern().ReplaceAllString(value, "-")
			}
			if strings.Contains(match[2], ":lower") {
				value = strings.ToLower(value)
			}
			return value
		})
	}
	return expandKey(key)
}
