//go:build long && tools && linux

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/test/monorepo"
)

// sendMCPLine sends line and then a ping to a new MCP server, and returns both responses.
func (f *limitFixture) sendMCPLine(line string) (responses string) {
	server := f.NewCommand(f.demoDir, "mcp")
	stdin, _ := server.StdinPipe() // both calls fail only if the stream is already set
	stdout, _ := server.StdoutPipe()
	f.RequireNoError(server.Start())
	_, err := io.WriteString(stdin, line+"\n"+`{"jsonrpc":"2.0","method":"ping","id":2}`+"\n")
	for reader := bufio.NewReader(stdout); err == nil && strings.Count(responses, "\n") < 2; responses += line {
		line, err = reader.ReadString('\n')
	}
	f.RequireNoError(errors.Join(err, stdin.Close(), server.Wait()))
	if !strings.Contains(responses, `"id":2,"result"`) {
		f.T.Errorf("expected a response to the ping with id 2, got %.500s", responses)
	}
	return responses
}

// readCrowdedScreen returns the output of `rnws screen` for a screen with count controls.
func (f *limitFixture) readCrowdedScreen(count int) string {
	const routeSource = `import { View } from 'react-native';
		const control = (_, i) => <View key={i} testID={'control-' + i} accessible role="button" aria-label={'Control ' + i} style={{height: 40}} />;
		export default () => <View>{Array.from({length: globalThis.controls}, control)}</View>;`
	monorepo.Add(f.T, f.demoDir, monorepo.Files{"app/crowded.js": routeSource})
	f.MustRun(f.demoDir, "bundle", "--platform=android") // waits until Metro has detected the new route
	f.MustRun(f.demoDir, "reload")
	defer f.getOutput(f.demoDir, "reload")
	f.phone.Eval(fmt.Sprint("globalThis.controls = ", count))
	f.getOutput(f.demoDir, "route", "navigate", "/crowded") // the navigation may time out
	f.phone.Eval("0")
	return f.getOutput(f.demoDir, "screen")
}

func (f *limitFixture) getInputLimits() []limitCase {
	getOutput := func(args ...string) string { return f.getOutput(f.demoDir, args...) }
	runFlowStep := func(step string, args ...string) string {
		return getOutput(append([]string{"flow", "run", f.writePaddedFile(f.newTempPath("a.yaml"), "appId: a\n---\n- "+step, "\n", "", 1)}, args...)...)
	}
	return []limitCase{
		{"an MCP server after a long line", 16*mb - kb, 200 * mb, "one JSON value", "at most 16 MB", func(size int) string { return f.sendMCPLine(buildFiller(size)) }},
		{"an MCP batch", 1000, 8*mb - kb, "not a valid JSON-RPC", "at most 1000 messages", func(size int) string {
			return f.sendMCPLine("[" + strings.Repeat("0,", size-1) + "0]")
		}},
		{"an MCP batch of calls", 1000, 300_000, `"id":1001000,"result"`, "at most 1000 messages", func(size int) string {
			return f.sendMCPLine("[" + strings.TrimSuffix(repeatNumbered(`{"jsonrpc":"2.0","method":"ping","id":1%06d},`, size), ",") + "]")
		}},
		{"a path into a store", 1000, 100_000, "redux", "limit is 1000", func(size int) string { return getOutput("state", "redux."+buildFiller(size-len("redux."))) }},
		{"an MCP reply of maxBytes", 499_000, 900_000, buildFiller(499_000), "maxBytes", func(size int) string {
			return f.callTool("evaluate", harness.Args{"expression": fmt.Sprintf("'x'.repeat(%d)", size), "maxBytes": 500_000})
		}},
		{"app.json's commas", 49_900, 2*mb - kb, "proved", "50000 commas", func(size int) string {
			defer f.RunGit(f.demoDir, "checkout", ".")
			f.writePaddedFile(filepath.Join(f.demoDir, "app.json"), `{"expo":{"name":"a","slug":"a","extra":[`, "0,", "0]}}", 2*size)
			return getOutput("app", "restart")
		}},
		{"a file that init edits", mb, hugeSize, "updated", "at most 1 MB", func(size int) string {
			root := fakemetro.New(f.T, fakemetro.Options{}).Root
			monorepo.Commit(f.T, root)
			file := f.writePaddedFile(filepath.Join(root, "AGENTS.md"), "", "A\n", "", size)
			f.RequireNoError(os.Truncate(file, int64(size)))
			return f.getOutput(root, "init", "codex")
		}},
		{"a route's parameters", mb - kb, 7 * mb, "/login", "limit is 1 MB", func(size int) string {
			defer getOutput("route", "navigate", "/")
			return f.callTool("app_change", harness.Args{"action": "navigate", "to": "/login", "params": `{"a":"` + buildFiller(size) + `"}`})
		}},
		{"a mock's body", mb, 7 * mb, "added", "limit of 1 MB", func(size int) string {
			defer getOutput("net", "unmock")
			return f.callTool("network_control", harness.Args{"action": "mock", "url": "/large", "body": buildFiller(size)})
		}},
		{"a secret's length", 16*kb - 10, 20 * kb, "(replay)", "REQUEST_INCOMPLETE", func(size int) string {
			requestID := f.sendMockedRequests(1, fmt.Sprintf("url, {headers: {authorization: 'Bearer 1' + 'x'.repeat(%d)}}", size))
			details := getOutput("net", "show", requestID)
			if !strings.Contains(details, "[redacted") || strings.Contains(details, "xxx") {
				f.T.Errorf("net show: expected a redacted authorization header, got %.500s", details)
			}
			return getOutput("net", "replay", requestID)
		}},
		{"a file with a breakpoint", 16 * mb, hugeSize, "expected a line from", "16 MB", func(size int) string {
			return getOutput("debug", "break", f.writePaddedFile(f.newTempPath("a.js"), "", "\n", "", size)+":99999999")
		}},
		{"a span's name", 100, 100_000, "began a span", "100 bytes", func(size int) string { return getOutput("timeline", "mark", buildFiller(size)) }},
		{"the events of a timeline", 99_000, 300_000, "events, 0 artifacts", "more events than fit", func(size int) string {
			return f.evalAndGetOutput(fmt.Sprintf("for (let i = 0; i < %d; i++) console.log('line ' + i)", size), "timeline", "--export")
		}},
		{"the groups of a summary", 19_000, 100_000, "more groups", "are not counted", func(size int) string {
			const code = "for (let i = 0; i < %d; i++) console.log('kind ' + String(i).replace(/./g, (digit) => 'ghjkmnpqrs'[digit]))"
			return f.evalAndGetOutput(fmt.Sprintf(code, size), "logs", "--summary")
		}},
		{"the events that flow save reads", 19_900, 100_000, "long.yaml", "too many events", func(size int) string {
			f.attachAndGetLogs(&fakeRuntime{onInstall: func(fake *fakeRuntime) {
				fake.sendBatch(size, `"key back","interaction",{"gesture":"key","key":"back"}`)
			}})
			return f.getOutput(f.fakeProjectDir, "flow", "save", "long", "--replace")
		}},
		{"the long tasks that diagnose reads", 9900, 100_000, "900 ms", "more long tasks than", func(size int) string {
			since := strconv.Itoa(f.getCursor(f.fakeProjectDir))
			const task = `"JavaScript ran","task",{"milliseconds":900,"via":"setTimeout","streak":9}`
			f.attachAndGetLogs(&fakeRuntime{onInstall: func(fake *fakeRuntime) { fake.sendBatch(size, task) }})
			return f.getOutput(f.fakeProjectDir, "diagnose", "--since", since)
		}},
		{"the controls on a screen", 10_000, 40_000, "control-1", "too many elements", f.readCrowdedScreen},
		{"a flow's parameter", 100_000, 120_000, "passed", "100000 bytes", func(size int) string { return runFlowStep("evalScript: ${A.length}", "-e", "A="+buildFiller(size)) }},
		{"a flow's JavaScript: its result", 99_999, 10 * mb, "passed", "100000 bytes", func(size int) string {
			return runFlowStep(fmt.Sprintf("evalScript: ${'x'.repeat(%d)}", size))
		}},
		{"a flow's JavaScript: its memory", 100, 2000, "passed", "128 MiB", func(size int) string {
			return runFlowStep(fmt.Sprintf("evalScript: ${Array(%d).fill(0).map(() => new Uint8Array(1 << 20)).length}", size))
		}},
		{"a flow's JavaScript: its calls", 1900, 1_000_000, "passed", "nested too deeply", func(size int) string {
			return runFlowStep(fmt.Sprintf("evalScript: ${(f => f(f, %d))((f, n) => n && 1 + f(f, n - 1))}", size))
		}},
	}
}
