//go:build long

package doctor

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rnws/test/monorepo"
	"rnws/test/require"
)

//go:embed testdata/modules.cjs
var listModulesScript string

func runCommand(t *testing.T, dir string, env []string, command ...string) {
	t.Helper()
	environ := slices.Concat(os.Environ(), []string{
		"CI=1", "EXPO_OFFLINE=1", "EXPO_NO_TELEMETRY=1", "RNDT_DEV=1", "DO_NOT_TRACK=1", "npm_config_update_notifier=false",
		"npm_config_audit=false", "npm_config_fund=false", "TMPDIR=" + t.TempDir(),
	}, env)
	require.RunProgram(t, dir, environ, command...)
}

// assertStaticMatchesBundle compares the static analysis of app with the analysis of a real module list, and returns
// both reports.
func assertStaticMatchesBundle(t *testing.T, app string, modules []string) (staticReport, bundleReport Report) {
	t.Helper()
	staticReport = mustRunDoctor(t, testEnv{dir: app}, Input{})
	bundleReport = mustRunDoctor(t, testEnv{dir: app, modules: modules}, Input{Bundle: true})
	t.Logf("static analysis: %s; from Metro: %s", cmp.Or(formatFindings(staticReport), "ok"), cmp.Or(formatFindings(bundleReport), "ok"))
	containsCopy := func(report Report, path string) bool {
		return slices.ContainsFunc(report.Projects[0].Copies, func(packageCopy Copy) bool { return packageCopy.Path == path })
	}
	for _, packageCopy := range staticReport.Projects[0].Copies {
		if packageCopy.IsCertain && !containsCopy(bundleReport, packageCopy.Path) {
			t.Errorf("%s: static analysis reports it as bundled, but the bundle does not contain it", packageCopy.Path)
		}
	}
	for _, packageCopy := range bundleReport.Projects[0].Copies {
		if !containsCopy(staticReport, packageCopy.Path) {
			t.Errorf("%s: the bundle contains it, but static analysis does not report it", packageCopy.Path)
		}
	}
	if formatFindings(staticReport) != formatFindings(bundleReport) {
		t.Errorf("expected matching reports; static analysis:\n%s\nMetro's bundle:\n%s", staticReport.Text(), bundleReport.Text())
	}
	return staticReport, bundleReport
}

// newWorkspaceFiles returns a monorepo whose web app has an older React. Each app imports one library, so that one
// install covers every case. The library sloppy is a tarball that imports React without declaring it.
func newWorkspaceFiles(protocol string) fileTree {
	layout := fileTree{
		"package.json":                  `{"name":"root","private":true,"workspaces":["apps/*","libs/*"]}`,
		"pnpm-workspace.yaml":           "packages: [apps/*, libs/*]\n",
		".rnws/config.json":             `{"include":["apps/peer","apps/own","apps/sloppy","apps/unused","apps/resolved"]}`,
		"apps/a-web/package.json":       `{"name":"a-web","version":"1.0.0","dependencies":{"react":"18.3.1"}}`,
		"libs/peer/package.json":        `{"name":"lib-peer","version":"1.0.0","peerDependencies":{"react":"19.1.0"}}`,
		"libs/own/package.json":         `{"name":"lib-own","version":"1.0.0","dependencies":{"react":"18.3.1"}}`,
		"tarball/package/package.json":  `{"name":"lib-sloppy","version":"1.0.0"}`,
		"apps/resolved/metro.config.js": `exports.resolver = {resolveRequest: (context, name, platform) => context.resolveRequest(name === "react" ? {...context, originModulePath: __filename} : context, name, platform)}`,
	}
	for _, library := range []string{"libs/peer", "libs/own", "tarball/package"} {
		layout[library+"/index.js"] = `require("react");`
	}
	for app, library := range map[string]string{"peer": "lib-peer", "own": "lib-own", "sloppy": "lib-sloppy", "unused": "lib-own", "resolved": "lib-own"} {
		version := protocol
		if app == "sloppy" {
			version = "file:../../sloppy.tgz"
		}
		layout["apps/"+app+"/package.json"] = monorepo.JSON(map[string]any{
			"name": app, "version": "1.0.0", "dependencies": map[string]string{"react": "19.1.0", library: version},
		})
		layout["apps/"+app+"/metro.config.js"] += `;exports.watchFolders = [require("path").join(__dirname, "../..")]`
		layout["apps/"+app+"/index.js"] = `require("react"); require("` + library + `");`
	}
	layout["apps/unused/index.js"] = `require("react");`
	return layout
}

func TestStaticAnalysisMatchesMetroOnRealInstalls(t *testing.T) {
	toolsDir := monorepo.New(t, fileTree{"package.json": "{}", "modules.cjs": listModulesScript})
	runCommand(t, toolsDir, nil, "npm", "install", "metro@0.83.3", "pnpm@10.34.11", "yarn@1.22.22", "@yarnpkg/cli-dist@4.19.0", "bun@1.5.0")
	t.Setenv("NODE_PATH", filepath.Join(toolsDir, "node_modules")) // the apps have no Metro of their own
	getToolPath := func(path string) string { return filepath.Join(toolsDir, "node_modules", path) }
	registry, err := exec.Command("npm", "config", "get", "registry").Output()
	if err != nil {
		t.Fatal(err)
	}
	registryURL := strings.TrimSpace(string(registry))
	yarnBerryCommand := []string{"node", getToolPath("@yarnpkg/cli-dist/bin/yarn.js"), "install", "--no-immutable"}
	berryConfig := "enableTelemetry: false\nenableGlobalCache: false\nenableMirror: false\nnpmRegistryServer: " + registryURL + "\n"

	install := func(t *testing.T, protocol string, extraFiles fileTree, command []string) string {
		layout := newWorkspaceFiles(protocol)
		if !strings.Contains(command[1], "pnpm") {
			delete(layout, "pnpm-workspace.yaml")
		}
		root := monorepo.New(t, layout, extraFiles)
		runCommand(t, root, nil, "tar", "czf", "sloppy.tgz", "-C", "tarball", "package")
		runCommand(t, root, []string{"BUN_INSTALL_CACHE_DIR=" + t.TempDir(), "YARN_CACHE_FOLDER=" + t.TempDir(), "XDG_CACHE_HOME=" + t.TempDir()}, command...)
		return root
	}
	for name, testCase := range map[string]struct {
		protocol   string
		extraFiles fileTree
		command    []string
	}{
		"npm":          {"*", nil, []string{"npm", "install"}},
		"Yarn 1":       {"*", nil, []string{"node", getToolPath("yarn/bin/yarn.js"), "install", "--registry", registryURL}},
		"Yarn 4":       {"workspace:*", fileTree{".yarnrc.yml": berryConfig + "nodeLinker: node-modules\n"}, yarnBerryCommand},
		"pnpm":         {"workspace:*", nil, []string{"node", getToolPath("pnpm/bin/pnpm.cjs"), "install", "--store-dir", t.TempDir()}},
		"Bun hoisted":  {"workspace:*", nil, []string{getToolPath(".bin/bun"), "install", "--linker", "hoisted"}},
		"Bun isolated": {"workspace:*", nil, []string{getToolPath(".bin/bun"), "install", "--linker", "isolated"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := install(t, testCase.protocol, testCase.extraFiles, testCase.command)
			// The result for sloppy and peer depends on the package manager.
			for app, expected := range map[string]Severity{"own": Error, "unused": OK, "resolved": OK, "sloppy": "", "peer": ""} {
				t.Run(app, func(t *testing.T) {
					dir := filepath.Join(root, "apps", app)
					moduleListPath := filepath.Join(t.TempDir(), "modules.json")
					runCommand(t, toolsDir, nil, "node", "modules.cjs", root, dir, moduleListPath)
					var modules []string
					readJSON(t, moduleListPath, &modules)
					if _, bundleReport := assertStaticMatchesBundle(t, dir, modules); expected != "" && bundleReport.Severity != expected {
						t.Errorf("expected severity %s, got:\n%s", expected, bundleReport.Text())
					}
				})
			}
		})
	}
	t.Run("Yarn 4 with Plug'n'Play", func(t *testing.T) {
		root := install(t, "workspace:*", fileTree{".yarnrc.yml": berryConfig}, yarnBerryCommand)
		if report := mustRunDoctor(t, testEnv{dir: filepath.Join(root, "apps/peer")}, Input{}); formatFindings(report) != "error PLUG_N_PLAY" {
			t.Errorf("expected PLUG_N_PLAY, got:\n%s", report.Text())
		}
	})
}

func TestStaticAnalysisMatchesExpoPinning(t *testing.T) {
	root := monorepo.New(t, fileTree{
		"package.json":     `{"private":true,"workspaces":["app","lib"],"dependencies":{"react":"19.2.3"}}`,
		"app/package.json": `{"name":"app","main":"index.js","dependencies":{"expo":"57.0.33","react":"19.2.3","react-native":"0.86.3","lib":"*"}}`,
		"app/index.js":     `import {registerRootComponent} from "expo"; import Screen from "lib"; registerRootComponent(Screen);`,
	}, newPackageFiles("lib", "lib", "1.0.0", `"dependencies":{"react":"18.3.1"},`, `export default () => <></>;`))
	runCommand(t, root, nil, "npm", "install")
	app := filepath.Join(root, "app")
	cacheDir := t.TempDir()
	monorepo.Add(t, app, fileTree{"metro.config.js": `module.exports = require("expo/metro-config").getDefaultConfig(__dirname);`})
	for experiments, expected := range map[string]string{`{}`: "", `{"autolinkingModuleResolution":false}`: "error DUPLICATE_VERSIONS"} {
		monorepo.Add(t, app, fileTree{"app.json": `{"expo":{"name":"app","slug":"app","experiments":` + experiments + `}}`})
		outputDir := t.TempDir()
		runCommand(t, app, []string{"TMPDIR=" + cacheDir}, "npx", "--no", "expo", "export:embed", "--platform", "android", "--dev", "true", "--reset-cache", "false",
			"--entry-file", filepath.Join(app, "index.js"), "--bundle-output", filepath.Join(outputDir, "bundle"), "--sourcemap-output", filepath.Join(outputDir, "map"))
		var sourceMap struct {
			Sources  []string
			Sections []struct{ Map struct{ Sources []string } }
		}
		readJSON(t, filepath.Join(outputDir, "map"), &sourceMap)
		modules := sourceMap.Sources
		for _, section := range sourceMap.Sections {
			modules = append(modules, section.Map.Sources...)
		}
		for i, module := range modules {
			modules[i] = filepath.Join(root, strings.TrimPrefix(module, root))
		}
		staticReport, _ := assertStaticMatchesBundle(t, app, modules)
		staticReport.Findings = slices.DeleteFunc(staticReport.Findings, func(f Finding) bool { return f.Code == "NODE_VERSION" })
		if formatFindings(staticReport) != expected {
			t.Errorf("experiments %s: expected findings %q, got:\n%s", experiments, expected, staticReport.Text())
		}
	}
}

func readJSON(t *testing.T, path string, target any) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, target)
	}
	if err != nil {
		t.Fatal(err)
	}
}
