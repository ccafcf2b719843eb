package mcp

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/internal/op"
	"rnws/supervisor/api"
	"rnws/supervisor/operations"
)

// blockingDispatcher returns only after the call is canceled.
type blockingDispatcher struct{}

func (blockingDispatcher) Call(ctx context.Context, _ *op.Operation, _ api.Request, _ func(api.Frame)) api.Frame {
	<-ctx.Done()
	return api.Frame{Text: "too late", IsLast: true}
}

func TestStdioFollowsJSONRPC(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		serverInput, client := io.Pipe()
		replies, serverOutput := io.Pipe()
		runResult := make(chan error, 1)
		lines := make(chan string, 8)
		go func() {
			runResult <- NewServer(operations.All, blockingDispatcher{}, op.Caller{}, "test").Run(t.Context(), Stdio{serverInput, serverOutput})
		}()
		go func() {
			for scanner := bufio.NewScanner(replies); scanner.Scan(); {
				lines <- scanner.Text()
			}
		}()
		const rpcPrefix = `{"jsonrpc":"2.0",`
		for _, step := range []struct{ line, reply string }{
			{"\ufeff" + rpcPrefix + `"id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}` + " \r", `"id":0,"result"`},
			{"", ""},
			{rpcPrefix + `"id":`, `"id":null,"error":{"code":-32700`},
			{`{"id":1}`, `"id":null,"error":{"code":-32600`},
			{strings.Repeat("x", sdk.DefaultMaxLineLength+1), "at most 16 MB"},
			{rpcPrefix + `"id":2,"method":"tools/call","params":{"name":"logs"}}`, ""},
			{rpcPrefix + `"method":"notifications/cancelled","params":{"requestId":2}}`, ""},
			{rpcPrefix + `"method":"notifications/cancelled","params":{"requestId":3}}`, ""},
			{rpcPrefix + `"id":3,"method":"ping"}`, `"id":3,"result"`},
			{"[" + rpcPrefix + `"id":4,"method":"tools/call","params":{"name":"logs"}},` + rpcPrefix + `"id":5,"method":"ping"}]`, ""},
			{rpcPrefix + `"id":4,"method":"ping"}`, "the id 4 is in use"},
			{rpcPrefix + `"method":"notifications/cancelled","params":{"requestId":4}}`, "[" + rpcPrefix + `"id":5,"result":{}}]`},
			{"[" + rpcPrefix + `"method":"notifications/initialized"},1,` + rpcPrefix + `"id":6,"method":"ping"}]`, "}}," + rpcPrefix + `"id":6,"result":{}}]`},
			{"[]", `"id":null,"error":{"code":-32600`},
			{"[" + strings.Repeat("1,", maxBatchSize) + "1]", "at most 1000"},
		} {
			if _, err := io.WriteString(client, step.line+"\n"); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
			var reply string
			if len(lines) > 0 {
				reply = <-lines
			}
			if !strings.Contains(reply, step.reply) || step.reply == "" && reply != "" {
				t.Errorf("response to %.80s = %.200q, expected it to contain %q", step.line, reply, step.reply)
			}
		}
		client.Close()
		if err := <-runResult; err != nil {
			t.Error(err)
		}
	})
}

func TestIntegerArgumentAcceptsDecimalPoint(t *testing.T) {
	tools := GroupTools(operations.All)
	logsTool := tools[slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == "logs" })]
	operation, request, parseErr := logsTool.parseArguments([]byte(`{"limit":5.0,"maxBytes":900.0}`), op.Caller{})
	if parseErr != nil || request.Caller.MaxReplyBytes != 900-framingBytes {
		t.Fatalf("parseArguments() = %+v, %v, expected a limit of 900 bytes minus framing", request, parseErr)
	}
	if _, err := operation.Decode(request.Args); err != nil {
		t.Error(err)
	}
}
