package doctor

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"rnws/locks"
	"rnws/test/monorepo"
	"rnws/workspace"
	"rnws/workspace/doctor/resolver"
)

// installMetro links the bare test app's Metro into the repo, with a config that ends in the given code.
func installMetro(t *testing.T, code string) fileTree {
	t.Helper()
	metroDir, err := filepath.Abs("../../test/bare-app/node_modules/metro")
	if err != nil {
		t.Fatal(err)
	}
	return fileTree{
		"node_modules/metro": monorepo.Link(metroDir),
		"app/metro.config.js": `const root = require("path").dirname(__dirname);
			const config = module.exports = {watchFolders: [root], resolver: {}, transformer: {unstable_allowRequireContext: true}};
			console.log("output of the config");` + code,
	}
}

func TestMetroConfigIsUsedWhenStaticAnalysisIsInconclusive(t *testing.T) {
	const duplicateError = "error DUPLICATE_VERSIONS"
	secondReact := newReactFiles("ui", "18.3.1")
	vendoredReact := newPackageFiles("vendor/react", "react", "18.3.1", "", "")
	for name, testCase := range map[string]struct {
		config         string
		changes        []fileTree
		expected, text string
	}{
		"a resolver that delegates": {
			`config.resolver.resolveRequest = (context, name, platform) => context.resolveRequest(context, name, platform)`,
			[]fileTree{secondReact}, duplicateError, "via app > ui",
		},
		"a resolver that pins react": {
			`config.resolver.resolveRequest = (context, name, platform) =>
				context.resolveRequest(name === "react" ? {...context, originModulePath: __filename} : context, name, platform)`,
			[]fileTree{secondReact}, "", "resolved with its Metro config",
		},
		"a resolver that adds a copy on iOS": {
			`config.resolver.resolveRequest = (context, name, platform) =>
				context.resolveRequest(context, platform === "ios" && context.originModulePath.endsWith("ui/index.js") ? "../vendor/react" : name, platform)`,
			[]fileTree{vendoredReact}, duplicateError, "vendor",
		},
		"a blocked copy":           {`config.resolver.blockList = /ui.node_modules/`, []fileTree{secondReact}, "", ""},
		"declared, never imported": {"", []fileTree{secondReact, {"app/index.js": ""}}, "", ""},
		"a name from extraNodeModules": {
			`config.resolver.extraNodeModules = {legacy: root + "/vendor/react"}`, []fileTree{vendoredReact, {"ui/index.js": `import "legacy"`}}, duplicateError, "vendor",
		},
		"behind a Babel alias and require.context": {"", []fileTree{secondReact, {
			"app/index.js": `import "~/routes"`, "app/routes.js": `require.context("./screens")`, "app/screens/a.js": `import "ui"`,
			"app/babel.config.js": `exports.plugins = [() => ({visitor: {StringLiteral({node}) { node.value = node.value.replace("~", ".") }}})]`,
		}}, duplicateError, "via app > ui"},
		"a package that pnpm hoists for the config": {
			`require("undeclared")`, []fileTree{{"pnpm-lock.yaml": "", "node_modules/.pnpm/node_modules/undeclared/index.js": ""}}, "", "resolved with",
		},
		"an unresolved import":   {"", []fileTree{{"ui/index.js": `import "missing"`}}, "warning UNRESOLVED_IMPORT", `"missing" from`},
		"a config that throws":   {`throw new Error("TOKEN is not set")`, nil, "error METRO_CONFIG_FAILED", "TOKEN is not set"},
		"a config that exits":    {`console.error("no license"); process.exit(0)`, nil, "error METRO_CONFIG_FAILED", "no license"},
		"a resolver that throws": {`config.resolver.resolveRequest = () => null.field`, nil, "error METRO_CONFIG_FAILED", `resolving "react"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, app := createRepo(t, append(testCase.changes, installMetro(t, testCase.config))...)
			if report := mustRunDoctor(t, testEnv{dir: app}, Input{}); formatFindings(report) != testCase.expected || !strings.Contains(report.Text(), testCase.text) {
				t.Errorf("expected findings %q with the text %q, got:\n%s", testCase.expected, testCase.text, report.Text())
			}
		})
	}
}

func TestConfigTimeoutIsAnErrorAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	// A stub of Metro loads the config immediately, so that the timeout can be short.
	_, app := createRepo(t, newPackageFiles("node_modules/metro", "metro", "1.0.0", "", ""),
		newPackageFiles("node_modules/metro-config", "metro-config", "1.0.0", "", `require(process.cwd() + "/metro.config.js")`),
		fileTree{
			"app/metro.config.js": `require("child_process").execFileSync(process.execPath, ["child.js"])`,
			"app/child.js":        `require("fs").writeFileSync("pid", String(process.pid)); setInterval(() => {}, 1000)`,
		})
	project, err := workspace.Load(app)
	if err != nil {
		t.Fatal(err)
	}
	graph, findings := traceWithMetro(t.Context(), project, resolver.Options{Environ: os.Environ(), ConfigTimeout: 5 * time.Second})
	if graph != nil || len(findings) != 1 || findings[0].Severity != Error || !strings.Contains(findings[0].Message, "did not finish within 5s") {
		t.Errorf("traceWithMetro() findings = %+v, expected one timeout error and no graph", findings)
	}
	text, _ := os.ReadFile(filepath.Join(app, "pid"))
	pid, err := strconv.Atoi(string(text))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := locks.Identify(pid); err == nil {
		t.Errorf("the config's child process %d is still running, expected it killed", pid)
	}
}
