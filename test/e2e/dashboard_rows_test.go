//go:build tools

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"rnws/devices"
	"rnws/internal/cdp"
	"rnws/observe/network"
	"rnws/observe/screen"
	"rnws/observe/timeline"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/workspace"
	"rnws/workspace/store"
)

const (
	filterInputSelector = ".timeline input[type=search]"
	storedItemCount     = 70 // the successful requests after the failed ones
)

// rowsFixture is a page that shows a project with a fake Metro, a service and the events of storeRowEvents.
type rowsFixture struct {
	*harness.Page
	env *harness.Env
	t   *testing.T
	dir string
}

func TestDashboardRows(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	env.Environ = append(env.Environ, "RNWS_DASHBOARD="+strconv.Itoa(fakemetro.ReservePortRange()))
	app := fakemetro.New(t, fakemetro.Options{})
	app.Write("api.js", []byte(apiProgram+`console.log("orders API is listening"); console.error("Error: no database");`))
	app.Write(".rnws/config.json", []byte(apiConfig))
	storeRowEvents(env, app.Root)
	env.RunUp(app.Root)
	page := env.OpenDashboard()
	page.Resize(1280, 800)

	runSubtest := func(name string, check func(rowsFixture)) {
		t.Run(name, func(t *testing.T) {
			f := rowsFixture{Page: page.ForTest(t), env: env.ForTest(t), t: t, dir: app.Root}
			f.URL = f.env.MustRun(f.dir, "open")
			f.Load()
			f.Eval("location.hash = '#/" + workspace.ShortHash(f.dir) + "'")
			f.WaitForText(".row", "")
			check(f)
		})
	}
	runSubtest("the Errors filter includes failed requests and checks", rowsFixture.checkErrorsFilter)
	runSubtest("the text filter searches what a row shows", rowsFixture.checkTextFilter)
	runSubtest("each request has one row", rowsFixture.checkRequestRows)
	runSubtest("each input has one row", rowsFixture.checkInputRows)
	runSubtest("service output has rows", rowsFixture.checkServiceRows)
	runSubtest("an open row stops the list and offers the latest", rowsFixture.checkJumpToLatest)
	runSubtest("the Network tab pages through all requests", rowsFixture.checkNetworkPages)
	runSubtest("Back restores the focused filter", rowsFixture.checkBackInFilter)
	runSubtest("Back and reload work after a restart", rowsFixture.checkBackAfterRestart)
}

// storeRowEvents writes requests, inputs and checks to the store of the project in dir, which must not be open.
func storeRowEvents(env *harness.Env, dir string) {
	env.RequireNoError(os.MkdirAll(env.Home.ProjectDir(dir), 0o700))
	db, err := store.Open(filepath.Join(env.Home.ProjectDir(dir), "project.db"), store.Project)
	env.RequireNoError(err)
	defer db.Close()
	log, err := timeline.Open(db, workspace.Retention{})
	env.RequireNoError(err)
	defer log.Close()

	device := devices.Device{ID: "emulator-5554", Name: "Pixel 7", Platform: devices.Android}
	const requestDuration = 120 * time.Millisecond
	requestTime := time.Now().Add(-time.Minute)
	appendEvent := func(kind timeline.Kind, level timeline.Level, text string, data any) {
		event := timeline.Event{Labels: timeline.Labels{Source: timeline.Console, Kind: kind, Level: level}, Text: text}
		if kind == timeline.Request {
			requestTime = requestTime.Add(requestDuration)
			event.Stream, event.Time = timeline.Network, requestTime
		}
		event.Data, err = json.Marshal(data)
		env.RequireNoError(err)
		log.Append(event.WithDevice(device))
	}
	appendCall := func(record timeline.CallRecord) {
		record.Session, record.Milliseconds = "agent", 60_000
		log.Append(record.ToEvent().WithDevice(device))
	}
	appendRequest := func(path string, level timeline.Level, end network.Exchange) {
		start := network.Exchange{Key: "run." + path, Method: "GET", URL: "https://api.shop.test/" + path, State: network.Pending}
		appendEvent(timeline.Request, timeline.Debug, start.FormatLine(), start)
		if end.State != "" {
			end.Key, end.Method, end.URL, end.Milliseconds = start.Key, start.Method, start.URL, float64(requestDuration.Milliseconds())
			appendEvent(timeline.Request, level, end.FormatLine(), end)
		}
	}
	appendPress := func(testID string) {
		appendEvent(timeline.Interaction, timeline.Info, "press #"+testID, map[string]string{"gesture": "press", "testID": testID})
	}
	// appendTap stores the action of a tap, after the events that onDispatch stores.
	appendTap := func(testID string, onDispatch func(testID string)) {
		page, err := log.Read(env.T.Context(), timeline.Query{Calls: true, Limit: 1})
		env.RequireNoError(err)
		onDispatch(testID)
		action := screen.Action{Kind: "tap", Session: "agent", AfterSeq: page.NextSeq, Element: &screen.ElementDescriptor{TestID: testID}}
		appendEvent(screen.ActionEvent, timeline.Info, "tap #"+testID, action)
	}

	appendRequest("orders", timeline.Warn, network.Exchange{State: network.Done, Status: 500})
	appendRequest("offline", timeline.Warn, network.Exchange{State: network.Failed, Error: "Network request failed"})
	appendRequest("interrupted", timeline.Debug, network.Exchange{})
	for index := range storedItemCount {
		appendRequest(fmt.Sprint("items/", index), timeline.Info, network.Exchange{State: network.Done, Status: 200})
	}
	appendPress("manual")
	appendTap("pay", appendPress)
	appendEvent(timeline.Outcome, timeline.Info, "the handler of #pay resolved within 3 ms", nil)
	appendCall(timeline.CallRecord{Operation: "tap", Result: "tapped #pay"})
	appendTap("late", func(string) {})
	appendPress("late")
	appendCall(timeline.CallRecord{Operation: "tap", Result: "tapped #late"})
	appendTap("step", appendPress)
	appendCall(timeline.CallRecord{Operation: "flow suite", Result: "1 of 2 flows passed", HasFailedCheck: true})
	appendCall(timeline.CallRecord{Operation: "assert", Result: "#receipt is not visible", HasFailedCheck: true})
	appendCall(timeline.CallRecord{Operation: "assert", Result: "#cart is visible"})
	appendCall(timeline.CallRecord{Operation: "wait", Error: "TIMEOUT", Result: "TIMEOUT: #total did not appear"})
	appendEvent(timeline.Line, timeline.Warn, strings.Repeat("a long warning ", 50)+"about the Crème brûlée", nil)
}

// waitForRows waits until the elements that match selector correspond to expectedParts, in order, each containing its part.
func waitForRows(env *harness.Env, page *harness.Page, selector string, expectedParts ...string) {
	env.T.Helper()
	env.WaitUntil(fmt.Sprintf("the elements matching %q are %q", selector, expectedParts), func() (any, bool) {
		var texts []string
		err := json.Unmarshal([]byte(page.Eval("[...document.querySelectorAll("+cdp.FormatLiteral(selector)+")].map((e) => e.textContent)")), &texts)
		return texts, err == nil && slices.EqualFunc(texts, expectedParts, strings.Contains)
	})
}

func (f rowsFixture) waitForRows(selector string, expectedParts ...string) {
	f.t.Helper()
	waitForRows(f.env, f.Page, selector, expectedParts...)
}

func (f rowsFixture) checkErrorsFilter() {
	f.env.WaitForLog(f.dir, "no database")
	f.Click(".timeline label", "Errors")
	f.waitForRows(".row", "/orders 500", "/offline failed", "1 of 2 flows passed", "#receipt is not visible", "TIMEOUT: #total", "no database")
	f.waitForRows(".row .pill", "500", "failed", "failed", "failed")
	f.SaveScreenshot("rows-errors")
}

func (f rowsFixture) checkTextFilter() {
	f.Fill(".timeline select", "interaction")
	f.Fill(filterInputSelector, "TAPPED")
	f.waitForRows(".row", "tapped #pay", "tapped #late")
	f.Fill(".timeline select", "testing")
	f.Fill(filterInputSelector, "ok") // the stored text of each assert contains it, and no row does
	f.WaitForText(".rows .notice", "No events")
	f.Fill(filterInputSelector, "assert failed")
	f.waitForRows(".row", "#receipt is not visible")
	f.Fill(".timeline select", "")
	f.Fill(filterInputSelector, "interrupted unfinished")
	f.waitForRows(".row", "/interrupted unfinished")
	f.Fill(filterInputSelector, "console")
	f.waitForRows(".row[data-family=console] .family mark", "console")
	f.Fill(filterInputSelector, "CRÈME")
	f.waitForRows(".row mark", "Crème") // it follows more text than a row has
	f.SaveScreenshot("rows-filter")
}

func (f rowsFixture) checkRequestRows() {
	expectedRows := []string{"/orders 500", "/offline failed", "/interrupted unfinished"}
	for index := range storedItemCount {
		expectedRows = append(expectedRows, fmt.Sprintf("/items/%d 200", index))
	}
	f.env.WaitUntilContains("/orders 500", func() string {
		f.Eval("document.querySelector('.rows').scrollTop = 0")
		return f.GetText(".row")
	})
	f.waitForRows(".row[data-family=network]", expectedRows...)
	f.Fill(".timeline select", "network")
	f.waitForRows(".row", expectedRows...)
}

func (f rowsFixture) checkInputRows() {
	f.Fill(".timeline select", "interaction")
	f.waitForRows(".row", "press #manual", "tapped #pay", "tapped #late", "tap #step")
}

func (f rowsFixture) checkServiceRows() {
	f.Fill(filterInputSelector, "[api]")
	f.WaitForText(".row[data-family=service]", "[api] orders API is listening")
	f.Fill(filterInputSelector, "")
	f.Fill(".timeline select", "service")
	f.waitForRows(".row", "[api]", "[api]")
}

func (f rowsFixture) checkJumpToLatest() {
	port := f.env.GetStatus(f.dir).Port
	fakemetro.Print(f.t, port, "stdout", "the opened line\n")
	f.Click(".row summary", "the opened line")
	f.WaitForText(".detail pre", "the opened line")
	f.waitForRows(".latest:not([hidden])")
	fakemetro.Print(f.t, port, "stdout", "a later line\n")
	f.WaitForText(".latest", "Jump to latest")
	f.SaveScreenshot("rows-jump")
	f.Click(".latest", "Jump to latest")
	f.waitForRows(".row[open]")
	fakemetro.Print(f.t, port, "stdout", "the latest line\n")
	f.WaitForText(".row:last-child", "the latest line")
	assertEqual(f.t, f.Eval("document.querySelector('.row:last-child').getBoundingClientRect().bottom <= document.querySelector('.rows').getBoundingClientRect().bottom + 1"), "true")
	f.waitForRows(".latest:not([hidden])")
}

func (f rowsFixture) checkNetworkPages() {
	var expectedRows []string
	for index := storedItemCount - 1; index >= 0; index-- {
		expectedRows = append(expectedRows, fmt.Sprint("GET /items/", index))
	}
	expectedRows = append(expectedRows, "api.shop.test the app reloaded", "api.shop.test Network request failed", "api.shop.test Internal Server Error")
	const pageSize = 50
	f.Click(".state a", "Network")
	f.waitForRows(".request", expectedRows[:pageSize]...)
	f.Click(".pager button", "Older")
	f.waitForRows(".request", expectedRows[pageSize:]...)
	assertEqual(f.t, f.Eval(`[...document.querySelectorAll('.request')].every((e) => /^\d\d:\d\d:\d\d$/.test(e.querySelector('time').textContent))`), "true")
	f.waitForRows(".pager :disabled", "Older")
	f.Eval("document.querySelector('.tab').scrollTop = 1e6")
	f.SaveScreenshot("rows-network")
	f.Click(".pager button", "Newer")
	f.waitForRows(".request", expectedRows[:pageSize]...)
}

// waitForFilter waits until the filter's input has text, and the rows correspond to expectedParts.
func (f rowsFixture) waitForFilter(text string, expectedParts ...string) {
	f.t.Helper()
	f.waitForRows(".row", expectedParts...)
	assertEqual(f.t, f.Eval("document.querySelector('"+filterInputSelector+"').value"), strconv.Quote(text))
}

func (f rowsFixture) checkBackInFilter() {
	f.Fill(filterInputSelector, "#manual")
	f.Click(".state a", "Tree")
	f.Eval("document.querySelector('" + filterInputSelector + "').focus()")
	f.Fill(filterInputSelector, "#receipt")
	f.waitForFilter("#receipt", "#receipt is not visible")
	f.Eval("history.back()")
	f.waitForFilter("#manual", "press #manual")
}

func (f rowsFixture) checkBackAfterRestart() {
	f.Fill(filterInputSelector, "#manual")
	f.Click(".state a", "Tree")
	expiredURL := f.URL
	f.env.MustRun(f.dir, "shutdown", "--keep")
	f.URL = f.env.MustRun(f.dir, "open")
	waitForCurrentURL := func() { f.env.WaitUntilContains(f.URL, func() string { return f.Eval("location.href") }) }
	waitForCurrentURL()
	f.Eval("history.back()")
	f.WaitForText(".state a[aria-current]", "Route")
	waitForCurrentURL()

	loadURL := func(url string) {
		f.Eval("window.isPreviousDocument = true")
		f.Send("Page.navigate", cdp.Params{"url": url})
		f.env.WaitUntilContains("undefined", func() string { return f.Eval("typeof isPreviousDocument") })
	}
	expiredURL += "#/" + workspace.ShortHash(f.dir) + "?tab=tree&text=%23manual"
	loadURL(expiredURL) // as Back does for a history entry of an earlier document
	f.waitForFilter("#manual", "press #manual")
	f.WaitForText(".state a[aria-current]", "Tree")
	waitForCurrentURL()
	assertEqual(f.t, f.Eval("localStorage.length"), "0") // another program's tab on the same port could read it

	loadURL(strings.Replace(expiredURL, "127.0.0.1", "localhost", 1)) // an origin without a stored token
	f.WaitForText("main .notice", "rnws open")
	f.SaveScreenshot("rows-expired")
}

// checkRowsOfRunningApp requires the demo app in dir on a bound Chromium, and on a phone called Pixel 7 that the
// session reviewer has bound.
func checkRowsOfRunningApp(t *testing.T, env *harness.Env, page *harness.Page, dir string) {
	page.Resize(1280, 800)
	t.Cleanup(func() { page.Resize(1440, 860) })
	openProjectPage(page)
	env.MustRun(dir, "route", "navigate", "/login")
	page.WaitForText(".row", "/login")
	page.Eval("document.querySelectorAll('.row').forEach((row) => row.classList.add('earlier-row'))")
	env.MustRun(dir, "tap", "email")
	env.MustRun(dir, "key", "enter")
	waitForRows(env, page, ".row[data-family=interaction]:not(.earlier-row)", "tapped", "enter")
	env.MustRun(dir, "route", "navigate", "/labs/errors", "--session", "reviewer")
	env.MustRun(dir, "tap", "error-add", "--session", "reviewer")
	waitForRows(env, page, ".row[data-family=interaction]:not(.earlier-row)", "tapped", "enter", "tapped")

	app := newNetworkFixture(t, env, dir)
	app.eval("void byFetch('/held')")
	const requestSelector = ".row[data-family=network]:not(.earlier-row)"
	waitForRows(env, page, requestSelector, "/held pending")
	close(app.backend.unblockRequests)
	waitForRows(env, page, requestSelector, "/held 200")

	env.MustRun(dir, "route", "navigate", "/labs/errors")
	t.Cleanup(func() { env.MustRun(dir, "reload") }) // removes the error overlay
	env.Run(dir, "tap", "error-throw")
	page.Click(".row[data-family=console] summary", "The grinder is jammed")
	page.WaitForText(".detail h3", "app/labs/errors.tsx:9:")
	assertContains(t, page.GetText(".detail"), "at grindBeans app/labs/errors.tsx:9:", ">  9 |   throw new Error('The grinder is jammed');")
	assertEqual(t, strings.Contains(page.GetText(".row[open]"), ".bundle"), false)
	page.Click(".state a", "Network")
	page.WaitForText(".request", "/held")
	page.SaveScreenshot("rows-app")

	app.eval(`for (let i = 0; i < 11; i++) globalThis.lastSocket = await connect('/message?socket=' + i);
		await echo(lastSocket, ...Array(21).fill('x'))`)
	page.Click(".socket", "21 sent, 21 received")
	page.Click(".earlier", "Show earlier frames")
	waitForRows(env, page, ".frame", slices.Repeat([]string{" B"}, 42)...)
	page.Click(".earlier", "Show earlier sockets")
	page.WaitForText(".socket", "socket=0")

	page.Fill(filterInputSelector, "grinder")
	page.Click(".state a", "Store")
	page.Fill(".tab input", "redux.cart")
	page.WaitForText(".summary a[href*='path=redux.cart']", "Pixel 7")
	page.Click(".summary a", "Pixel 7")
	page.WaitForText(".mirror h2", "Pixel 7")
	assertEqual(t, page.Eval("[...document.querySelectorAll('.timeline [name=text], .tab input')].map((input) => input.value)"), `["grinder","redux.cart"]`)
}
