//go:build bench && linux

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"rnws/test/harness"
	"rnws/test/require"
)

// peerFixture is a product list app on one phone, with every server connected to it. The app is bare because Expo
// rejects the Origin header that react-native-ai-debugger sends.
type peerFixture struct {
	*harness.Env
	dir     string
	phone   *harness.Phone
	servers []*server // rnws is at index 0
}

func newPeerFixture(t *testing.T) *peerFixture {
	env := harness.New(t)
	s := &peerFixture{Env: env, dir: env.CopyApp(harness.BareApp)}
	appSource, err := os.ReadFile("testdata/App.js")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "App.js"), appSource, 0o600))
	s.phone = env.StartPhone(env.RunUp(s.dir, "--port", strconv.Itoa(metroPort)).Port, "--lenient")
	env.WaitForAttached(s.dir, 1)

	s.servers = append([]*server{newRnwsServer(env, s.dir)}, listPeers()...)
	for _, peer := range s.servers[1:] {
		peer.prepare(t, s.dir)
	}
	for _, srv := range s.servers {
		srv.agent = harness.ConnectAgent(t, srv.command())
		if srv.connect.tool != "" {
			srv.mustCall(t, srv.connect)
		}
		srv.waitForResponse(t, srv.evaluate(testExpression), testExpressionValue)
	}
	return s
}

// testExpression evaluates to testExpressionValue, which is unlikely to occur in a response by chance.
const testExpression, testExpressionValue = "6 * 7007", "42042"

// waitForResponse repeats request until the response contains expected.
func (srv *server) waitForResponse(t testing.TB, request toolCall, expected string) {
	t.Helper()
	response := ""
	for startTime := time.Now(); !strings.Contains(response, expected) && time.Since(startTime) < time.Minute; time.Sleep(100 * time.Millisecond) {
		response, _ = srv.agent.Call(request.tool, request.args)
	}
	assertContains(t, srv.name, response, expected)
}

func (srv *server) mustCall(t testing.TB, request toolCall) string {
	t.Helper()
	response, isError := srv.agent.Call(request.tool, request.args)
	if isError {
		t.Fatalf("server %s: tool %s returned an error: %.1500s", srv.name, request.tool, response)
	}
	return response
}

// measureServers times the same workload for every server.
func (s *peerFixture) measureServers(rounds int, workload func(*server)) []measurement {
	var runners []runner
	for _, srv := range s.servers {
		runners = append(runners, newTimedRunner(srv.name, func() { workload(srv) }))
	}
	return measureMedians(rounds, runners...)
}

func findProcessesByEnv(entry string) []*process.Process {
	processes, _ := process.Processes()
	return slices.DeleteFunc(processes, func(p *process.Process) bool {
		environ, _ := p.Environ() // an exited process has no environment
		return !slices.Contains(environ, entry)
	})
}

func newRnwsServer(env *harness.Env, dir string) *server {
	return &server{
		name:     "rnws",
		command:  func() *exec.Cmd { return env.NewCommand(dir, "mcp") },
		evaluate: func(code string) toolCall { return toolCall{"evaluate", harness.Args{"expression": code}} },
		logs:     func(lines int) toolCall { return toolCall{"logs", harness.Args{"limit": lines}} },
		tree:     toolCall{"component_tree", harness.Args{}},
	}
}
