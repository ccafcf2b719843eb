package importgraph

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rnws/internal/lazy"
	"rnws/workspace"
	"rnws/workspace/manifest"
)

// Rules describes how an app's Metro resolution differs from Node's lookup.
type Rules struct {
	// PinningNote describes the setting that resolves packages to one copy. It is empty if there is none.
	PinningNote string
	// Uncertainty is why Metro's resolution may differ from the static analysis. It is empty if they agree.
	Uncertainty string

	babelRewritesImports bool
	pinsAll              bool
	pinnedNames          []string // if not empty, every native module is pinned too
}

// The packages that Expo's CLI pins in addition to native modules, by the first SDK version that pins them.
var (
	pinnedSince54 = []string{"react", "react-dom", "react-native"}
	pinnedSince55 = []string{"react-native-web", "@react-navigation/core", "@react-navigation/native"}
)

// neutralImports are the packages that a Metro config can load without affecting which copy an import resolves to.
var neutralImports = []string{
	"path", "fs", "os", "url", "expo", "@expo/metro", "@expo/metro-config", "@react-native/metro-config", "metro-config", "metro-cache",
	"nativewind", "react-native-reanimated", "@sentry/react-native", "react-native-svg-transformer",
}

func readRules(cache *fileCache, project workspace.Project) Rules {
	var rules Rules
	if project.Kind == workspace.Expo {
		rules.readExpoConfig(cache, project)
	}
	if name, text := readConfigFile(cache, project.Root, "babel.config", ".babelrc"); hasPackageAliases(text) {
		rules.Uncertainty = name + " has aliases for installed packages"
		rules.babelRewritesImports = true
	}
	if name, text := readConfigFile(cache, project.Root, "metro.config"); name != "" {
		rules.readMetroConfig(name, text)
	} else if file := findOtherMetroConfig(cache, project); file != "" {
		rules.Uncertainty = file + " configures Metro"
	}
	if ParseStartCommand(project).Config != "" {
		rules.Uncertainty = "the start command selects a custom Metro config"
	}
	return rules
}

var packageAliasPattern = lazy.Regexp(`node_modules|require\.resolve|[{,]\^?(react|react-dom|react-native|expo)\$?:`)

// hasPackageAliases reports whether a Babel config may redirect the import of an installed package.
func hasPackageAliases(text string) bool {
	code := minifyCode(text)
	return strings.Contains(code, "module-resolver") && packageAliasPattern().MatchString(code)
}

// findOtherMetroConfig returns a file other than the app's metro.config that Metro may load its config from, or "".
func findOtherMetroConfig(cache *fileCache, project workspace.Project) string {
	for dir := project.Root; workspace.IsWithin(dir, project.InstallRoot); dir = filepath.Dir(dir) {
		for _, location := range [][2]string{{dir, "metro.config"}, {filepath.Join(dir, ".config"), "metro"}} {
			if name, _ := readConfigFile(cache, location[0], location[1]); name != "" {
				return filepath.Join(location[0], name)
			}
		}
		var fields struct{ Metro any }
		text, _ := manifest.ReadText(filepath.Join(dir, manifest.FileName)) // the file is optional
		if json.Unmarshal(text, &fields) == nil && fields.Metro != nil {
			return filepath.Join(dir, manifest.FileName)
		}
		if filepath.Dir(dir) == dir {
			break
		}
	}
	return ""
}

var (
	flatLookupPattern = lazy.Regexp(`disableHierarchicalLookup[=:]true`)
	// computedAccessPattern matches a module name or resolver option that is computed at run time.
	computedAccessPattern = lazy.Regexp(`\brequire\(\s*[^\s'"]|\bresolver\[|\bresolver\s*:\s*[^\s{]|\.resolver\s*=\s*[^\s{=]`)
)

func (r *Rules) readMetroConfig(name, text string) {
	hasToken := map[string]bool{}
	for currentToken := range tokenize(text) {
		hasToken[currentToken.text] = hasToken[currentToken.text] || currentToken.kind <= wordToken
	}
	findToken := func(candidates ...string) string {
		for _, candidate := range candidates {
			if hasToken[candidate] {
				return candidate
			}
		}
		return ""
	}
	// A config that uses one of these keywords may throw or never finish loading.
	if keyword := findToken("throw", "exit", "while", "for", "Promise", "await", "Atomics"); keyword != "" {
		r.Uncertainty = name + " uses " + keyword
	}
	if computedAccessPattern().MatchString(text) {
		r.Uncertainty = name + " computes a module name or its resolver"
	}
	for _, specifier := range scanImports(text).imports {
		if packageName, _ := splitSpecifier(strings.TrimPrefix(specifier, "node:")); !slices.Contains(neutralImports, packageName) && filepath.Ext(specifier) != ".json" {
			r.Uncertainty = fmt.Sprintf("%s loads %q", name, specifier)
		}
	}
	// extraNodeModules and nodeModulesPaths are absent on purpose: Metro tries
	// them only after Node's lookup has failed, so they remove no copy.
	code := minifyCode(text)
	options := []string{"blacklistRE", "blockList", "resolveRequest"}
	isUnconditional := findToken("if", "switch", "?", "&", "|", "function", ">") == ""
	if isUnconditional && flatLookupPattern().MatchString(code) {
		r.pinsAll = true
		r.PinningNote = name + " turns off hierarchical lookup, so every package has one copy"
	} else {
		options = append(options, "disableHierarchicalLookup")
	}
	for _, option := range options {
		if strings.Contains(code, option) {
			r.Uncertainty = name + " sets " + option
		}
	}
}

func (r *Rules) readExpoConfig(cache *fileCache, project workspace.Project) {
	const experiment = "autolinkingModuleResolution"
	expoDir := cache.lookupPackage(project.Root, "expo")
	if expoDir == "" {
		return
	}
	majorVersion, _, _ := strings.Cut(cache.getManifest(expoDir).Version, ".")
	sdkVersion, _ := strconv.Atoi(majorVersion)
	if sdkVersion < 54 {
		return
	}
	isEnabled, _ := strconv.ParseBool(project.Config.Env["EXPO_USE_STICKY_RESOLVER"])
	if sdkVersion >= 55 {
		isEnabled = project.InstallRoot != project.Root && cache.declaresWorkspace(project.InstallRoot)
	}
	for _, stem := range []string{"app.json", "app.config"} {
		name, text := readConfigFile(cache, project.Root, stem)
		switch _, value, isSet := strings.Cut(minifyCode(text), experiment); {
		case strings.HasPrefix(value, ":true"):
			isEnabled = true
		case strings.HasPrefix(value, ":false"):
			isEnabled = false
		case isSet:
			isEnabled = false
			r.Uncertainty = name + " computes " + experiment
		}
	}
	if !isEnabled {
		return
	}
	r.pinnedNames = pinnedSince54
	r.PinningNote = "Expo resolves React and native modules to one copy (" + experiment + ")"
	if sdkVersion >= 55 {
		r.pinnedNames = slices.Concat(pinnedSince54, pinnedSince55)
	}
}

func (d *fileCache) declaresWorkspace(dir string) bool {
	return len(d.getManifest(dir).Workspaces) > 0 || d.hasEntry(dir, "pnpm-workspace.yaml")
}

// readConfigFile returns the name and content of the first file in dir that has one of stems and a config file
// extension.
func readConfigFile(cache *fileCache, dir string, stems ...string) (name, text string) {
	for _, stem := range stems {
		for _, extension := range []string{"", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".json"} {
			if cache.hasEntry(dir, stem+extension) {
				content, _ := manifest.ReadText(filepath.Join(dir, stem+extension)) // Metro reports an unreadable config file
				return stem + extension, string(content)
			}
		}
	}
	return "", ""
}

// minifyCode returns text without comments, white space and quotes.
func minifyCode(text string) string {
	var code strings.Builder
	for currentToken := range tokenize(text) {
		code.WriteString(currentToken.text)
	}
	return code.String()
}
