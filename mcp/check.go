package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/internal/apierror"
)

// ErrCheckFailed means that Check could not use the server.
var ErrCheckFailed = apierror.Define("MCP_CHECK_FAILED", "rnws mcp --check could not use the MCP server as a client would.", "rnws status")

// CheckResult is the output of Check.
type CheckResult struct {
	Command   []string `json:"command"`
	ToolCount int      `json:"tools"`
	ListBytes int      `json:"listBytes"`
	Status    string   `json:"status"` // the reply of workspace_status
}

// Text ends with the entry for a client's configuration.
func (c CheckResult) Text() string {
	entry, _ := json.Marshal(map[string]any{"rnws": map[string]any{"command": c.Command[0], "args": c.Command[1:]}})
	return fmt.Sprintf("ok: the server offers %d tools (%d bytes), and reaches the supervisor\n%s\n\n"+
		"Add this to your client's MCP servers:\n%s", c.ToolCount, c.ListBytes, c.Status, entry)
}

// Check starts server and uses it as an agent's client would.
func Check(ctx context.Context, server *exec.Cmd) (CheckResult, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	newStepError := func(step string, cause any) error {
		return ErrCheckFailed.New("%s failed: %v", step, cause).WithNext("rnws status")
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "rnws-check", Version: "1"}, nil)
	transport := &meteredTransport{Transport: &sdk.CommandTransport{Command: server}}
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return CheckResult{}, newStepError("starting the server", err)
	}
	defer session.Close()

	listResult, err := session.ListTools(ctx, nil)
	if err != nil {
		return CheckResult{}, newStepError("tools/list", err)
	}
	listBytes := int(transport.lastResultBytes.Load())
	reply, err := session.CallTool(ctx, &sdk.CallToolParams{Name: "workspace_status"})
	if err != nil {
		return CheckResult{}, newStepError("workspace_status", err)
	}
	status := reply.Content[0].(*sdk.TextContent).Text
	if reply.IsError {
		return CheckResult{}, newStepError("workspace_status", status)
	}
	return CheckResult{Command: server.Args, ToolCount: len(listResult.Tools), ListBytes: listBytes, Status: status}, nil
}

// meteredTransport measures results as the server sent them. The SDK adds default values when it encodes one again.
type meteredTransport struct {
	sdk.Transport
	lastResultBytes atomic.Int64
}

func (t *meteredTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	connection, err := t.Transport.Connect(ctx)
	return meteredConnection{Connection: connection, lastResultBytes: &t.lastResultBytes}, err
}

type meteredConnection struct {
	sdk.Connection
	lastResultBytes *atomic.Int64
}

func (c meteredConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if response, ok := message.(*jsonrpc.Response); ok {
		c.lastResultBytes.Store(int64(len(response.Result)))
	}
	return message, err
}
