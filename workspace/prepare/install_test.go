package prepare

import (
	"fmt"
	"maps"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/test/monorepo"
)

const (
	pnpmLockfile = "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      left: {specifier: ^1, version: 1.0.0}\npackages:\n  left@1.0.0: {resolution: {integrity: sha512-a}}\n"

	yarnClassicLockfile = "# yarn lockfile v1\n\n\"left@^1\", left@1.0.0:\n  version \"1.0.0\"\n  resolved \"https://example.com/left/-/left-1.0.0.tgz#a\"\n  dependencies:\n    version \"2\"\n"
	yarnClassicState    = `{"flags": [], "lockfileEntries": {"left@^1": "https://example.com/left/-/left-1.0.0.tgz#a", "left@1.0.0": "https://example.com/left/-/left-1.0.0.tgz#a"}}`

	yarnBerryLockfile = `# generated

__metadata:
  version: 8
"left@npm:^1":
  version: 1.0.0
  resolution: "left@npm:1.0.0"
  dependencies: {fsevents: "npm:2", resolve: "npm:1"}
"fsevents@npm:2": {version: 2.0.0, resolution: "fsevents@npm:2.0.0", conditions: os=aix, dependencies: {gyp: "npm:1"}}
"gyp@npm:1": {version: 1.0.0, resolution: "gyp@npm:1.0.0"}
"resolve@npm:1": {version: 1.2.0, resolution: "resolve@npm:1.2.0"}
"resolve@patch:resolve@npm%3A1#compat": {version: 1.2.0, resolution: "resolve@patch:resolve@npm%3A1.2.0#compat::hash=a"}
`
	yarnBerryState = `__metadata: {version: 1}
"left@virtual:abc#npm:1.0.0": {locations: [node_modules/left]}
"resolve@patch:resolve@npm%3A1.2.0#compat::hash=a": {locations: [node_modules/resolve]}
`

	bunTextLockfile = `{"workspaces": {"": {"dependencies": {"left": "^1",},},}, "packages": {
		"left": ["left@1.0.0", "", {"dependencies": {"@a/b": "2"}, "optionalDependencies": {"fsevents": "2"}}, "sha512-a"],
		"fsevents": ["fsevents@2.0.0", "", {"os": "aix"}, "sha512-b"],
		"@a/b": ["@a/b@1.0.0", "", {}, "sha512-c"],
		"left/@a/b": ["@a/b@2.0.0", "", {}, "sha512-d"],},}`
)

func TestFindMismatchReadsTheInstallOfEachPackageManager(t *testing.T) {
	installs := map[string]files{
		"npm":      {"package-lock.json": formatNPMLockfile("", false), "libs/ui/package.json": "{}"},
		"npm v1":   {"package-lock.json": `{"lockfileVersion": 1, "dependencies": {"left": {"version": "1.0.0"}}}`, npmStatePath: `{"packages": {"node_modules/left": {"version": "1.0.0"}}}`},
		"pnpm":     {"pnpm-lock.yaml": "---\nlockfileVersion: env\n---\n" + pnpmLockfile, pnpmLockfilePath: pnpmLockfile, pnpmStatePath: "included: {devDependencies: true}"},
		"Yarn 1":   {"yarn.lock": yarnClassicLockfile, yarnClassicStatePath: yarnClassicState},
		"Berry":    {"yarn.lock": yarnBerryLockfile, yarnBerryStatePath: yarnBerryState},
		"Bun":      {"bun.lock": bunTextLockfile, "node_modules/left/node_modules/@a/b/package.json": formatManifest("@a/b", "2.0.0")},
		"Bun, old": {"bun.lockb": "\x00binary"},
	}
	const leftManifest = "node_modules/left/package.json"
	for _, testCase := range []struct{ install, file, oldText, newText, expected string }{
		{install: "npm"}, {install: "npm v1"}, {install: "pnpm"}, {install: "Yarn 1"}, {install: "Berry"}, {install: "Bun"}, {install: "Bun, old"},
		{"npm", "package-lock.json", "sha512-a", "sha512-z", "left is installed from another source"},
		{"npm", "package-lock.json", "sha512-a", "sha1-z", ""},
		{"npm", "package-lock.json", `"optional": true,`, "", "other-os is not installed"},
		{"npm", "package-lock.json", "aix", strings.Replace(runtime.GOOS, "windows", "win32", 1), "no optional dependency"},
		{"npm", "package-lock.json", `"integrity": "sha512-a"`, `"extraneous": true`, "left is installed, but is not in the lockfile"},
		{"npm", "package-lock.json", `"resolved": "libs/ui"`, `"resolved": "libs/kit"`, "ui is installed from another source"},
		{"npm", "package-lock.json", "{", "<<<<<<< HEAD", ""},
		{"npm", leftManifest, "1.0.0", "v1.0.0+build", ""},
		{"npm v1", "package-lock.json", "1.0.0", "1.0.1", "left is installed as 1.0.0, but the lockfile has 1.0.1"},
		{"pnpm", "pnpm-lock.yaml", "left@1.0.0", "left@1.0.1", "left@1.0.1 is not installed"},
		{"pnpm", "pnpm-lock.yaml", "sha512-a", "sha512-z", `"left@1.0.0" under packages has changed`},
		{"pnpm", "pnpm-lock.yaml", "importers:", "settings: {a: 1}\nimporters:", ""},
		{"pnpm", pnpmStatePath, "true", "false", "omitted the devDependencies"},
		{"Yarn 1", "yarn.lock", "tgz#a", "tgz#z", "left 1.0.0 is not installed"},
		{"Yarn 1", "yarn.lock", ", left@1.0.0", "", "left@1.0.0 is installed, but"},
		{"Yarn 1", yarnClassicStatePath, "[]", `["production"]`, "flag production"},
		{"Yarn 1", leftManifest, "1.0.0", "0.9.0", "left is installed as 0.9.0"},
		{"Berry", "yarn.lock", "hash=a", "hash=z", "hash=a is installed, but"},
		{"Berry", "yarn.lock", `resolve: "npm:1"`, `gyp: "npm:1"`, "gyp 1.0.0 is not installed"},
		{"Berry", leftManifest, "1.0.0", "0.9.0", "left is installed as 0.9.0"},
		{"Bun", "bun.lock", "@a/b@2.0.0", "@a/b@2.0.1", "@a/b is installed as 2.0.0, but the lockfile has 2.0.1"},
		{"Bun", "bun.lock", `"left": "^1",`, `"left": "^1", "@a/b": "1",`, "@a/b is not installed"},
		{"Bun", "bun.lock", "left@1.0.0", "left@github:a/left#abc", "another commit"},
	} {
		t.Run(testCase.install+" "+testCase.newText, func(t *testing.T) {
			layout := newNPMInstall()
			layout["package.json"] = rootManifest
			maps.Copy(layout, installs[testCase.install])
			if testCase.file != "" {
				layout[testCase.file] = strings.Replace(layout[testCase.file], testCase.oldText, testCase.newText, 1)
			}
			for _, name := range []string{"package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"} {
				if layout[name] != "" {
					layout[name] = "\ufeff" + strings.ReplaceAll(layout[name], "\n", "\r\n")
				}
			}
			f := &fixture{T: t}
			project := f.getProject(monorepo.New(t, layout))
			mismatch := FindMismatch(project)
			if (mismatch == nil) != (testCase.expected == "") || mismatch != nil && !strings.Contains(mismatch.Reason, testCase.expected) {
				t.Errorf("expected the mismatch %q, got %v", testCase.expected, mismatch)
			}
			if testCase.file == "" && testCase.install != "Bun, old" { // nil must mean verified, not unverifiable
				expected, err := readLockfile(project.PackageManager, project.Root)
				f.requireNoError(err)
				_, err = expected.verifyInstall(project.Root)
				f.requireNoError(err)
			}
			project.Config.Prepare.LockfileCheck = new(false)
			if FindMismatch(project) != nil {
				t.Error("expected no mismatch with lockfileCheck set to false")
			}
		})
	}
}

func TestYarnClassicLockfileRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		versions := rapid.MapOf(rapid.StringMatching(`(@[a-z]+/)?[a-z]+@(npm:[a-z]+@)?[0-9^~. |<>=]*[0-9]`), rapid.StringMatching(`\d\.\d\.\d`)).Draw(t, "versions")
		var text strings.Builder
		for specifier, version := range versions {
			fmt.Fprintf(&text, "%q, %q:\n  version %q\n  dependencies:\n    version \"0\"\n\n", specifier, specifier+"-alias", version)
		}
		packages, err := parseYarnClassicLockfile([]byte(text.String()))
		if err != nil || len(packages) != 2*len(versions) {
			t.Fatalf("expected %d specifiers, got %d (error: %v)", 2*len(versions), len(packages), err)
		}
		for specifier, version := range versions {
			if packages[specifier].Version != version || packages[specifier+"-alias"] != packages[specifier] {
				t.Fatalf("%s: expected version %s, got %+v", specifier, version, packages[specifier])
			}
		}
	})
}

func TestPatchHunkIsTheTextAfterThePatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.StringMatching(`[ +-](|text|\+\+ b/other|-- a/other|@@ -1 \+1 @@)`), 1, 8).Draw(t, "lines")
		var oldCount, newCount int
		var newText strings.Builder
		for _, line := range append(lines, " end") {
			if line[0] != '+' {
				oldCount++
			}
			if line[0] != '-' {
				newCount++
				newText.WriteString(line[1:] + "\n")
			}
		}
		patch := fmt.Sprintf("--- a/file\n+++ b/file\n@@ -1,%d +1,%d @@\n%s\n end\n\\ No newline at end of file\n", oldCount, newCount, strings.Join(lines, "\n"))
		result := parsePatch(patch)
		if len(result) != 1 || result[0].path != "file" || len(result[0].hunks) != 1 || result[0].hunks[0] != normalizeLines(newText.String()) {
			t.Fatalf("expected one hunk %q, got %+v", newText.String(), result)
		}
	})
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{yarnClassicLockfile, bunTextLockfile, leftPatch, formatNPMLockfile("", false), pnpmLockfile, "@@ -1 +1 @@\n\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		_, _ = parseYarnClassicLockfile(content) // only a panic fails
		_, _ = parseBunLockfile(content)
		parsePatch(string(content))
		packages, _ := parseNPMLockfile(content)
		for packagePath := range packages {
			if strings.HasPrefix(getModulesDirectory(packagePath), "../") {
				t.Errorf("the package path %q leaves the install root", packagePath)
			}
		}
	})
}
