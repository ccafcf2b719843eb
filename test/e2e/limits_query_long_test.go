//go:build long && tools && linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"rnws/internal/cdp"
	"rnws/test/harness"
	"rnws/test/monorepo"
)

// writeSourceMap writes a source map that maps the first line of the fake project's bundle to own.js, and returns the
// bundle's URL.
func (f *limitFixture) writeSourceMap() string {
	sourceMap := fmt.Sprintf(`{"version":3,"sources":["%s/own.js"],"mappings":"AAAA"}`, f.fakeProjectDir)
	monorepo.Add(f.T, f.fakeProjectDir, monorepo.Files{"own.js": "work();\n", "index.map": sourceMap})
	return fmt.Sprintf("http://127.0.0.1:%d/index.bundle?platform=android", f.fakeMetroPort)
}

// sendLongTask sends a long task that was scheduled from stack.
func (fake *fakeRuntime) sendLongTask(milliseconds int, stack string) {
	task := cdp.Params{"milliseconds": milliseconds, "via": "setTimeout", "streak": 9, "load": fake.runID, "origin": cdp.Params{"stack": "Error" + stack}}
	fake.sendBatch(1, `"JavaScript ran","task",`+cdp.FormatLiteral(task))
}

// sendRequests sends count finished requests with bodies of size bytes.
func (fake *fakeRuntime) sendRequests(count, size int) {
	const request = `"","request",{"key":"%s.%d","via":"xhr","method":"POST","url":"http://127.0.0.1/a","state":"done","status":500,"request":{"body":"%[2]d%s"}}`
	body := strings.Repeat(" word", size/5)
	for i := range count {
		fake.sendBatch(1, fmt.Sprintf(request, fake.runID, i+1, body))
	}
}

// sendAndGetOutput calls send, waits until its events are stored, and returns the output of command. SINCE in command
// is replaced by the cursor from before the attach.
func (f *limitFixture) sendAndGetOutput(fake *fakeRuntime, send func(), command string) string {
	return f.withFakeRuntime(fake, func(since string) string {
		send()
		fake.sendBatch(1, `"done since `+since+`"`)
		f.waitForLastEvent(f.fakeProjectDir, "done since "+since)
		return f.getOutput(f.fakeProjectDir, strings.Fields(strings.ReplaceAll(command, "SINCE", since))...)
	})
}

// replayWithRedirects replays a request to a server that redirects it count times.
func (f *limitFixture) replayWithRedirects(count int) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		redirectCount, _ := strconv.Atoi(r.URL.Query().Get("done"))
		if redirectCount < count {
			http.Redirect(w, r, fmt.Sprint("/fixture?done=", redirectCount+1), http.StatusFound)
		}
	}))
	defer server.Close()
	return f.getOutput(f.demoDir, "net", "replay", f.sendMockedRequests(1, fmt.Sprintf("'%s/fixture?' + url", server.URL)))
}

func (f *limitFixture) getQueryLimits() []limitCase {
	return []limitCase{
		{"the errors that wait to be mapped", 500, 9000, "own.js:1", "500 other stacks were waiting", func(count int) string {
			bundleURL := f.writeSourceMap()
			return f.withFakeRuntime(&fakeRuntime{onRuntimeEnable: func(fake *fakeRuntime) {
				for i := range count {
					fake.sendConsoleMessage("error", fmt.Sprintf("Error: many\n    at f (%s:1:%d)", bundleURL, i+1))
				}
			}}, func(since string) string { return f.getOutput(f.fakeProjectDir, "errors", "--since", since) })
		}},
		{"the long tasks that wait to be mapped", 500, 9000, "own.js:1", "source location was not resolved", func(count int) string {
			bundleURL := f.writeSourceMap()
			since := f.withFakeRuntime(&fakeRuntime{onInstall: func(fake *fakeRuntime) {
				for i := range count {
					fake.sendLongTask(10_000+max(i, count-1-i), fmt.Sprintf("\n    at f (%s:1:%d)", bundleURL, i+1))
				}
			}}, func(since string) string {
				f.MustRun(f.fakeProjectDir, "diagnose", "--since", since) // waits for the source map
				return since
			})
			// The last task is as long as the first, so diagnose reports it once it is mapped.
			return f.WaitUntilContains("own.js:1", func() string { return f.getOutput(f.fakeProjectDir, "diagnose", "--since", since) })
		}},
		{"the source maps of one call", 200, 2000, "own.js:1", "more than 200 scripts", func(count int) string {
			fake := &fakeRuntime{}
			bundleURL := f.writeSourceMap()
			stack := repeatNumbered("\n    at library ("+bundleURL+"&copy=%d:9:1)", count-1) + "\n    at f (" + bundleURL + ":1:1)"
			return f.sendAndGetOutput(fake, func() { fake.sendLongTask(900, stack) }, "diagnose --since SINCE")
		}},
		{"the requests that diagnose reads", 10_000, 11_000, "10000", "more requests than", func(count int) string {
			fake := &fakeRuntime{}
			return f.sendAndGetOutput(fake, func() { fake.sendRequests(count, 10*kb) }, "diagnose --since SINCE")
		}},
		{"a span among marks, which have no limit", 100, 11_000, "the first of 100", "the first of 11000", func(count int) string {
			agent := f.StartAgent(f.demoDir)
			spanName := fmt.Sprint("the first of ", count)
			f.MustRun(f.demoDir, "timeline", "mark", spanName)
			for range count {
				agent.Call("profile", harness.Args{"action": "mark", "span": "a later one"})
			}
			return f.MustRun(f.demoDir, "timeline", "--span", spanName)
		}},
		{"a replay's redirects", 20, 1000, "done=20", "more than 20 redirects", f.replayWithRedirects},
		{"objects from before the attach", 4000, 20_000, "inside", "more than 4000 objects", func(count int) string {
			logs := f.evalBeforeAttach(fmt.Sprintf("for (var i = 0; i < 1000; i++) toDebugger(...Array.from({length: %d}, () => ({inside: i})))", count/1000))
			return logs[max(0, len(logs)-500):]
		}},
		{"the requests that perf reads", 10_000, 30_000, "10000 responses", "only the latest are counted", func(count int) string {
			fake := &fakeRuntime{clockOffset: 5 * time.Minute}
			return f.sendAndGetOutput(fake, func() { fake.sendRequests(count, 0) }, "perf")
		}},
		{"the long tasks that perf reads", 10_000, 100_000, "10000 tasks", "tasks; there were more", func(count int) string {
			fake := &fakeRuntime{clockOffset: 5 * time.Minute}
			return f.sendAndGetOutput(fake, func() { fake.sendBatch(count, `"JavaScript ran","task",{"milliseconds":60}`) }, "perf")
		}},
	}
}
