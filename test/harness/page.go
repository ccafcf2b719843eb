package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"rnws/devices"
	"rnws/devices/web"
	"rnws/internal/cdp"
	"rnws/supervisor/commands"
	"rnws/workspace"
)

// Page is the dashboard, opened in a separate Chromium. An uncaught error or a content security policy violation fails
// the test that opened it.
type Page struct {
	URL  string
	Conn *cdp.Conn

	env *Env
}

// OpenDashboard opens the dashboard in a laptop-sized viewport.
func (env *Env) OpenDashboard() *Page {
	env.T.Helper()
	p := &Page{env: env, URL: RunJSON[commands.OpenResult](env, string(env.Home), "open").Dashboard}
	dashboardURL, err := url.Parse(p.URL)
	env.RequireNoError(err)
	port, _ := strconv.Atoi(dashboardURL.Port())
	home, err := os.MkdirTemp("", "rnws-")
	env.RequireNoError(err)
	ctx := context.Background()
	driver := web.New(workspace.Home(home))
	project := workspace.Project{Name: "page", Root: home}
	id := driver.GetProjectDevice(project).ID
	env.T.Cleanup(func() { env.RequireNoError(errors.Join(driver.StopApp(ctx, id, devices.App{}), os.RemoveAll(home))) })
	env.RequireNoError(driver.LaunchApp(ctx, id, devices.LaunchRequest{Project: project, Port: port, Environ: os.Environ(), Journal: func(devices.Change) error { return nil }}))

	pageSocket, err := driver.GetPageSocketURL(ctx, id)
	env.RequireNoError(err)
	socket, _, err := websocket.Dial(ctx, pageSocket, nil)
	env.RequireNoError(err)
	socket.SetReadLimit(64 << 20)
	p.Conn = cdp.Open(socket, func(method string, params json.RawMessage) {
		if method == "Runtime.exceptionThrown" || method == "Log.entryAdded" && strings.Contains(string(params), `"source":"security"`) {
			env.T.Errorf("the dashboard reported an exception or a security violation: %s", params)
		}
	})
	env.T.Cleanup(p.Conn.Close)
	p.Send("Runtime.enable", nil)
	p.Send("Log.enable", nil)
	p.Resize(1440, 860)
	p.Load()
	return p
}

// ForTest returns a handle of the same page whose methods report failures to the subtest t.
func (p *Page) ForTest(t testing.TB) *Page {
	return &Page{URL: p.URL, Conn: p.Conn, env: p.env.ForTest(t)}
}

// Load loads p.URL as a new document, and waits until its event stream is connected.
func (p *Page) Load() {
	p.env.T.Helper()
	p.Eval("window.isPreviousDocument = true")
	p.Send("Page.navigate", cdp.Params{"url": p.URL})
	p.env.WaitUntilContains("undefined", func() string { return p.Eval("typeof isPreviousDocument") })
	p.WaitForText("#connection", "events live")
}

// Send sends a CDP request that must succeed.
func (p *Page) Send(method string, params cdp.Params) {
	p.env.T.Helper()
	p.env.RequireNoError(p.Conn.Call(context.Background(), method, params, nil))
}

// Resize sets the viewport size in CSS pixels.
func (p *Page) Resize(width, height int) {
	p.env.T.Helper()
	p.Send("Emulation.setDeviceMetricsOverride", cdp.Params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// Eval returns the value of expression as JSON, or "" while no document is loaded.
func (p *Page) Eval(expression string) string {
	var evaluation cdp.Evaluation
	params := cdp.Params{"expression": expression, "returnByValue": true, "awaitPromise": true}
	if p.Conn.Call(context.Background(), "Runtime.evaluate", params, &evaluation) != nil {
		return ""
	}
	return string(evaluation.Result.Value)
}

// GetText returns the text of the visible elements that match selector, one line per element.
func (p *Page) GetText(selector string) (text string) {
	_ = json.Unmarshal([]byte(p.Eval(buildVisibleElementsQuery(selector)+".map((e) => e.textContent).join('\\n')")), &text) // text stays empty while no document is loaded
	return text
}

// WaitForText waits until a visible element that matches selector contains text.
func (p *Page) WaitForText(selector, text string) {
	p.env.T.Helper()
	p.env.WaitUntil(fmt.Sprintf("an element matching %q contains %q", selector, text), func() (any, bool) {
		if p.Eval(buildElementWithTextQuery(selector, text)+" !== undefined") == "true" {
			return nil, true
		}
		return fmt.Sprintf("%.3000s", p.GetText(selector)), false
	})
}

// Click waits like WaitForText, and clicks the last matching element.
func (p *Page) Click(selector, text string) {
	p.env.T.Helper()
	p.WaitForText(selector, text)
	p.Eval(buildElementWithTextQuery(selector, text) + ".click()")
}

// Fill sets the value of the input or select element that matches selector.
func (p *Page) Fill(selector, value string) {
	p.env.T.Helper()
	p.WaitForText(selector, "")
	p.Eval("Object.assign(" + buildElementWithTextQuery(selector, "") + ", {value: " + cdp.FormatLiteral(value) + "}).dispatchEvent(new Event('input', {bubbles: true}))")
}

// SaveScreenshot writes name.png to the directory in RNWS_TEST_SCREENSHOTS, if that variable is set.
func (p *Page) SaveScreenshot(name string) {
	p.env.T.Helper()
	dir := os.Getenv("RNWS_TEST_SCREENSHOTS")
	if dir != "" {
		var screenshot struct{ Data []byte }
		p.env.RequireNoError(p.Conn.Call(context.Background(), "Page.captureScreenshot", nil, &screenshot))
		p.env.RequireNoError(os.WriteFile(filepath.Join(dir, name+".png"), screenshot.Data, 0o600))
	}
}

func buildVisibleElementsQuery(selector string) string {
	return "[...document.querySelectorAll(" + cdp.FormatLiteral(selector) + ")].filter((e) => e.checkVisibility())"
}

func buildElementWithTextQuery(selector, text string) string {
	return buildVisibleElementsQuery(selector) + ".findLast((e) => e.textContent.includes(" + cdp.FormatLiteral(text) + "))"
}
