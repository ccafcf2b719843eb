package workspace

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/test/monorepo"
)

// loadWithConfigs returns the app in apps/mobile of a monorepo with the given root and app config files.
func loadWithConfigs(t *testing.T, rootConfig, appConfig string) Project {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	monorepo.Add(t, root, monorepo.Files{
		"package.json": `{"workspaces": ["apps/*"]}`, ".rnws/config.json": rootConfig, "apps/mobile/.rnws/config.json": appConfig,
		"apps/mobile/package.json": `{"dependencies": {"expo": "57.0.0", "react-native": "0.86.3"}}`, "apps/mobile/app.json": `{"expo": {"name": "mobile"}}`,
	})
	discovered, err := Discover(root)
	if err != nil || len(discovered.Projects) != 1 {
		t.Fatalf("Discover() = %+v, %v; expected one project", discovered, err)
	}
	return discovered.Projects[0]
}

func TestServiceConfigErrorsNameTheCause(t *testing.T) {
	for config, expected := range map[string]string{
		`{"services": []}`:                                                                 `"services" must be an object`,
		`{"services": {"api": "node api.js"}}`:                                             `"services.api" must be an object`,
		`{"services": {"api": {}}}`:                                                        `"services.api.start" is required`,
		`{"services": {"api": {"statr": "a"}}}`:                                            `unknown key "services.api.statr"; the nearest is "services.api.start"`,
		`{"services": {"../a": {"start": "a"}}}`:                                           `a name in "services" must be`,
		`{"services": {"a": {"start": "a"}, "a": {"start": "b"}}}`:                         `"services.a" is a duplicate key`,
		`{"services": {"a": {"start": "a", "ports": ["x-y", "x_y"]}}}`:                     `names the port PORT_X_Y twice`,
		`{"services": {"a": {"start": "a", "ports": [""]}}}`:                               `a name in "services.a.ports" must be`,
		`{"services": {"a": {"start": "a", "env": {"PORT": "1"}}}}`:                        `"services.a.env" must not set PORT`,
		`{"services": {"a": {"start": "a", "ready": {"path": "health"}}}}`:                 `"services.a.ready.path" must be a URL path`,
		`{"services": {"a": {"start": "a", "ready": {"path": "/", "command": "b"}}}}`:      `"path" or "command", but not both`,
		`{"services": {"a": {"start": "a", "dependsOn": ["db"]}}}`:                         `"services.a.dependsOn" names the unknown service "db"`,
		`{"services": {"a": {"start": "a", "dependsOn": ["a"]}}}`:                          `cycle: a -> a`,
		`{"services": {"a": {"start": "a ${services.a.ports.b}"}}}`:                        `"services.a.start" has the unknown placeholder ${services.a.ports.b}`,
		`{"services": {"api": {"start": "a"}}, "env": {"URL": "${service.api.url}"}}`:      `"env.URL" has the unknown placeholder ${service.api.url}; the nearest is ${services.api.url}`,
		`{"services": {"a": {"start": "a"}}, "start": "API=${services.a.url} expo start"}`: `"start" cannot contain ${services.a.url}`,
		`{"reversePorts": [0]}`:                                                            `"reversePorts" must contain ports from 1 to 65535, got 0`,
		`{"reversePorts": ["3000"]}`:                                                       `"reversePorts" must be an array of integers`,
		`{"-": {}}`:                                                                        `unknown key "-"`,
	} {
		err := loadWithConfigs(t, "{}", config).Err()
		if !errors.Is(err, ErrConfigInvalid) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: error = %v, expected CONFIG_INVALID with %q", config, err, expected)
		}
	}
}

func TestPlaceholdersExpandAcrossConfigFiles(t *testing.T) {
	project := loadWithConfigs(t,
		`{"services": {"db": {"start": "db ${project.id}", "ports": ["admin-ui"]}}, "reversePorts": [3000]}`,
		`{"services": {"api": {"start": "api ${HOME} $${a.b}", "cwd": "server", "dependsOn": ["db"], "env": {"DB": "${services.db.ports.admin-ui}"}}},
		  "env": {"URL": "${services.api.url}/v1", "PLAIN": "${HOME}"}, "reversePorts": [4000]}`)
	if project.Err() != nil {
		t.Fatal(project.Err())
	}
	ports := ServicePorts{"api": {MainPort: 1}, "db": {MainPort: 2, "admin-ui": 3}}
	api := project.ExpandService("api", ports)
	db := project.ExpandService("db", ports)
	actual := fmt.Sprintln(project.WithServicePorts(ports).Config.Env, project.Config.Env, project.Config.ReversePorts, api.Start, api.Env, api.Directory, db.Start, db.Env, db.Directory)
	expected := fmt.Sprintln("map[PLAIN:${HOME} URL:http://127.0.0.1:1/v1] map[PLAIN:${HOME} URL:http://127.0.0.1:0/v1] [3000 4000] api ${HOME} ${a.b} map[DB:3 PORT:1]",
		filepath.Join(project.Root, "server"), "db", project.ID(), "map[PORT:2 PORT_ADMIN_UI:3]", project.Worktree)
	if actual != expected {
		t.Errorf("got      %sexpected %s", actual, expected)
	}
}

func TestProjectIDIsSafeInShellsAndCompose(t *testing.T) {
	safePattern := regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,40}$`)
	rapid.Check(t, func(t *rapid.T) {
		worktree := "/src/" + rapid.String().Draw(t, "directory")
		id := Project{Worktree: worktree, Root: worktree}.ID()
		otherID := Project{Worktree: worktree, Root: worktree + "/app"}.ID()
		if !safePattern.MatchString(id) || id == otherID {
			t.Fatalf("IDs = %q and %q, expected distinct matches of %s", id, otherID, safePattern)
		}
	})
}

func TestStartOrderFollowsDependenciesOrNamesACycle(t *testing.T) {
	names := []string{"a", "b", "c", "d", "e"}
	rapid.Check(t, func(t *rapid.T) {
		config := Config{Services: map[string]Service{}}
		for _, name := range names {
			config.Services[name] = Service{DependsOn: rapid.SliceOfN(rapid.SampledFrom(names), 0, 2).Draw(t, name)}
		}
		order, err := config.ListServicesInStartOrder()
		if err != nil {
			cycle := strings.Split(strings.TrimPrefix(err.Error(), `"dependsOn" has a cycle: `), " -> ")
			for i, name := range cycle[1:] {
				if !slices.Contains(config.Services[cycle[i]].DependsOn, name) || cycle[0] != cycle[len(cycle)-1] {
					t.Fatalf("error %q does not name a cycle", err)
				}
			}
			return
		}
		if !slices.Equal(slices.Sorted(slices.Values(order)), names) {
			t.Fatalf("order = %q, expected each service once", order)
		}
		for index, name := range order {
			for _, dependency := range config.Services[name].DependsOn {
				if !slices.Contains(order[:index], dependency) {
					t.Fatalf("order = %q, expected %s before %s", order, dependency, name)
				}
			}
		}
	})
}
