package workspace

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rnws/internal/lazy"
)

var (
	runtimePackages = []string{
		"expo", "react-native",
		"react-native-macos", "react-native-windows", "react-native-tvos", "@callstack/react-native-visionos",
	}
	webFrameworks = []string{"next", "vite", "react-scripts", "gatsby", "@remix-run/react", "@docusaurus/core", "electron"}

	metroScriptPattern     = lazy.Regexp(`(?:^|[\s/])(expo|react-native[\w-]*|rnc-cli|rnx-cli|rock) (?:start|run[:-]\w+)\b`)
	appRegistrationPattern = lazy.Regexp(`registerComponent\(|registerRootComponent\(|expo-router/entry|expo/AppEntry`)
)

// appIndicators are the properties of a directory that suggest that it is an app.
type appIndicators struct {
	hasDependency     bool // React Native or Expo is in dependencies
	hasDevDependency  bool // React Native or Expo is in devDependencies
	hasPeerDependency bool // React Native or Expo is in peerDependencies
	hasAppConfig      bool
	hasMetroConfig    bool
	hasMetroScript    bool // a script starts Metro
	registersApp      bool // the entry file registers a root component
}

// classifyDirectory returns the Kind of the app in dir. It returns "" for a library, a web app or a monorepo root,
// which all have some appIndicators.
func (s *scanner) classifyDirectory(dir *directory) Kind {
	indicators := appIndicators{
		hasDependency:     containsRuntimePackage(dir.manifest.Dependencies),
		hasDevDependency:  containsRuntimePackage(dir.manifest.DevDependencies),
		hasPeerDependency: containsRuntimePackage(dir.manifest.PeerDependencies),
		hasAppConfig:      dir.hasAppConfig(),
		hasMetroConfig:    dir.findScript("metro.config") != "",
	}
	if !indicators.hasDependency && !indicators.hasDevDependency && !indicators.hasAppConfig && !indicators.hasMetroConfig {
		return ""
	}
	indicators.hasMetroScript = dir.findMetroCLI() != ""
	indicators.registersApp = s.registersRootComponent(dir)
	if !indicators.isApp(dir) {
		return ""
	}
	return s.detectKind(dir)
}

// isApp reports whether the indicators identify an app. It requires more of them if dir also resembles a library,
// a web app or a monorepo root.
func (a appIndicators) isApp(dir *directory) bool {
	isLibraryOrRoot := !a.registersApp && dir.exportsModule() || dir.isMonorepo()
	isConfigured := a.hasMetroScript || a.hasAppConfig || a.hasMetroConfig
	switch {
	case a.hasPeerDependency && !a.hasDependency:
		return a.registersApp && a.hasMetroScript
	case !a.hasDependency && !a.hasDevDependency: // the app's dependencies are listed at the repo's root, as with Nx
		return a.registersApp || a.hasMetroScript && !isLibraryOrRoot || a.hasMetroConfig && dir.hasAnyEntry("project.json")
	case isLibraryOrRoot || !a.hasDependency || slices.ContainsFunc(webFrameworks, dir.manifest.HasDependency):
		return a.registersApp && isConfigured || a.hasMetroScript && a.hasAppConfig
	default:
		return a.registersApp || isConfigured || dir.hasStartScriptWithoutMain()
	}
}

// exportsModule reports whether the manifest declares a module that other packages can import.
func (d *directory) exportsModule() bool {
	mainEntry := path.Clean(d.manifest.Main)
	return d.manifest.Exports != nil || d.manifest.Types != "" || strings.Contains(mainEntry, "/") || d.hasAnyEntry(mainEntry)
}

func (d *directory) hasStartScriptWithoutMain() bool {
	return d.manifest.Main == "" && d.manifest.Scripts["start"] != ""
}

// detectKind checks which CLI the scripts run before it checks dependencies, because a bare app can also use Expo's
// modules.
func (s *scanner) detectKind(dir *directory) Kind {
	cli := dir.findMetroCLI()
	switch {
	case cli == "expo":
		return Expo
	case cli != "":
		return Bare
	case dir.manifest.HasDependency("expo"), dir.findScript("app.config") != "":
		return Expo
	case !containsRuntimePackage(dir.manifest.Dependencies) && bytes.Contains(s.readFile(dir, "app.json"), []byte(`"expo"`)):
		return Expo
	}
	return Bare
}

func containsRuntimePackage(dependencies map[string]string) bool {
	for name, version := range dependencies {
		aliasTarget, isAlias := strings.CutPrefix(version, "npm:")
		isRuntimeAlias := isAlias && slices.ContainsFunc(runtimePackages, func(runtime string) bool {
			return aliasTarget == runtime || strings.HasPrefix(aliasTarget, runtime+"@")
		})
		if isRuntimeAlias || slices.Contains(runtimePackages, name) {
			return true
		}
	}
	return false
}

func (d *directory) hasAppConfig() bool {
	return d.hasAnyEntry("app.json", "app.config.json") || d.findScript("app.config") != ""
}

// findMetroCLI returns the program with which a package script starts Metro in this directory, or "".
func (d *directory) findMetroCLI() string {
	for _, name := range []string{"start", "dev", "android", "ios", "native"} {
		script := d.manifest.Scripts[name]
		match := metroScriptPattern().FindStringSubmatch(script)
		if match != nil && !slices.Contains(strings.Fields(script), "cd") {
			return match[1]
		}
	}
	return ""
}

// registersRootComponent reports whether the package's entry file starts an app.
func (s *scanner) registersRootComponent(dir *directory) bool {
	mainEntry := dir.manifest.Main
	if appRegistrationPattern().MatchString(mainEntry) {
		return true
	}
	if mainEntry == "" && dir.manifest.HasDependency("expo") && dir.findScript("App") != "" { // Expo's default entry
		return true
	}
	entries := []string{dir.findScript("index")}
	if filepath.IsLocal(mainEntry) {
		entries = append(entries, mainEntry, dir.findScript(path.Clean(mainEntry)))
	}
	return slices.ContainsFunc(entries, func(entry string) bool {
		return entry != "" && appRegistrationPattern().Match(s.readFile(dir, entry))
	})
}
