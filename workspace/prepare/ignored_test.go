package prepare

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"rnws/test/monorepo"
	"rnws/test/require"
)

func (f *fixture) assertCopiedFiles(result Result, expected ...string) {
	f.Helper()
	var paths []string
	if result.Files != nil {
		paths = result.Files.Paths
	}
	if !slices.Equal(paths, expected) {
		f.Errorf("copied paths: expected %q, got %q", expected, paths)
	}
}

func TestDefaultFilesAreCopiedWithTheirModes(t *testing.T) {
	f := newFixture(t, files{
		".gitignore":   ".env*\nlocal.properties\n*.local\n*.log\nnode_modules\n/expo/android\n!.env.example\n",
		".env.example": "tracked", "android/build.gradle": "", "ios/Podfile": "", "expo/app.json": "",
	}, files{
		".env": "A=1", "expo/.env.local": "B=2", "android/local.properties": "sdk.dir=/sdk", "ios/.xcode.env.local": "NODE", ".env.own": "main's",
		"debug.log": "", ".env.example": "edited", "expo/android/local.properties": "", "libs/node_modules/a/.env": "", ".envs/bin/python": "",
	})
	f.requireNoError(os.Chmod(filepath.Join(f.main, ".env"), 0o600))
	f.requireNoError(os.Chmod(filepath.Join(f.main, "ios/.xcode.env.local"), 0o777))
	monorepo.Add(t, f.side, files{".env.own": "side's"})

	result, _ := f.prepareSide()
	f.assertCopiedFiles(result, ".env", "android/local.properties", "expo/.env.local", "ios/.xcode.env.local")
	f.assertContent(filepath.Join(f.side, ".env"), "A=1")
	f.assertContent(filepath.Join(f.side, ".env.own"), "side's")
	f.assertContent(filepath.Join(f.side, ".env.example"), "tracked")
	f.assertMode(filepath.Join(f.side, ".env"), 0o600)
	f.assertMode(filepath.Join(f.side, "ios/.xcode.env.local"), 0o777)
	f.assertMissing(filepath.Join(f.side, "expo/android"))

	result, _ = f.prepareSide()
	f.assertCopiedFiles(result)
}

func TestFileThatTheTargetTracksOrDoesNotIgnoreIsNotCopied(t *testing.T) {
	f := newFixture(t, files{".gitignore": ".env*\n"}, files{".env": "secret", ".env.ci": "secret", ".env.local": "secret"})
	monorepo.Add(t, f.side, files{".gitignore": ".env.*\n", ".env.ci": "tracked"})
	monorepo.RunGit(t, f.side, "add", "--force", ".env.ci")
	f.requireNoError(os.Remove(filepath.Join(f.side, ".env.ci")))
	result, _ := f.prepareSide()
	f.assertCopiedFiles(result, ".env.local")
}

func TestWorktreeIncludeSelectsIgnoredPaths(t *testing.T) {
	f := newFixture(t, files{
		".gitignore":    "certs\n.claude\nsecrets/\n*.keystore\nnode_modules\n*.txt\n",
		includeFileName: "\ufeffcerts/\r\n\r\n# comment\r\n!certs/old.pem\r\n.claude\r\nsecrets/api/key.json\r\n*.keystore\r\nuntracked.json\r\nnode_modules\r\n",
	}, files{
		"certs/a.pem": "a", "certs/old.pem": "", "certs/deep/b.pem": "b", "secrets/api/key.json": "key", "secrets/other.json": "",
		"new dir/débug.keystore": "store", "untracked.json": "", "notes.txt": "", ".claude/settings.json": "{}", "tools/node_modules/a/index.js": "",
	})
	monorepo.RunGit(t, f.main, "worktree", "add", ".claude/worktrees/nested")

	result, _ := f.prepareSide()
	f.assertCopiedFiles(result, ".claude/", "certs/", "new dir/débug.keystore", "secrets/api/key.json")
	f.assertContent(filepath.Join(f.side, "certs/deep/b.pem"), "b")
	f.assertContent(filepath.Join(f.side, ".claude/settings.json"), "{}")
	f.assertMissing(filepath.Join(f.side, "certs/old.pem"), filepath.Join(f.side, ".claude/worktrees/nested"))
}

func TestListedConfigDirectoryIsCopied(t *testing.T) {
	f := newFixture(t, files{".gitignore": ".rnws/\n", includeFileName: ".rnws/\n"}, files{".rnws/config.json": "{}", ".rnws/flows/login.yaml": "flow"})
	result, err := Run(t.Context(), f.newRequest(f.side))
	f.requireNoError(err)
	f.assertCopiedFiles(result, ".rnws/config.json", ".rnws/flows/")
	f.assertContent(filepath.Join(f.side, ".rnws/flows/login.yaml"), "flow")
}

func TestCopiedFilesDoNotReferToTheMainCheckout(t *testing.T) {
	f := newFixture(t, files{".gitignore": ".env*\nprivate\n", "app/index.js": ""})
	monorepo.Add(t, f.main, files{
		".env": "DATABASE=" + f.main + "/data.db", "app/.env": monorepo.Link(f.main + "/.env"),
		"private/values": "B=2", ".env.local": monorepo.Link("private/values"),
	})
	_, warnings := f.prepareSide()
	f.assertIndependent()
	f.assertContent(filepath.Join(f.side, "app/.env"), "DATABASE="+f.side+"/data.db")
	f.assertContent(filepath.Join(f.side, ".env.local"), "B=2")
	require.Contains(f, warnings, "was replaced by "+f.side+" in .env")
}

func TestFileIsNotWrittenThroughALink(t *testing.T) {
	f := newFixture(t, files{".gitignore": ".env\n", "app/index.js": ""}, files{"app/.env": "secret"})
	outsideDir := t.TempDir()
	f.requireNoError(os.RemoveAll(filepath.Join(f.side, "app")))
	monorepo.Add(t, f.side, files{"app": monorepo.Link(outsideDir)})
	f.prepareSide()
	f.assertMissing(filepath.Join(outsideDir, ".env"))
}
