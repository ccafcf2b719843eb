package cache

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"rnws/test/monorepo"
)

// readStoreScript reads each key from the worklet store, backed by a FileStore with JSON entries.
const readStoreScript = `
	const [hook, directory, ...keys] = process.argv.slice(1);
	class FileStore {
		constructor({ root }) { this.root = root; }
		async get(key) { return JSON.parse(require('fs').readFileSync(this.root + '/' + key)); }
	}
	const added = require(hook + '/worklets.cjs').createWorkletStore(new FileStore({}), directory);
	Promise.all(keys.map(added.get)).then((entries) => console.log(JSON.stringify(entries.map((e) => e?.output[0].data.code))));`

func formatWorklet(code, path string) string {
	return fmt.Sprintf(`var _worklet_12_init_data = {
  code: %q,
  location: "%[2]s/a.js",
  sourceMap: "{\"version\":3,\"sources\":[\"%[2]s/a.js\"]}"
};`, code, path)
}

func formatEntry(code, sourceMap, dependency string) string {
	return fmt.Sprintf(`{"dependencies":[{"name":%q}],"output":[{"data":{"code":%q,"map":%s}}]}`, dependency, code, sourceMap)
}

func TestWorkletIsRelocatedOnlyIfPathIsDebugInfo(t *testing.T) {
	env := newFixture(t)
	mainRoot := env.getRoot("main")
	originalCode := formatWorklet("f()", mainRoot)
	relocatedCode := formatWorklet("f()", env.getRoot("side"))
	cases := []struct{ name, entry, expected string }{
		{"Metro's map", formatEntry(originalCode, "[[3,2],[3,10,1,0],[5,90]]", "react"), relocatedCode},
		{"Expo's map", formatEntry(originalCode, `{"__version":1,"__packed":[3,10,1,0,-1,5,90,1,0,-1]}`, "react"), relocatedCode},
		{"the file name for JSX", formatEntry(`  var _jsxFileName = "`+mainRoot+`/a.js";`, "[]", "react"), `  var _jsxFileName = "` + env.getRoot("side") + `/a.js";`},
		{"JSX with a dynamic import", formatEntry(`var _jsxFileName = "`+mainRoot+`/a.js";`, "[]", mainRoot+"/asyncRequire.js"), ""},
		{"an unknown map", formatEntry(originalCode, `{"__version":2,"__packed":[]}`, "react"), ""},
		{"a map that points past the path", formatEntry(originalCode, "[[3,2],[3,90]]", "react"), ""},
		{"the path in the code that is hashed", formatEntry(formatWorklet(originalCode, mainRoot), "[]", "react"), ""},
		{"the path in the app's own object", formatEntry(originalCode+"\nx = {\n  a: 1,\n  location: \""+mainRoot+"/a.js\"", "[]", "react"), ""},
		{"the path in a dependency", formatEntry(originalCode, "[]", mainRoot+"/b.js"), ""},
		{"a directory with the same prefix", formatEntry(formatWorklet("f()", mainRoot+"2"), "[]", "react"), ""},
	}
	env.simulateStart("main", StartInfo{})
	tempDir := env.getTempDir(env.getRoot("side"))
	args := []string{"-e", readStoreScript, getHookDir(tempDir), getWorkletsDir(tempDir)}
	for i, testCase := range cases {
		args = append(args, fmt.Sprintf("00/a%d", i))
		env.writeEntries(time.Now(), files{args[len(args)-1]: testCase.entry})
	}
	env.simulateStart("side", StartInfo{})
	dirEntries, _ := os.ReadDir(GetEntriesDir(env.getTempDir(env.getRoot("side"))))
	if len(dirEntries) != 1 || dirEntries[0].Name() != workletsSubdirectory {
		t.Errorf("cache directory entries = %v, expected only the worklets subdirectory", dirEntries)
	}

	output, err := exec.CommandContext(t.Context(), "node", args...).Output()
	env.assertNoError(err)
	var got []string
	env.assertNoError(json.Unmarshal(output, &got))
	for i, testCase := range cases {
		if got[i] != testCase.expected {
			t.Errorf("%s: served code = %q, expected %q", testCase.name, got[i], testCase.expected)
		}
	}

	env.assertNoError(os.RemoveAll(GetEntriesDir(env.getTempDir(mainRoot))))
	env.simulateStart("side", StartInfo{})
	env.assertSeededEntries()
}

func TestWorkletsAreSkippedForPathsThatAffectHash(t *testing.T) {
	for _, name := range []string{"café", "node_modules/side"} {
		env := newFixture(t)
		monorepo.RunGit(t, env.getRoot("main"), "worktree", "add", "--detach", env.getRoot(name))
		monorepo.Add(t, env.getRoot(name), files{"node_modules/expo/package.json": "{}", "node_modules/@acme/preset": monorepo.Link("../../preset")})
		env.simulateStart("main", StartInfo{})
		env.writeEntries(time.Now(), files{"00/a1": "plain", "00/a2": formatEntry(formatWorklet("f()", env.getRoot("main")), "[]", "react")})
		result := env.simulateStart(name, StartInfo{})
		if !strings.Contains(result, "1 entry") {
			t.Errorf("worktree %s: seed result = %q, expected 1 entry", name, result)
		}
	}
}
