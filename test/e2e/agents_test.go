package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/internal/apierror"
	"rnws/mcp"
	"rnws/test/fakemetro"
	"rnws/test/harness"
)

func TestInitWritesWorkingMCPConfig(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{})
	env.MustFail(apierror.InvalidInput, app.Root, "init")
	assertContains(t, env.MustRun(app.Root, "init", "Cursor"), "created", "AGENTS.md")

	agent := env.StartConfiguredAgent(app.Root, ".cursor/mcp.json", t.TempDir())
	assertContains(t, agent.MustCall("workspace_status", nil), "app: stopped")
	assertContains(t, agent.MustCall("metro_start", harness.Args{"action": "init"}), "unchanged")
}

type bearerTransport string

func (token bearerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestMCPOverHTTP(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{})
	server := env.NewCommand(app.Root, "mcp", "--http", "--port", "0", "--json")
	stdout, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { killCommand(server) })
	var endpoint mcp.Endpoint
	if err := json.NewDecoder(stdout).Decode(&endpoint); err != nil {
		t.Fatal(err)
	}
	token, _ := os.ReadFile(endpoint.TokenFile)

	t.Run("accepts only a local client with the token", func(t *testing.T) {
		for _, testCase := range []struct {
			host, origin, token string
			status              int
		}{
			{"localhost:9", "", string(token), http.StatusOK},
			{"localhost", "", "", http.StatusUnauthorized},
			{"localhost", "", string(token[1:]), http.StatusUnauthorized},
			{"localhost.example.com", "", string(token), http.StatusForbidden},
			{"localhost", "http://localhost:8081", string(token), http.StatusForbidden},
		} {
			request, _ := http.NewRequest(http.MethodPost, endpoint.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
			request.Host = testCase.host
			request.Header = http.Header{"Origin": {testCase.origin}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
			response, err := bearerTransport(testCase.token).RoundTrip(request)
			if err != nil {
				t.Fatal(err)
			}
			response.Body.Close()
			assertEqual(t, response.StatusCode, testCase.status)
		}
	})

	t.Run("works with the official TypeScript client", func(t *testing.T) {
		client := exec.Command("node", filepath.Join(harness.GetRepoRoot(), "test", "e2e", "mcp-client.mjs"), endpoint.URL, endpoint.TokenFile)
		output, err := client.CombinedOutput()
		if err != nil {
			t.Fatalf("mcp-client.mjs: %v\n%s", err, output)
		}
		assertEqual(t, len(app.ListStarts()), 2)
	})

	t.Run("treats each MCP session as a separate client", func(t *testing.T) {
		env := env.ForTest(t)
		connectSession := func() *sdk.ClientSession {
			transport := &sdk.StreamableClientTransport{Endpoint: endpoint.URL, HTTPClient: &http.Client{Transport: bearerTransport(token)}}
			session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
			if err != nil {
				t.Fatal(err)
			}
			return session
		}
		callTool := func(session *sdk.ClientSession, tool string, args harness.Args) string {
			response, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
			if err != nil {
				t.Fatal(err)
			}
			return response.Content[0].(*sdk.TextContent).Text
		}
		holderSession := connectSession()
		otherSession := connectSession()
		defer otherSession.Close()
		assertContains(t, callTool(holderSession, "device", harness.Args{"action": "bind", "device": "web", "session": "a"}), "bound to session a")
		bindFromOtherSession := func() string {
			return callTool(otherSession, "device", harness.Args{"action": "bind", "device": "web", "session": "b"})
		}
		assertContains(t, bindFromOtherSession(), "held by session a", "ago)")
		holderSession.Close()
		env.WaitUntilContains("its MCP client gone", bindFromOtherSession)
	})
}
