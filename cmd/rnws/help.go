package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// helpSections lists every top-level command, in the order of rnws --help.
var helpSections = []struct{ title, commandNames string }{
	{"Everyday", "up status logs errors screen tap type reload diagnose verify diff open down"},
	{"Projects and Metro", "ls restart suspend doctor bundle"},
	{"Devices and native builds", "devices boot run bind release handoff app settings"},
	{"Drive the app", "swipe scroll pinch key rotate steps wait assert flow"},
	{"Inspect the app", "observe tree inspect state route eval net timeline debug devtools"},
	{"Screenshots and performance", "screenshot compare record perf profile"},
	{"Setup and maintenance", "init mcp selftest gc shutdown"},
}

// parentSummaries describe the commands that only have subcommands.
var parentSummaries = map[string]string{
	"app":     "Launch, stop or install the app; open links, send pushes and set permissions",
	"record":  "Record a video, or save a baseline screenshot",
	"debug":   "Set breakpoints, step, and read variables",
	"flow":    "Save, check and replay Maestro flows",
	"profile": "Record and summarize CPU, React, heap and system profiles",
}

// arrangeHelp sorts root's commands into helpSections, and describes the commands that are not operations.
func arrangeHelp(root *cobra.Command) {
	commands := slices.Clone(root.Commands())
	for _, section := range helpSections {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title + ":"})
		for name := range strings.FieldsSeq(section.commandNames) {
			if index := slices.IndexFunc(commands, func(c *cobra.Command) bool { return c.Name() == name }); index >= 0 {
				commands[index].GroupID = section.title
				root.RemoveCommand(commands[index]) // cobra lists commands in the order in which they were added
				root.AddCommand(commands[index])
			}
		}
	}
	lastSection := helpSections[len(helpSections)-1].title
	root.SetHelpCommandGroupID(lastSection)
	root.SetCompletionCommandGroupID(lastSection)
	for _, command := range commands {
		if summary, isParent := parentSummaries[command.Name()]; isParent {
			command.Short = summary
			command.Example = command.Commands()[0].Example
		}
	}
}

func formatExamples(commandLines ...string) string { return "  " + strings.Join(commandLines, "\n  ") }
