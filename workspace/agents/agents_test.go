package agents

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
	"pgregory.net/rapid"

	"rnws/internal/op"
)

func TestEntryFollowsFileFormatting(t *testing.T) {
	for input, expected := range map[string]string{
		"":                 "{\n  \"s\": {\n    \"rnws\": 1\n  }\n}\n",
		"// mine":          "// mine\n\n{\n  \"s\": {\n    \"rnws\": 1\n  }\n}\n",
		`{"s":{"rnws":2}}`: `{"s":{"rnws":2}}`,
		"\ufeff{\r\n\t\"s\": {\r\n\t\t\"a\": 0 // mine\r\n\t}\r\n}": "\ufeff{\r\n\t\"s\": {\r\n\t\t\"a\": 0, // mine\r\n\t\t\"rnws\": 1\r\n\t}\r\n}",
		"{\n    \"z\": 0,\n}\n": "{\n    \"z\": 0,\n    \"s\": {\n        \"rnws\": 1\n    },\n}\n",
	} {
		if got, err := newJSONEntryTransform("1", "s").applyToContent(input); got != expected {
			t.Errorf("edit of %q = %q, %v; expected %q", input, got, err, expected)
		}
	}
}

func decodeJSONC(t *rapid.T, text string) (value map[string]any) {
	standardJSON, err := hujson.Standardize([]byte(text + "\n"))
	if err := errors.Join(err, json.Unmarshal(standardJSON, &value)); err != nil {
		t.Fatalf("cannot parse %q: %v", text, err)
	}
	return value
}

func TestAddingEntryPreservesAnyJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		drawWhitespace := func() string {
			return rapid.SampledFrom([]string{"", " ", "\n", "\r\n\t", " // } ,\n", "/* \n{ */", "//x \r\n  "}).Draw(t, "gap")
		}
		var drawObject func(depth int) string
		drawObject = func(depth int) string {
			var text strings.Builder
			text.WriteString("{")
			keys := rapid.SliceOfN(rapid.SampledFrom([]string{"s", "a", "é}"}), 0, depth).Draw(t, "keys")
			for i, key := range keys {
				text.WriteString(drawWhitespace() + `"` + key + `"` + drawWhitespace() + ":" + drawWhitespace() + drawObject(depth-1) + drawWhitespace())
				if i < len(keys)-1 || rapid.Bool().Draw(t, "comma") {
					text.WriteString(",")
				}
			}
			return text.String() + drawWhitespace() + "}"
		}
		input := drawWhitespace() + drawObject(3) + drawWhitespace()
		addEntry := newJSONEntryTransform("true", "s")
		output, err := addEntry.applyToContent(input)
		secondOutput, _ := addEntry.applyToContent(output)
		if err != nil || secondOutput != output {
			t.Fatalf("first edit = %q, second edit = %q, error = %v; expected them equal", output, secondOutput, err)
		}
		unmatchedInput := input
		for i := range len(output) {
			unmatchedInput = strings.TrimPrefix(unmatchedInput, output[i:i+1])
		}
		expected := decodeJSONC(t, input)
		if expected["s"] == nil {
			expected["s"] = map[string]any{}
		}
		expected["s"].(map[string]any)["rnws"] = true
		if unmatchedInput != "" || !reflect.DeepEqual(decodeJSONC(t, output), expected) {
			t.Fatalf("edit of %q = %q, expected only the entry inserted", input, output)
		}
	})
}

type testDir string

func (d testDir) Caller() op.Caller { return op.Caller{Dir: string(d)} }

func (d testDir) readFile(name string) string {
	content, _ := os.ReadFile(filepath.Join(string(d), name))
	return string(content)
}

func newTestDir(t *testing.T, files map[string]string) testDir {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return testDir(dir)
}

func TestInitDetectsClientsAndIsIdempotent(t *testing.T) {
	const codexConfig, userText = "# mine\r\n[mcp_servers.other]\r\ncommand = \"x\"", "Above\n" + guideStartMarker + "old" + guideEndMarker + "\nBelow"
	dir := newTestDir(t, map[string]string{".codex/config.toml": codexConfig, "opencode.jsonc": `{"mcp":{"servers":{}}}`, "CLAUDE.md": userText})
	if err := os.Symlink("CLAUDE.md", filepath.Join(string(dir), "AGENTS.md")); err != nil {
		t.Fatal(err)
	}
	for _, expected := range []string{"created created updated updated updated", "unchanged unchanged unchanged unchanged unchanged"} {
		result, err := runInit(t.Context(), dir, initInput{})
		var states []string
		for _, file := range result.Files {
			states = append(states, file.State)
		}
		if strings.Join(states, " ") != expected {
			t.Fatalf("runInit() = %v, %v; expected the states %q", result, err, expected)
		}
	}
	for name, expectedPrefix := range map[string]string{
		".codex/config.toml":           codexConfig + "\r\n\r\n[mcp_servers.rnws]\r\n",
		"opencode.jsonc":               "{\"mcp\":{\"servers\":{\n  \"rnws\"",
		"CLAUDE.md":                    "Above\n" + guideStartMarker + "\n## Running",
		".claude/skills/rnws/SKILL.md": "---\nname: rnws\n",
	} {
		if !strings.HasPrefix(dir.readFile(name), expectedPrefix) {
			t.Errorf("content of %s = %q, expected the prefix %q", name, dir.readFile(name), expectedPrefix)
		}
	}
	if !strings.HasSuffix(dir.readFile("CLAUDE.md"), guideEndMarker+"\nBelow") {
		t.Error(`CLAUDE.md does not end in "Below", expected the text after the guide preserved`)
	}
}

func TestInitSkipsFilesThatCannotBeEdited(t *testing.T) {
	files := map[string]string{
		".mcp.json": `{"mcpServers": {`, ".cursor/mcp.json": `{"mcpServers": []}`, ".vscode/mcp.json": "\xff\xfe{\x00}\x00",
		".codex/config.toml": "mcp_servers = { a = { command = 'x' } }", "AGENTS.md": guideStartMarker + "\nmine",
	}
	dir := newTestDir(t, files)
	outsideDir := newTestDir(t, nil)
	if err := os.Symlink(string(outsideDir), filepath.Join(string(dir), ".claude")); err != nil {
		t.Fatal(err)
	}
	_, err := runInit(t.Context(), dir, initInput{Clients: []string{"claude", "cursor", "vscode", "codex", "opencode"}})
	for _, cause := range []string{"not JSON: line", "mcpServers is not an object", "UTF-16", "[mcp_servers.NAME]", "one pair", "outside the worktree"} {
		if !errors.Is(err, ErrFileSkipped) || !strings.Contains(err.Error(), cause) {
			t.Errorf("expected ErrFileSkipped with %q, got %v", cause, err)
		}
	}
	for name, content := range files {
		if dir.readFile(name) != content {
			t.Errorf("%s was modified, expected it unchanged", name)
		}
	}
	if !strings.Contains(dir.readFile("opencode.json"), `"timeout": 1800000`) || outsideDir.readFile("skills/rnws/SKILL.md") != "" {
		t.Error("expected opencode.json updated, and nothing written through the symlink")
	}
}
