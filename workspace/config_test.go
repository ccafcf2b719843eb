package workspace

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/internal/op"
	"rnws/test/monorepo"
	"rnws/test/require"
)

func TestAppConfigOverridesSharedConfig(t *testing.T) {
	dir := monorepo.New(t, newExpoAppFiles("a", "a"), files{
		"package.json":      `{"workspaces":["*"]}`,
		".rnws/config.json": `{"start":"run","env":{"A":"1","B":"1"},"watchFolders":["shared"],"retention":{"maxAge":"2d","maxMegabytes":5}}`,
		"a/.rnws/config.json": "\ufeff// mine\r\n{\"name\":\"shop\", /* fixed */ \"port\":8090,\r\n\"env\":{\"B\":\"2\",}," +
			`"watchFolders":["..\\lib"],"appIds":{"ios":"com.a"},"retention":{"maxMegabytes":9},} // end`,
	})
	project, err := Load(filepath.Join(dir, "a"))
	expected := Config{
		Name: "shop", Port: 8090, Start: "run", Env: map[string]string{"A": "1", "B": "2"}, AppIDs: AppIDs{IOS: "com.a"},
		WatchFolders: []string{filepath.Join(dir, "shared"), filepath.Join(dir, "lib")},
		Retention:    Retention{MaxAge: op.Duration(48 * time.Hour), MaxMegabytes: 9},
	}
	if err != nil || project.Name != "shop" || !reflect.DeepEqual(project.Config, expected) {
		t.Errorf("Load() config = %+v, %v; expected %+v", project.Config, err, expected)
	}
}

func TestRootAppConfigIsNotShared(t *testing.T) {
	dir := monorepo.New(t, newExpoAppFiles("", "a"), newExpoAppFiles("example", "b"), files{".rnws/config.json": `{"port":8090,"start":"run"}`})
	projects := mustDiscover(t, dir).Projects
	if len(projects) != 2 || projects[0].Config.Port != 8090 || projects[1].Config.Start != "" {
		t.Errorf("projects = %+v, expected two, with the config applied only to the first", projects)
	}
}

func TestConfigErrorContainsFileAndKey(t *testing.T) {
	for text, expected := range map[string]string{
		`{"prot":1}`:                        `unknown key "prot"; the nearest is "port"`,
		`{"appIds":{"IOS":"a"}}`:            `unknown key "appIds.IOS"; the nearest is "appIds.ios"`,
		`{"port":"8081"}`:                   `"port" must be an integer`,
		`{"port":70000}`:                    `"port" must be at most 65535`,
		`{"port":1,"port":2}`:               `"port" is a duplicate key`,
		`{"retention":{"maxAge":"x"}}`:      `"retention.maxAge" must be a duration`,
		`{"suspend":{"enabled":"no"}}`:      `"suspend.enabled" must be true or false`,
		`{"suspend":{"idleTimeout":"5ms"}}`: `"suspend.idleTimeout" must be at least 1s`,
		`{"retention":7}`:                   `"retention" must be an object`,
		`{"env":{"A":1}}`:                   `"env" must be an object with string values`,
		`{"env":{"A=B":""}}`:                `"env" cannot pass "A=B"`,
		`{"name":"my app"}`:                 `as in "my-app"`,
		`{"exclude":["a"]}`:                 `at the worktree's root`,
		"{\n\n'port':1}":                    "line 3",
		`{"redact":{"names":["*Id"]}}`:      "no pattern",
		`{"redact":{"allow":[" "]}}`:        `"redact.allow" must contain one name`,
		`{"redact":{"names":["userId"],"allow":["user_id"]}}`: "is in both",
		`[]`:                       "must contain an object",
		strings.Repeat("[", 1<<20): "more than 1000 brackets",
	} {
		dir := monorepo.New(t, newExpoAppFiles("a", "a"), newExpoAppFiles("b", "b"), files{"package.json": `{"workspaces":["*"]}`, "a/.rnws/config.json": text})
		root := filepath.Join(dir, "a")
		_, err := Load(root)
		if !errors.Is(err, ErrConfigInvalid) || !strings.HasPrefix(err.Error(), getConfigPath(root)) || !strings.Contains(err.Error(), expected) {
			t.Fatalf("config %.40s: error = %v, expected %s", text, err, expected)
		}
		workspace := mustDiscover(t, dir)
		if len(workspace.Projects) != 2 || !slices.Equal(workspace.Warnings, []string{err.Error()}) || workspace.Projects[1].Err() != nil {
			t.Errorf("config %.40s: workspace = %+v, expected two projects and one warning", text, workspace)
		}
	}
}

func TestSharedConfigRejectsAppSpecificKeys(t *testing.T) {
	dir := monorepo.New(t, newExpoAppFiles("a", "a"), files{"package.json": `{"workspaces":["*"]}`, ".rnws/config.json": `{"port":8090}`})
	if _, err := Load(filepath.Join(dir, "a")); !errors.Is(err, ErrConfigInvalid) {
		t.Errorf("Load() error = %v, expected ErrConfigInvalid", err)
	}
}

func TestParseConfigIgnoresCommentsAndWhitespace(t *testing.T) {
	filler := rapid.SampledFrom([]string{"", " ", "\r\n", "\t", "/* \"port\": 1 */", "// }\n"})
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.String().Draw(t, "start")
		text := filler.Draw(t, "before")
		if _, err := parseConfig([]byte(text)); err != nil {
			t.Fatalf("parseConfig(%q) error = %v, expected nil", text, err)
		}
		for _, token := range []string{"{", `"start"`, ":", monorepo.JSON(start), ",", "}"} {
			text += token + filler.Draw(t, "filler")
		}
		if file, err := parseConfig([]byte(text)); err != nil || !reflect.DeepEqual(file.Config, Config{Start: start}) {
			t.Fatalf("parseConfig(%q) = %+v, %v; expected only Start set", text, file, err)
		}
	})
}

type schema struct {
	Type                 any
	Description          string
	Properties           map[string]schema
	AdditionalProperties any
}

func TestJSONSchemaMatchesConfigStructs(t *testing.T) {
	text, err := os.ReadFile("../docs/config.schema.json")
	require.NoError(t, err)
	var root schema
	require.NoError(t, json.Unmarshal(text, &root))
	jsonTypes := map[reflect.Kind]any{
		reflect.String: "string", reflect.Int: "integer", reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
		reflect.Pointer: "boolean", reflect.Int64: []any{"string", "number"},
	}
	var compareSchema func(key string, node schema, goType reflect.Type)
	compareSchema = func(key string, node schema, goType reflect.Type) {
		if !reflect.DeepEqual(node.Type, jsonTypes[goType.Kind()]) || node.Description == "" {
			t.Errorf("%q must have a description and the type %v", key, jsonTypes[goType.Kind()])
		}
		if goType.Kind() == reflect.Map && goType.Elem().Kind() == reflect.Struct {
			var element schema
			encodedElement, err := json.Marshal(node.AdditionalProperties)
			require.NoError(t, errors.Join(err, json.Unmarshal(encodedElement, &element)))
			compareSchema(key+".*", element, goType.Elem())
		}
		if goType.Kind() != reflect.Struct {
			return
		}
		fields := getJSONFields(goType)
		expected := slices.Sorted(maps.Keys(fields))
		if !slices.Equal(slices.Sorted(maps.Keys(node.Properties)), expected) || node.AdditionalProperties != false {
			t.Errorf("%q must allow exactly %q", key, expected)
		}
		for name, field := range fields {
			compareSchema(key+"."+name, node.Properties[name], field.Type)
		}
	}
	compareSchema("", root, reflect.TypeFor[configFile]())
}
