package cache

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/test/monorepo"
	"rnws/workspace"
)

type files = monorepo.Files

// fixture is one Expo app in the worktrees main and side.
type fixture struct {
	*testing.T
	baseDir, stateDir string
	runEvaluation     func(env fixture, getRoot string) // simulates the hook inside Metro
}

// writeEmptyEvaluation replaces the hook in tests of the other inputs.
func writeEmptyEvaluation(env fixture, root string) {
	monorepo.Add(env, getHookDir(env.getTempDir(root)), files{"servers": ".", "evaluation.json": `{"digests":{"environment":"0"}}`})
}

func newFixture(t *testing.T) fixture {
	env := fixture{t, monorepo.New(t), t.TempDir(), writeEmptyEvaluation}
	monorepo.Add(t, env.getRoot("main"), files{
		"package.json": `{"name":"app","dependencies":{"expo":"*"}}`, "app.json": `{"expo":{"name":"A"}}`, "package-lock.json": "{}",
		"babel.config.js": `module.exports = {presets: ["@acme/preset"], plugins: ["./tools/plugin", ["alias", {"~": "./src"}]], x: process.env.FLAVOUR}`,
		"tools/plugin.js": `require("./helper")`, "tools/helper/index.js": "", "src/index.js": "", "preset/index.js": "", ".gitignore": "node_modules",
	})
	monorepo.Commit(t, env.getRoot("main"))
	monorepo.RunGit(t, env.getRoot("main"), "worktree", "add", env.getRoot("side"))
	for _, name := range []string{"main", "side"} {
		monorepo.Add(t, env.getRoot(name), files{"node_modules/expo/package.json": "{}", "node_modules/@acme/preset": monorepo.Link("../../preset")})
	}
	return env
}

func (f fixture) getRoot(name string) string { return filepath.Join(f.baseDir, name) }
func (f fixture) getTempDir(root string) string {
	return filepath.Join(f.stateDir, workspace.ShortHash(root))
}

func (f fixture) assertNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) simulateStart(name string, start StartInfo) string {
	f.Helper()
	project, err := workspace.Load(f.getRoot(name))
	f.assertNoError(err)
	start.Project = project
	start.GetTempDir = f.getTempDir
	seeder := Prepare(start)
	f.runEvaluation(f, project.Root)
	result := seeder.Seed(f.Context())
	if result != nil {
		return result.String()
	}
	return ""
}

// writeEntries adds entries to the cache of main, with modificationTime as their mtime.
func (f fixture) writeEntries(modificationTime time.Time, entries files) {
	dir := GetEntriesDir(f.getTempDir(f.getRoot("main")))
	monorepo.Add(f, dir, entries)
	for name := range entries {
		f.assertNoError(os.Chtimes(filepath.Join(dir, name), modificationTime, modificationTime))
	}
}

func (f fixture) assertSeededEntries(expected ...string) {
	f.Helper()
	got, _ := filepath.Glob(filepath.Join(GetEntriesDir(f.getTempDir(f.getRoot("side"))), "*", "*"))
	for i := range got {
		got[i] = filepath.Base(got[i])
	}
	if !slices.Equal(got, expected) {
		f.Errorf("seeded entries = %q, expected %q", got, expected)
	}
}

func TestSeedCopiesOnlyEntriesDeterminedByKey(t *testing.T) {
	env := newFixture(t)
	env.simulateStart("main", StartInfo{})
	env.writeEntries(time.Now(), files{
		"00/a1": "plain", "00/a2": `location: "` + env.getRoot("main") + `/src/a.js"`, "00/a3": `"{\"name\":\"A\",\"slug\":\"a\"}"`, "00/.tmp1_a4": "half",
		"00/a6": `"__packager_asset": true, "httpServerLocation": "/assets/?unstable_path=.%2Fassets"`,
		"00/a7": `style.setAttribute("data-expo-css-hmr", "a_scss")`,
	})
	monorepo.Add(t, env.getRoot("side"), files{"src/index.js": "other source"})
	result := env.simulateStart("side", StartInfo{Environ: []string{"TERM=other"}})
	if !strings.Contains(result, "1 entry from app@main") {
		t.Errorf("seed result = %q, expected 1 entry from app@main", result)
	}
	env.assertSeededEntries("a1")

	env.writeEntries(time.Now(), files{"00/a5": "later"})
	env.simulateStart("side", StartInfo{})
	env.assertSeededEntries("a1")
}

func TestSeedIsSkippedIfInputsMayDiffer(t *testing.T) {
	changeSideFile := func(name string) func(fixture) {
		return func(env fixture) { monorepo.Add(env, env.getRoot("side"), files{name: `{"expo":{}}`}) }
	}
	cases := map[string]struct {
		mutate         func(fixture)
		start          StartInfo
		expectedReason string
	}{
		"a variable that a config reads": {start: StartInfo{Environ: []string{"FLAVOUR=b"}}, expectedReason: "environment"},
		"a public variable":              {start: StartInfo{Environ: []string{"EXPO_PUBLIC_API=b"}}, expectedReason: "environment"},
		"a reset":                        {start: StartInfo{ResetCache: true}, expectedReason: "--reset-cache"},
		"shared node_modules": {expectedReason: "outside its worktree", mutate: func(env fixture) {
			env.assertNoError(os.RemoveAll(env.getRoot("side/node_modules")))
			env.assertNoError(os.Symlink(env.getRoot("main/node_modules"), env.getRoot("side/node_modules")))
		}},
		"a seed without entries": {expectedReason: "no other worktree has a cache", mutate: func(env fixture) {
			env.assertNoError(os.RemoveAll(GetEntriesDir(env.getTempDir(env.getRoot("main")))))
		}},
		"a seed with the metadata of an older version": {expectedReason: "was not recorded", mutate: func(env fixture) {
			monorepo.Add(env, env.getTempDir(env.getRoot("main")), files{"metro-cache.json": `{"files":{},"environment":"","since":"0001-01-01T00:00:00Z"}`})
		}},
		"a seed that ran without the hook": {expectedReason: "not evaluated", mutate: func(env fixture) {
			env.assertNoError(os.RemoveAll(getHookDir(env.getTempDir(env.getRoot("main")))))
		}},
		"a seed that ran two servers": {expectedReason: "2 Metro servers", mutate: func(env fixture) {
			monorepo.Add(env, getHookDir(env.getTempDir(env.getRoot("main"))), files{"servers": ".."})
		}},
		"a seed that was edited while it ran": {expectedReason: "has changed", mutate: func(env fixture) {
			futureTime := time.Now().Add(time.Minute)
			env.assertNoError(os.Chtimes(env.getRoot("main/babel.config.js"), futureTime, futureTime))
		}},
	}
	for _, name := range []string{"app.json", "package-lock.json", ".env.local", "metro.config.js", "tools/helper/index.js", "preset/index.js", "patches/a.patch"} {
		testCase := cases[name]
		testCase.mutate = changeSideFile(name)
		testCase.expectedReason = "different " + name
		cases[name] = testCase
	}
	for name, testCase := range cases {
		t.Run(name, func(t *testing.T) {
			env := newFixture(t)
			env.simulateStart("main", StartInfo{})
			env.writeEntries(time.Now(), files{"00/a1": "plain"})
			if testCase.mutate != nil {
				testCase.mutate(env)
			}
			result := env.simulateStart("side", testCase.start)
			if !strings.Contains(result, testCase.expectedReason) {
				t.Errorf("expected the reason %q in the seed result %q", testCase.expectedReason, result)
			}
			env.assertSeededEntries()
		})
	}
}

func TestSeedFromExplicitRootUnlessConfigTurnsItOff(t *testing.T) {
	env := newFixture(t)
	env.assertNoError(os.Remove(env.getRoot("side/.git")))
	env.simulateStart("main", StartInfo{})
	env.writeEntries(time.Now(), files{"00/a1": "plain"})
	start := StartInfo{SeedRoots: []string{env.getRoot("main")}}
	monorepo.Add(t, env.getRoot("side"), files{".rnws/config.json": `{"prepare": {"metroCache": false}}`})
	env.simulateStart("side", start)
	env.assertSeededEntries()

	monorepo.Add(t, env.getRoot("side"), files{".rnws/config.json": "{}"})
	env.simulateStart("side", start)
	env.assertSeededEntries("a1")
}

func TestSeedSkipsEntriesOlderThanConfigChange(t *testing.T) {
	env := newFixture(t)
	env.simulateStart("main", StartInfo{})
	env.writeEntries(time.Now().Add(-time.Minute), files{"00/a1": "under the old .env"})
	monorepo.Add(t, env.baseDir, files{"main/.env": "A=1", "side/.env": "A=1"})
	env.simulateStart("main", StartInfo{})
	env.writeEntries(time.Now(), files{"00/a2": "under the new one"})
	env.simulateStart("main", StartInfo{})
	env.simulateStart("side", StartInfo{})
	env.assertSeededEntries("a2")
}

func TestUnescapedPartOccursInEveryEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path := rapid.StringOf(rapid.SampledFrom([]rune(`/\abZ9.-_ #%"é日`))).Draw(t, "path")
		jsonPath, _ := json.Marshal(path)
		for _, encoding := range []string{path, string(jsonPath), (&url.URL{Path: path}).EscapedPath(), strings.ReplaceAll(path, `\`, "/")} {
			if !strings.Contains(encoding, getLongestUnescapedPart(path)) {
				t.Fatalf("unescaped part %q does not occur in the encoding %q", getLongestUnescapedPart(path), encoding)
			}
		}
	})
}
