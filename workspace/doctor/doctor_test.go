package doctor

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rnws/internal/op"
	"rnws/test/monorepo"
	"rnws/workspace"
)

type fileTree = monorepo.Files

type testEnv struct {
	dir     string
	modules []string
}

func (e testEnv) Caller() op.Caller { return op.Caller{Dir: e.dir} }

func (e testEnv) ListBundleModules(context.Context, workspace.Project) ([]string, error) {
	return e.modules, nil
}

func mustRunDoctor(t testing.TB, env testEnv, input Input) Report {
	t.Helper()
	report, err := runDoctor(t.Context(), env, input)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// formatFindings returns the severity and code of each finding.
func formatFindings(report Report) string {
	var parts []string
	for _, finding := range report.Findings {
		parts = append(parts, string(finding.Severity)+" "+finding.Code)
	}
	return strings.Join(parts, ", ")
}

// newPackageFiles returns the files of a package whose index.js contains code. fields is inserted into its manifest.
func newPackageFiles(dir, name, version, fields, code string) fileTree {
	return fileTree{
		path.Join(dir, "package.json"): fmt.Sprintf(`{%s"name":%q,"version":%q}`, fields, name, version),
		path.Join(dir, "index.js"):     code,
	}
}

func newReactFiles(dir, version string) fileTree {
	return newPackageFiles(dir+"/node_modules/react", "react", version, "", "")
}

// createRepo creates a valid monorepo whose app imports the workspace package ui, and applies changes to it.
func createRepo(t *testing.T, changes ...fileTree) (root, app string) {
	t.Helper()
	root = monorepo.New(t,
		fileTree{"package.json": `{"workspaces":["app","web","ui"]}`, "app/app.json": "{}", "node_modules/ui": monorepo.Link("../ui")},
		newPackageFiles("app", "app", "1.0.0", `"dependencies":{"react":"*","react-native":"*","ui":"*"},`, `import "ui"`),
		newPackageFiles("ui", "ui", "1.0.0", `"peerDependencies":{"react":"*"},`, `import {useState} from "react"`),
		newPackageFiles("node_modules/react-native", "react-native", "0.81.5", `"peerDependencies":{"react":"^19.1.0"},`, `require("react")`),
		newReactFiles(".", "19.1.0"),
	)
	monorepo.Add(t, root, changes...)
	return root, filepath.Join(root, "app")
}

func newExpoFiles(version, appJSON string) fileTree {
	expoFiles := newPackageFiles("node_modules/expo", "expo", version, "", "")
	expoFiles["app/package.json"] = `{"name":"app","dependencies":{"expo":"*","react":"*","ui":"*"}}`
	expoFiles["app/app.json"] = appJSON
	return expoFiles
}

func TestOnlyBundledCopiesAreReported(t *testing.T) {
	const (
		duplicateError = "error DUPLICATE_VERSIONS"
		// Metro is not installed in these repos, so this result means that static analysis was inconclusive.
		uncertainResult = "error METRO_CONFIG_FAILED, warning DUPLICATE_VERSIONS"
	)
	secondReact := newReactFiles("ui", "18.3.1")
	newMetroConfig := func(code string) fileTree { return fileTree{"app/metro.config.js": code} }
	installTwice := func(name string, extraFiles fileTree) []fileTree {
		return []fileTree{
			newPackageFiles("node_modules/"+name, name, "1.0.0", "", ""), newPackageFiles("ui/node_modules/"+name, name, "2.0.0", "", ""), extraFiles,
			{"app/index.js": `import "ui"; import "` + name + `"`, "ui/index.js": `import "` + name + `"`},
		}
	}
	for name, testCase := range map[string]struct {
		changes  []fileTree
		expected string
	}{
		"one copy":                  {nil, ""},
		"another app's copy":        {[]fileTree{newPackageFiles("web", "web", "1.0.0", "", `import "react"`), newReactFiles("web", "18.3.1")}, ""},
		"a link to the same copy":   {[]fileTree{{"ui/node_modules/react": monorepo.Link("../../node_modules/react")}}, ""},
		"a link to itself":          {[]fileTree{{"ui/node_modules/react": monorepo.Link("react")}}, ""},
		"a library's own version":   {[]fileTree{secondReact}, duplicateError},
		"an equal version":          {[]fileTree{newReactFiles("ui", "19.1.0")}, "error DUPLICATE_COPIES"},
		"imported by JSX alone":     {[]fileTree{secondReact, {"ui/index.js": "export default <a />"}}, duplicateError},
		"imported on iOS alone":     {[]fileTree{secondReact, {"ui/index.js": `import "./a"`, "ui/a.js": "", "ui/a.ios.js": `import "react"`}}, duplicateError},
		"imported through exports":  {[]fileTree{secondReact, newPackageFiles("ui", "ui", "1.0.0", `"exports":{"./*":{"node":"./index.js","default":"./lib/*.js"}},`, ""), {"ui/lib/a.js": `import "react"`, "app/index.js": `import "ui/a"`}}, duplicateError},
		"imported through tsconfig": {[]fileTree{secondReact, {"app/index.js": `import "@/a"`, "app/src/a.ts": `import "ui"`, "app/tsconfig.json": `{"extends":"../base",}`, "base.json": `{"compilerOptions":{"paths":{"@/*":["app/src/*"]}}} // all`}}, duplicateError},
		"imported by a route":       {[]fileTree{secondReact, newPackageFiles("node_modules/expo-router", "expo-router", "6.0.0", "", ""), {"app/index.js": `import "expo-router"`, "app/app/(tabs)/a.tsx": `import "ui"`}}, duplicateError},
		"a library not yet built":   {[]fileTree{secondReact, {"ui/package.json": `{"name":"ui","main":"dist/a.js","dependencies":{"react":"18"}}`, "ui/index.js": ""}}, duplicateError},
		"imported on the web alone": {[]fileTree{secondReact, newPackageFiles("ui", "ui", "1.0.0", "", `import "./a"`), {"ui/a.native.js": "", "ui/a.js": `import "react"`}}, ""},
		"declared, never imported":  {[]fileTree{secondReact, {"app/index.js": ""}}, uncertainResult},
		"behind an unknown alias":   {[]fileTree{secondReact, newPackageFiles("ui", "ui", "1.0.0", "", `import "~/a"`), {"ui/src/a.js": `import "react"`}}, uncertainResult},

		"bare prefers JavaScript": {[]fileTree{secondReact, {"ui/index.js": `import "./a"`, "ui/a.js": `import "react"`, "ui/a.ts": ""}}, duplicateError},
		"Expo prefers TypeScript": {[]fileTree{secondReact, newExpoFiles("54.0.0", "{}"), {"ui/index.js": `import "./a"`, "ui/a.js": "", "ui/a.ts": `import "react"`}}, duplicateError},

		"a native module":  {installTwice("camera", fileTree{"node_modules/camera/Camera.podspec": ""}), duplicateError},
		"navigation":       {installTwice("@react-navigation/core", nil), duplicateError},
		"a plain library":  {installTwice("lodash", nil), ""},
		"pinned native":    {append(installTwice("camera", fileTree{"node_modules/camera/expo-module.config.json": ""}), newExpoFiles("55.0.0", "{}")), ""},
		"Expo 54":          {[]fileTree{secondReact, newExpoFiles("54.0.0", "{}")}, duplicateError},
		"Expo 54, pinning": {[]fileTree{secondReact, newExpoFiles("54.0.0", `{"expo":{"experiments":{"autolinkingModuleResolution": true}}}`)}, ""},
		"Expo 55":          {[]fileTree{secondReact, newExpoFiles("55.0.0", "{}")}, ""},
		"Expo 55, unpinned": {
			[]fileTree{secondReact, newExpoFiles("55.0.0", "{}"), {"app/app.config.ts": "export default {experiments: {autolinkingModuleResolution: false}}"}}, duplicateError,
		},
		"Expo 55, computed": {
			[]fileTree{secondReact, newExpoFiles("55.0.0", "{}"), {"app/app.config.js": "module.exports = {experiments: {autolinkingModuleResolution: on}}"}}, uncertainResult,
		},
		"extraNodeModules":                               {[]fileTree{secondReact, newMetroConfig(`require("node:path"); c.resolver.extraNodeModules = {react} // not resolveRequest`)}, duplicateError},
		"resolveRequest":                                 {[]fileTree{secondReact, newMetroConfig(`c.resolver.resolveRequest = f`)}, uncertainResult},
		"a shared config":                                {[]fileTree{secondReact, newMetroConfig(`module.exports = require("../metro.base")`)}, uncertainResult},
		"hierarchical lookup disabled":                   {[]fileTree{secondReact, newMetroConfig(`c.resolver.disableHierarchicalLookup = true`)}, ""},
		"hierarchical lookup disabled under a condition": {[]fileTree{secondReact, newMetroConfig(`if (ci) c.resolver.disableHierarchicalLookup = true`)}, uncertainResult},
		"Expo's cache store":                             {[]fileTree{secondReact, newMetroConfig(`const {FileStore} = require("@expo/metro/metro-cache")`)}, duplicateError},
		"a computed require":                             {[]fileTree{secondReact, newMetroConfig(`require(path.join(__dirname, "base"))(c)`)}, uncertainResult},
		"a config in package.json":                       {[]fileTree{secondReact, {"package.json": `{"workspaces":["app","ui"],"metro":{"resolver":{}}}`}}, uncertainResult},
		"a Babel alias for react":                        {[]fileTree{secondReact, {"app/.babelrc": `{"plugins":[["module-resolver",{"alias":{"react":"./vendor"}}]]}`}}, uncertainResult},
	} {
		t.Run(name, func(t *testing.T) {
			_, app := createRepo(t, testCase.changes...)
			report := mustRunDoctor(t, testEnv{dir: app}, Input{})
			if formatFindings(report) != testCase.expected || report.HasFailure() != strings.HasPrefix(testCase.expected, "error") || testCase.expected == uncertainResult && !report.Findings[1].IsUncertain {
				t.Errorf("expected findings %q, got:\n%s", testCase.expected, report.Text())
			}
		})
	}
}

func TestPnpmHoistedCopyReportsImporterAndBothPaths(t *testing.T) {
	const storeDir = "node_modules/.pnpm/"
	root, app := createRepo(t, newReactFiles(storeDir+"react@18.3.1", "18.3.1"),
		newPackageFiles(storeDir+"sloppy@1.0.0/node_modules/sloppy", "sloppy", "1.0.0", "", `require("react")`),
		fileTree{
			"pnpm-lock.yaml": "", "ui/index.js": `import "sloppy"`,
			"ui/node_modules/sloppy":        monorepo.Link("../../" + storeDir + "sloppy@1.0.0/node_modules/sloppy"),
			storeDir + "node_modules/react": monorepo.Link("../react@18.3.1/node_modules/react"),
		})
	report := mustRunDoctor(t, testEnv{dir: app}, Input{})
	if formatFindings(report) != "error DUPLICATE_VERSIONS" {
		t.Fatalf("expected one DUPLICATE_VERSIONS error, got:\n%s", report.Text())
	}
	finding := report.Findings[0]
	paths := []string{filepath.Join(root, "node_modules/react"), filepath.Join(root, storeDir, "react@18.3.1/node_modules/react")}
	if !slices.Equal(finding.Paths, paths) || !strings.Contains(finding.Message, "sloppy, which imports it without declaring it") ||
		!strings.Contains(report.Text(), "via app > ui > sloppy") || !strings.Contains(finding.Fix, "packageExtensions") {
		t.Errorf("expected both paths, the importer sloppy and a packageExtensions fix, got:\n%s", report.Text())
	}
}

func TestSameVersionWithDifferentPeersIsReportedAsCopies(t *testing.T) {
	changes := []fileTree{{"pnpm-lock.yaml": "", "app/index.js": `import "ui"; import "react-native"`}}
	for _, consumer := range []string{"app", "ui"} {
		storePath := "node_modules/.pnpm/react-native@0.81.5_" + consumer + "/node_modules/react-native"
		changes = append(changes, newPackageFiles(storePath, "react-native", "0.81.5", "", ""), fileTree{consumer + "/node_modules/react-native": monorepo.Link("../../" + storePath)})
	}
	_, app := createRepo(t, append(changes, newPackageFiles("ui", "ui", "1.0.0", `"peerDependencies":{"react-native":"*"},`, `import "react-native"`))...)
	if report := mustRunDoctor(t, testEnv{dir: app}, Input{}); formatFindings(report) != "error DUPLICATE_COPIES" ||
		!strings.Contains(report.Text(), "via app > ui") || !strings.Contains(report.Findings[0].Fix, "set of peers") {
		t.Errorf("expected a DUPLICATE_COPIES error with a fix for the peers, got:\n%s", report.Text())
	}
}

func TestBundleModeOverridesStaticAnalysis(t *testing.T) {
	root, app := createRepo(t, newReactFiles("ui", "18.3.1"), fileTree{"app/metro.config.js": "resolveRequest"})
	env := testEnv{dir: app, modules: []string{"__prelude__", filepath.Join(app, "index.js"), filepath.Join(root, "node_modules/react/cjs/a.js")}}
	if report := mustRunDoctor(t, env, Input{Bundle: true}); report.Severity != OK {
		t.Errorf("expected severity ok for a bundle with one copy, got:\n%s", report.Text())
	}
	env.modules = append(env.modules, filepath.Join(root, "ui/node_modules/react/index.js"))
	if report := mustRunDoctor(t, env, Input{Bundle: true}); formatFindings(report) != "error DUPLICATE_VERSIONS" || !strings.Contains(report.Text(), "via app > ui") {
		t.Errorf("expected a DUPLICATE_VERSIONS error via ui, got:\n%s", report.Text())
	}
}

func TestRendererAndNodeVersionFindings(t *testing.T) {
	newRendererFiles := func(code string) fileTree {
		return fileTree{"node_modules/react-native/Libraries/Renderer/implementations/Renderer-prod.js": code}
	}
	const versionCheckCode = `throw Error('Incompatible React versions: …' + (version + "\n  - react-native-renderer:  19.1.0\nLearn more"))`
	for name, testCase := range map[string]struct {
		changes       []fileTree
		expected, fix string
	}{
		"renderer version matches":      {[]fileTree{newRendererFiles(versionCheckCode)}, "", ""},
		"renderer would throw":          {[]fileTree{newRendererFiles(versionCheckCode), newReactFiles(".", "19.1.1")}, "error REACT_RENDERER_MISMATCH", `"react": "19.1.0"`},
		"renderer has no version check": {[]fileTree{newRendererFiles(`reconcilerVersion: "19.2.3"`)}, "warning REACT_RENDERER_MISMATCH", `"react": "19.2.3"`},
		"outside the peer range":        {[]fileTree{newReactFiles(".", "18.3.1")}, "warning REACT_RENDERER_MISMATCH", `"react": "^19.1.0"`},
		"old Node":                      {[]fileTree{{"package.json": `{"workspaces":["app"],"engines":{"node":">= 999"}}`}}, "warning NODE_VERSION", ">= 999"},
	} {
		t.Run(name, func(t *testing.T) {
			_, app := createRepo(t, testCase.changes...)
			if report := mustRunDoctor(t, testEnv{dir: app}, Input{}); formatFindings(report) != testCase.expected || !strings.Contains(report.Text(), testCase.fix) {
				t.Errorf("expected findings %q, got:\n%s", testCase.expected, report.Text())
			}
		})
	}
}

func TestMissingNodeModulesIsAnError(t *testing.T) {
	app := monorepo.New(t, newPackageFiles("", "app", "1.0.0", `"dependencies":{"react":"*","expo":"*"},`, ""), fileTree{"app.json": "{}", "yarn.lock": ""})
	if report := mustRunDoctor(t, testEnv{dir: app}, Input{}); formatFindings(report) != "error NO_REACT" || !strings.Contains(report.Text(), "yarn install") {
		t.Errorf("expected a NO_REACT error that suggests yarn install, got:\n%s", report.Text())
	}
	monorepo.Add(t, app, fileTree{".pnp.cjs": ""})
	if report := mustRunDoctor(t, testEnv{dir: app}, Input{}); formatFindings(report) != "error PLUG_N_PLAY" || !strings.Contains(report.Text(), "nodeLinker") {
		t.Errorf("expected a PLUG_N_PLAY error that names nodeLinker, got:\n%s", report.Text())
	}
}

func TestPackagesFromParentWorktreeAreAnError(t *testing.T) {
	root, _ := createRepo(t, fileTree{".gitignore": "node_modules"})
	monorepo.Commit(t, root)
	monorepo.RunGit(t, root, "worktree", "add", "nested")
	report := mustRunDoctor(t, testEnv{dir: filepath.Join(root, "nested")}, Input{})
	if formatFindings(report) != "error OTHER_CHECKOUT" || !slices.Contains(report.Findings[0].Paths, filepath.Join(root, "ui")) {
		t.Errorf("expected an OTHER_CHECKOUT error with the path of ui, got:\n%s", report.Text())
	}
	if report := mustRunDoctor(t, testEnv{dir: root}, Input{All: true}); report.Severity != OK || len(report.Projects) != 1 {
		t.Errorf("main checkout: expected severity ok for 1 project, got:\n%s", report.Text())
	}
}

func TestLibraryLinkedFromAnotherRepoIsReported(t *testing.T) {
	library := monorepo.New(t, newPackageFiles("", "linked", "1.0.0", "", `import "react"`), newReactFiles(".", "19.1.0"))
	monorepo.Commit(t, library)
	_, app := createRepo(t, fileTree{"node_modules/linked": monorepo.Link(library), "app/index.js": `import "linked"`})
	if report := mustRunDoctor(t, testEnv{dir: app}, Input{}); formatFindings(report) != "error DUPLICATE_COPIES, warning OTHER_CHECKOUT" {
		t.Errorf("expected a DUPLICATE_COPIES error and an OTHER_CHECKOUT warning, got:\n%s", report.Text())
	}
}

func TestAllChecksEveryAppAndFailsWithNone(t *testing.T) {
	root, _ := createRepo(t, newReactFiles("ui", "18.3.1"), fileTree{"web/package.json": "{", "web/app.json": "{}"})
	if report := mustRunDoctor(t, testEnv{dir: root}, Input{All: true}); formatFindings(report) != "error DUPLICATE_VERSIONS, error CONFIG_INVALID" {
		t.Errorf("expected DUPLICATE_VERSIONS and CONFIG_INVALID errors, got:\n%s", report.Text())
	}
	if _, err := runDoctor(t.Context(), testEnv{dir: t.TempDir()}, Input{All: true}); !errors.Is(err, workspace.ErrProjectNotFound) {
		t.Errorf("empty directory: expected PROJECT_NOT_FOUND, got %v", err)
	}
}

func TestWhyIncludesPackageManagerOutput(t *testing.T) {
	t.Setenv("npm_config_cache", t.TempDir())
	root := monorepo.New(t)
	if err := monorepo.Generate(root, 3); err != nil {
		t.Fatal(err)
	}
	if report := mustRunDoctor(t, testEnv{dir: root}, Input{Why: true}); report.Severity != OK || !strings.Contains(report.Text(), "$ npm why react\nreact@19.1.0") {
		t.Errorf("expected severity ok and the output of npm why, got:\n%s", report.Text())
	}
}

func TestNonExecutableToolIsUnavailable(t *testing.T) {
	tools := hostEnvironment{"PATH=" + monorepo.New(t, fileTree{"tesseract": "not a program"})}.findTools(t.Context())
	if i := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == "tesseract" }); i < 0 || tools[i].Available {
		t.Errorf("findTools() = %+v, expected tesseract unavailable", tools)
	}
}

func BenchmarkCheck(b *testing.B) {
	root := monorepo.New(b)
	if err := monorepo.Generate(root, 500); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if report := mustRunDoctor(b, testEnv{dir: root}, Input{}); report.Severity != OK {
			b.Fatalf("expected severity ok, got:\n%s", report.Text())
		}
	}
}
