package gitbase

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/internal/apierror"
	"rnws/locks"
	"rnws/test/require"
	"rnws/workspace"
)

type testRepository struct {
	Repository
	t *testing.T
}

func newDirectory(t *testing.T) testRepository {
	directory := t.TempDir()
	environ := append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(directory))
	return testRepository{Repository{Directory: directory, Environ: environ}, t}
}

func newRepository(t *testing.T, branch string) testRepository {
	r := newDirectory(t)
	r.mustRunGit("init", "--initial-branch="+branch)
	return r
}

func (r testRepository) mustRunGit(args ...string) string {
	r.t.Helper()
	output, err := r.RunGit(r.t.Context(), append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"}, args...)...)
	require.NoError(r.t, err)
	return strings.TrimSpace(output)
}

func (r testRepository) commitFile(name, content string) (commit string) {
	r.t.Helper()
	writeFile(r.t, filepath.Join(r.Directory, name), content)
	r.mustRunGit("add", ".")
	r.mustRunGit("commit", "--message=Write "+name)
	return r.mustRunGit("rev-parse", "HEAD")
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func assertFileContent(t *testing.T, path, expected string) {
	t.Helper()
	if content, err := os.ReadFile(path); err != nil || string(content) != expected {
		t.Errorf("%s: expected %q, got %q (%v)", path, expected, content, err)
	}
}

func TestResolveBase(t *testing.T) {
	r := newRepository(t, "main")
	forkCommit := r.commitFile("a", "1")
	mainCommit := r.commitFile("a", "2")
	r.mustRunGit("tag", "--annotate", "--message=Release", "v1")
	r.mustRunGit("checkout", "-b", "feature", forkCommit)
	headCommit := r.commitFile("b", "1")
	r.Environ = append(r.Environ, "GIT_DIR="+t.TempDir()) // as in a hook of another repository
	for ref, expected := range map[string]string{"": forkCommit, "main": mainCommit, "main...": forkCommit, "v1": mainCommit, "HEAD": headCommit, "HEAD~1": forkCommit} {
		if base, err := r.ResolveBase(t.Context(), ref); err != nil || base.Commit != expected {
			t.Errorf("ResolveBase(%q) = %v, %v, expected commit %s", ref, base, err, expected)
		}
	}
}

func TestDefaultBaseFollowsTheRemoteDefaultBranch(t *testing.T) {
	origin := newRepository(t, "develop")
	origin.commitFile("a", "1")
	clone := newDirectory(t)
	clone.mustRunGit("clone", origin.Directory, ".")
	fetchedCommit := origin.commitFile("a", "2")
	clone.mustRunGit("fetch")
	clone.mustRunGit("checkout", "-b", "feature", "origin/develop") // the local develop is behind
	clone.commitFile("b", "1")
	if base, err := clone.ResolveBase(t.Context(), ""); err != nil || base != (Base{fetchedCommit, "merge base with develop"}) {
		t.Errorf("ResolveBase() = %v, %v, expected commit %s", base, err, fetchedCommit)
	}
}

func TestResolveBaseNamesTheCauseOfAFailure(t *testing.T) {
	origin := newRepository(t, "main")
	origin.commitFile("a", "1")
	origin.mustRunGit("checkout", "-b", "feature")
	origin.commitFile("a", "2")
	shallowClone := newDirectory(t)
	shallowClone.mustRunGit("clone", "--depth=1", "--no-single-branch", "file://"+filepath.ToSlash(origin.Directory), ".")
	trunk := newRepository(t, "trunk")
	trunk.commitFile("a", "1")
	for _, test := range []struct {
		repository testRepository
		ref        string
		code       apierror.Code
		message    string
	}{
		{newDirectory(t), "", ErrNoBase, "not in a git repository"},
		{newRepository(t, "main"), "", ErrNoBase, "no commit yet"},
		{trunk, "", ErrNoBase, "no default branch"},
		{origin, "missing", ErrNoBase, `"missing" is not a branch`},
		{origin, "^main", ErrNoBase, "is not a branch"},
		{origin, "main..feature", ErrNoBase, "is not a branch"},
		{origin, "--all", apierror.InvalidInput, "not a git ref"},
		{shallowClone, "origin/main...", ErrNoBase, "shallow clone"},
	} {
		_, err := test.repository.ResolveBase(t.Context(), test.ref)
		if !errors.Is(err, test.code) || !strings.Contains(err.Error(), test.message) || apierror.From(err).Next == "" {
			t.Errorf("ResolveBase(%q): expected %s with %q and a next step, got %v", test.ref, test.code, test.message, err)
		}
	}
}

func TestUpdateLeavesTheWorktreeUntouched(t *testing.T) {
	r := newRepository(t, "main")
	commit := r.commitFile("src/app.js", "committed")
	writeFile(t, filepath.Join(r.Directory, "src", "app.js"), "stashed")
	r.mustRunGit("stash")
	writeFile(t, filepath.Join(r.Directory, "src", "app.js"), "staged")
	r.mustRunGit("add", ".")
	writeFile(t, filepath.Join(r.Directory, "src", "app.js"), "edited")
	describeRepository := func() string {
		index, err := os.ReadFile(filepath.Join(r.Directory, ".git", "index"))
		require.NoError(t, err)
		return string(index) + r.mustRunGit("worktree", "list") + r.mustRunGit("for-each-ref") + r.mustRunGit("reflog", "--all") + r.mustRunGit("status", "--short")
	}
	expected := describeRepository()

	checkout := Checkout(filepath.Join(t.TempDir(), "base"))
	_, err := checkout.Update(t.Context(), r.Repository, commit)
	require.NoError(t, err)
	assertFileContent(t, filepath.Join(string(checkout), "src", "app.js"), "committed")
	assertFileContent(t, filepath.Join(r.Directory, "src", "app.js"), "edited")
	if got := describeRepository(); got != expected {
		t.Errorf("the repository changed from %q to %q", expected, got)
	}
}

func TestUpdateReusesTheCheckout(t *testing.T) {
	r := newRepository(t, "main")
	r.commitFile("package.json", "{}")
	firstCommit := r.commitFile("old.js", "old")
	r.mustRunGit("rm", "old.js")
	secondCommit := r.commitFile("app.js", "app")
	upgradeCommit := r.commitFile("package.json", `{"dependencies":{}}`)
	checkout := Checkout(filepath.Join(t.TempDir(), "base"))
	getPath := func(name string) string { return filepath.Join(string(checkout), name) }
	// update reports whether node_modules remained, and then creates it.
	updateCheckout := func(commit string, isComplete bool) (hasModules bool) {
		markComplete, err := checkout.Update(t.Context(), r.Repository, commit)
		require.NoError(t, err)
		hasModules = locks.FileExists(getPath("node_modules"))
		writeFile(t, getPath("node_modules/react/index.js"), "")
		if isComplete {
			require.NoError(t, markComplete())
		}
		return hasModules
	}

	updateCheckout(firstCommit, false)
	if updateCheckout(firstCommit, true) {
		t.Error("expected an incomplete node_modules to be deleted")
	}
	writeFile(t, getPath(".env"), "from another worktree")
	writeFile(t, getPath("package.json"), "edited by a script")
	writeFile(t, getPath(".git/index.lock"), "")
	if !updateCheckout(secondCommit, true) {
		t.Error("expected node_modules to remain for equal dependencies")
	}
	assertFileContent(t, getPath("package.json"), "{}")
	assertFileContent(t, getPath("app.js"), "app")
	if locks.FileExists(getPath(".env")) || locks.FileExists(getPath("old.js")) {
		t.Error("expected .env and old.js to be deleted")
	}
	if updateCheckout(upgradeCommit, true) {
		t.Error("expected node_modules to be deleted for another package.json")
	}
}

func TestUpdateChecksOutSubmodulesAtTheirRecordedCommits(t *testing.T) {
	library := newRepository(t, "main")
	library.commitFile("index.js", "old")
	r := newRepository(t, "main")
	r.mustRunGit("submodule", "add", library.Directory, "library")
	commit := r.commitFile("app.js", "app")
	testRepository{Repository{Directory: filepath.Join(r.Directory, "library"), Environ: r.Environ}, t}.commitFile("index.js", "new")

	checkout := Checkout(filepath.Join(t.TempDir(), "base"))
	for range 2 {
		_, err := checkout.Update(t.Context(), r.Repository, commit)
		require.NoError(t, err)
		assertFileContent(t, filepath.Join(string(checkout), "library", "index.js"), "old")
	}
	assertFileContent(t, filepath.Join(r.Directory, "library", "index.js"), "new")
}

func TestDiscoveryOmitsACheckoutBelowTheWorktree(t *testing.T) {
	r := newRepository(t, "main")
	commit := r.commitFile("package.json", `{"name":"shop","dependencies":{"expo":"57.0.0","react-native":"0.86.0"},"main":"expo-router/entry","scripts":{"start":"expo start"}}`)
	project, err := workspace.Load(r.Directory)
	require.NoError(t, err)
	checkout := GetCheckout(workspace.Home(project.Root), project)
	writeFile(t, checkout.GetLockPath(), "")
	_, err = checkout.Update(t.Context(), r.Repository, commit)
	require.NoError(t, err)

	if discovered, err := workspace.Discover(r.Directory); err != nil || len(discovered.Projects) != 1 {
		t.Errorf("expected only the worktree's project, got %+v, %v", discovered, err)
	}
	if _, err := workspace.Load(string(checkout)); err != nil {
		t.Errorf("expected the checkout's project to load by its path, got %v", err)
	}
}
