package importgraph

import (
	"cmp"
	"strings"

	"rnws/internal/lazy"
	"rnws/workspace"
)

// StartCommand is the part of a project's start command that affects how Metro loads its config.
type StartCommand struct {
	Config    string   // the value of --config, or empty
	Variables []string // NAME=value assignments
}

var (
	configFlagPattern = lazy.Regexp(`(?:^|\s)--config[= ]+("[^"]*"|'[^']*'|\S+)`)
	assignmentPattern = lazy.Regexp(`(?:^|\s)([A-Za-z_]\w*)=("[^"]*"|'[^']*'|\S*)`)
)

// ParseStartCommand reads the start command's text. It expands no variables and follows no nested scripts.
func ParseStartCommand(project workspace.Project) StartCommand {
	var command StartCommand
	text := cmp.Or(project.Config.Start, project.StartScript)
	if match := configFlagPattern().FindStringSubmatch(project.Config.Start + " " + project.StartScript); match != nil {
		command.Config = strings.Trim(match[1], `"'`)
	}
	for _, match := range assignmentPattern().FindAllStringSubmatch(text, -1) {
		if !strings.ContainsAny(match[2], "$`") {
			command.Variables = append(command.Variables, match[1]+"="+strings.Trim(match[2], `"'`))
		}
	}
	return command
}
