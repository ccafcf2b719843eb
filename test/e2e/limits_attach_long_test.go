//go:build long && tools && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"rnws/internal/cdp"
	"rnws/test/harness"
)

// fakeRuntime is an inspector device that runs no JavaScript, so it can send any amount of data at any stage of an
// attach.
type fakeRuntime struct {
	// Optional hooks that run before the responses to Runtime.enable and to the script's installation.
	onRuntimeEnable, onInstall func(*fakeRuntime)
	// clockOffset is added to each entry's timestamp, so that the entries stay in a query range that ends at the
	// current time.
	clockOffset time.Duration

	fixture            *limitFixture
	socket             *websocket.Conn
	sessionID          any
	runID, bindingName string
	sentEntryCount     atomic.Int64
	isScriptInstalled  bool
}

// attachAndGetLogs connects fake to the fake project, and returns the attach's warnings and its last console event.
func (f *limitFixture) attachAndGetLogs(fake *fakeRuntime) string {
	return f.withFakeRuntime(fake, func(since string) string {
		return f.getOutput(f.fakeProjectDir, "logs", "--since", since, "--level=warn") + f.getOutput(f.fakeProjectDir, "logs", "--source=console", "--limit=1")
	})
}

func (f *limitFixture) withFakeRuntime(fake *fakeRuntime, readOutput func(since string) string) string {
	since := strconv.Itoa(f.getCursor(f.fakeProjectDir))
	fake.fixture = f
	fake.runID = "load-" + since
	var err error
	fake.socket, _, err = websocket.Dial(f.T.Context(), fmt.Sprintf("ws://127.0.0.1:%d/inspector/device?name=%s-engine&app=a&device=%[2]s", f.fakeMetroPort, fake.runID), nil)
	f.RequireNoError(err)
	fake.socket.SetReadLimit(-1)
	done := make(chan struct{})
	go func() {
		defer close(done)
		fake.serve()
	}()
	defer f.WaitForAttached(f.fakeProjectDir, 0)
	defer func() { <-done }()
	defer fake.socket.CloseNow() //nolint:errcheck // //nolint:errcheck // all messages have been sent
	f.WaitForAttached(f.fakeProjectDir, 1)
	return readOutput(since)
}

func (fake *fakeRuntime) writeProxyEvent(event string, payload any) {
	_ = wsjson.Write(fake.fixture.T.Context(), fake.socket, cdp.Params{"event": event, "payload": payload}) // serve returns when the socket fails
}

func (fake *fakeRuntime) sendCDPMessage(message cdp.Params) {
	fake.writeProxyEvent("wrappedEvent", cdp.Params{"pageId": "1", "sessionId": fake.sessionID, "wrappedEvent": cdp.FormatLiteral(message)})
}

func (fake *fakeRuntime) serve() {
	for {
		var message struct {
			Event   string
			Payload struct {
				SessionID    any
				WrappedEvent string
			}
		}
		if wsjson.Read(fake.fixture.T.Context(), fake.socket, &message) != nil {
			return
		}
		var request struct {
			ID     int
			Method string
			Params struct{ Name, Expression string }
		}
		if message.Event == "getPages" {
			capabilities := cdp.Params{"nativePageReloads": true, "supportsMultipleDebuggers": true}
			fake.writeProxyEvent("getPages", []cdp.Params{{"id": "1", "title": "a (engine)", "app": "a", "description": "React Native Bridgeless [C++ connection]", "capabilities": capabilities}})
		} else if json.Unmarshal([]byte(message.Payload.WrappedEvent), &request) == nil {
			fake.sessionID = message.Payload.SessionID
			value := cdp.FormatLiteral(fake.handleRequest(request.Method, request.Params.Name, request.Params.Expression))
			fake.sendCDPMessage(cdp.Params{"id": request.ID, "result": cdp.Params{"result": cdp.Params{"type": "string", "value": value}}})
		}
	}
}

func (fake *fakeRuntime) handleRequest(method, name, expression string) cdp.Params {
	isInstallation := strings.Contains(expression, "describeInstallation")
	switch {
	case method == "Runtime.addBinding":
		fake.bindingName = name
	case method == "Runtime.enable" && fake.onRuntimeEnable != nil:
		fake.onRuntimeEnable(fake)
	case isInstallation && fake.onInstall != nil && !fake.isScriptInstalled:
		fake.onInstall(fake)
		fallthrough
	case isInstallation:
		fake.isScriptInstalled = true
	}
	if !fake.isScriptInstalled {
		return cdp.Params{"bare": true}
	}
	return cdp.Params{"load": fake.runID, "installedAt": time.Now().UnixMilli(), "sent": fake.sentEntryCount.Load(), "now": time.Now().UnixMilli(), "value": cdp.Params{}}
}

// sendConsoleMessages sends count Runtime.consoleAPICalled events, as Hermes does for its backlog.
func (fake *fakeRuntime) sendConsoleMessages(count int) {
	for i := range count {
		fake.sendConsoleMessage("log", fmt.Sprint("early ", i+1))
	}
}

func (fake *fakeRuntime) sendConsoleMessage(method, text string) {
	params := cdp.Params{"type": method, "timestamp": time.Now().Add(-time.Minute).UnixMilli(), "args": []cdp.Params{{"type": "string", "value": text}}}
	fake.sendCDPMessage(cdp.Params{"method": "Runtime.consoleAPICalled", "params": params})
}

// sendBatch sends count identical entries in the injected script's batch format.
func (fake *fakeRuntime) sendBatch(count int, fields string) {
	entry := fmt.Sprintf(`[%d,"info",%s]`, time.Now().Add(fake.clockOffset).UnixMilli(), fields)
	payload := fmt.Sprintf(`{"load":%q,"first":%d,"entries":[%s]}`, fake.runID, fake.sentEntryCount.Load()+1, strings.Repeat(entry+",", count-1)+entry)
	fake.sendCDPMessage(cdp.Params{"method": "Runtime.bindingCalled", "params": cdp.Params{"name": fake.bindingName, "payload": payload}})
	fake.sentEntryCount.Add(int64(count))
}

// sendFullBatches sends count batches of 64 KB. The entries are short, which maximizes the supervisor's memory use.
func (fake *fakeRuntime) sendFullBatches(count int) {
	for i := range count {
		fake.sendBatch(64*kb/len(`[1800000000000,"info","batch 100000"],`), fmt.Sprintf(`"batch %06d"`, i+1))
	}
}

// evalAndGetOutput runs code in a new app without React Native, and returns the output of command for the resulting
// events.
func (f *limitFixture) evalAndGetOutput(code string, command ...string) string {
	return f.evalInNewApp(code, func(since string) string { return f.getOutput(f.fakeProjectDir, append(command, "--since", since)...) })
}

func (f *limitFixture) evalInNewApp(code string, readOutput func(since string) string) string {
	phone := f.StartPhone(f.fakeMetroPort)
	since := strconv.Itoa(f.getCursor(f.fakeProjectDir))
	defer f.WaitForAttached(f.fakeProjectDir, 0)
	defer phone.Kill()
	f.WaitForAttached(f.fakeProjectDir, 1)
	phone.Eval(code + "; console.log('done since " + since + "')")
	f.waitForLastEvent(f.fakeProjectDir, "done since "+since)
	return readOutput(since)
}

// countOrderedFloodLines logs count lines in one task, and returns "M of count", where M lines were stored in order.
func (f *limitFixture) countOrderedFloodLines(count int) string {
	return f.evalInNewApp(fmt.Sprintf("for (let i = 1; i <= %d; i++) console.log('flood ' + i)", count), func(since string) string {
		type logPage struct {
			Events []harness.Event
			Next   int
			More   bool
		}
		orderedCount := 0
		for page := (logPage{More: true}); page.More; since = strconv.Itoa(page.Next) {
			page = harness.RunJSON[logPage](f.Env, f.fakeProjectDir, "logs", "--limit=50000", "--grep=flood", "--since", since)
			for _, event := range page.Events {
				if event.Text == fmt.Sprint("flood ", orderedCount+1) {
					orderedCount++
				}
			}
		}
		return fmt.Sprintf("%d of %d", orderedCount, count)
	})
}

func (f *limitFixture) getAttachLimits() []limitCase {
	mappings := strings.Repeat(",CAAC", 1000)
	text := buildFiller(45 * kb)
	return []limitCase{
		{"the count of messages before the attach", 200_000, 201_000, "early 200000", "1000 console messages were lost", func(size int) string {
			return f.attachAndGetLogs(&fakeRuntime{onRuntimeEnable: func(fake *fakeRuntime) { fake.sendConsoleMessages(size) }})
		}},
		{"messages during the attach", 510, 1500, "batch 000510", "console messages were lost", func(size int) string {
			return f.attachAndGetLogs(&fakeRuntime{onInstall: func(fake *fakeRuntime) { fake.sendFullBatches(size) }})
		}},
		{"the rate of events", 5000, 500_000, "5000 of 5000", "500000 of 500000", f.countOrderedFloodLines},
		{"an error's frames", 49, 2000, "49 frames", "50 frames", func(size int) string {
			const code = `var error = new Error('deep'); error.stack = 'Error: deep' + '\n    at level (a.js:1:1)'.repeat(%d); console.error(error)`
			output := f.evalAndGetOutput(fmt.Sprintf(code, size), "errors", "--json")
			return fmt.Sprint(len(regexp.MustCompile(`"function": ?"level"`).FindAllString(output, -1)), " frames in ", output)
		}},
		{"a source map in sections", 512*mb - kb, 600 * mb, "mapped.js:1", "512 MB", func(size int) string {
			const section = `{"offset":{"line":%d,"column":0},"map":{"sources":["/mapped.js"],"mappings":"AAAA%s","sourcesContent":["%s"]}},`
			return f.symbolicateWithLargeMap(`{"version":3,"sections":[`, `{"map":{}}]}`, size, func(i int) string { return fmt.Sprintf(section, i, mappings, text) })
		}},
		{"a source map's mappings", 127 * mb, 400 * mb, "mapped.js:1", "128 MB", func(size int) string {
			prefix := `{"version":3,"sources":["/mapped.js"],"mappings":"` + strings.Repeat("AAAA"+mappings+";", size/len("AAAA;"+mappings)) + `","sourcesContent":[`
			return f.symbolicateWithLargeMap(prefix, `""]}`, 512*mb, func(int) string { return `"` + text + `",` })
		}},
	}
}

// symbolicateWithLargeMap writes a source map of size bytes, logs an error, and returns the output of `rnws errors`.
func (f *limitFixture) symbolicateWithLargeMap(prefix, suffix string, size int, getChunk func(i int) string) string {
	file := f.fakeProjectDir + "/index.map"
	f.writeChunkedFile(file, prefix, suffix, size, getChunk)
	defer f.writePaddedFile(file, "", " ", "", 0)
	const code = `var error = new Error('far'); error.stack = 'Error: far\n    at f (http://127.0.0.1:%d/index.bundle?platform=android:9:1)'; console.error(error)`
	return f.evalInNewApp(fmt.Sprintf(code, f.fakeMetroPort), func(since string) (output string) {
		// Each call waits 10 s for the source map, and parsing it times out after 2 minutes.
		for range 13 {
			output = f.getOutput(f.fakeProjectDir, "errors", "--full", "--since", since)
			if !strings.Contains(output, "still reading") {
				break
			}
		}
		return output
	})
}
