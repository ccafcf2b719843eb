package preload

import (
	"os"
	"os/exec"
	"testing"
)

func TestOlderExpoContinuesAnonymouslyWithoutTerminal(t *testing.T) {
	const script = `
		const paths = [require.resolve('expo/package.json')];
		const actions = require(require.resolve('@expo/cli/build/src/api/user/actions.js', { paths }));
		actions.tryGetUserAsync().then(console.log, (error) => console.log(error.code));`
	for settings, expected := range map[string]string{"": "NON_INTERACTIVE\n", `{"port":1,"shared":[]}`: "null\n"} {
		cmd := exec.CommandContext(t.Context(), "node", "-r", "../../lifecycle/preload/index.cjs", "-e", script)
		cmd.Dir = "../../test/legacy-expo-app"
		cmd.Env = append(os.Environ(), "RNWS_METRO="+settings, "EXPO_OFFLINE=1", "EXPO_NO_TELEMETRY=1", "FORCE_COLOR=0", "EXPO_TOKEN=",
			"__UNSAFE_EXPO_HOME_DIRECTORY="+t.TempDir())
		if got, err := cmd.CombinedOutput(); string(got) != expected {
			t.Errorf("RNWS_METRO=%q: output = %q, error = %v; expected %q", settings, got, err, expected)
		}
	}
}

func TestLongExpoBuildReportsProgressWithoutTerminal(t *testing.T) {
	const script = `
		const paths = [require.resolve('expo/package.json')];
		const { MetroTerminalReporter } = require(require.resolve('@expo/cli/build/src/start/server/metro/MetroTerminalReporter.js', { paths }));
		const log = (...args) => console.log(require('util').format(...args).replace(/.*[▓░] +/, ''));
		const reporter = new MetroTerminalReporter(process.cwd(), { log, status() {} });
		let now = 1;
		Date.now = () => now;
		reporter.update({ type: 'bundle_build_started', buildID: 'a', bundleDetails: { entryFile: 'index.js', platform: 'android' } });
		for (let done = 1; done <= 7; done++, now += 1000)
			reporter.update({ type: 'bundle_transform_progressed_throttled', buildID: 'a', transformedFileCount: done, totalFileCount: 10 });`
	cmd := exec.CommandContext(t.Context(), "node", "-r", "../lifecycle/preload/index.cjs", "-e", script)
	cmd.Dir = "../../demo-expo"
	cmd.Env = append(os.Environ(), `RNWS_METRO={"port":1,"shared":[]}`, "EXPO_OFFLINE=1", "EXPO_NO_TELEMETRY=1", "FORCE_COLOR=0")
	if got, err := cmd.CombinedOutput(); string(got) != "25.0% ( 5/10)\n" {
		t.Errorf("output = %q, error = %v; expected one progress line at 25%%", got, err)
	}
}

func TestPreludeIsAddedOnlyToNativeDevelopmentBundles(t *testing.T) {
	const script = `
		const [prelude, query] = process.argv.slice(1);
		require('fs').writeFileSync(prelude, JSON.stringify({ first: 'first;', beforeEntry: 'script;' }));
		const loaded = { exports: (entry, _modules, options) => options.getRunModuleStatement(entry) };
		require('./prelude.cjs').adaptModule(loaded, '/metro/src/lib/getAppendScripts.js', { prelude });
		const options = { runModule: true, sourceUrl: '/index.bundle?' + query, createModuleId: String, getRunModuleStatement: String };
		process.stdout.write(loaded.exports('entry', [], options));`
	for query, expected := range map[string]string{
		"platform=ios&dev=true":                                    "first;script;entry",
		"platform=ios&dev=false":                                   "entry",
		"platform=web&dev=true":                                    "entry",
		"platform=ios&dev=true&transform.environment=react-server": "entry",
	} {
		actual, err := exec.CommandContext(t.Context(), "node", "-e", script, GetPreludePath(t.TempDir()), query).CombinedOutput()
		if string(actual) != expected {
			t.Errorf("query %s: expected %q, got %q, error %v", query, expected, actual, err)
		}
	}
}
