package bundle

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rnws/internal/apierror"
	"rnws/lifecycle/metro"
	"rnws/workspace"
	"rnws/workspace/manifest"
)

// expoVirtualEntry is a path that Expo's Metro rewrites to the app's entry file and its transform options.
const expoVirtualEntry = ".expo/.virtual-metro-entry"

// listRequestPaths returns the request paths for variant. The caller tries them in order until one is not a 404.
func listRequestPaths(project workspace.Project, variant Variant) []string {
	query := url.Values{
		"platform": {variant.Platform}, "dev": {strconv.FormatBool(variant.Dev)}, "minify": {strconv.FormatBool(variant.Minify)}, "lazy": {strconv.FormatBool(variant.isLazy)},
	}
	if project.Kind == workspace.Expo {
		addExpoOptions(query, project, variant)
	}
	var requestPaths []string
	for _, entry := range listEntryCandidates(project, variant.Entry) {
		requestPaths = append(requestPaths, (&url.URL{Path: "/" + entry + ".bundle", RawQuery: metro.IsolateQuery(query.Encode(), metro.PurposeCheck)}).String())
	}
	return requestPaths
}

// addExpoOptions adds the transform options that Expo does not add itself. They are part of every cache key, so a
// build without them would share no cache entries with the app's.
func addExpoOptions(query url.Values, project workspace.Project, variant Variant) {
	if variant.Entry != "" || variant.Platform == "web" {
		query.Set("transform.engine", "hermes")
		query.Set("unstable_transformProfile", "hermes-stable")
	}
	if variant.Entry == "" {
		return
	}
	if variant.Platform != "web" {
		query.Set("transform.bytecode", "1")
	}
	query.Set("transform.routerRoot", "app")
	if _, err := os.Stat(filepath.Join(project.Root, "src", "app")); err == nil {
		query.Set("transform.routerRoot", "src/app")
	}
}

// listEntryCandidates returns entry relative to each directory that can be Metro's server root, with the default
// first: the monorepo root for Expo, and the project root for the community CLI.
func listEntryCandidates(project workspace.Project, entry string) []string {
	if entry == "" && project.Kind == workspace.Expo {
		return []string{expoVirtualEntry}
	}
	if entry == "" {
		entry = findBareEntry(project.Root)
	}
	appPath, _ := filepath.Rel(cmp.Or(project.InstallRoot, project.Root), project.Root) // InstallRoot contains Root
	candidates := []string{entry, path.Join(filepath.ToSlash(appPath), entry)}
	if project.Kind == workspace.Expo {
		slices.Reverse(candidates)
	}
	if !hasEntryFile(project.Root, entry) { // the second candidate could match a file in the monorepo root
		return candidates[:1]
	}
	return slices.Compact(candidates)
}

// hasEntryFile reports whether entry exists under root, with or without file extensions.
func hasEntryFile(root, entry string) bool {
	files, _ := os.ReadDir(filepath.Join(root, path.Dir(entry))) // a missing directory contains no entry
	return slices.ContainsFunc(files, func(file os.DirEntry) bool {
		return file.Name() == path.Base(entry) || strings.HasPrefix(file.Name(), path.Base(entry)+".")
	})
}

// findBareEntry returns "index", the entry of the native templates, unless the app has no such file.
func findBareEntry(root string) string {
	if hasEntryFile(root, "index") {
		return "index"
	}
	if packageManifest, err := manifest.Read(root); err == nil && packageManifest.Main != "" {
		return path.Clean(packageManifest.Main)
	}
	for _, entry := range []string{"src/main", "src/index"} { // src/main is Nx's default
		if hasEntryFile(root, entry) {
			return entry
		}
	}
	return "index"
}

// normalizeEntry returns entry as a slash-separated path relative to the project root.
func normalizeEntry(project workspace.Project, entry string) (string, error) {
	file := entry
	if !filepath.IsAbs(file) {
		file = filepath.Join(project.Root, file)
	}
	relativePath, err := filepath.Rel(project.Root, file)
	if err != nil || !filepath.IsLocal(relativePath) || relativePath == "." {
		return "", apierror.InvalidInput.New("the entry %q is not a file in %s", entry, project.Root).
			WithNext("specify a file in that directory, such as src/main.tsx, or omit --entry to use the app's entry")
	}
	return filepath.ToSlash(relativePath), nil
}
