package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/supervisor/api"
	"rnws/supervisor/operations"
)

// cli is the state of one invocation of the command line.
type cli struct {
	printer    *printer
	caller     op.Caller
	exitStatus int
}

func runCLI(ctx context.Context, args []string, output *printer) int {
	c := &cli{printer: output}
	operationList := operations.All
	if len(args) > 0 && args[0] == "mcp" {
		operationList = nil // the MCP server starts faster without the operations' commands
	}
	root := c.newRootCommand(operationList)
	root.SetArgs(args)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	output.stdout.onFailure = cancel // ends a --follow whose output is lost
	failedCommand, err := root.ExecuteContextC(ctx)
	if writeErr := output.stdout.Err(); writeErr != nil {
		fmt.Fprintln(output.stderr, ErrOutputFailed.New("cannot write to stdout: %w", writeErr).Text())
		return exitError
	}
	if err == nil {
		return c.exitStatus
	}
	apiErr, isAPIError := errors.AsType[*apierror.Error](err)
	if !isAPIError {
		// Parsing may have failed before it reached --json.
		output.isJSON = output.isJSON || slices.Contains(args, "--json")
		apiErr = apierror.InvalidInput.New("%s", strings.TrimSpace(err.Error())).WithNext("%s --help", failedCommand.CommandPath())
	}
	output.printFrame(api.Frame{Error: apiErr})
	return exitError
}

func (c *cli) newRootCommand(operationList []*op.Operation) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:     "rnws",
		Short:   "Run and observe several React Native and Expo apps at once, and never the wrong one",
		Example: formatExamples("rnws up --web", "rnws screen", `rnws tap "Sign in"`, "rnws diagnose"),
		Version: getVersion(),

		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(&c.printer.stdout)
	flags := root.PersistentFlags()
	flags.BoolVar(&c.printer.isJSON, "json", false, "print the result as JSON")
	flags.StringVarP(&c.caller.Dir, "dir", "C", "", "act as if started in this `directory`")
	flags.StringVarP(&c.caller.Project, "project", "p", "", "the project: a `name`, name@worktree or a path (RNWS_PROJECT)")
	flags.StringVar(&c.caller.Session, "session", "", "use the session with this `name` (RNWS_SESSION)")
	flags.StringVar(&c.caller.Device, "device", "", "the device: its id, its platform, part of its `name`, or android:new or ios:new (RNWS_DEVICE)")

	for _, operation := range operationList {
		c.addOperation(root, operation)
	}
	root.AddCommand(c.newMCPCommand(), newSupervisorCommand(), newScriptCommand())
	arrangeHelp(root)
	return root
}

// resolveCaller returns the caller from the global flags, with environment variables as defaults.
func (c *cli) resolveCaller() (op.Caller, error) {
	caller := c.caller
	caller.Frontend = op.CLI
	caller.IsAtTerminal = term.IsTerminal(int(os.Stdin.Fd()))
	for variable, value := range map[string]*string{"RNWS_PROJECT": &caller.Project, "RNWS_SESSION": &caller.Session, "RNWS_DEVICE": &caller.Device} {
		if *value == "" {
			*value = os.Getenv(variable)
		}
	}
	dir, err := filepath.Abs(caller.Dir)
	if err == nil {
		_, err = os.Stat(dir + string(filepath.Separator)) // the trailing separator makes Stat fail for a regular file
	}
	if err != nil {
		return caller, apierror.InvalidInput.New("invalid working directory: %w", err).WithNext("change to an existing directory, or pass one with -C")
	}
	caller.Dir = dir
	return caller, nil
}
