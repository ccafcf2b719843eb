package workspace

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rnws/test/monorepo"
	"rnws/test/require"
)

type files = monorepo.Files

func newExpoAppFiles(dir, name string) files {
	return files{
		path.Join(dir, "package.json"): fmt.Sprintf(`{"name":%q,"scripts":{"start":"expo start"},"dependencies":{"expo":"*"}}`, name),
		path.Join(dir, "app.json"):     `{"expo":{}}`,
	}
}

func mustDiscover(t *testing.T, dir string) *Workspace {
	t.Helper()
	workspace, err := Discover(dir)
	if err != nil {
		t.Fatal(err)
	}
	return workspace
}

func assertRoots(t *testing.T, projects []Project, baseDir string, expected ...string) {
	t.Helper()
	var got []string
	for _, project := range projects {
		got = append(got, getRelativePath(baseDir, project.Root))
	}
	slices.Sort(got)
	slices.Sort(expected)
	if !slices.Equal(got, expected) {
		t.Errorf("project roots = %q, expected %q", got, expected)
	}
}

func TestDiscoverClassifiesApps(t *testing.T) {
	const registrationCode = `AppRegistry.registerComponent("a", () => App)`
	for name, testCase := range map[string]struct {
		manifest   string
		otherFiles files
		expected   Kind
	}{
		"only app.config.ts":    {`{"dependencies":{"expo":"catalog:"}}`, files{"app.config.ts": ""}, Expo},
		"only the router entry": {`{"main":"expo-router/entry","dependencies":{"expo":"*"}}`, nil, Expo},
		"only App.tsx":          {`{"dependencies":{"expo":"*"}}`, files{"App.tsx": ""}, Expo},
		"only a bare entry":     {`{"dependencies":{"react-native":"*"}}`, files{"index.js": registrationCode}, Bare},
		"own start script":      {`{"scripts":{"start":"node dev.js"},"dependencies":{"react-native":"*"}}`, nil, Bare},
		"bare with Expo modules": {
			`{"scripts":{"start":"cross-env A=1 react-native start"},"dependencies":{"expo":"*","react-native":"*"}}`, nil, Bare,
		},
		"aliased React Native": {`{"dependencies":{"tv":"npm:react-native-tvos@0.81"}}`, files{"app.json": "{}"}, Bare},
		"out-of-tree platform": {`{"dependencies":{"react-native-macos":"*"}}`, files{"metro.config.js": ""}, Bare},
		"Nx app that lists nothing": {
			`{}`, files{"project.json": "{}", "metro.config.js": "", "app.json": `{"expo":{}}`}, Expo,
		},
		"app that is also a monorepo": {
			`{"workspaces":["modules/*"],"dependencies":{"react-native":"*"}}`, files{"index.js": registrationCode, "app.json": "{}"}, Bare,
		},
		"app with a Next.js side": {
			`{"scripts":{"start":"expo start"},"dependencies":{"expo":"*","next":"*"}}`, files{"app.json": "{}"}, Expo,
		},
		"comments among the scripts": {`{"scripts":{"//":["a"],"start":"expo start"},"dependencies":{"expo":"*"}}`, nil, Expo},
		"BOM and CRLF":               {"\ufeff{\r\n\"dependencies\":{\"expo\":\"*\"}}\r\n", files{"app.json": "{}"}, Expo},

		"only a dependency": {`{"dependencies":{"react-native":"*"}}`, nil, ""},
		"Heroku's app.json": {`{"scripts":{"start":"node index.js"}}`, files{"app.json": "{}", "index.js": ""}, ""},
		"repo root": {
			`{"workspaces":["apps/*"],"scripts":{"start":"cd apps/a && expo start"},"dependencies":{"expo":"*"}}`, files{"app.json": "{}"}, "",
		},
		"Next.js": {`{"scripts":{"start":"next start"},"dependencies":{"next":"*","react-native":"*"}}`, files{"app.json": "{}"}, ""},
		"native library": {
			`{"main":"lib/index.js","scripts":{"start":"react-native start"},"peerDependencies":{"react-native":"*"},"devDependencies":{"react-native":"*"}}`,
			files{"android/build.gradle": "", "ios/A.m": "", "app.json": "{}", "metro.config.js": ""}, "",
		},
		"internal library": {
			`{"main":"index.ts","dependencies":{"expo":"*"}}`, files{"index.ts": "export const a = 1", "app.json": "{}"}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got Kind
			for _, project := range mustDiscover(t, monorepo.New(t, files{"package.json": testCase.manifest}, testCase.otherFiles)).Projects {
				got = project.Kind
			}
			if got != testCase.expected {
				t.Errorf("package.json %s: Kind = %q, expected %q", testCase.manifest, got, testCase.expected)
			}
		})
	}
}

func TestDiscoverFindsInstallRootAndPackageManager(t *testing.T) {
	for name, testCase := range map[string]struct {
		rootFiles files
		expected  PackageManager
	}{
		"list":         {files{"package.json": `{"workspaces":["./apps/*/"]}`}, NPM},
		"object":       {files{"package.json": `{"workspaces":{"packages":["apps/**"]}}`, "yarn.lock": ""}, Yarn},
		"declared":     {files{"package.json": `{"workspaces":["apps/*"],"packageManager":"yarn@4.1.0"}`, "package-lock.json": ""}, Yarn},
		"pnpm":         {files{"pnpm-workspace.yaml": "\ufeffpackages:\r\n  - 'apps/*'\r\n  - '!**/test/**'\r\n"}, PNPM},
		"Bun":          {files{"package.json": `{"workspaces":["apps/*"]}`, "bun.lock": "", "yarn.lock": ""}, Bun},
		"Nx, no globs": {files{"package.json": `{"dependencies":{"expo":"*"}}`, "nx.json": "{}", "yarn.lock": ""}, Yarn},
	} {
		t.Run(name, func(t *testing.T) {
			dir := monorepo.New(t, testCase.rootFiles, newExpoAppFiles("apps/a", "a"), newExpoAppFiles("apps/b", "b"))
			projects := mustDiscover(t, filepath.Join(dir, "apps", "a")).Projects
			assertRoots(t, projects, dir, "apps/a", "apps/b")
			for _, project := range projects {
				if project.InstallRoot != dir || project.Worktree != dir || project.PackageManager != testCase.expected {
					t.Errorf("project = %+v, expected package manager %s and install root %s", project, testCase.expected, dir)
				}
			}
		})
	}
}

func TestAppOutsideWorkspaceGlobsIsItsOwnInstallRoot(t *testing.T) {
	dir := monorepo.New(t,
		files{"package.json": `{"workspaces":["packages/*","!packages/solo"]}`, "yarn.lock": "", "packages/lib/package.json": "{}"},
		newExpoAppFiles("packages/solo", "solo"), files{"packages/solo/package-lock.json": ""},
		newExpoAppFiles("packages/lib/examples/basic", "basic"), files{"packages/lib/examples/basic/package-lock.json": ""},
	)
	projects := mustDiscover(t, dir).Projects
	assertRoots(t, projects, dir, "packages/solo", "packages/lib/examples/basic")
	for _, project := range projects {
		if project.InstallRoot != project.Root || project.PackageManager != NPM {
			t.Errorf("%s: package manager = %s, install root = %s; expected npm in the project root", project.Name, project.PackageManager, project.InstallRoot)
		}
	}
}

func TestDiscoverSkipsGeneratedDirectoriesUnlessIncluded(t *testing.T) {
	dir := monorepo.New(t,
		files{"package.json": `{"workspaces":["**","vendor/*"]}`, "apps/loop": monorepo.Link(".."), "self": monorepo.Link("self")},
		files{".rnws/config.json": `{"include":[".hidden/*","odd"],"exclude":["templates/*"]}`, "odd/package.json": "{}"},
		newExpoAppFiles("apps/ios", "ios"), newExpoAppFiles("vendor/a", "vendored"), newExpoAppFiles(".hidden/a", "hidden"),
		newExpoAppFiles("node_modules/x/example", "x"), newExpoAppFiles("dist/apps/ios", "copy"), newExpoAppFiles("templates/a", "template"),
	)
	assertRoots(t, mustDiscover(t, dir).Projects, dir, "apps/ios", "vendor/a", ".hidden/a", "odd")
	if project, err := Load(filepath.Join(dir, "dist/apps/ios")); err != nil || project.Name != "copy" {
		t.Errorf("Load(generated directory) name = %q, error = %v; expected \"copy\"", project.Name, err)
	}
}

func TestInvalidRootManifestOnlyWarns(t *testing.T) {
	dir := monorepo.New(t, files{"package.json": "{\n<<<<<<< HEAD\n}", "pnpm-workspace.yaml": "packages: ["}, newExpoAppFiles("apps/a", "a"))
	monorepo.Commit(t, dir)
	workspace := mustDiscover(t, dir)
	assertRoots(t, workspace.Projects, dir, "apps/a")
	if len(workspace.Warnings) != 2 || !strings.HasPrefix(workspace.Warnings[0], filepath.Join(dir, "package.json")+": line 2") {
		t.Errorf("warnings = %q, expected two, the first for line 2 of package.json", workspace.Warnings)
	}
}

func TestEachWorktreeListsItsOwnApps(t *testing.T) {
	baseDir := monorepo.New(t, newExpoAppFiles("repo/apps/a", "a"), newExpoAppFiles("repo/apps/b", "b"), newExpoAppFiles("solo", "solo"))
	repo := filepath.Join(baseDir, "repo")
	monorepo.Commit(t, repo)
	for _, worktree := range []string{"../beside", "nested", ".agents/hidden", "../deleted"} {
		monorepo.RunGit(t, repo, "worktree", "add", worktree)
	}
	require.NoError(t, os.RemoveAll(filepath.Join(baseDir, "deleted")))
	rootsOfAppA := []string{"repo/apps/a", "beside/apps/a", "repo/nested/apps/a", "repo/.agents/hidden/apps/a"}

	workspace := mustDiscover(t, filepath.Join(repo, "nested/apps/a"))
	assertRoots(t, workspace.ListNearbyProjects(), baseDir, rootsOfAppA...)
	if len(workspace.Projects) != 8 || len(mustDiscover(t, baseDir).ListNearbyProjects()) != 9 {
		t.Errorf("got %d projects in the repository and %d in its parent directory, expected 8 and 9", len(workspace.Projects), len(mustDiscover(t, baseDir).ListNearbyProjects()))
	}
	currentProject := workspace.Projects[0]
	if currentProject.FullName() != "a@nested" || currentProject.Branch != "nested" || !currentProject.IsLinked || currentProject.Worktree != workspace.CurrentWorktree {
		t.Errorf("first project = %+v, expected a@nested", currentProject)
	}
	appCopies := []Project{currentProject}
	for _, rootFiles := range ListSiblingRoots(currentProject) {
		sibling, err := Load(rootFiles)
		require.NoError(t, err)
		appCopies = append(appCopies, sibling)
	}
	assertRoots(t, appCopies, baseDir, rootsOfAppA...)
	for dir, roots := range map[string][]string{
		repo:                {"repo/apps/a", "repo/apps/b"},
		currentProject.Root: {"repo/nested/apps/a", "repo/nested/apps/b"},
	} {
		currentWorkspace, err := DiscoverInWorktree(dir)
		require.NoError(t, err)
		assertRoots(t, currentWorkspace.Projects, baseDir, roots...)
	}
	worktreeRoot, isLinked := FindWorktree(currentProject.Root)
	if worktreeRoot != filepath.Join(repo, "nested") || !isLinked {
		t.Errorf("FindWorktree() = %s, %v; expected the nested worktree, true", worktreeRoot, isLinked)
	}
	worktreeRoot, isLinked = FindWorktree(filepath.Join(repo, "apps"))
	if worktreeRoot != repo || isLinked {
		t.Errorf("FindWorktree() = %s, %v; expected the main worktree, false", worktreeRoot, isLinked)
	}
}

func TestDiscoverReadsHeadInEachRepositoryFormat(t *testing.T) {
	for name, testCase := range map[string]struct {
		initArgs, gitArgs []string
		branch            string
	}{
		"plain":           {nil, []string{"switch", "-c", "feature/x"}, "feature/x"},
		"packed refs":     {nil, []string{"pack-refs", "--all"}, "side"},
		"detached":        {nil, []string{"switch", "--detach"}, ""},
		"sparse checkout": {nil, []string{"sparse-checkout", "set", "--sparse-index", "nothing"}, "side"},
		"worktreeConfig":  {nil, []string{"config", "extensions.worktreeConfig", "true"}, "side"},
		"SHA-256":         {[]string{"--object-format=sha256"}, []string{"status"}, "side"},
	} {
		t.Run(name, func(t *testing.T) {
			baseDir := monorepo.New(t, newExpoAppFiles("repo", "a"))
			repo := filepath.Join(baseDir, "repo")
			sideWorktree := filepath.Join(baseDir, "side")
			monorepo.Commit(t, repo, testCase.initArgs...)
			monorepo.RunGit(t, repo, "worktree", "add", sideWorktree)
			monorepo.RunGit(t, sideWorktree, "commit", "--allow-empty", "--message=Next")
			monorepo.RunGit(t, sideWorktree, testCase.gitArgs...)
			commit := monorepo.RunGit(t, sideWorktree, "rev-parse", "HEAD")
			monorepo.Add(t, baseDir, files{
				"side/.git": "gitdir: ../repo/.git/worktrees/side\r\n", "repo/.git/worktrees/side/gitdir": "../../../../side/.git\n",
			})
			projects := mustDiscover(t, repo).Projects
			if len(projects) != 2 || projects[0].Branch != "main" || projects[1].Branch != testCase.branch || projects[1].Commit != commit {
				t.Errorf("projects = %+v, expected the second on branch %q at commit %s", projects, testCase.branch, commit)
			}
		})
	}
}

func TestUnreadableHeadIsUnknown(t *testing.T) {
	dir := monorepo.New(t, newExpoAppFiles("", "a"), files{".git/HEAD": "ref: refs/heads/.invalid\n", ".git/config": "[extensions]\nrefStorage = reftable\n"})
	if project, err := Load(dir); err != nil || project.Branch != unknownRef || project.Commit != unknownRef {
		t.Errorf("Load() = %+v, %v; expected an unknown branch and commit", project, err)
	}
}

func BenchmarkDiscover(b *testing.B) {
	dir := monorepo.New(b)
	if err := monorepo.Generate(dir, 500); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if workspace, err := Discover(dir); err != nil || len(workspace.Projects) != 1 {
			b.Fatalf("Discover() = %+v, %v; expected one project", workspace, err)
		}
	}
}
