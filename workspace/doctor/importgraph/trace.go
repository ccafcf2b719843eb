package importgraph

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"rnws/workspace"
	"rnws/workspace/manifest"
)

// Trace follows imports from the app's entry point, file by file. It then adds packages that may also be in the
// bundle: declared dependencies that no import reached, and the imports of all other files in a package that has an
// unresolved import.
func Trace(ctx context.Context, project workspace.Project) (*Graph, error) {
	return newTracer(project).buildGraph(ctx)
}

func newTracer(project workspace.Project) *tracer {
	cache := newFileCache(sourceExtensions[project.Kind])
	graph := &Graph{fileCache: cache, packagesByRoot: map[string]*Package{}, Rules: readRules(cache, project)}
	graph.App = graph.getPackage(project.Root)
	graph.App.Name = project.Name
	return &tracer{
		Graph: graph, isCertain: true, isExpo: project.Kind == workspace.Expo, aliases: readAliases(cache, project.Root),
		queuedFiles: map[string]bool{}, edges: map[[2]*Package]bool{}, pinnedPackages: map[string]*Package{},
	}
}

func (t *tracer) buildGraph(ctx context.Context) (*Graph, error) {
	t.addEdge(nil, t.App)
	t.followEntryPoint(ctx)
	t.drainQueue(ctx)
	if t.resolver != nil && len(t.incompletePackages) == 0 { // Metro has resolved every import
		return t.Graph, t.err
	}

	t.isCertain = false
	for declaredIndex, incompleteIndex := 0, 0; declaredIndex < len(t.Packages) || incompleteIndex < len(t.incompletePackages); t.drainQueue(ctx) { // both slices grow during the loop
		if incompleteIndex < len(t.incompletePackages) {
			t.enqueueDirectory(t.incompletePackages[incompleteIndex], t.incompletePackages[incompleteIndex].Root)
			incompleteIndex++
		} else {
			t.followDeclared(t.Packages[declaredIndex], t.Packages[declaredIndex].IsInstalled())
			declaredIndex++
		}
	}
	return t.Graph, cmp.Or(ctx.Err(), t.err)
}

type tracer struct {
	*Graph
	isCertain bool // packages found in this phase are certain to be in the bundle
	isExpo    bool
	aliases   map[string]string

	resolver Resolver // nil for static analysis
	err      error    // the resolver's first error

	queue              []queueItem
	queuedFiles        map[string]bool
	edges              map[[2]*Package]bool
	pinnedPackages     map[string]*Package
	incompletePackages []*Package // the user's packages whose imports could not all be followed
}

type queueItem struct {
	file  string
	owner *Package
}

func (t *tracer) followEntryPoint(ctx context.Context) {
	app := t.App
	// Metro runs React Native's initialization before the entry point, regardless of its imports.
	corePackages := slices.DeleteFunc([]string{"react", "react-native"}, func(name string) bool { return t.Lookup(app, name) == nil })
	if t.resolver != nil {
		t.resolveBatch(ctx, []Request{{File: filepath.Join(app.Root, manifest.FileName), Imports: corePackages}})
	} else {
		for _, name := range corePackages {
			t.followImport(app, app.Root, name)
		}
	}

	mainFile := app.Manifest.Main
	hasEntryPoint := mainFile != "" && (t.followImport(app, app.Root, "./"+mainFile) || t.followImport(app, app.Root, strings.TrimPrefix(mainFile, nodeModules+"/")))
	if !hasEntryPoint || strings.Contains(mainFile, "expo/AppEntry") {
		hasEntryPoint = t.followImport(app, app.Root, "./index") || t.followImport(app, app.Root, "./App") || t.followImport(app, app.Root, "./src/main")
	}
	if !hasEntryPoint {
		t.followDeclared(app, false)
		t.markIncomplete(app)
	}
}

func (t *tracer) drainQueue(ctx context.Context) {
	if t.resolver != nil {
		t.drainQueueWithResolver(ctx)
		return
	}
	for ; len(t.queue) > 0 && ctx.Err() == nil; t.queue = t.queue[1:] {
		item := t.queue[0]
		text, err := manifest.ReadText(item.file)
		result := scanImports(string(text))
		isComplete := err == nil && !result.usesRequireContext
		for _, specifier := range result.imports {
			// An image may be on disk only at other scales, as in logo@2x.png.
			isAsset := strings.HasPrefix(specifier, ".") && filepath.Ext(filepath.Base(specifier)) != ""
			if t.followImport(item.owner, filepath.Dir(item.file), specifier) || isAsset {
				continue
			}
			isComplete = false
			if t.isCertain && t.Uncertainty == "" && !item.owner.IsInstalled() {
				t.Uncertainty = fmt.Sprintf("%s imports %q, which only Metro or Babel can resolve", item.file, specifier)
			}
		}
		if !isComplete {
			t.markIncomplete(item.owner)
		}
	}
}

// markIncomplete schedules a scan of all files in one of the user's packages. It ignores installed packages, in which
// an unresolved import is optional.
func (t *tracer) markIncomplete(pkg *Package) {
	if !pkg.IsInstalled() && !pkg.isMarkedForScan {
		pkg.isMarkedForScan = true
		t.incompletePackages = append(t.incompletePackages, pkg)
	}
}

// followImport resolves one import of a file in dir, and reports whether it resolved.
func (t *tracer) followImport(importer *Package, dir, specifier string) bool {
	if strings.HasPrefix(specifier, ".") {
		return t.enqueueFiles(importer, t.fileCache.resolvePath(filepath.Join(dir, specifier)))
	}
	if strings.HasPrefix(specifier, "#") && t.enqueueFiles(importer, t.fileCache.resolveSubpath(importer, specifier)) {
		return true
	}
	// Expo tries tsconfig's paths first. A bare app can only mirror them in Babel.
	if t.isExpo && t.followAlias(importer, specifier) {
		return true
	}
	name, subpath := splitSpecifier(specifier)
	pkg := t.findPackage(dir, name)
	if pkg == nil && name == importer.Name {
		pkg = importer
	}
	if pkg == nil {
		return t.followAlias(importer, specifier)
	}
	isFirstVisit := !pkg.isVisited
	t.addEdge(importer, pkg)
	if !t.enqueueFiles(importer, t.fileCache.resolveSubpath(pkg, subpath)) && isFirstVisit && subpath == "" {
		t.followDeclared(pkg, false) // the package is not built yet, so only its manifest is available
	}
	return true
}

func (t *tracer) followAlias(importer *Package, specifier string) bool {
	if len(t.aliases) == 0 || importer.IsInstalled() {
		return false
	}
	target, ok := applyPatterns(t.aliases, specifier)
	return ok && t.enqueueFiles(importer, t.fileCache.resolvePath(target))
}

// followDeclared follows the dependencies in pkg's manifest. onlySingletons skips the others, because most
// dependencies that an installed package declares but does not import are build tools.
func (t *tracer) followDeclared(pkg *Package, onlySingletons bool) {
	names := slices.Sorted(maps.Keys(pkg.Manifest.Dependencies))
	if !onlySingletons {
		names = append(names, slices.Sorted(maps.Keys(pkg.Manifest.PeerDependencies))...)
	}
	for _, name := range names {
		if !onlySingletons || IsSingleton(name) || strings.HasPrefix(pkg.Manifest.Dependencies[name], "npm:") {
			t.followImport(pkg, pkg.Root, name)
		}
	}
}

// findPackage runs Node's lookup, falls back to the app's directory as Metro does, and applies the pinning rules.
func (t *tracer) findPackage(dir, name string) *Package {
	if !filepath.IsLocal(name) {
		return nil
	}
	localCopy := t.lookupFromDir(dir, name)
	if localCopy == nil {
		return t.Lookup(t.App, name)
	}
	if t.PinningNote == "" {
		return localCopy
	}
	pinnedCopy := t.pinnedPackages[name]
	if pinnedCopy == nil {
		pinnedCopy = cmp.Or(t.Lookup(t.App, name), localCopy)
		t.pinnedPackages[name] = pinnedCopy
	}
	if pinnedCopy != localCopy && (t.pinsAll || slices.Contains(t.pinnedNames, name) || t.HasNativeCode(pinnedCopy)) {
		return pinnedCopy
	}
	return localCopy
}

func (t *tracer) enqueueFiles(importer *Package, files []string) bool {
	for _, file := range files {
		owner := t.findOwner(file)
		t.addEdge(importer, owner)
		if extension := filepath.Ext(file); !t.queuedFiles[file] && extension != ".json" && slices.Contains(t.fileCache.extensions, extension) {
			t.queuedFiles[file] = true
			t.queue = append(t.queue, queueItem{file, owner})
		}
	}
	return len(files) > 0
}

func (t *tracer) addEdge(importer, pkg *Package) {
	edge := [2]*Package{importer, pkg}
	// An uncertain importer is not added to a package that is certain to be bundled.
	if importer != pkg && pkg != t.App && !t.edges[edge] && (t.isCertain || !pkg.IsCertain) {
		t.edges[edge] = true
		pkg.Importers = append(pkg.Importers, importer)
	}
	if pkg.isVisited {
		return
	}
	pkg.isVisited = true
	pkg.IsCertain = t.isCertain
	t.Packages = append(t.Packages, pkg)
	if pkg.Name == "expo-router" { // Expo Router loads every file in the routes directory
		if srcDir := filepath.Join(t.App.Root, "src"); t.fileCache.hasEntry(srcDir, "app") {
			t.enqueueDirectory(t.App, filepath.Join(srcDir, "app"))
		} else {
			t.enqueueDirectory(t.App, filepath.Join(t.App.Root, "app"))
		}
	}
}

// enqueueDirectory queues every file under dir that could be in a native bundle.
func (t *tracer) enqueueDirectory(pkg *Package, dir string) {
	listing := t.fileCache.listDir(dir)
	for _, name := range slices.Sorted(maps.Keys(listing)) {
		path := filepath.Join(dir, name)
		switch {
		case name == nodeModules || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "__"):
		case dir == pkg.Root && (name == "android" || name == "ios" || strings.Contains(name, ".config.")):
		case listing[name].IsDir() && !t.fileCache.hasEntry(path, manifest.FileName):
			t.enqueueDirectory(pkg, path)
		case listing[name].IsRegular() && !slices.ContainsFunc(nonNativeFileMarkers, func(marker string) bool { return strings.Contains(name, marker) }):
			t.enqueueFiles(pkg, []string{path})
		}
	}
}

var nonNativeFileMarkers = []string{".web.", ".test.", ".spec.", ".stories.", ".d.ts", "+api.", "+html.", "+middleware."}
