package harness

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/internal/apierror"
)

// Agent is an MCP client that is connected to its own server process.
type Agent struct {
	Session *sdk.ClientSession
	Server  *exec.Cmd

	t        testing.TB
	mu       sync.Mutex // guards progress
	progress []string
}

// StartAgent starts `rnws mcp` in dir, and connects to it.
func (env *Env) StartAgent(dir string, args ...string) *Agent {
	env.T.Helper()
	return ConnectAgent(env.T, env.NewCommand(dir, append([]string{"mcp"}, args...)...))
}

// ConnectAgent starts an MCP server, connects to it, and closes the session when t ends.
func ConnectAgent(t testing.TB, server *exec.Cmd) *Agent {
	t.Helper()
	a := &Agent{Server: server, t: t}
	client := sdk.NewClient(&sdk.Implementation{Name: "harness", Version: "1"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, notification *sdk.ProgressNotificationClientRequest) {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.progress = append(a.progress, notification.Params.Message)
		},
	})
	session, err := client.Connect(context.Background(), &sdk.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	a.Session = session
	t.Cleanup(func() { _ = a.Session.Close() })
	return a
}

// Args are a tool's arguments.
type Args = map[string]any

// Call calls tool, and returns the text of its result and whether the result is an error.
func (a *Agent) Call(tool string, args Args) (text string, isError bool) {
	a.t.Helper()
	params := &sdk.CallToolParams{Name: tool, Arguments: args}
	params.SetProgressToken(tool)
	result, err := a.Session.CallTool(context.Background(), params)
	if err != nil {
		a.t.Fatalf("CallTool(%q): %v", tool, err)
	}
	for _, content := range result.Content {
		if textContent, ok := content.(*sdk.TextContent); ok {
			text += textContent.Text
		}
	}
	return text, result.IsError
}

// MustCall calls a tool that must succeed, and returns the text of its result.
func (a *Agent) MustCall(tool string, args Args) string {
	a.t.Helper()
	text, isError := a.Call(tool, args)
	if isError {
		a.t.Fatalf("tool %s: expected success, got %s", tool, text)
	}
	return text
}

// MustFail calls a tool that must fail with the error code, and returns the text of its result.
func (a *Agent) MustFail(code apierror.Code, tool string, args Args) string {
	a.t.Helper()
	text, isError := a.Call(tool, args)
	if !isError || !strings.Contains(text, string(code)+":") {
		a.t.Fatalf("tool %s: expected error code %s, got %s", tool, code, text)
	}
	return text
}

// GetProgress returns the progress messages that have been received.
func (a *Agent) GetProgress() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return append([]string{}, a.progress...)
}

// StartConfiguredAgent starts the server that the client configuration at configPath in worktreeRoot names, as a client
// that was opened from a desktop does: in workingDirectory, with only the system's directories on PATH.
func (env *Env) StartConfiguredAgent(worktreeRoot, configPath, workingDirectory string) *Agent {
	env.T.Helper()
	var config struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	content, err := os.ReadFile(filepath.Join(worktreeRoot, configPath))
	env.RequireNoError(err)
	env.RequireNoError(json.Unmarshal(content, &config))
	entry := config.MCPServers["rnws"]
	server := exec.Command(entry.Command)
	for _, arg := range entry.Args {
		server.Args = append(server.Args, strings.ReplaceAll(arg, "${workspaceFolder}", worktreeRoot))
	}
	server.Dir = workingDirectory
	searchPath := "/usr/bin:/bin"
	if runtime.GOOS == "windows" {
		searchPath = filepath.Dir(env.Binary) + ";" + os.Getenv("PATH") // a desktop program has the user's PATH
	}
	server.Env = append(slices.Clip(env.Environ), "PATH="+searchPath)
	return ConnectAgent(env.T, server)
}
