package main

import (
	"slices"
	"strings"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/supervisor"
	"rnws/supervisor/api"
	"rnws/workspace"
)

// addOperation adds the operation's command to root, nested under the leading words of its name.
func (c *cli) addOperation(root *cobra.Command, operation *op.Operation) {
	command := root
	for word := range strings.FieldsSeq(operation.Name) {
		command = findOrAddSubcommand(command, word)
	}
	command.Short = operation.Summary
	command.Long = strings.TrimSpace(operation.Summary + ".\n\n" + operation.Help)
	command.Example = formatExamples(operation.Examples...)
	command.Args = cobra.ArbitraryArgs
	command.Flags().SortFlags = false
	operation.AddFlags(command.Flags())
	for _, field := range operation.Fields {
		if field.IsPositional {
			command.Use += " " + formatPlaceholder(field)
		}
	}
	command.RunE = func(command *cobra.Command, positionalArgs []string) error {
		args, err := operation.CollectArgs(command.Flags(), positionalArgs)
		if err != nil {
			return err
		}
		return c.callOperation(command, operation, args)
	}
}

// findOrAddSubcommand returns the subcommand of parent called name. A new one is a command group until an operation is
// assigned to it.
func findOrAddSubcommand(parent *cobra.Command, name string) *cobra.Command {
	index := slices.IndexFunc(parent.Commands(), func(c *cobra.Command) bool { return c.Name() == name })
	if index >= 0 {
		return parent.Commands()[index]
	}
	group := &cobra.Command{Use: name, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error { return c.Help() }}
	parent.AddCommand(group)
	return group
}

func formatPlaceholder(field op.Field) string {
	name := strings.ToUpper(field.FlagName())
	if field.Kind == op.List {
		name += "..."
	}
	if field.IsRequired {
		return name
	}
	return "[" + name + "]"
}

func (c *cli) callOperation(command *cobra.Command, operation *op.Operation, args op.Args) error {
	caller, err := c.resolveCaller()
	if err != nil {
		return err
	}
	home, err := workspace.FindHome()
	if err != nil {
		return apierror.From(err)
	}
	request := api.Request{Caller: caller, Args: args, IsJSON: c.printer.isJSON}
	dispatcher := supervisor.NewDispatcher(home)
	ctx, onFrame, cleanup := c.setUpKeyboard(command.Context(), dispatcher, operation, request)
	defer cleanup()
	lastFrame := dispatcher.Call(ctx, operation, request, onFrame)
	switch {
	case ctx.Err() != nil && operation.IsEndlessStream(args):
		c.printer.clearProgress()
		return nil // an interrupt is the normal end of --follow
	case lastFrame.Error != nil:
		c.exitStatus = exitError
	case lastFrame.HasFailure:
		c.exitStatus = exitCheckFailed
	default:
		c.exitStatus = exitSuccess
	}
	c.printer.printFrame(lastFrame)
	openBrowser(lastFrame)
	return nil
}

func openBrowser(lastFrame api.Frame) {
	if lastFrame.BrowserURL != "" {
		_ = browser.OpenURL(lastFrame.BrowserURL) // the URL has also been printed
	}
}
