package agents

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// client is a coding agent and the files that it reads in a repository.
type client struct {
	name                  string
	markerPaths           []string // paths whose existence indicates that the client is used
	serverEdit, guideEdit fileEdit
}

// Codex passes only a few environment variables to a server unless others are listed, and its default tool timeout is
// shorter than a first bundle or a native build.
const codexEntryFormat = `[mcp_servers.rnws]
command = %s
args = %s
env_vars = ["RNWS_HOME", "XDG_STATE_HOME", "ANDROID_HOME", "ANDROID_SDK_ROOT", "JAVA_HOME"]
tool_timeout_sec = 1800
`

// listClients returns the supported clients, with entries that start the server as installed.
func listClients(worktreeRoot string, installed installation) []client {
	defaultCommand := installed.buildCommand("")
	defaultEntry := formatStdioEntry(defaultCommand)
	// An editor may start the server outside its workspace directory.
	editorEntry := formatStdioEntry(installed.buildCommand("${workspaceFolder}"))
	skillHeader, _ := splitSkill()
	sharedGuideEdit := fileEdit{"AGENTS.md", newGuideTransform("")}
	openCodePath := findFirstExisting(worktreeRoot, "opencode.jsonc", "opencode.json", ".opencode/opencode.jsonc", ".opencode/opencode.json")
	return []client{
		{
			"claude", []string{".claude", "CLAUDE.md", ".mcp.json"},
			fileEdit{".mcp.json", newJSONEntryTransform(defaultEntry, "mcpServers")}, fileEdit{".claude/skills/rnws/SKILL.md", newGuideTransform(skillHeader)},
		},
		{"cursor", []string{".cursor", ".cursorrules"}, fileEdit{".cursor/mcp.json", newJSONEntryTransform(editorEntry, "mcpServers")}, sharedGuideEdit},
		{"vscode", []string{".vscode"}, fileEdit{".vscode/mcp.json", newJSONEntryTransform(editorEntry, "servers")}, sharedGuideEdit},
		{"codex", []string{".codex"}, fileEdit{".codex/config.toml", newCodexTransform(defaultCommand)}, sharedGuideEdit},
		{"opencode", []string{".opencode", "opencode.json", "opencode.jsonc"}, fileEdit{cmp.Or(openCodePath, "opencode.json"), newOpenCodeTransform(defaultCommand)}, sharedGuideEdit},
	}
}

func formatStdioEntry(command []string) string {
	return fmt.Sprintf(`{"type":"stdio","command":%s,"args":%s}`, encodeLiteral(command[0]), encodeLiteral(command[1:]))
}

// encodeLiteral returns a string or a slice of strings as JSON, which is also valid TOML.
func encodeLiteral[T string | []string](value T) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // cannot fail for strings
	return strings.TrimSpace(encoded.String())
}

func findFirstExisting(worktreeRoot string, names ...string) string {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(worktreeRoot, name)); err == nil {
			return name
		}
	}
	return ""
}
