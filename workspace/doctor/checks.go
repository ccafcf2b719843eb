package doctor

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/Masterminds/semver/v3"

	"rnws/internal/lazy"
	"rnws/workspace"
	"rnws/workspace/doctor/importgraph"
	"rnws/workspace/manifest"
	"rnws/workspace/prepare"
)

func pathExists(pathElements ...string) bool {
	_, err := os.Stat(filepath.Join(pathElements...))
	return err == nil
}

// checkInstallation reports an installation whose copies cannot be counted: Plug'n'Play, or no react at all.
func (e analysis) checkInstallation() []Finding {
	app := e.graph.App
	installRoot := e.project.InstallRoot
	react := e.graph.Lookup(app, "react")
	for _, loaderFile := range []string{".pnp.cjs", ".pnp.js"} {
		if pathExists(installRoot, loaderFile) && (react == nil || !workspace.IsWithin(react.Root, installRoot)) {
			linkerFix := "set `nodeLinker: node-modules` in " + filepath.Join(installRoot, ".yarnrc.yml")
			if e.project.PackageManager == workspace.PNPM {
				linkerFix = "remove pnpm's `nodeLinker: pnp` setting"
			}
			return []Finding{{
				Code: "PLUG_N_PLAY", Severity: Error, Paths: []string{filepath.Join(installRoot, loaderFile)},
				Message: "Metro does not support Plug'n'Play (PnP), and without node_modules duplicates cannot be checked",
				Fix:     linkerFix + ", then " + e.describeCommand("install"),
			}}
		}
	}
	if react != nil {
		return nil
	}
	finding := Finding{Code: "NO_REACT", Severity: Error, Message: "the app cannot resolve react", Paths: []string{app.Root}, Fix: e.describeCommand("install")}
	if !app.Declares("react") {
		finding.Fix = fmt.Sprintf("add react to the dependencies in %s, then %s", filepath.Join(app.Root, manifest.FileName), finding.Fix)
	}
	return []Finding{finding}
}

// checkLockfile reports installed packages that differ from the lockfile, as after a branch switch.
func (e analysis) checkLockfile() []Finding {
	mismatch := prepare.FindMismatch(e.project)
	if mismatch == nil {
		return nil
	}
	return []Finding{{
		Code: "LOCKFILE_MISMATCH", Severity: Warning, Paths: []string{mismatch.LockfilePath},
		Message: "node_modules does not match the lockfile: " + mismatch.Reason, Fix: e.describeCommand("install"),
	}}
}

var rendererVersionPattern = lazy.Regexp(`(?:react-native-renderer:\s*|reconcilerVersion: ")(\d+\.\d+\.\d+[\w.-]*)`)

// checkRenderer compares the version of react with the one that React Native's bundled renderer expects. The renderer
// is stricter than React Native's peer range.
func (e analysis) checkRenderer() []Finding {
	reactNative := e.graph.Lookup(e.graph.App, "react-native")
	react := e.graph.Lookup(e.graph.App, "react")
	if reactNative == nil || react == nil {
		return nil
	}
	reactVersion := react.Manifest.Version
	peerRange := reactNative.Manifest.PeerDependencies["react"]
	finding := Finding{Code: "REACT_RENDERER_MISMATCH", Severity: Warning, Paths: []string{react.Root, reactNative.Root}}
	dir := filepath.Join(reactNative.Root, "Libraries", "Renderer", "implementations")
	requiredVersion, buildVersion, file := readRendererVersions(dir)
	expectedVersion := buildVersion
	switch {
	case requiredVersion != "" && requiredVersion != reactVersion:
		expectedVersion = requiredVersion
		finding.Severity = Error
		finding.Paths[1] = file
		finding.Message = fmt.Sprintf("react is %s, but the renderer in react-native %s throws unless it is exactly %s", reactVersion, reactNative.Manifest.Version, requiredVersion)
	case requiredVersion != "":
		return nil
	case buildVersion != "" && buildVersion != reactVersion:
		finding.Paths[1] = file
		finding.Message = fmt.Sprintf("react is %s, but the renderer in react-native %s was built for %s", reactVersion, reactNative.Manifest.Version, buildVersion)
	case isOutsideRange(reactVersion, peerRange):
		expectedVersion = peerRange
		finding.Message = fmt.Sprintf("react is %s, but react-native %s requires %s", reactVersion, reactNative.Manifest.Version, peerRange)
	default:
		return nil
	}
	finding.Fix = fmt.Sprintf(`set "react": %q in %s, then %s`, expectedVersion, filepath.Join(e.project.Root, manifest.FileName), e.describeCommand("install"))
	return []Finding{finding}
}

// readRendererVersions returns the React version that a renderer in dir requires at run time or, if none does, the
// version that the renderers were built from. file is the renderer that names the version.
func readRendererVersions(dir string) (requiredVersion, buildVersion, file string) {
	findVersionAfter := func(text []byte, marker string) string {
		_, suffix, hasMarker := bytes.Cut(text, []byte(marker))
		match := rendererVersionPattern().FindStringSubmatch(marker + string(suffix[:min(len(suffix), 600)]))
		if hasMarker && match != nil {
			return match[1]
		}
		return ""
	}
	entries, _ := os.ReadDir(dir) // a fork may have its renderer in another directory
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		text, _ := manifest.ReadText(path)
		requiredVersion = findVersionAfter(text, "Incompatible React versions")
		if requiredVersion != "" {
			return requiredVersion, "", path
		}
		if version, err := semver.NewVersion(findVersionAfter(text, "reconcilerVersion")); err == nil && version.Prerelease() == "" {
			buildVersion = version.String()
			file = path
		}
	}
	return "", buildVersion, file
}

// isOutsideRange reports whether version fails versionRange. It returns false if either cannot be parsed.
func isOutsideRange(version, versionRange string) bool {
	parsedVersion, err := semver.NewVersion(version)
	if err != nil {
		return false
	}
	constraint, err := semver.NewConstraint(versionRange)
	if err != nil {
		return false
	}
	constraint.IncludePrerelease = true
	return !constraint.Check(parsedVersion)
}

// checkOtherCheckouts reports packages that resolve into another worktree or repository, which makes the app run code
// that is not in this checkout.
func (e analysis) checkOtherCheckouts() []Finding {
	findOtherWorktree := e.project.NewOtherWorktreeFinder()
	packagesByWorktree := map[string][]*importgraph.Package{}
	packagesByRepo := map[string][]*importgraph.Package{}
	for _, pkg := range e.bundledPackages {
		if checkoutRoot := findOtherWorktree(pkg.Root); checkoutRoot != "" {
			packagesByWorktree[checkoutRoot] = append(packagesByWorktree[checkoutRoot], pkg)
		} else if !workspace.IsWithin(pkg.Root, e.project.Worktree) {
			if checkoutRoot, _ := workspace.FindWorktree(pkg.Root); pathExists(checkoutRoot, ".git") && !workspace.IsWithin(e.project.Worktree, checkoutRoot) {
				packagesByRepo[checkoutRoot] = append(packagesByRepo[checkoutRoot], pkg)
			}
		}
	}
	return slices.Concat(
		reportForeignPackages(packagesByWorktree, Error, "another worktree", "remove any link to its node_modules, then "+e.describeCommand("install")),
		reportForeignPackages(packagesByRepo, Warning, "another repo", "if that link is unintended, remove it and "+e.describeCommand("install")),
	)
}

func reportForeignPackages(packagesByCheckout map[string][]*importgraph.Package, severity Severity, checkoutKind, fix string) []Finding {
	var findings []Finding
	for _, checkoutRoot := range slices.Sorted(maps.Keys(packagesByCheckout)) {
		packages := packagesByCheckout[checkoutRoot]
		finding := Finding{Code: "OTHER_CHECKOUT", Severity: severity, Fix: fix}
		finding.Message = fmt.Sprintf("the app resolves %s from %s, %s", formatCountOrNone(len(packages), "package"), checkoutKind, checkoutRoot)
		for _, pkg := range packages[:min(len(packages), maxListedNames)] {
			finding.Paths = append(finding.Paths, pkg.Root)
		}
		findings = append(findings, finding)
	}
	return findings
}

func (e analysis) checkNodeVersion(nodeVersion string) []Finding {
	app := e.graph.App
	if nodeVersion == "" {
		return []Finding{{
			Code: "NO_NODE", Severity: Warning, Paths: []string{app.Root},
			Message: "`node --version` fails in the app's directory, and Metro requires Node", Fix: "install Node, or put it on PATH",
		}}
	}
	roots := slices.Compact([]string{app.Root, e.project.InstallRoot})
	for _, name := range []string{"react-native", "expo", "metro"} {
		if pkg := e.graph.Lookup(app, name); pkg != nil {
			roots = append(roots, pkg.Root)
		}
	}
	for _, root := range roots {
		if packageManifest, err := manifest.Read(root); err == nil && isOutsideRange(nodeVersion, packageManifest.Engines["node"]) {
			return []Finding{{
				Code: "NODE_VERSION", Severity: Warning, Paths: []string{filepath.Join(root, manifest.FileName)},
				Message: fmt.Sprintf("Node is %s, but %s requires %s", nodeVersion, filepath.Base(root), packageManifest.Engines["node"]),
				Fix:     "switch to a Node that matches " + packageManifest.Engines["node"],
			}}
		}
	}
	return nil
}
