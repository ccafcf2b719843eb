// Package importgraph determines which packages are in an app's Android and iOS bundles, and the importers of each. It
// uses static analysis or a Resolver.
package importgraph

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"rnws/workspace/manifest"
)

// A Package is one copy of a package on disk.
type Package struct {
	Name     string
	Root     string // real path
	Manifest *manifest.Manifest
	// Aliases are the names other than Name that it is installed under, as with "react-old": "npm:react@18".
	Aliases []string

	// IsCertain is set if an import path leads from the app's entry point to the package. Otherwise the package is
	// only declared, or is imported by a file that may not be in the bundle.
	IsCertain bool
	// Importers starts with the importer on the shortest path from the app.
	Importers []*Package

	isVisited       bool
	isMarkedForScan bool
	subpaths        map[string]string
}

// A Graph contains the packages that are reachable from an app.
type Graph struct {
	App      *Package
	Packages []*Package // ordered by import distance from the app
	Rules
	// Unresolved describes the imports in the user's own code that a Resolver could not resolve.
	Unresolved []string

	fileCache      *fileCache
	packagesByRoot map[string]*Package
}

// IsInstalled reports whether the package is under node_modules, as opposed to being the app, a workspace or a linked
// directory.
func (p *Package) IsInstalled() bool {
	_, isInstalled := cutAfterNodeModules(p.Root)
	return isInstalled
}

// Declares reports whether the package's manifest lists name as any kind of dependency.
func (p *Package) Declares(name string) bool {
	_, isPeer := p.Manifest.PeerDependencies[name]
	_, isOptional := p.Manifest.OptionalDependencies[name]
	_, isDependency := p.Manifest.Dependencies[name]
	return isPeer || isOptional || isDependency || !p.IsInstalled() && p.Manifest.HasDependency(name)
}

// GetImportChain returns the importers on the shortest path from the app to the package.
func (p *Package) GetImportChain() []*Package {
	var chain []*Package
	for pkg := p; len(pkg.Importers) > 0; pkg = pkg.Importers[0] {
		chain = append(chain, pkg.Importers[0])
	}
	slices.Reverse(chain)
	return chain
}

// Lookup returns the copy of name that Node finds from a package, or nil.
func (g *Graph) Lookup(importer *Package, name string) *Package {
	return g.lookupFromDir(importer.Root, name)
}

func (g *Graph) lookupFromDir(dir, name string) *Package {
	pkg := g.getPackage(g.fileCache.lookupPackage(dir, name))
	if pkg != nil {
		pkg.addAlias(name)
	}
	return pkg
}

// GetNames returns the package's own name, followed by its aliases.
func (p *Package) GetNames() []string { return append([]string{p.Name}, p.Aliases...) }

func (p *Package) addAlias(name string) {
	if name != "" && name != p.Name && !slices.Contains(p.Aliases, name) {
		p.Aliases = append(p.Aliases, name)
	}
}

// FindOwners returns the distinct packages that contain files.
func (g *Graph) FindOwners(files []string) []*Package {
	var owners []*Package
	isListed := map[*Package]bool{}
	for _, file := range files {
		if pkg := g.findOwner(filepath.Clean(file)); filepath.IsAbs(file) && !isListed[pkg] {
			isListed[pkg] = true
			owners = append(owners, pkg)
		}
	}
	return owners
}

// IsSingleton reports whether the named package has state or a React context that a second copy would not share.
func IsSingleton(name string) bool {
	return slices.Contains([]string{
		"react", "react-dom", "react-native", "expo", "expo-router",
		"@react-navigation/core", "@react-navigation/native", "@react-navigation/elements",
	}, name)
}

// HasNativeCode reports whether the package has Android or iOS code, of which an app
// can link only one copy.
func (g *Graph) HasNativeCode(pkg *Package) bool {
	for name := range g.fileCache.listDir(pkg.Root) {
		if name == "expo-module.config.json" || strings.HasSuffix(name, ".podspec") {
			return true
		}
	}
	androidDir := filepath.Join(pkg.Root, "android")
	return pkg != g.App && (g.fileCache.hasEntry(androidDir, "build.gradle") || g.fileCache.hasEntry(androidDir, "build.gradle.kts"))
}

func (g *Graph) getPackage(root string) *Package {
	pkg := g.packagesByRoot[root]
	if pkg == nil && root != "" {
		packageManifest := g.fileCache.getManifest(root)
		installName, _ := cutAfterNodeModules(root)
		pkg = &Package{Name: cmp.Or(packageManifest.Name, installName, filepath.Base(root)), Root: root, Manifest: packageManifest}
		pkg.addAlias(installName)
		g.packagesByRoot[root] = pkg
	}
	return pkg
}

// findOwner returns the package that contains file, or the app if no package does.
func (g *Graph) findOwner(file string) *Package {
	return cmp.Or(g.getPackage(g.fileCache.findPackageRoot(filepath.Dir(file))), g.App)
}
