package e2e

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"rnws/internal/apierror"
	"rnws/internal/cdp"
	"rnws/observe/debugger"
	"rnws/observe/jsruntime"
	"rnws/test/harness"
)

func TestErrorsAndDebuggerOnPhone(t *testing.T) {
	t.Parallel()
	env, dir, phone := startApp(t, harness.DemoExpo, "--debugging", "--single-debugger")
	t.Run("a breakpoint survives a reconnect", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		f := fixture{env, dir}
		f.resetDebuggerOnCleanup()
		f.openErrorLab()
		f.mustRun("debug", "break", f.findErrorLabLine("const sum"), "--log", "'still', 'set'")
		phone.SendCommand("redial", nil)
		env.WaitForLog(dir, "lost the connection")
		env.WaitForAttached(dir, 1)
		status := f.mustRun("debug", "status")
		if strings.Contains(status, "pending") {
			t.Errorf("expected the breakpoint to be set again, got:\n%s", status)
		}
		phone.Tap("error-add")
		env.WaitForLog(dir, "still set", "--source", "console")
		f.mustRun("debug", "clear")
	})
	checkHermesPositions(t, env, dir, phone)
	checkErrorsAndDebugger(t, env, dir)
}

const errorLabFile = "app/labs/errors.tsx"

// findLine returns the location, as file:line, of the first occurrence of text in file's current content.
func (f fixture) findLine(file, text string) string {
	content, _ := os.ReadFile(filepath.Join(f.dir, file))
	precedingText, _, _ := strings.Cut(string(content), text)
	return file + ":" + strconv.Itoa(strings.Count(precedingText, "\n")+1)
}

func (f fixture) findErrorLabLine(text string) string { return f.findLine(errorLabFile, text) }

// evalInTimer runs code after `rnws eval` has returned, so that code can pause or throw.
func (f fixture) evalInTimer(code string) { f.mustRun("eval", "setTimeout(() => { "+code+" }, 50)") }

// resetDebuggerOnCleanup removes all breakpoints and resumes the app when the test ends.
func (f fixture) resetDebuggerOnCleanup() {
	f.T.Cleanup(func() {
		f.mustRun("debug", "clear")
		f.Run(f.dir, "debug", "resume") // fails unless the app is paused
	})
}

// callOnPress calls a button's onPress handler from a timer, because `rnws tap` would wait for the paused app.
func (f fixture) callOnPress(testID string) {
	findPropsScript := `(function find(f){for(;f;f=f.sibling){var p=f.memoizedProps;if(p&&p.onPress&&p.testID===` + cdp.FormatLiteral(testID) + `)return p;if(p=find(f.child))return p}})`
	rootFiberScript := `(globalThis.document?Object.entries(document.getElementById('root')).find(e=>e[0].startsWith('__reactContainer'))[1].stateNode` +
		`:[...__REACT_DEVTOOLS_GLOBAL_HOOK__.getFiberRoots(1)][0]).current`
	f.WaitForOutput("true", f.dir, "eval", "(p=>!!p&&!!setTimeout(p.onPress,50))("+findPropsScript+"("+rootFiberScript+"))")
}

func (f fixture) openErrorLab() { f.mustRun("route", "navigate", "/labs/errors") }

func (f fixture) waitForError(message string) string {
	f.T.Helper()
	return f.WaitForOutput(message, f.dir, "errors", "--grep", message, "-n", "1")
}

func (f fixture) waitForPause() string { return f.mustRun("debug", "status", "--wait", "30s") }

func (f fixture) waitUntilRunning() {
	f.WaitUntil("the debugger status is running", func() (any, bool) {
		status := f.mustRun("debug", "status")
		return status, strings.HasPrefix(status, "running")
	})
	f.mustRun("eval", "1")
}

func checkErrorsAndDebugger(t *testing.T, env *harness.Env, dir string) {
	f := fixture{env, dir}
	throwLocation := f.findErrorLabLine("grinder is jammed")

	t.Run("each type of error has a source location", func(t *testing.T) {
		env := env.ForTest(t)
		f := f.forTest(t)
		f.openErrorLab()
		for _, button := range []string{"throw", "reject", "log", "render"} {
			f.callOnPress("error-" + button)
		}
		assertContains(t, f.waitForError("grinder"), "uncaught: Error: The grinder is jammed", "grindBeans "+throwLocation, "|   throw new Error(")
		assertContains(t, f.waitForError("declined"), "rejection: TypeError", f.findErrorLabLine("was declined"))
		assertContains(t, f.waitForError("oat milk"), "logged: Out of oat milk", f.findErrorLabLine("oat milk"))
		assertContains(t, f.waitForError("no paper"), "render", f.findErrorLabLine("no paper"), "in ErrorLab "+errorLabFile)
		f.callOnPress("error-throw")
		env.WaitUntilContains("uncaught ×2", func() string { return f.waitForError("grinder") })
		assertContains(t, f.mustRun("logs", "--summary", "--grep", "grinder"), "2× ")
		assertContains(t, env.StartAgent(dir).MustCall("logs", harness.Args{"action": "errors"}), throwLocation)
	})

	t.Run("a breakpoint pauses, and steps follow source lines", func(t *testing.T) {
		env := env.ForTest(t)
		f := f.forTest(t)
		f.resetDebuggerOnCleanup()
		f.openErrorLab()
		assertContains(t, f.mustRun("debug", "break", f.findErrorLabLine("\n  const sum")), "has no statement", "breakpoint "+f.findErrorLabLine("const sum"))
		f.callOnPress("error-add")
		assertContains(t, f.waitForPause(), "paused: breakpoint", "addUp "+f.findErrorLabLine("const sum"), `order = {"prices":[0,3,4],"tip":2}`)
		env.MustFail(jsruntime.ErrPaused, dir, "eval", "1")
		assertContains(t, f.mustRun("debug", "eval", "order.self = order"), "[Circular]")
		env.MustFail(jsruntime.ErrEvalThrew, dir, "debug", "eval", "nothing")
		assertContains(t, f.mustRun("debug", "step"), "paused: step", f.findErrorLabLine("return sum"), "sum = 7")
		assertContains(t, f.mustRun("debug", "step", "out"), "#0 onPress "+f.findErrorLabLine(`"error-add"`))
		f.mustRun("debug", "resume")
		env.MustFail(debugger.ErrNotPaused, dir, "debug", "step")
		env.MustFail(apierror.InvalidInput, dir, "debug", "break", "nowhere.ts:1")
	})

	t.Run("breakpoints and stacks survive an edit and a reload", func(t *testing.T) {
		env := env.ForTest(t)
		f := f.forTest(t)
		f.restoreSourceOnCleanup(errorLabFile)
		f.resetDebuggerOnCleanup()
		f.openErrorLab()
		f.callOnPress("error-throw")
		f.waitForError("grinder")
		f.mustRun("debug", "break", f.findErrorLabLine("const sum"))
		env.ReplaceInFile(filepath.Join(dir, errorLabFile), "function grindBeans", "console.log('edited', 'the lab');\nconst unused = [\n  1,\n];\nfunction grindBeans")
		env.WaitForLog(dir, "edited the lab")
		for _, shouldReload := range []bool{false, true} {
			if shouldReload {
				f.mustRun("reload")
				f.openErrorLab()
			}
			assertContains(t, f.mustRun("debug", "status"), "breakpoint "+f.findErrorLabLine("const sum"))
			f.callOnPress("error-add")
			assertContains(t, f.waitForPause(), "addUp "+f.findErrorLabLine("const sum"))
			f.mustRun("debug", "resume")
		}
		assertContains(t, f.waitForError("grinder"), "grindBeans "+throwLocation)
	})

	t.Run("logpoints, conditions and exceptions", func(t *testing.T) {
		env := env.ForTest(t)
		f := f.forTest(t)
		f.resetDebuggerOnCleanup()
		f.openErrorLab()
		f.mustRun("debug", "break", f.findErrorLabLine("const sum"))
		f.mustRun("debug", "break", f.findErrorLabLine("return sum"), "--log", "'tip 😀', order.tip")
		breakpointList := f.mustRun("debug", "break", f.findErrorLabLine("\n  const sum"), "--condition", "order.tip > 5") // resolves to the existing breakpoint
		assertContains(t, breakpointList, f.findErrorLabLine("const sum")+" if order.tip > 5", f.findErrorLabLine("return sum")+" logs")
		assertEqual(t, strings.Count(breakpointList, "\nbreakpoint "), 2)
		f.callOnPress("error-add")
		env.WaitForLog(dir, "tip 😀 2", "--source", "console")
		f.mustRun("debug", "clear")
		f.mustRun("debug", "exceptions", "all")
		f.callOnPress("error-throw")
		assertContains(t, f.waitForPause(), "paused: exception: Error: The grinder is jammed", f.findErrorLabLine("grinder is jammed"))
		f.mustRun("debug", "exceptions", "none")
		f.mustRun("debug", "resume")
	})

	t.Run("an idle app pauses when it next runs", func(t *testing.T) {
		f := f.forTest(t)
		f.resetDebuggerOnCleanup()
		f.mustRun("eval", "globalThis.ticks = setInterval(__r.unpackModuleId, 200, 1)")
		f.mustRun("debug", "pause")
		assertContains(t, f.waitForPause(), "paused: pause")
		f.mustRun("debug", "resume")
		f.mustRun("eval", "clearInterval(ticks)")
	})

	t.Run("DevTools shares the connection", func(t *testing.T) {
		env := env.ForTest(t)
		f := f.forTest(t)
		frontendURL, _ := url.Parse(harness.RunJSON[debugger.DevToolsResult](env, dir, "devtools").URL)
		dial := func(address, origin string) (*websocket.Conn, error) {
			socket, _, err := websocket.Dial(t.Context(), "ws://"+address, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}})
			return socket, err
		}
		address := frontendURL.Query().Get("ws")
		_, missingTokenErr := dial(address[:len(address)-1], "http://"+frontendURL.Host)
		_, foreignOriginErr := dial(address, "http://example.com")
		socket, err := dial(address, "http://"+frontendURL.Host)
		if missingTokenErr == nil || foreignOriginErr == nil || err != nil {
			t.Fatalf("expected two errors and a success; got %v without the token, %v from a foreign origin, and %v as DevTools", missingTokenErr, foreignOriginErr, err)
		}
		socket.SetReadLimit(-1)
		consoleEvents := make(chan struct{}, 9)
		devTools := cdp.Open(socket, func(method string, params json.RawMessage) {
			if method == "Runtime.consoleAPICalled" && strings.Contains(string(params), "for both") {
				consoleEvents <- struct{}{}
			}
		})
		defer devTools.Close()
		_ = devTools.Call(t.Context(), "ReactNativeApplication.enable", nil, nil) // DevTools sends this first; a browser rejects it
		if err := devTools.Call(t.Context(), "Runtime.enable", nil, nil); err != nil {
			t.Fatal(err)
		}
		f.mustRun("reload")
		f.mustRun("eval", "console.log('for', 'for both')")
		assertLoggedOnce(t, env, dir, "for for both")
		env.WaitUntil("DevTools has received exactly 1 console message", func() (any, bool) { return len(consoleEvents), len(consoleEvents) == 1 })
	})

	t.Run("the app resumes when the client or the supervisor exits", func(t *testing.T) {
		env := env.ForTest(t)
		f := f.forTest(t)
		f.resetDebuggerOnCleanup()
		f.openErrorLab()
		f.mustRun("debug", "break", f.findErrorLabLine("const sum"))
		f.callOnPress("error-add")
		agent := env.StartAgent(dir)
		assertContains(t, agent.MustCall("debug", harness.Args{"action": "status", "wait": "30s"}), "paused")
		_ = agent.Session.Close()
		env.WaitForLog(dir, "resumed the app")
		f.waitUntilRunning()

		f.callOnPress("error-add")
		assertContains(t, f.waitForPause(), "paused")
		env.KillProcess(env.GetSupervisorPID())
		env.WaitUntilContains("42", func() string { return env.Run(dir, "eval", "6*7").Stdout })
	})

	t.Run("an error keeps its code frame after Metro stops", func(t *testing.T) {
		f := f.forTest(t)
		f.openErrorLab()
		f.callOnPress("error-reject")
		f.waitForError("declined")
		f.mustRun("down")
		assertContains(t, f.mustRun("errors", "--grep", "declined"), "chargeCard", "|   throw new TypeError(")
	})
}
