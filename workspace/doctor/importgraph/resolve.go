package importgraph

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"rnws/workspace"
	"rnws/workspace/manifest"
)

var (
	// sourceExtensions lists the extensions in the order in which Metro tries them for each kind of app.
	sourceExtensions = map[workspace.Kind][]string{
		workspace.Bare: {".js", ".jsx", ".json", ".ts", ".tsx", ".mjs", ".cjs"},
		workspace.Expo: {".ts", ".tsx", ".mjs", ".js", ".jsx", ".json", ".cjs"},
	}
	platforms  = []string{".android", ".ios"}
	conditions = []string{"react-native", "require", "import", "default"}
)

// resolvePath returns the files that path resolves to on Android and iOS: a file with one of Metro's extensions, or a
// directory's entry point.
func (d *fileCache) resolvePath(path string) []string {
	if files := d.resolveWithExtensions(path); files != nil || !d.hasEntry(filepath.Dir(path), filepath.Base(path)) {
		return files
	}
	return d.resolveEntryPoint(path)
}

func (d *fileCache) resolveEntryPoint(dir string) []string {
	if d.hasEntry(dir, manifest.FileName) {
		packageManifest := d.getManifest(dir)
		if mainFile := cmp.Or(packageManifest.ReactNative, packageManifest.Browser, packageManifest.Main); mainFile != "" {
			mainFile = filepath.Join(dir, mainFile)
			if files := d.resolveWithExtensions(mainFile); files != nil {
				return files
			}
			dir = mainFile
		}
	}
	return d.resolveWithExtensions(filepath.Join(dir, "index"))
}

func (d *fileCache) resolveWithExtensions(path string) []string {
	dir := filepath.Dir(path)
	stem := filepath.Base(path)
	if exactFile := d.resolveFile(dir, stem); exactFile != "" {
		return []string{exactFile}
	}
	var files []string
	for _, platform := range platforms {
		if file := d.resolveForPlatform(dir, stem, platform); file != "" {
			files = append(files, file)
		}
	}
	return slices.Compact(files)
}

func (d *fileCache) resolveForPlatform(dir, stem, platform string) string {
	for _, extension := range d.extensions {
		for _, variant := range []string{platform, ".native", ""} {
			if d.hasEntry(dir, stem+variant+extension) {
				return d.resolveFile(dir, stem+variant+extension)
			}
		}
	}
	return ""
}

// resolveSubpath resolves a package's subpath as Metro does: by "exports" first, and by the file system if that
// matches no file.
func (d *fileCache) resolveSubpath(pkg *Package, subpath string) []string {
	if pkg.subpaths == nil {
		pkg.subpaths = map[string]string{}
		addSubpaths(pkg.subpaths, pkg.Manifest.Exports)
		addSubpaths(pkg.subpaths, pkg.Manifest.Imports)
	}
	key := subpath
	if !strings.HasPrefix(subpath, "#") {
		key = strings.TrimSuffix("./"+subpath, "/")
	}
	if target, ok := applyPatterns(pkg.subpaths, key); ok {
		if files := d.resolveWithExtensions(filepath.Join(pkg.Root, target)); files != nil {
			return files
		}
	}
	if subpath == "" {
		return d.resolveEntryPoint(pkg.Root)
	}
	return d.resolvePath(filepath.Join(pkg.Root, subpath))
}

// addSubpaths flattens "exports" or "imports" under Metro's conditions. Key order sets the priority, so it uses
// hujson, which preserves the order.
func addSubpaths(subpaths map[string]string, field json.RawMessage) {
	value, err := hujson.Parse(field)
	if err != nil {
		return
	}
	if object, ok := value.Value.(*hujson.Object); ok {
		for _, member := range object.Members {
			if key := member.Name.Value.(hujson.Literal).String(); strings.HasPrefix(key, ".") || strings.HasPrefix(key, "#") {
				subpaths[key] = resolveConditions(member.Value)
			}
		}
	}
	if mainFile := resolveConditions(value); mainFile != "" {
		subpaths["."] = mainFile
	}
}

func resolveConditions(value hujson.Value) (target string) {
	switch node := value.Value.(type) {
	case hujson.Literal:
		if node.Kind() == '"' {
			target = node.String()
		}
	case *hujson.Array:
		for _, element := range node.Elements {
			target = cmp.Or(target, resolveConditions(element))
		}
	case *hujson.Object:
		for _, member := range node.Members {
			if target == "" && slices.Contains(conditions, member.Name.Value.(hujson.Literal).String()) {
				target = resolveConditions(member.Value)
			}
		}
	}
	return target
}

// applyPatterns maps key with the most specific pattern that matches. A pattern has at most one *, and the text that
// it matches replaces * in the target.
func applyPatterns(patterns map[string]string, key string) (target string, ok bool) {
	if target, ok := patterns[key]; ok {
		return target, target != ""
	}
	bestRank := 0
	for pattern, replacement := range patterns {
		prefix, suffix, hasWildcard := strings.Cut(pattern, "*")
		wildcardText, hasPrefix := strings.CutPrefix(key, prefix)
		wildcardText, hasSuffix := strings.CutSuffix(wildcardText, suffix)
		if rank := len(prefix)<<16 + len(pattern); hasWildcard && hasPrefix && hasSuffix && rank > bestRank {
			bestRank = rank
			target = strings.ReplaceAll(replacement, "*", wildcardText)
		}
	}
	return target, target != ""
}
