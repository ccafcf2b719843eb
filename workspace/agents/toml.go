package agents

import (
	"errors"
	"fmt"

	"github.com/pelletier/go-toml/v2"
)

func newCodexTransform(command []string) transform {
	entry := fmt.Sprintf(codexEntryFormat, encodeLiteral(command[0]), encodeLiteral(command[1:]))
	return func(text, eol string) (string, error) { return addCodexEntry(text, eol, entry) }
}

func addCodexEntry(text, eol, entry string) (string, error) {
	var config map[string]any
	if err := toml.Unmarshal([]byte(text), &config); err != nil {
		if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := decodeErr.Position()
			return "", fmt.Errorf("the file is not TOML: line %d: %w", line, err)
		}
		return "", fmt.Errorf("the file is not TOML: %w", err)
	}
	servers, _ := config["mcp_servers"].(map[string]any)
	if servers[serverName] != nil {
		return text, nil
	}
	text = appendParagraph(text, entry, eol)
	var updatedConfig struct {
		Servers map[string]any `toml:"mcp_servers"`
	}
	if toml.Unmarshal([]byte(text), &updatedConfig) != nil || updatedConfig.Servers[serverName] == nil {
		return "", errors.New("mcp_servers is not written as [mcp_servers.NAME] tables, so the rnws table cannot be appended")
	}
	return text, nil
}
