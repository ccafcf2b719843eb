//go:build long && tools && linux

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"rnws/supervisor/commands"
	"rnws/test/harness"
	"rnws/test/monorepo"
	"rnws/workspace"
)

// postDashboardCall posts body to the dashboard's call endpoint with a CSRF token, as the page does.
func (f *limitFixture) postDashboardCall(body string) string {
	dashboardURL := harness.RunJSON[commands.StatusResult](f.Env, f.demoDir, "status").Dashboard
	buildURL := func(path string) string { return strings.Replace(dashboardURL, "/?", "/api/"+path+"?", 1) }
	socket, _, err := websocket.Dial(f.T.Context(), buildURL("overview"), nil)
	f.RequireNoError(err)
	defer socket.CloseNow() //nolint:errcheck // //nolint:errcheck // the test only reads from this socket
	var overview struct{ CSRF string }
	f.RequireNoError(wsjson.Read(f.T.Context(), socket, &overview))
	request, err := http.NewRequest(http.MethodPost, buildURL(workspace.ShortHash(f.demoDir)+"/call"), strings.NewReader(body))
	f.RequireNoError(err)
	request.Header.Set("X-CSRF-Token", overview.CSRF)
	request.Header.Set("Expect", "100-continue")
	response, err := http.DefaultClient.Do(request)
	f.RequireNoError(err)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}

// runRepeatedly runs buildArgs(1) to buildArgs(count), stops at the first failure, and returns the last output.
func (f *limitFixture) runRepeatedly(count int, buildArgs func(i int) []string) (output string) {
	for i := range count {
		result := f.Run(f.demoDir, buildArgs(i+1)...)
		output = result.Stdout + result.Stderr
		if result.ExitCode != 0 {
			break
		}
	}
	return output
}

func (f *limitFixture) getCallLimits() []limitCase {
	getOutput := func(args ...string) string { return f.getOutput(f.demoDir, args...) }
	evaluate := func(size int) string {
		return f.callTool("evaluate", harness.Args{"expression": "'" + buildFiller(size) + "'.length > 0"})
	}
	return []limitCase{
		{"a request", 8*mb - kb, 15 * mb, "limit is 1 MB", "at most 8 MB", evaluate},
		{"a message to rnws mcp", 16*mb - kb, 200 * mb, `"id":1`, "at most 16 MB", func(size int) string {
			server := f.NewCommand(f.demoDir, "mcp")
			stdin, _ := server.StdinPipe() // both calls fail only if the stream is already set
			stdout, _ := server.StdoutPipe()
			f.RequireNoError(server.Start())
			_, _ = io.WriteString(stdin, `{"jsonrpc":"2.0","method":"ping",`+strings.Repeat(" ", size)+`"id":1}`+"\n")
			output, _ := bufio.NewReader(stdout).ReadString('\n')
			f.RequireNoError(errors.Join(stdin.Close(), server.Wait()))
			return output
		}},
		{"a request from the dashboard", mb - kb, 100 * mb, "RootLayout", "too large", func(size int) string {
			return f.postDashboardCall(`{"operation":"tree",` + strings.Repeat(" ", size) + `"args":{}}`)
		}},
		{"an MCP reply", 7000, 900_000, "xxx", "maxBytes", func(size int) string {
			return f.callTool("evaluate", harness.Args{"expression": fmt.Sprintf("'x'.repeat(%d)", size)})
		}},
		{"a duration", 3600, 1 << 60, "2", "INVALID_INPUT", func(size int) string { return getOutput("eval", "1+1", fmt.Sprintf("--timeout=%dd", size)) }},
		{"grep", 1000, 100_000, "no events", "limit is 1000", func(size int) string { return getOutput("logs", "--grep", "y"+buildFiller(size-1)) }},
		{"code", mb - kb, 7 * mb, "true", "limit is 1 MB", evaluate},
		{"a value", mb - kb, 7 * mb, "dispatched", "limit is 1 MB", func(size int) string {
			return f.callTool("app_change", harness.Args{"action": "dispatch", "store": "redux", "change": `{"type":"` + buildFiller(size) + `"}`})
		}},
		{"a result", mb - kb, 400 * mb, "xxx", "more characters", func(size int) string { return getOutput("eval", fmt.Sprintf("'x'.repeat(%d)", size)) }},
		{"a result's nesting depth", 63, 1_000_000, "core", "too deep", func(size int) string { return getOutput("eval", buildNestedObjectCode(size)) }},
		{"mock rules", 100, 10_000, "added", "limit of 100 active rules", func(size int) string {
			defer getOutput("net", "unmock")
			return f.runRepeatedly(size, func(i int) []string { return []string{"net", "mock", "/" + strconv.Itoa(i), "--body", buildFiller(kb)} })
		}},
		{"the bodies of mocks", 4, 100, "added", "limit of 4 MB", func(size int) (output string) {
			defer getOutput("net", "unmock")
			for i := 0; i < size && !strings.Contains(output, "limit"); i++ {
				output = f.callTool("network_control", harness.Args{"action": "mock", "url": "/" + strconv.Itoa(i), "body": buildFiller(mb)})
			}
			return output
		}},
		{"a mock's pattern", 2000, 100_000, "added", "2000 bytes", func(size int) string {
			defer getOutput("net", "unmock")
			return getOutput("net", "mock", buildFiller(size), "--status=500")
		}},
		{"steps", 100, 10_000, "holds", "1 to 100 steps", func(size int) string {
			return getOutput(append([]string{"steps"}, slices.Repeat([]string{"assert --expression true"}, size)...)...)
		}},
		{"typed text", 10_000, 100_000, "typed", "longer than 10000", func(size int) string {
			f.MustRun(f.demoDir, "route", "navigate", "/login")
			return getOutput("type", "--target=email", buildFiller(size))
		}},
		{"breakpoints", 100, 10_000, "many/100.js", "limit of 100 breakpoints", func(size int) string {
			files := monorepo.Files{"app/many.js": repeatNumbered("import '../many/%d';\n", 101) + "export default () => null;"}
			for i := range 101 {
				files[fmt.Sprintf("many/%d.js", i+1)] = "exports.never = () => {\n  return 1;\n};\n"
			}
			monorepo.Add(f.T, f.demoDir, files)
			f.MustRun(f.demoDir, "bundle", "--platform=android") // waits until Metro has detected the new files
			f.MustRun(f.demoDir, "reload")
			defer getOutput("debug", "clear")
			return f.runRepeatedly(size, func(i int) []string { return []string{"debug", "break", fmt.Sprintf("many/%d.js:2", i)} })
		}},
	}
}

func buildNestedObjectCode(depth int) string {
	return fmt.Sprintf("Array(%d).fill().reduce((inner) => ({inner}), 'core')", depth)
}

// getOutputAfter calls run, waits until the resulting events are stored, and returns the output of command for those
// events.
func (f *limitFixture) getOutputAfter(run func(), command ...string) string {
	since := strconv.Itoa(f.getCursor(f.demoDir))
	run()
	f.WaitForAttached(f.demoDir, 1)
	f.phone.Eval(fmt.Sprintf("console.log('done since %s')", since))
	f.waitForLastEvent(f.demoDir, "done since "+since)
	return f.getOutput(f.demoDir, append(command, "--since", since)...)
}

// sendMockedRequests calls fetch with arguments count times against a mock, and returns the ID of the first request.
func (f *limitFixture) sendMockedRequests(count int, arguments string) string {
	defer f.getOutput(f.demoDir, "net", "unmock")
	f.MustRun(f.demoDir, "net", "mock", "/fixture", "--body=mocked")
	f.MustRun(f.demoDir, "net", "bodies", "/fixture")
	urlPrefix := fmt.Sprintf("http://127.0.0.1:%d/fixture/status/200?%d-", f.GetStatus(f.demoDir).Port, f.getCursor(f.demoDir))
	const fetchLoop = "for (let i = 0; i < %d; i++) { const url = %q + i + '-'; await (await fetch(%s)).text() }"
	f.MustRun(f.demoDir, "eval", "--timeout=5m", "await (async () => {"+fmt.Sprintf(fetchLoop, count, urlPrefix, arguments)+"})()")
	type netResult struct{ Requests []struct{ ID int } }
	var requestList netResult
	f.WaitUntil("the first request has finished", func() (any, bool) {
		requestList = harness.RunJSON[netResult](f.Env, f.demoDir, "net", "--status=200", "--url", urlPrefix+"0-")
		return requestList, len(requestList.Requests) > 0
	})
	return strconv.Itoa(requestList.Requests[0].ID)
}

func (f *limitFixture) getAppLimits() []limitCase {
	newEvalCase := func(code string, command ...string) func(int) string {
		return func(size int) string {
			return f.getOutputAfter(func() { f.phone.Eval(fmt.Sprintf(code, size)) }, command...)
		}
	}
	newRequestCase := func(arguments string) func(int) string {
		return func(size int) string {
			return f.getOutput(f.demoDir, "net", "show", f.sendMockedRequests(1, fmt.Sprintf(arguments, size)))
		}
	}
	return []limitCase{
		{"a logged object", 63 * kb, 10 * mb, "xxx", "more characters", newEvalCase("console.log({text: 'x'.repeat(%d)})", "logs")},
		{"a logged object's nesting depth", 15, 1_000_000, "core", "too deep", func(size int) string {
			return f.getOutputAfter(func() { f.phone.Eval("console.log(" + buildNestedObjectCode(size) + ")") }, "logs")
		}},
		{"a stored event", 85_000, mb, "日日日", "more bytes", newEvalCase("console.log('日'.repeat(%d))", "logs")},
		{"a request's body", 31 * kb, 50 * mb, "x x x", "rest of the body was not kept", newRequestCase("url, {method: 'POST', body: 'x '.repeat(%d / 2)}")},
		{"a request's URL", 15 * kb, 10 * mb, "xxx", "x…\n", newRequestCase("url + 'x'.repeat(%d)")},
		{"secrets", 1900, 6000, "(replay)", "SECRET_UNKNOWN", func(size int) string {
			return f.getOutput(f.demoDir, "net", "replay", f.sendMockedRequests(size, fmt.Sprintf("url, {headers: {authorization: 'Bearer %d-' + i + 'x'.repeat(3000)}}", size)))
		}},
		{"messages while no supervisor is running", 1900, 20_000, "no supervisor was watching", "were lost", func(size int) string {
			return f.getOutputAfter(func() {
				f.MustRun(f.demoDir, "shutdown", "--keep")
				f.phone.Eval(fmt.Sprintf("for (let i = 0; i < %d; i++) console.log('away ' + i + ' ' + 'x'.repeat(1000))", size))
			}, "logs", "--level=warn")
		}},
		{"grouped errors", 9900, 50_000, "9900", "not counted", func(size int) string {
			phone, since := f.StartPhone(f.fakeMetroPort), strconv.Itoa(f.getCursor(f.fakeProjectDir)) // this app has no LogBox, which would be slow
			defer f.WaitForAttached(f.fakeProjectDir, 0)
			defer phone.Kill()
			f.WaitForAttached(f.fakeProjectDir, 1)
			phone.Eval(fmt.Sprintf("for (let i = 1; i <= %d; i++) console.error('failure ' + i)", size))
			f.waitForLastEvent(f.fakeProjectDir, fmt.Sprint("failure ", size))
			return f.getOutput(f.fakeProjectDir, "errors", "--since", since)
		}},
		{"fibers", 195_000, 2_000_000, "Filler", "too many fibers", func(size int) string {
			const addFibersScript = `{
				const hook = __REACT_DEVTOOLS_GLOBAL_HOOK__, [top] = [...hook.renderers.keys()].flatMap((id) => [...hook.getFiberRoots(id)]);
				const first = top.current.child;
				function Filler() {}
				first.sibling = null;
				for (let i = 0; i < %d; i++) first.sibling = {tag: 0, type: Filler, memoizedProps: {}, return: top.current, sibling: first.sibling};
			}; 0`
			defer f.phone.Eval(fmt.Sprintf(addFibersScript, 0))
			f.phone.Eval(fmt.Sprintf(addFibersScript, size))
			return f.getOutput(f.demoDir, "tree", "Filler", "--full")
		}},
	}
}
