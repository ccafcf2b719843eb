//go:build tools

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"rnws/devices"
	"rnws/internal/cdp"
	"rnws/lifecycle/metro"
	"rnws/observe/jsruntime"
	"rnws/observe/screen"
	"rnws/test/harness"
)

const dialogFlow = `appId: web
---
- tapOn: Remove
- assertVisible: Remove the order\?
- tapOn: Cancel
- assertVisible: .*answer=false
- tapOn: Rename
- eraseText
- inputText: flow
- tapOn: OK
- assertVisible: .*answer=flow
`

// checkoutPage is a page on another origin. It logs from the page and from a worker, and displays whether rnws has
// injected its script.
const checkoutPage = `<h1>Checkout</h1><input placeholder="Card"><a href="http://localhost:%d/front">Return</a><script>
console.log("foreign", "secret");
new Worker(URL.createObjectURL(new Blob(['console.log("foreign", "secret"); postMessage(0)']))).onmessage = () =>
	document.body.append("instrumented=" + ("__rnws" in window));
</script>`

func (f fixture) checkDialogs(t *testing.T) {
	f = f.forTest(t)
	since := time.Now().Format(time.RFC3339Nano)
	assertContains(t, f.mustRun("tap", "Remove"), "dialog #browser-confirm", `"Remove the order?"`, `button "OK"`)
	assertContains(t, f.MustFail(devices.ErrDialogOpen, f.dir, "eval", "1").Message, "Remove the order?")
	assertContains(t, f.mustRun("status"), "confirm dialog")
	result := f.Run(f.dir, "assert", "--gone", "phone")
	if result.ExitCode != 1 {
		t.Errorf("assert --gone phone: expected exit status 1, because the dialog only covers the field; got %v", result)
	}
	f.mustRun("observe")
	assertContains(t, f.StartAgent(f.dir).MustCall("act", harness.Args{"action": "tap", "target": "OK"}), "answer=true")
	f.WaitForLog(f.dir, "paused (dialog)")
	report := f.Run(f.dir, "diagnose", "--since", since).Stdout
	if !strings.Contains(report, "findings") || strings.Contains(report, "Remove") {
		t.Errorf("expected no finding about the press that opened the dialog:\n%s", report)
	}

	flowPath := filepath.Join(t.TempDir(), "dialogs.yaml")
	f.WriteFile(flowPath, dialogFlow)
	f.mustRun("flow", "run", flowPath)

	f.MustFail(devices.ErrDialogOpen, f.dir, "eval", "alert('from eval')")
	f.mustRun("reload")
	f.mustRun("assert", "--text", "answer=none")
}

func (f fixture) checkOtherOrigin(t *testing.T, metroPort int) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, checkoutPage, metroPort)
	}))
	defer server.Close()
	f.mustRun("eval", "void (onAct = () => location.assign("+cdp.FormatLiteral(server.URL+"/pay")+"))")
	f.mustRun("tap", "Act")
	f.mustRun("wait", "--text", "instrumented=false")
	assertContains(t, f.mustRun("screen"), "background", server.URL+"/pay")
	f.MustFail(devices.ErrLeftApp, f.dir, "eval", "1")
	assertContains(t, f.mustRun("type", "--target", "Card", "4242"), "[4 characters]", server.URL)
	f.mustRun("tap", "Return")
	f.mustRun("wait", "phone", "--timeout", "60s")
	assertContains(t, f.mustRun("eval", "location.hostname"), "localhost")
	events := f.GetLogs(f.dir, "--grep", "foreign secret")
	if len(events) > 0 {
		t.Errorf("expected no console event from the other origin, got %v", events)
	}
}

func (f fixture) checkMaskedFields(t *testing.T) {
	f = f.forTest(t)
	assertContains(t, f.mustRun("type", "--target", "phone", "51234"), "formatted", "phone=51234")
	assertContains(t, f.mustRun("type", "--target", "code-0", "4815"), "following fields", "code=4815")
	message := f.MustFail(screen.ErrMismatch, f.dir, "type", "--target", "broken-0", "7777").Message
	if strings.Contains(message, "777") {
		t.Errorf("the error message contains the typed text 777: %s", message)
	}
}

// dialPage opens a second CDP session to the page of env's only browser.
func dialPage(t *testing.T, env *harness.Env) *websocket.Conn {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(string(env.Home), "projects", "*", "browser.json")) // the pattern is valid
	if len(paths) != 1 {
		t.Fatalf("expected one browser, got %v", paths)
	}
	var record struct{ Page string }
	content, _ := os.ReadFile(paths[0]) // if a read fails, Dial reports it
	_ = json.Unmarshal(content, &record)
	portFile, _ := os.ReadFile(filepath.Join(filepath.Dir(paths[0]), "chromium", "DevToolsActivePort"))
	port, _, _ := strings.Cut(string(portFile), "\n")
	socket, _, err := websocket.Dial(t.Context(), "ws://127.0.0.1:"+port+"/devtools/page/"+record.Page, nil)
	if err != nil {
		t.Fatal(err)
	}
	return socket
}

// checkExternalPause pauses the app at a debugger statement through socket, a CDP session that does not belong to
// rnws.
func (f fixture) checkExternalPause(t *testing.T, socket *websocket.Conn) {
	socket.SetReadLimit(metro.MaxMessageBytes)
	devTools := cdp.Open(socket, func(string, json.RawMessage) {})
	defer devTools.Close()
	sendRequest := func(method string) {
		if err := devTools.Call(t.Context(), method, nil, nil); err != nil {
			t.Fatal(err)
		}
	}
	sendRequest("Debugger.enable")
	// The promise stays pending for longer than a heartbeat, through which rnws detects a debugger on Hermes.
	f.mustRun("eval", "globalThis.onAct = function () { debugger }, new Promise((resolve) => setTimeout(resolve, 500))")
	assertContains(t, f.mustRun("tap", "Act"), "now paused")
	for _, args := range [][]string{{"screen"}, {"eval", "1"}, {"tap", "Act"}, {"wait", "phone"}} {
		assertContains(t, f.MustFail(jsruntime.ErrPaused, f.dir, args...).Message, "another debugger")
	}
	assertContains(t, f.mustRun("status"), "paused in another debugger")
	sendRequest("Debugger.resume")
	f.mustRun("assert", "phone")
}

func checkTypingOnIOS(t *testing.T, env *harness.Env, dir string) {
	f := fixture{env, dir}
	f.mustRun("route", "navigate", "/labs/visual")
	f.mustRun("key", "dismiss")
	output := f.mustRun("type", "--target", "name", "ada")
	if strings.Contains(output, "React") {
		t.Errorf("expected \"ada\" to be typed with key events, but it was set through React:\n%s", output)
	}
	assertContains(t, f.mustRun("type", "Ada"), "set through the React input")
	f.mustRun("key", "dismiss")
	if f.findElement(t, "name").IsFocused {
		t.Error("field #name is still focused after key dismiss")
	}
}
