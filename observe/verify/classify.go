package verify

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"rnws/workspace"
	"rnws/workspace/manifest"
)

// fileRule describes the files whose lowercase path in the worktree matches one of its space-separated globs.
type fileRule struct{ description, globs string }

// unrelatedRules match files that cannot affect the running app, unless its bundle contains them.
var unrelatedRules = []fileRule{
	{"documentation", "*.{md,markdown,rst,adoc} {license,licence,notice,authors,codeowners}{,.txt} docs/**/*.{txt,html,pdf,png,jpg,jpeg,gif,svg,webp}"},
	{"a test", "{__tests__,__mocks__,__snapshots__,__fixtures__}/** *.{test,spec,e2e,stories}.{js,jsx,cjs,mjs,ts,tsx} {jest,vitest}[.-]{config,setup}.* .detoxrc*"},
	{"a flow", ".rnws/{flows,e2e,baselines}/** .maestro/**"},
	{"type declarations", "*.d.{ts,cts,mts} *.js.flow"},
	{"a development tool's file", "{.expo,.github,.circleci,.husky,.changeset,.vscode,.idea,.claude,.cursor,.codex}/** " +
		".{gitignore,gitattributes,editorconfig,mcp.json,gitlab-ci.yml,worktreeinclude} .{eslint,prettier}{rc*,ignore} {eslint,prettier}.config.* {biome,opencode}.{json,jsonc} *.log"},
}

// unmeasurableRules match files that affect the app other than by running in its JavaScript runtime.
var unmeasurableRules = []fileRule{
	{"configuration", "{package,app,eas,tsconfig*,jsconfig}.json *.config.{js,cjs,mjs,ts,json} .babelrc* .env* .npmrc .yarnrc* .rnws/config.json"},
	{"a change of dependencies", "{package-lock.json,npm-shrinkwrap.json,yarn.lock,pnpm-lock.yaml,pnpm-workspace.yaml,bun.lock,bun.lockb} *.patch node_modules/**"},
	{"native code or its build configuration", "*.{java,kt,kts,gradle,swift,m,mm,c,cc,cpp,h,hpp,podspec,plist,pbxproj,entitlements,storyboard,xcconfig} " +
		"podfile{,.lock} {android,ios}/**/*.{xml,properties,pro,xcprivacy,xcscheme}"},
}

// matchRules returns the description of the first rule that matches file at any depth, or "".
func matchRules(rules []fileRule, file string) string {
	file = strings.ToLower(file)
	for _, rule := range rules {
		for glob := range strings.FieldsSeq(rule.globs) {
			if doublestar.MatchUnvalidated("**/"+glob, file) {
				return rule.description
			}
		}
	}
	return ""
}

// matchesIgnoreGlob reports whether one of globs matches name or one of its directories. A glob without a slash matches
// at any depth.
func matchesIgnoreGlob(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = path.Clean(filepath.ToSlash(glob))
		if glob == name { // a route's file name, such as [id].tsx, is also a glob
			return true
		}
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}

// findUnusedPackage returns the directory of the package that contains the file name, if that package is outside project,
// is not one of its dependencies, and has no module in its bundle. Otherwise it returns "".
func findUnusedPackage(project workspace.Project, name string, modules map[string]bool) string {
	for directory := path.Dir(name); strings.HasPrefix(directory, "../") && path.Base(directory) != ".."; directory = path.Dir(directory) {
		packageManifest, err := manifest.Read(filepath.Join(project.Root, directory))
		if err != nil {
			continue
		}
		appManifest, err := manifest.Read(project.Root)
		if err != nil || appManifest.HasDependency(packageManifest.Name) {
			return ""
		}
		for module := range modules {
			if strings.HasPrefix(module, directory+"/") {
				return ""
			}
		}
		return directory
	}
	return ""
}

// explainOtherRuntime returns why the source file name, which has not run on platform, may run elsewhere, or "".
func explainOtherRuntime(name, platform string, modules map[string]bool) string {
	stem := strings.TrimSuffix(name, path.Ext(name))
	suffix := strings.TrimPrefix(path.Ext(stem), ".")
	isOtherPlatform := slices.Contains([]string{"android", "ios", "web", "windows", "macos"}, suffix) && suffix != platform
	switch {
	case isOtherPlatform || suffix == "native" && platform == "web":
		return "it is for " + suffix + ", and this device is " + platform + "; run it on such a device"
	case strings.HasSuffix(stem, "+api") || slices.Contains([]string{"+html", "+middleware"}, path.Base(stem)):
		return "it runs on the server"
	case strings.HasPrefix(name, "../") && !modules[name]:
		return "it is outside the app's directory, and not in the " + platform + " bundle"
	}
	stem = strings.TrimSuffix(stem, ".native")
	for module := range modules {
		isNativeVariant := platform != "web" && suffix != "native" && strings.HasPrefix(module, stem+".native.")
		if isNativeVariant || strings.HasPrefix(module, stem+"."+platform+".") {
			return module + " replaces it on " + platform + "; run it on another platform"
		}
	}
	return ""
}
