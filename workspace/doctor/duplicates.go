package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"rnws/internal/apierror"
	"rnws/workspace/doctor/importgraph"
)

// maxListedNames limits the lists of importers, which could otherwise name every installed package.
const maxListedNames = 6

// findSingletons returns the copies of each package that must be bundled only once, grouped by name and alias. A
// native module is included only if it has several copies. The app's own copy is first in its group.
func (e analysis) findSingletons() [][]*importgraph.Package {
	packages := slices.DeleteFunc(slices.Clone(e.bundledPackages), func(pkg *importgraph.Package) bool { return pkg == e.graph.App })
	var groups [][]*importgraph.Package
	for _, copies := range groupByKey(packages, (*importgraph.Package).GetNames) {
		name := getPackageName(copies)
		if !importgraph.IsSingleton(name) && (len(copies) == 1 || !slices.ContainsFunc(copies, e.graph.HasNativeCode)) {
			continue
		}
		if appCopyIndex := slices.Index(copies, e.graph.Lookup(e.graph.App, name)); appCopyIndex > 0 {
			copies[0], copies[appCopyIndex] = copies[appCopyIndex], copies[0]
		}
		groups = append(groups, copies)
	}
	return groups
}

// getPackageName returns the name that most of the copies have or are installed under.
func getPackageName(copies []*importgraph.Package) string {
	name := ""
	counts := map[string]int{}
	for _, pkg := range copies {
		for _, candidate := range pkg.GetNames() {
			if importgraph.IsSingleton(candidate) {
				return candidate
			}
			counts[candidate]++
			if counts[candidate] > counts[name] {
				name = candidate
			}
		}
	}
	return name
}

func (e analysis) describeCopies(groups [][]*importgraph.Package) []Copy {
	copies := []Copy{}
	for _, pkg := range slices.Concat(groups...) {
		copies = append(copies, Copy{
			Package: pkg.Name, Aliases: pkg.Aliases, Version: pkg.Manifest.Version, Path: pkg.Root, IsCertain: e.isFromBundle || pkg.IsCertain && e.graph.Uncertainty == "",
			Chain: abbreviateNames(pkg.GetImportChain()), Importers: abbreviateNames(pkg.Importers),
		})
	}
	return copies
}

// abbreviateNames returns the packages' names, replacing the middle of a long list with a count.
func abbreviateNames(packages []*importgraph.Package) []string {
	names := make([]string, len(packages))
	for i, pkg := range packages {
		names[i] = pkg.Name
	}
	if omittedCount := len(names) - maxListedNames; omittedCount > 1 {
		return slices.Replace(names, maxListedNames/2, maxListedNames/2+omittedCount, fmt.Sprintf("(%d more)", omittedCount))
	}
	return names
}

// findDuplicates returns the groups that have several copies.
func (e analysis) findDuplicates(groups [][]*importgraph.Package) []duplicate {
	var duplicates []duplicate
	for _, group := range groups {
		importedCopies := slices.DeleteFunc(slices.Clone(group), func(pkg *importgraph.Package) bool { return !pkg.IsCertain && !e.isFromBundle })
		switch {
		case len(group) < 2:
		case len(importedCopies) < 2:
			duplicates = append(duplicates, duplicate{group, "no import path from the app's entry point to it was found"})
		case e.isFromBundle:
			duplicates = append(duplicates, duplicate{copies: importedCopies})
		default:
			duplicates = append(duplicates, duplicate{importedCopies, e.graph.Uncertainty})
		}
	}
	return duplicates
}

// reportDuplicates returns one finding for each cause.
func (e analysis) reportDuplicates(groups [][]*importgraph.Package) []Finding {
	var findings []Finding
	for _, cause := range e.groupByCause(e.findDuplicates(groups)) {
		primary := cause.direct[0]
		finding := Finding{Severity: Error, Copies: e.describeCopies([][]*importgraph.Package{primary.copies}), Fix: e.describeFix(cause.direct)}
		var description string
		finding.Code, description = describeDuplicate(primary.copies)
		for _, pkg := range primary.copies {
			finding.Paths = append(finding.Paths, pkg.Root)
		}
		for _, related := range slices.Concat(cause.direct[1:], cause.derived) {
			code, _ := describeDuplicate(related.copies)
			finding.Related = append(finding.Related, RelatedDuplicate{getPackageName(related.copies), code, e.describeCopies([][]*importgraph.Package{related.copies})})
		}
		switch {
		case e.isFromBundle:
			finding.Message = "the bundle contains " + description
		case primary.uncertainty == "":
			finding.Message = "Metro would bundle " + description
		default:
			finding.Message = "the app can reach " + description + "; uncertain, since " + primary.uncertainty
			finding.Severity = Warning
			finding.IsUncertain = true
			finding.Fix = fmt.Sprintf("confirm it with `rnws doctor --bundle -p %s`; if it remains, %s", apierror.QuoteShellArg(e.project.FullName()), finding.Fix)
		}
		findings = append(findings, finding)
	}
	return findings
}

func describeDuplicate(copies []*importgraph.Package) (code, description string) {
	name := getPackageName(copies)
	var versions []string
	for _, pkg := range copies {
		version := cmp.Or(pkg.Manifest.Version, "unknown")
		if pkg.Name != name {
			version = pkg.Name + "@" + version
		}
		if !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	code = "DUPLICATE_VERSIONS"
	description = fmt.Sprintf("%d versions of %s (%s)", len(versions), name, strings.Join(versions, ", "))
	if len(versions) == 1 {
		code = "DUPLICATE_COPIES"
		description = fmt.Sprintf("%d separate copies of one version of %s (%s)", len(copies), name, versions[0])
	}
	if extraCopy := copies[1]; len(extraCopy.Importers) > 0 {
		description += ", the second through " + extraCopy.Importers[0].Name
		if alias := getAlias(extraCopy, name); alias != "" {
			description += ", under the name " + alias
		} else if !extraCopy.Importers[0].Declares(name) {
			description += ", which imports it without declaring it"
		}
	}
	return code, description
}

// getAlias returns the name under which a copy of the package name is installed, if it is another name.
func getAlias(pkg *importgraph.Package, name string) string {
	if len(pkg.Aliases) == 0 || slices.Contains(pkg.Aliases, name) {
		return ""
	}
	return pkg.Aliases[0]
}
