package prepare

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/test/monorepo"
)

// newCopyFixture returns a fixture without git, whose main has a node_modules.
func newCopyFixture(t *testing.T) *fixture {
	baseDir := monorepo.New(t, files{"main/node_modules/a/1": "old", "main/node_modules/a/2": "old", "side/index.js": "", "main/index.js": ""})
	return &fixture{T: t, main: filepath.Join(baseDir, "main"), side: filepath.Join(baseDir, "side")}
}

func (f *fixture) copyModules(isExcluded func(string, fs.DirEntry) bool, cloneTree func(source, destination string) bool) error {
	destination := filepath.Join(f.side, modulesName)
	_, err := copyConsistently(relocation{f.main, f.side}, stagingArea{}, isExcluded, destination, func(copier *treeCopier) error {
		copier.cloneTree = cloneTree
		return copier.copyDirectory(f.Context(), filepath.Join(f.main, modulesName), destination)
	})
	return err
}

func TestCopyIsConsistentIfTheSourceChanges(t *testing.T) {
	for _, changeCount := range []int{1, 2} {
		f := newCopyFixture(t)
		content := "old"
		remainingChanges := changeCount
		// Both files change after the first has been copied, and before the second is.
		err := f.copyModules(func(_ string, entry fs.DirEntry) bool {
			if entry.Name() == "2" && remainingChanges > 0 {
				remainingChanges--
				content += "+"
				monorepo.Add(t, f.main, files{"node_modules/a/1": content, "node_modules/a/2": content})
			}
			return false
		}, func(_, _ string) bool { return false })
		if changeCount == 1 {
			f.requireNoError(err)
			f.assertContent(filepath.Join(f.side, "node_modules/a/1"), content)
			f.assertContent(filepath.Join(f.side, "node_modules/a/2"), content)
			continue
		}
		if !errors.Is(err, errSourceChanged) {
			t.Errorf("expected errSourceChanged, got %v", err)
		}
		f.assertMissing(filepath.Join(f.side, modulesName))
	}
}

func TestClonedTreeIsCorrected(t *testing.T) {
	f := newCopyFixture(t)
	monorepo.Add(t, f.main, files{"node_modules/.cache/a": "", "node_modules/.bin/a": f.main + "/node_modules", "node_modules/app": monorepo.Link(f.main + "/index.js")})
	f.requireNoError(os.Chmod(filepath.Join(f.main, "node_modules/.bin/a"), 0o555))
	f.requireNoError(f.copyModules(isCacheEntry, func(source, destination string) bool {
		return exec.Command("cp", "-a", source, destination).Run() == nil // the same result as macOS's clonefile
	}))
	f.assertIndependent()
	f.assertMissing(filepath.Join(f.side, "node_modules/.cache"))
	f.assertContent(filepath.Join(f.side, "node_modules/a/1"), "old")
	f.assertMode(filepath.Join(f.side, "node_modules/.bin/a"), 0o555)
}

func TestPathWithShellSyntaxIsNotWrittenIntoAScript(t *testing.T) {
	f := newCopyFixture(t)
	f.side = filepath.Join(f.side, "$(date)")
	monorepo.Add(t, f.side, files{"index.js": ""})
	monorepo.Add(t, f.main, files{"node_modules/.bin/a": `NODE_PATH="` + f.main + `"`})
	err := f.copyModules(isCacheEntry, cloneTree)
	if err == nil || !strings.Contains(err.Error(), `the character '$'`) {
		t.Errorf("expected an error that names the character, got %v", err)
	}
}

func TestShellSyntaxInACommonDirectoryIsAccepted(t *testing.T) {
	paths := relocation{"/home/o'neil/R&D/shop", "/home/o'neil/R&D/fix"}
	if err := paths.checkTargetIsPlainText(paths.source + "/.env"); err != nil {
		t.Errorf("expected no error, got %v", err)
	}
}

func TestOnlyReferencesToTheSourceAreRewritten(t *testing.T) {
	for _, testCase := range []struct{ source, target, file, content, expected string }{
		{"/a/b/app", "/w", "node_modules/p/i.js", `"/a/b/app" -I/a/b/app/x file:///a/b/app/y`, `"/w" -I/w/x file:///w/y`},
		{"/a/b/app", "/w", "node_modules/p/i.js", "/a/b/app-old /x/a/b/app ./a/b/app", "/a/b/app-old /x/a/b/app ./a/b/app"},
		{"/app", "/w", "node_modules/p/i.js", `"/app/_layout" /app/node_modules/p`, `"/app/_layout" /w/node_modules/p`},
		{"/app", "/w", "node_modules/.state.json", `"/app/libs/ui"`, `"/w/libs/ui"`},
		{"/app", "/w", ".env", "http://app:3000 shop://app/home ${BASE}/app file:///app/a /bin:/app", "http://app:3000 shop://app/home ${BASE}/app file:///w/a /bin:/w"},
		{"/app", "/app/trees/w", ".env", "/app/a /app/trees/w/b", "/app/trees/w/a /app/trees/w/b"},
	} {
		content, _ := relocation{testCase.source, testCase.target}.relocateText(testCase.source+"/"+testCase.file, []byte(testCase.content))
		if string(content) != testCase.expected {
			t.Errorf("%+v: got %s", testCase, content)
		}
	}
}

func TestReplacePathIsReversible(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"/a/main", "/a", "/main", `"`, ":", "-x", "/", "\n"})).Draw(t, "parts"), "")
		moved := replacePath([]byte(content), []byte("/a/main"), []byte("/b/side"), false)
		restored := replacePath(moved, []byte("/b/side"), []byte("/a/main"), false)
		if string(restored) != content || strings.Contains(string(moved), `"/a/main"`) {
			t.Fatalf("%q became %q, and then %q", content, moved, restored)
		}
	})
}
