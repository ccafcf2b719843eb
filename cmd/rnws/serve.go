package main

import (
	"os"
	"os/exec"
	"runtime"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"rnws/internal/apierror"
	"rnws/internal/envlist"
	"rnws/internal/op"
	"rnws/locks"
	"rnws/mcp"
	"rnws/supervisor"
	"rnws/supervisor/api"
	"rnws/supervisor/operations"
	"rnws/workspace"
)

func newSupervisorCommand() *cobra.Command {
	return &cobra.Command{
		Use: api.ServeCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			home, err := workspace.FindHome()
			if err == nil && runtime.GOOS == "darwin" {
				err = os.Setenv("PATH", envlist.CompleteMacPath(os.Getenv("PATH"))) // gopsutil runs lsof and ps by name
			}
			if err == nil {
				err = supervisor.Run(command.Context(), home)
			}
			if err != nil {
				return apierror.From(err)
			}
			return nil
		},
	}
}

func (c *cli) newMCPCommand() *cobra.Command {
	var (
		isCheck, isHTTP bool
		port            uint16
	)
	command := &cobra.Command{
		Use: "mcp", Short: "Serve every command to a coding agent, as MCP tools over stdio", Args: cobra.NoArgs,
		Example: formatExamples("rnws mcp --check"),
		RunE: func(command *cobra.Command, _ []string) error {
			caller, err := c.resolveCaller()
			if err != nil {
				return err
			}
			if isCheck {
				return c.checkMCP(command, caller.Dir)
			}
			home, err := workspace.FindHome()
			if err != nil {
				return apierror.From(err)
			}
			identity, _ := locks.Identify(os.Getpid()) // cannot fail for a running process
			caller.Client = op.Process{PID: identity.PID, StartTime: identity.StartTime}
			caller.IsAtTerminal = false
			newServer := func(dispatcher mcp.Dispatcher) *sdk.Server {
				return mcp.NewServer(operations.All, dispatcher, caller, getVersion())
			}
			if isHTTP {
				return c.serveHTTP(command.Context(), home, port, newServer)
			} else if command.Flags().Changed("port") {
				return apierror.InvalidInput.New("--port requires --http").WithNext("rnws mcp --http --port %d", port)
			}
			server := newServer(supervisor.NewDispatcher(home))
			if err := server.Run(command.Context(), mcp.Stdio{In: os.Stdin, Out: os.Stdout}); err != nil && command.Context().Err() == nil {
				return apierror.From(err)
			}
			return nil
		},
	}
	command.Flags().BoolVar(&isCheck, "check", false, "use the server as a client would, and print its configuration")
	command.Flags().BoolVar(&isHTTP, "http", false, "serve streamable HTTP on loopback instead, with a token")
	command.Flags().Uint16Var(&port, "port", defaultHTTPPort, "the `port` for --http; 0 selects a free port")
	command.MarkFlagsMutuallyExclusive("check", "http")
	return command
}

func (c *cli) checkMCP(command *cobra.Command, dir string) error {
	executablePath, err := os.Executable()
	if err != nil {
		return apierror.From(err)
	}
	server := exec.Command(executablePath, "mcp")
	server.Dir = dir
	result, err := mcp.Check(command.Context(), server)
	if err != nil {
		return apierror.From(err)
	}
	c.printer.printOutput(result)
	return nil
}
