package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"rnws/internal/apierror"
	"rnws/test/monorepo"
	"rnws/test/require"
)

// backdateFiles sets old modification times under dir, because the resolver does not cache results that depend on
// recently written files.
func backdateFiles(t testing.TB, dir string) {
	t.Helper()
	pastTime := time.Now().Add(-time.Hour)
	if err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, pastTime, pastTime) }); err != nil {
		t.Fatal(err)
	}
}

// formatResult returns the project's full name, or the error's code.
func formatResult(project Project, err error) string {
	if err != nil {
		return string(apierror.From(err).Code)
	}
	return project.FullName()
}

func TestSelectors(t *testing.T) {
	baseDir := monorepo.New(t, newExpoAppFiles("repo/apps/phone", "@acme/mobile"), newExpoAppFiles("repo/apps/tv", "tv"), files{"repo/apps/tv/src/a.js": ""})
	repo := filepath.Join(baseDir, "repo")
	monorepo.Commit(t, repo)
	monorepo.RunGit(t, repo, "worktree", "add", "../fix-login")
	require.NoError(t, os.RemoveAll(filepath.Join(baseDir, "fix-login/apps/tv")))
	monorepo.Add(t, baseDir, files{"link": monorepo.Link("repo/apps/tv")})
	resolver := NewResolver()
	for _, testCase := range []struct{ dir, selector, expected string }{
		{"repo/apps/tv/src", "", "tv@repo"},
		{"link", "", "tv@repo"},
		{"fix-login", "", "mobile@fix-login"},
		{"repo", "", "PROJECT_AMBIGUOUS"},
		{"repo/apps/tv", "MOBILE", "mobile@repo"},
		{"fix-login", "mobile", "mobile@fix-login"},
		{"repo", "Mobile@FIX-login", "mobile@fix-login"},
		{"repo", "@acme/mobile@fix-login", "mobile@fix-login"},
		{"repo", "phone", "mobile@repo"},
		{"repo", "apps/tv/", "tv@repo"},
		{"repo", "../fix-login", "mobile@fix-login"},
		{"fix-login", filepath.Join(repo, "apps/tv/package.json"), "tv@repo"},
		{"", "tv", "tv@repo"},
		{"", "mobile", "PROJECT_AMBIGUOUS"},
		{"", "mobile@repo", "mobile@repo"},
		{"fix-login", "tv", "PROJECT_NOT_FOUND"},
		{"repo", "tv@fix-login", "PROJECT_NOT_FOUND"},
		{"repo/apps/tv", "tv@", "PROJECT_NOT_FOUND"},
		{"repo/apps/tv", "@", "PROJECT_NOT_FOUND"},
		{"repo/apps/tv", "./missing", "PROJECT_NOT_FOUND"},
	} {
		got := formatResult(resolver.Resolve(filepath.Join(baseDir, testCase.dir), testCase.selector))
		if got != testCase.expected {
			t.Errorf("selector %q in %q = %s, expected %s", testCase.selector, testCase.dir, got, testCase.expected)
		}
	}
	_, err := resolver.Resolve(repo, "mobil")
	apiErr := apierror.From(err)
	if !strings.Contains(apiErr.Message, "tv@repo") || !strings.HasSuffix(apiErr.Next, "--project mobile@repo") {
		t.Errorf("error for a misspelled name = %s, expected the choices and the nearest name", apiErr.Text())
	}
}

func TestEveryFullNameResolvesToItsOwnProject(t *testing.T) {
	baseDir := monorepo.New(t,
		newExpoAppFiles("one/app/a/example", "example"), newExpoAppFiles("one/app/b/example", "Example"), newExpoAppFiles("one/app/c", "a-example"),
		newExpoAppFiles("one/app/odd @ name", ""), newExpoAppFiles("other/app", "c"))
	repo := filepath.Join(baseDir, "one/app")
	monorepo.Commit(t, repo)
	monorepo.RunGit(t, repo, "worktree", "add", "--detach", "../../two/app")
	monorepo.RunGit(t, repo, "worktree", "add", "--detach", "../../x@y/two/App")
	for dir, expectedCount := range map[string]int{baseDir: 13, repo: 12} {
		projects := mustDiscover(t, dir).Projects
		if len(projects) != expectedCount {
			t.Fatalf("project count = %d, expected %d", len(projects), expectedCount)
		}
		for _, project := range projects {
			if got, err := NewResolver().Resolve(dir, project.FullName()); err != nil || got.Root != project.Root {
				t.Errorf("Resolve(%s) root = %q, error = %v; expected %s", project.FullName(), got.Root, err, project.Root)
			}
		}
	}
	if _, err := NewResolver().Resolve(repo, "example"); !errors.Is(err, ErrProjectAmbiguous) {
		t.Errorf("Resolve(duplicate name) error = %v, expected ErrProjectAmbiguous", err)
	}
}

func TestResolverCacheIsInvalidatedByChanges(t *testing.T) {
	writeFiles := func(newFiles files) func(*testing.T, string) {
		return func(t *testing.T, repo string) { monorepo.Add(t, repo, newFiles) }
	}
	runGit := func(args ...string) func(*testing.T, string) {
		return func(t *testing.T, repo string) { monorepo.RunGit(t, repo, args...) }
	}
	for name, testCase := range map[string]struct {
		dir, selector string
		mutate        func(t *testing.T, repo string)
		expected      string
	}{
		"second app":          {"", "", writeFiles(newExpoAppFiles("apps/b", "b")), "PROJECT_AMBIGUOUS"},
		"library becomes app": {"", "", writeFiles(files{"libs/x/package.json": newExpoAppFiles("", "x")["package.json"]}), "PROJECT_AMBIGUOUS"},
		"duplicate name":      {"", "a", writeFiles(newExpoAppFiles("libs/x/example", "a")), "PROJECT_AMBIGUOUS"},
		"app around caller":   {"apps/a/demo", "", writeFiles(newExpoAppFiles("apps/a/demo", "demo")), "demo@repo"},
		"renamed":             {"apps/a", "", writeFiles(newExpoAppFiles("apps/a", "z")), "z@repo"},
		"config edited":       {"apps/a", "", writeFiles(files{"apps/a/.rnws/config.json": `{"name":"z"}`}), "z@repo"},
		"shared config broke": {"apps/a", "", writeFiles(files{".rnws/config.json": `{"prot":1}`}), "CONFIG_INVALID"},
		"manifest broke":      {"apps/a", "", writeFiles(files{"apps/a/package.json": `{`}), "CONFIG_INVALID"},
		"app deleted":         {"", "a", runGit("rm", "-r", "apps/a"), "PROJECT_NOT_FOUND"},
		"worktree removed":    {"", "a@side", runGit("worktree", "remove", "../side"), "PROJECT_NOT_FOUND"},
		"worktree added":      {"", "a@side", runGit("worktree", "add", "--detach", "../x/side"), "PROJECT_AMBIGUOUS"},
	} {
		t.Run(name, func(t *testing.T) {
			baseDir := monorepo.New(t, newExpoAppFiles("repo/apps/a", "a"),
				files{"repo/libs/x/package.json": "{}", "repo/apps/a/demo/a.js": "", "repo/apps/a/.rnws/config.json": "{}"})
			repo := filepath.Join(baseDir, "repo")
			monorepo.Commit(t, repo)
			monorepo.RunGit(t, repo, "worktree", "add", "../side")
			backdateFiles(t, baseDir)
			resolver := NewResolver()
			dir := filepath.Join(repo, testCase.dir)
			if project, err := resolver.Resolve(dir, testCase.selector); err != nil || project.Name != "a" || len(resolver.cache) != 1 {
				t.Fatalf("before the change: name = %q, error = %v, %d cache entries; expected \"a\", nil, 1", project.Name, err, len(resolver.cache))
			}
			testCase.mutate(t, repo)
			got := formatResult(resolver.Resolve(dir, testCase.selector))
			if got != testCase.expected {
				t.Errorf("result after the change = %s, expected %s", got, testCase.expected)
			}
		})
	}
}

func TestResolverCacheTracksHeadAndDuplicateNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		repo := monorepo.New(t, newExpoAppFiles("apps/a", "a"), files{"libs/x/package.json": "{}"})
		monorepo.Commit(t, repo)
		backdateFiles(t, repo)
		resolver := NewResolver()
		dir := filepath.Join(repo, "apps/a")
		_, err := resolver.Resolve(dir, "")
		require.NoError(t, err)
		monorepo.RunGit(t, repo, "commit", "--allow-empty", "--message=Next")
		project, _ := resolver.Resolve(dir, "")
		if project.Commit != monorepo.RunGit(t, repo, "rev-parse", "HEAD") {
			t.Errorf("Commit = %s, expected the new HEAD", project.Commit)
		}
		monorepo.Add(t, repo, newExpoAppFiles("libs/x", "a"))
		time.Sleep(nameCacheTTL)
		project, _ = resolver.Resolve(dir, "")
		if project.Name != "apps-a" {
			t.Errorf("Name = %s, expected apps-a", project.Name)
		}
	})
}

func TestInvalidAppDoesNotFallBackToOtherApp(t *testing.T) {
	dir := monorepo.New(t, newExpoAppFiles("a", "a"), newExpoAppFiles("b", "b"), files{"b/package.json": "{", "package.json": `{"workspaces":["*"]}`})
	for workingDir, expected := range map[string]error{"": ErrProjectAmbiguous, "b": ErrConfigInvalid, "a": nil} {
		if _, err := NewResolver().Resolve(filepath.Join(dir, workingDir), ""); !errors.Is(err, expected) {
			t.Errorf("Resolve() in %q: error = %v, expected %v", workingDir, err, expected)
		}
	}
}

func TestResolveReturnsIndependentEnvMaps(t *testing.T) {
	dir := monorepo.New(t, newExpoAppFiles("", "a"), files{".rnws/config.json": `{"env":{"A":"1"}}`})
	backdateFiles(t, dir)
	resolver := NewResolver()
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if project, err := resolver.Resolve(dir, ""); err != nil || project.Config.Env["A"] != "1" {
				t.Errorf("Resolve() Env = %v, error = %v; expected A=1", project.Config.Env, err)
			} else {
				project.Config.Env["A"] = "changed"
			}
		})
	}
	callers.Wait()
}

func BenchmarkResolveCached(b *testing.B) {
	dir := monorepo.New(b)
	if err := monorepo.Generate(dir, 500); err != nil {
		b.Fatal(err)
	}
	monorepo.Commit(b, dir)
	backdateFiles(b, dir)
	for _, selector := range []string{monorepo.App, "mobile"} {
		b.Run(selector, func(b *testing.B) {
			resolver := NewResolver()
			for b.Loop() {
				if _, err := resolver.Resolve(dir, selector); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
