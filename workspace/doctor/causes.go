package doctor

import (
	"maps"
	"slices"

	"rnws/workspace/doctor/importgraph"
)

// groupByKey partitions items so that those with a key in common are in one group, transitively. It preserves their order.
func groupByKey[T any, K comparable](items []T, getKeys func(T) []K) [][]T {
	parents := make([]int, len(items))
	findRoot := func(index int) int {
		for parents[index] != index {
			index = parents[index]
		}
		return index
	}
	firstIndexes := map[K]int{}
	for index, item := range items {
		parents[index] = index
		for _, key := range getKeys(item) {
			if firstIndex, hasKey := firstIndexes[key]; hasKey {
				firstRoot := findRoot(firstIndex)
				currentRoot := findRoot(index)
				parents[max(firstRoot, currentRoot)] = min(firstRoot, currentRoot)
			} else {
				firstIndexes[key] = index
			}
		}
	}
	groups := make([][]T, len(items))
	for index, item := range items {
		root := findRoot(index)
		groups[root] = append(groups[root], item)
	}
	return slices.DeleteFunc(groups, func(group []T) bool { return group == nil })
}

// duplicate lists the installed copies of one package. The first is the app's own; the others are extra copies.
type duplicate struct {
	copies      []*importgraph.Package
	uncertainty string // why Metro might not bundle two copies; empty if both are known to be bundled
}

// duplicateCause groups the duplicates that one fix removes.
type duplicateCause struct {
	direct  []duplicate // the duplicates that the fix names; never empty
	derived []duplicate // installed only because of the direct duplicates
}

// groupByCause groups duplicates that are installed by the same importer, or as a consequence of another duplicate.
func (e analysis) groupByCause(duplicates []duplicate) []duplicateCause {
	isExtraCopy := map[*importgraph.Package]bool{}
	for _, entry := range duplicates {
		for _, pkg := range entry.copies[1:] {
			isExtraCopy[pkg] = true
		}
	}
	type key struct {
		pkg         *importgraph.Package
		uncertainty string // part of the key, so that a warning is not merged with an error
	}
	var causes []duplicateCause
	for _, group := range groupByKey(duplicates, func(entry duplicate) (keys []key) {
		for _, pkg := range entry.copies[1:] {
			relatedPackages := append(e.findParents(entry, pkg, isExtraCopy), pkg)
			if len(pkg.Importers) > 0 && pkg.Importers[0] != e.graph.App && pkg.Importers[0].Declares(getPackageName(entry.copies)) {
				relatedPackages = append(relatedPackages, pkg.Importers[0])
			}
			for _, relatedPackage := range relatedPackages {
				keys = append(keys, key{relatedPackage, entry.uncertainty})
			}
		}
		return keys
	}) {
		var cause duplicateCause
		for _, entry := range group {
			if slices.ContainsFunc(entry.copies[1:], func(pkg *importgraph.Package) bool { return len(e.findParents(entry, pkg, isExtraCopy)) == 0 }) {
				cause.direct = append(cause.direct, entry)
			} else {
				cause.derived = append(cause.derived, entry)
			}
		}
		if cause.direct == nil { // the duplicates are peer dependencies of each other
			cause = duplicateCause{group[:1], group[1:]}
		}
		causes = append(causes, cause)
	}
	return causes
}

// findParents returns the extra copies of other packages that cause the extra copy pkg to be installed.
func (e analysis) findParents(entry duplicate, pkg *importgraph.Package, isExtraCopy map[*importgraph.Package]bool) (parents []*importgraph.Package) {
	// pnpm and Bun install one version once for each set of peers.
	if pkg.Manifest.Version == entry.copies[0].Manifest.Version {
		for _, name := range slices.Sorted(maps.Keys(pkg.Manifest.PeerDependencies)) {
			if peer := e.graph.Lookup(pkg, name); isExtraCopy[peer] && peer != pkg {
				parents = append(parents, peer)
			}
		}
	}
	name := getPackageName(entry.copies)
	isIndependent := func(importer *importgraph.Package) bool {
		_, isPeer := importer.Manifest.PeerDependencies[name]
		return !isExtraCopy[importer] || isPeer
	}
	if !slices.ContainsFunc(pkg.Importers, isIndependent) {
		parents = append(parents, pkg.Importers...)
	}
	return parents
}
