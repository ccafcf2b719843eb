package fingerprint

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/internal/lazy"
	"rnws/locks"
	"rnws/workspace"
)

var (
	cFamilyExtensions = []string{".c", ".cc", ".cpp", ".cxx", ".h", ".hpp"}
	// nativeExtensions identify native sources outside the native directory, such as a shared C++ module.
	nativeExtensions = map[devices.Platform][]string{
		devices.Android: append([]string{".java", ".kt", ".kts", ".gradle", ".cmake", ".pro", ".aar", ".jar"}, cFamilyExtensions...),
		devices.IOS:     append([]string{".m", ".mm", ".swift", ".podspec", ".plist", ".entitlements", ".xcconfig"}, cFamilyExtensions...),
	}
	otherPlatformDirectories = map[devices.Platform][]string{
		devices.Android: {"ios", "apple", "macos", "windows", "prebuilds"},
		devices.IOS:     {"android", "macos", "windows", "local-maven-repo"},
	}
	// codegenSpecPattern matches the files from which React Native generates native code.
	codegenSpecPattern = lazy.Regexp(`^(Native[^.]+|[^.]+NativeComponent)(\.android|\.ios)?\.(js|jsx|ts|tsx)$|\.nitro\.ts$`)
)

// inputSet maps the names of inputs to their digests.
type inputSet map[string]string

// scan is one computation of a fingerprint.
type scan struct {
	*fileReader
	project   workspace.Project
	platform  devices.Platform
	discovery discovery

	configInputs inputSet        // prebuild reads these
	moduleInputs inputSet        // only the compilers read these
	variables    map[string]bool // the variables that the inputs read
	addedPaths   map[string]bool
}

// getName returns the name of the input at the absolute path.
func (s *scan) getName(path string) string {
	if workspace.IsWithin(path, s.project.Worktree) {
		path = strings.TrimPrefix(path[len(s.project.Worktree):], string(filepath.Separator))
	}
	return filepath.ToSlash(path)
}

// addSharedInputs adds every input except the native directory and the environment.
func (s *scan) addSharedInputs() {
	maps.Copy(s.configInputs, s.discovery.Digests)
	for _, file := range slices.Concat(s.discovery.Modules, s.discovery.Files) {
		s.addConfigScript(file)
	}
	s.addConfigScript(filepath.Join(s.project.Root, "react-native.config.js"))
	for _, namedPath := range s.discovery.NamedPaths {
		s.addReferencedPath(s.configInputs, namedPath)
	}
	for _, directory := range s.project.ListRootAndAncestors() {
		for _, patchDirectory := range []string{"patches", "cng-patches", filepath.Join(".yarn", "patches")} {
			s.addFiles(s.configInputs, s.listFiles(filepath.Join(directory, patchDirectory), includeAll)...)
		}
	}
	s.addFiles(s.configInputs, s.listFiles(s.project.Root, s.isStandaloneNativeSource)...)

	moduleRoots := map[string]bool{}
	for _, directory := range s.discovery.Directories {
		moduleRoots[s.findModuleRoot(directory)] = true
	}
	if s.platform == devices.IOS && s.discovery.ReactNativeDirectory != "" { // Android links a prebuilt React Native
		moduleRoots[s.discovery.ReactNativeDirectory] = true
	}
	for _, root := range slices.Sorted(maps.Keys(moduleRoots)) {
		s.addFiles(s.moduleInputs, s.listFiles(root, s.isModuleSource)...)
	}
}

// findModuleRoot returns the package that contains directory. The tool lists only the platform's directory of an Expo
// module, whose build also compiles the package's shared C++.
func (s *scan) findModuleRoot(directory string) string {
	for root := directory; !workspace.IsWithin(s.project.Root, root) && root != filepath.Dir(root); root = filepath.Dir(root) {
		if locks.FileExists(filepath.Join(root, "package.json")) || locks.FileExists(filepath.Join(root, "expo-module.config.json")) {
			return root
		}
	}
	return directory
}

// isModuleSource is the pathFilter of a native module's package. It omits the JavaScript that only Metro reads.
func (s *scan) isModuleSource(relativePath string, isDirectory bool) bool {
	topDirectory, _, isNested := strings.Cut(relativePath, "/")
	name := path.Base(relativePath)
	switch {
	case isDirectory:
		return relativePath != "lib/typescript" && name != "__tests__"
	case isNested && slices.Contains(otherPlatformDirectories[s.platform], topDirectory):
		return slices.Contains(cFamilyExtensions, path.Ext(name))
	case isJavaScript(name) && slices.Contains([]string{"src", "lib", "dist", "Libraries", "index.ts", "index.tsx", "index.js"}, topDirectory):
		return codegenSpecPattern().MatchString(name)
	default:
		return isNested || path.Ext(name) != ".md"
	}
}

// isStandaloneNativeSource is the pathFilter of the project root.
func (s *scan) isStandaloneNativeSource(relativePath string, isDirectory bool) bool {
	name := path.Base(relativePath)
	if !isDirectory {
		return name == "CMakeLists.txt" || slices.Contains(nativeExtensions[s.platform], path.Ext(name)) || s.discovery.HasCodegen && codegenSpecPattern().MatchString(name)
	}
	directory := filepath.Join(s.project.Root, relativePath)
	return name[0] != '.' && !slices.Contains([]string{"android", "ios", "macos", "windows", "vendor", "dist", "coverage"}, relativePath) &&
		!locks.FileExists(filepath.Join(directory, "expo-module.config.json")) && // autolinking lists a local module
		!isOtherCheckout(directory)
}

// isOtherCheckout reports whether directory is a nested worktree or clone of a JavaScript project. A submodule with
// only native code is not.
func isOtherCheckout(directory string) bool {
	return locks.FileExists(filepath.Join(directory, ".git")) && locks.FileExists(filepath.Join(directory, "package.json"))
}

// addFile adds the file at path, unless this scan has added it already.
func (s *scan) addFile(inputs inputSet, path string) (summary fileSummary, isAdded bool) {
	// The discovery has a digest of the relevant parts of these files.
	if s.addedPaths[path] || path == filepath.Join(s.project.Root, "package.json") || s.project.Kind == workspace.Expo && path == filepath.Join(s.project.Root, "app.json") {
		return fileSummary{}, false
	}
	summary, ok := s.readFile(path)
	if !ok || summary.Digest == "" {
		return fileSummary{}, false
	}
	s.addedPaths[path] = true
	inputs[s.getName(path)] = summary.Digest
	return summary, true
}

// addFiles adds the files at paths, and what the build scripts among them read.
func (s *scan) addFiles(inputs inputSet, paths ...string) {
	for _, path := range paths {
		summary, isAdded := s.addFile(inputs, path)
		if !isAdded || !isBuildScript(filepath.Base(path)) {
			continue
		}
		s.addVariables(path, summary)
		for _, reference := range summary.References {
			// Gradle's $rootDir and Xcode's $SRCROOT are the native directory.
			for _, base := range []string{filepath.Dir(path), s.getNativeDirectory()} {
				s.addReferencedPath(inputs, filepath.Join(base, reference))
			}
			if strings.HasPrefix(filepath.Base(reference), ".env") {
				s.addFiles(inputs, s.listEnvFiles()...)
			}
		}
	}
}

// addReferencedPath adds a file or directory that a build script or the config mentions, except JavaScript.
func (s *scan) addReferencedPath(inputs inputSet, path string) {
	isNotJavaScript := func(relativePath string, isDirectory bool) bool { return isDirectory || !isJavaScript(relativePath) }
	name := filepath.Base(path)
	switch {
	case s.addedPaths[path] || workspace.IsWithin(s.project.Root, path) || workspace.IsWithin(path, s.getNativeDirectory()):
	case !isDirectory(path):
		if !isJavaScript(name) {
			s.addFiles(inputs, path)
		}
	case workspace.IsWithin(path, s.project.Worktree) && name != "node_modules" && name != "react-native":
		s.addedPaths[path] = true
		s.addFiles(inputs, s.listFiles(path, isNotJavaScript)...)
	}
}

// addConfigScript adds a module of the config. A plugin may import more modules and copy files during prebuild, so it
// also adds the files that the module mentions, and the files next to a plugin.
func (s *scan) addConfigScript(path string) {
	summary, isAdded := s.addFile(s.configInputs, path)
	if !isAdded {
		return
	}
	s.addVariables(path, summary)
	if packagePath := getPackagePath(filepath.ToSlash(path)); packagePath != "" {
		s.addFile(s.configInputs, filepath.Join(filepath.FromSlash(packagePath), "package.json"))
		return
	}
	if summary.IsPlugin {
		s.addReferencedPath(s.configInputs, filepath.Dir(path))
	}
	for _, reference := range summary.References {
		if strings.HasPrefix(filepath.Base(reference), ".env") {
			continue // the config's digest covers the values that it takes from the file
		}
		for _, suffix := range []string{"", ".js", ".cjs", ".mjs", ".ts", ".json", "/index.js", "/index.ts"} {
			s.addConfigScript(filepath.Join(filepath.Dir(path), reference+suffix))
		}
		s.addFile(s.configInputs, filepath.Join(s.project.Root, reference))
	}
}

func (s *scan) getNativeDirectory() string { return filepath.Join(s.project.Root, string(s.platform)) }
