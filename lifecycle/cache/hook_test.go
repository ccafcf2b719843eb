package cache

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rnws/test/monorepo"
)

// callHookScript passes the hook a config like Expo's default, modified by the project's metro.config.js if it exists.
// The file .variables simulates the variables that a start script sets.
const callHookScript = `
	const fs = require('fs');
	const [hook, serverFile, cacheDirectory] = process.argv.slice(1);
	if (fs.existsSync('.variables')) Object.assign(process.env, JSON.parse(fs.readFileSync('.variables')));
	const projectRoot = process.cwd(), store = {}, expo = projectRoot + '/node_modules/@expo/metro-config/';
	const config = { projectRoot, cacheStores: [store], transformerPath: expo + 'worker.js', transformer: { babelTransformerPath: expo + 'babel.js' } };
	if (fs.existsSync('metro.config.js')) require('./metro.config.js')(config);
	require(hook)(config, serverFile, new WeakMap([[store, cacheDirectory]]));
	const timer = setInterval(() => fs.existsSync(hook.replace('index.cjs', 'evaluation.json')) && clearInterval(timer), 5);`

// runHook runs the real hook, with the Babel that is installed for the demo app.
func runHook(env fixture, root string) {
	env.Helper()
	serverFile, err := filepath.Abs("../../demo-expo/node_modules/metro/src/Server.js")
	env.assertNoError(err)
	tempDir := env.getTempDir(root)
	cmd := exec.CommandContext(env.Context(), "node", "-e", callHookScript, GetHookPath(tempDir), serverFile, GetEntriesDir(tempDir))
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		env.Fatalf("hook script failed: %v\noutput: %s", err, output)
	}
}

// newEvaluatedFixture returns a fixture that runs the real hook, with commonFiles in both worktrees and one entry in
// the cache of main.
func newEvaluatedFixture(t *testing.T, commonFiles, mainFiles files) fixture {
	env := newFixture(t)
	env.runEvaluation = runHook
	for _, name := range []string{"main", "side"} {
		monorepo.Add(t, env.getRoot(name), files{
			"node_modules/babel-preset-expo/index.js":            `require("fs")`,
			"node_modules/babel-plugin-module-resolver/index.js": `require("fs")`,
			"node_modules/react-native-worklets/plugin.js":       `module.exports = () => process.cwd()`,
			"node_modules/react-native-dotenv/index.js":          `const {readFileSync} = require("fs")`,
			"node_modules/babel-plugin-inline-env/index.js":      `module.exports = () => ({visitor: {Identifier: (p) => process.env[p.node.name]}})`,
			"node_modules/babel-plugin-define/index.js":          `module.exports = () => ({visitor: {Identifier: (p, {opts}) => opts[p.node.name]}})`,
		}, commonFiles)
	}
	monorepo.Add(t, env.getRoot("main"), mainFiles)
	env.simulateStart("main", StartInfo{})
	env.writeEntries(time.Now(), files{"00/a1": "plain"})
	return env
}

func createBabelConfig(code string) files { return files{"babel.config.js": code} }

// createBareMetroConfig returns a Metro config with the options of React Native's default, followed by code.
func createBareMetroConfig(code string) files {
	return files{
		"babel.config.js": "",
		"node_modules/metro-transform-worker/index.js": `exports.getCacheKey = JSON.stringify`,
		"metro.config.js": `module.exports = (c) => {
			c.transformerPath = __dirname + "/node_modules/metro-transform-worker/index.js";
			c.transformer.asyncRequireModulePath = __dirname + "/node_modules/metro-runtime/asyncRequire.js";
			` + code + `
		}`,
	}
}

const configThatReadsFile = `module.exports = {plugins: [["define", {A: require("fs").readFileSync(".val" + "ue", "utf8")}]]}`

func TestEvaluatedConfigDecidesSeeding(t *testing.T) {
	const seededResult = "1 entry from app@main"
	for name, testCase := range map[string]struct {
		commonFiles, mainFiles, sideFiles files
		expected                          string
	}{
		"known presets and plugins": {expected: seededResult, commonFiles: createBabelConfig(`module.exports = (api) => {
			api.cache(true);
			return {
				presets: ["babel-preset-expo"],
				plugins: [["module-resolver", {root: ["./src"], alias: {"~": require("path").join(__dirname, "src")}}], require("react-native-worklets/plugin")],
			};
		}`), sideFiles: files{"src/index.js": "edited", ".variables": `{"EXPO_DEV_SERVER_ORIGIN":"http://localhost:8082"}`}},
		"plugins without external inputs": {expected: seededResult, commonFiles: files{
			"babel.config.js": `module.exports = {presets: ["module:@acme/preset"], plugins: ["./tools/plugin", () => ({visitor: {}})]}`,
			"preset/index.js": `module.exports = () => ({plugins: [["define", {A: process.env.NODE_ENV}]]})`,
		}},
		"git output in a closure": {expected: "the Babel config runs git", commonFiles: createBabelConfig(`
			let branch; try { branch = require("child_process").execSync("git branch --show-current") } catch {}
			module.exports = {plugins: [() => ({visitor: {Identifier: (p) => p.replaceWith(branch)}})]}`)},
		"the directory in a closure": {expected: "uses __dirname", commonFiles: createBabelConfig(
			`const name = __dirname.length; module.exports = {plugins: [() => ({visitor: {Identifier: () => name}})]}`)},
		"a variable in a closure": {
			expected:    "different environment of a Babel plugin",
			sideFiles:   files{".variables": `{"flavor":"b"}`},
			commonFiles: createBabelConfig(`const a = process.env.flavor; module.exports = {plugins: [() => ({visitor: {Identifier: () => a}})]}`),
		},
		"a file in an option":             {expected: "different .value", commonFiles: createBabelConfig(configThatReadsFile), mainFiles: files{".value": "a"}, sideFiles: files{".value": "b"}},
		"the directory in an option":      {expected: "different option of the Babel plugin babel-plugin-define", commonFiles: createBabelConfig(`module.exports = {plugins: [["define", {A: require("path").basename(__dirname)}]]}`)},
		"a variable of the start script":  {expected: "different environment", commonFiles: createBabelConfig(""), sideFiles: files{".variables": `{"EXPO_PUBLIC_BRANCH":"side"}`}},
		"a variable that the config sets": {expected: "different environment set by", commonFiles: createBabelConfig(`process.env.EXPO_PUBLIC_A = require("path").basename(__dirname)`)},
		"an outdated install":             {expected: "different node_modules/babel-preset-expo/package.json", commonFiles: createBabelConfig(""), sideFiles: files{"node_modules/babel-preset-expo/package.json": "{}"}},
		"a local plugin's import":         {expected: "tools/plugin.js uses Date", commonFiles: files{"babel.config.js": `exports.plugins = ["./tools/plugin"]`, "tools/helper/index.js": "exports.time = Date.now()"}},
		"a plugin that reads the path":    {expected: "uses cwd", commonFiles: files{"babel.config.js": `exports.plugins = ["./tools/plugin"]`, "tools/plugin.js": "module.exports = () => ({visitor: {Program: (p, {cwd}) => cwd}})"}},
		"a dotenv plugin in an override":  {expected: "react-native-dotenv uses the module fs", commonFiles: createBabelConfig(`exports.overrides = [{test: "./src", plugins: ["module:react-native-dotenv"]}]`)},
		"a plugin for one platform": {expected: "babel-plugin-inline-env uses process.env", commonFiles: createBabelConfig(
			`module.exports = (api) => ({plugins: api.caller((c) => c.platform) === "ios" && api.env("production") ? ["inline-env"] : []})`)},
		"a nested config":            {expected: "babel-plugin-inline-env", commonFiles: files{"babel.config.js": "", "src/.babelrc": "\ufeff{plugins: ['inline-env'], // JSON5\r\n}"}},
		"a file that shadows a name": {expected: "different set of source files in src", commonFiles: createBabelConfig(`exports.plugins = [["module-resolver", {root: "./src"}]]`), sideFiles: files{"src/lodash.js": ""}},
		"a config that throws":       {expected: "could not be evaluated: no token", commonFiles: createBabelConfig(`throw new Error("no token")`)},
		"a config that exits":        {expected: "exited with code 3", commonFiles: createBabelConfig(`process.exit(3)`)},
		"other cache stores":         {expected: "sets cacheStores", commonFiles: files{"metro.config.js": `module.exports = (c) => { c.cacheStores = [{}] }`}},
		"a local transformer":        {expected: "babelTransformerPath to t.js", commonFiles: files{"metro.config.js": `module.exports = (c) => { c.transformer.babelTransformerPath = __dirname + "/t.js" }`}},
		"a bare app":                 {expected: seededResult, commonFiles: createBareMetroConfig("")},
		"a bare app's second store":  {expected: "option asyncRequireModulePath puts the worktree's path", commonFiles: createBareMetroConfig("c.cacheStores.push({})")},
		"a path in Metro's keys":     {expected: "option output puts the worktree's path", commonFiles: files{"metro.config.js": `module.exports = (c) => { c.transformer.output = __dirname }`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := newEvaluatedFixture(t, testCase.commonFiles, testCase.mainFiles)
			monorepo.Add(t, env.getRoot("side"), testCase.sideFiles)
			result := env.simulateStart("side", StartInfo{})
			if !strings.Contains(result, testCase.expected) {
				t.Errorf("expected %q in the seed result %q", testCase.expected, result)
			}
			if testCase.expected == seededResult {
				env.assertSeededEntries("a1")
			} else {
				env.assertSeededEntries()
			}
		})
	}
}

func TestEntriesOfAnEarlierEvaluationAreNotCopied(t *testing.T) {
	t.Parallel()
	config := createBabelConfig(`module.exports = {plugins: [["define", {A: process.env.flavor}]]}`)
	env := newEvaluatedFixture(t, config, files{".variables": `{"flavor":"old"}`})
	env.assertNoError(os.Remove(env.getRoot("main/.variables")))
	env.simulateStart("main", StartInfo{})
	result := env.simulateStart("side", StartInfo{})
	if !strings.Contains(result, "no reusable entries") {
		t.Errorf("seed result = %q, expected no reusable entries", result)
	}
	env.writeEntries(time.Now(), files{"00/a2": "built without the variable"})
	env.simulateStart("main", StartInfo{})
	env.simulateStart("side", StartInfo{})
	env.assertSeededEntries("a2")
}

func TestConfigInputModifiedAfterStartPreventsSeeding(t *testing.T) {
	t.Parallel()
	env := newEvaluatedFixture(t, files{"babel.config.js": configThatReadsFile, ".value": "a"}, nil)
	modificationTime := time.Now()
	env.assertNoError(os.Chtimes(env.getRoot("main/.value"), modificationTime, modificationTime))
	result := env.simulateStart("side", StartInfo{})
	if !strings.Contains(result, errConfigChanged.Error()) {
		t.Errorf("seed result = %q, expected %q", result, errConfigChanged)
	}
	env.assertSeededEntries()
}
