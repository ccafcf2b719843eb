package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"rnws/internal/apierror"
	"rnws/workspace"
	"rnws/workspace/doctor/importgraph"
	"rnws/workspace/manifest"
)

// describeFix returns instructions for removing the extra copies of duplicates that share a cause.
func (e analysis) describeFix(duplicates []duplicate) string {
	var fixes, versions []string
	for _, entry := range duplicates {
		fix := e.describeSingleFix(entry.copies)
		if fix == "" {
			versions = append(versions, formatDependency(entry.copies))
		} else if !slices.Contains(fixes, fix) {
			fixes = append(fixes, fix)
		}
	}
	if len(versions) == 0 {
		return strings.Join(fixes, "; also ")
	}
	entries := strings.Join(versions, ", ")
	alignmentFix := "make every package require the same version"
	if importer := e.findDeclaringWorkspace(duplicates); importer != nil {
		alignmentFix = fmt.Sprintf("set %s in %s", entries, filepath.Join(importer.Root, manifest.FileName))
	}
	fix := fmt.Sprintf("%s, or force it with %s, then %s", alignmentFix, e.describeOverride(entries), e.describeCommand("install"))
	return strings.Join(append([]string{fix}, fixes...), "; also ")
}

// findDeclaringWorkspace returns the one workspace package that declares every extra copy, or nil if there is none.
func (e analysis) findDeclaringWorkspace(duplicates []duplicate) (declaringWorkspace *importgraph.Package) {
	for _, entry := range duplicates {
		for _, extraCopy := range entry.copies[1:] {
			workspaces := slices.DeleteFunc(slices.Clone(extraCopy.Importers), (*importgraph.Package).IsInstalled)
			if len(workspaces) != 1 || declaringWorkspace != nil && declaringWorkspace != workspaces[0] || !workspaces[0].Declares(getPackageName(entry.copies)) {
				return nil
			}
			declaringWorkspace = workspaces[0]
		}
	}
	return declaringWorkspace
}

// formatDependency returns the package.json dependency entry for copies[0].
func formatDependency(copies []*importgraph.Package) string {
	name := getPackageName(copies)
	version := copies[0].Manifest.Version
	if copies[0].Name != name {
		version = "npm:" + copies[0].Name + "@" + version
	}
	return fmt.Sprintf("%q: %q", name, version)
}

// describeSingleFix returns instructions for removing group[1]. It returns "" if aligning the versions is enough.
func (e analysis) describeSingleFix(group []*importgraph.Package) string {
	appCopy := group[0]
	extraCopy := group[1]
	name := getPackageName(group)
	version := appCopy.Manifest.Version
	manager := e.project.PackageManager
	alias := getAlias(extraCopy, name)
	importer := e.graph.App
	if len(extraCopy.Importers) > 0 {
		importer = extraCopy.Importers[0]
	}
	installStep := e.describeCommand("install")
	switch {
	case alias != "" && importer.IsInstalled():
		return fmt.Sprintf("%s installs %s under the name %s, which no override merges: resolve %q to %q with resolver.resolveRequest in metro.config.js, or replace %[1]s",
			importer.Name, name, alias, alias, name)
	case alias != "":
		return fmt.Sprintf("import %q in place of %q, remove the alias %[2]q from %s, then %s", name, alias, filepath.Join(importer.Root, manifest.FileName), installStep)
	case !workspace.IsWithin(extraCopy.Root, e.project.InstallRoot):
		return fmt.Sprintf("%s is linked from outside this install and finds its own %s: remove %s, or resolve %q from the app with resolver.resolveRequest in metro.config.js",
			importer.Name, name, extraCopy.Root, name)
	case !importer.Declares(name) && !importer.IsInstalled() && manager == workspace.PNPM:
		return fmt.Sprintf("add %q: %q to peerDependencies in %s, then %s", name, version, filepath.Join(importer.Root, manifest.FileName), installStep)
	case !importer.Declares(name) && manager == workspace.PNPM:
		return fmt.Sprintf(`add packageExtensions: {%q: {peerDependencies: {%q: "*"}}} to %s, then %s`,
			importer.Name, name, filepath.Join(e.project.InstallRoot, "pnpm-workspace.yaml"), installStep)
	case version != extraCopy.Manifest.Version || appCopy.Name != extraCopy.Name:
		return ""
	case !importer.IsInstalled() && workspace.IsWithin(extraCopy.Root, importer.Root) && importer != e.graph.App:
		return fmt.Sprintf("list %s only under peerDependencies in %s, remove %s, then %s", name, filepath.Join(importer.Root, manifest.FileName), extraCopy.Root, installStep)
	case manager == workspace.PNPM || manager == workspace.Bun:
		return fmt.Sprintf("%s stores a package once for each set of peers: give the app and %s the same versions of %s's peer dependencies, then %s",
			manager, importer.Name, name, e.describeDedupe())
	}
	return fmt.Sprintf("%s; if another version of %s is hoisted to the top of node_modules, force one with %s", e.describeDedupe(), name, e.describeOverride(formatDependency(group)))
}

func (e analysis) describeOverride(entries string) string {
	file := filepath.Join(e.project.InstallRoot, manifest.FileName)
	switch e.project.PackageManager {
	case workspace.Yarn:
		return fmt.Sprintf(`"resolutions": {%s} in %s`, entries, file)
	case workspace.PNPM:
		return fmt.Sprintf(`overrides: {%s} in %s`, entries, filepath.Join(e.project.InstallRoot, "pnpm-workspace.yaml"))
	default:
		return fmt.Sprintf(`"overrides": {%s} in %s`, entries, file)
	}
}

func (e analysis) describeDedupe() string {
	manager := e.project.PackageManager
	if manager == workspace.Bun || manager == workspace.Yarn && !pathExists(e.project.InstallRoot, ".yarnrc.yml") {
		return "remove node_modules and " + e.describeCommand("install") // Bun and Yarn 1 have no dedupe command
	}
	return e.describeCommand("dedupe")
}

func (e analysis) describeCommand(command string) string {
	return fmt.Sprintf("run `%s %s` in %s", e.project.PackageManager, command, apierror.QuoteShellArg(e.project.InstallRoot))
}
