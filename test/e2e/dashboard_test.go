//go:build tools

package e2e

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"rnws/internal/cdp"
	"rnws/observe/flow"
	"rnws/supervisor/project"
	"rnws/test/adbtest"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/workspace"
)

func TestDashboard(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dashboardPort := strconv.Itoa(fakemetro.ReservePortRange())
	env.Environ = append(env.Environ, "RNWS_DASHBOARD=")
	env.WriteFile(env.Home.Path("config.json"), "\ufeff{\r\n // moved\r\n \"dashboard\": {\"port\": "+dashboardPort+"}\r\n}")
	phone := env.StartADB().StartPhone("--name", "Pixel 7", "--installed", expoGoAppID+":expo-go")
	page := env.OpenDashboard()
	page.Resize(1280, 800)
	dir := env.CopyApp(harness.DemoExpo)
	env.AddWorktree(harness.DemoExpo, "fix")
	projectID := workspace.ShortHash(dir)

	page.WaitForText("main", "Nothing is up")
	assertContains(t, page.URL, ":"+dashboardPort+"/")
	assertContains(t, env.MustRun(dir, "up", "--web"), page.URL)
	env.MustRun(dir, "bind", phone.Serial, "--session", "reviewer")

	t.Run("overview", func(t *testing.T) {
		page := page.ForTest(t)
		page.WaitForText(".card", "code is fresh")
		page.WaitForText(".card", "no findings")
		page.WaitForText(".card", "rnws up demo-expo@fix")
		page.WaitForText(".card img", "")
		page.WaitForText(".devices tr", "✓ runtime")
		assertContains(t, page.GetText(".devices tr"), "Pixel 7", "reviewer", "Chromium")
		page.SaveScreenshot("overview")
	})

	t.Run("mirror", func(t *testing.T) {
		env := env.ForTest(t)
		page := page.ForTest(t)
		openProjectPage(page)
		env.MustRun(dir, "route", "navigate", "/labs/network")
		page.WaitForText(".mirror .route", "/labs/network")
		assertEqual(t, page.GetText(".mirror .pill"), "mirror live")
	})

	t.Run("state", func(t *testing.T) {
		env := env.ForTest(t)
		page := page.ForTest(t)
		env.MustRun(dir, "route", "navigate", "/labs/network")
		openProjectPage(page)
		page.Click(".tab button", "Refresh")
		page.WaitForText(".tab pre", "/labs/network")
		page.SaveScreenshot("route")
		page.Click(".state a", "Tree")
		page.WaitForText(".tab", "Not read yet")
		env.MustRun(dir, "tree")
		page.WaitForText(".tab", "As session demo-expo@demo-expo read it")
		page.SaveScreenshot("tree")
		page.Click(".state a", "Store")
		page.Click(".tab button", "Refresh")
		page.WaitForText(".tab pre", "redux")
		page.Fill(".tab input", "useSession")
		page.Click(".tab button", "Refresh")
		page.WaitForText(".tab pre", `"signIns": 0`)
		page.SaveScreenshot("store")
		page.Click(".state a", "Network")
		env.MustRun(dir, "eval", "fetch('/status').then((reply) => reply.status)")
		page.WaitForText(".request", "/status")
		assertContains(t, page.Eval("location.hash"), "tab=network")

		newNetworkFixture(t, env, dir).eval(`
			await byFetch('/graphql', post(operation('Cart'))); await byFetch('/graphql', post(operation('Checkout')));
			await connect('/no-upgrade'); await echo(await connect('/message'), 'hello')`)
		page.WaitForText(".request .bad", "card declined")
		page.Click(".socket", "1 sent, 1 received")
		page.WaitForText(".frame", "5 B")
		page.SaveScreenshot("network")
	})

	t.Run("flows and the suite run from the page", func(t *testing.T) {
		env := env.ForTest(t)
		page := page.ForTest(t)
		env.RestoreOnCleanup(filepath.Join(dir, ".rnws"))
		openProjectPage(page)
		page.Click(".state a", "Flows")
		page.Fill("form[aria-label=login] input[name=PASSWORD]", "from,the-page")
		page.Click("form[aria-label=login] button", "Run")
		page.WaitForText("form[aria-label=login] [role=status] .pill", "passed")
		page.WaitForText(".row[data-family=testing]", "flow run")
		assertEqual(t, len(findFilesContaining(env, "from,the-page")), 0)
		page.WaitForText(".mirror .route", "/account")
		page.Eval("document.querySelector('form[aria-label=login]').scrollIntoView({block: 'nearest'})")
		page.SaveScreenshot("flows")

		env.RequireNoError(os.RemoveAll(filepath.Join(dir, ".rnws", "e2e")))
		env.MustRun(dir, "flow", "lock", "lab-state")
		page.Click(".state a", "Suite")
		page.WaitForText(".tab form", "1 locked flow")
		page.Click(".tab button", "Run the suite")
		page.Click(".tab details summary", "passed")
		page.WaitForText(".tab .outcome", "lab-state")
		page.SaveScreenshot("suite")
	})

	t.Run("a proposed repair is marked and opens by keyboard", func(t *testing.T) {
		env := env.ForTest(t)
		page := page.ForTest(t)
		fixture{env, dir}.restoreSourceOnCleanup("app/labs/visual.tsx")
		openProjectPage(page)
		env.MustRun(dir, "route", "navigate", "/labs/visual")
		env.MustRun(dir, "wait", "open-modal", "--timeout", "60s")
		writeFlow(t, dir, "receipt", "- assertVisible: {id: open-modal}\n")
		env.MustRun(dir, "flow", "run", "receipt")
		env.ReplaceInFile(filepath.Join(dir, "app", "labs", "visual.tsx"), `testID="open-modal"`, `testID="show-receipt"`)
		env.MustRun(dir, "reload")
		env.MustRun(dir, "wait", "show-receipt", "--timeout", "60s")
		runFailingCheck[flow.RunResult](env, dir, "flow", "run", "receipt", "--wait", "1ms")
		page.WaitForText(".row summary", "repair proposed")

		pressKey := func(key string, keyCode int, text string) {
			page.Send("Input.dispatchKeyEvent", cdp.Params{"type": "keyDown", "key": key, "windowsVirtualKeyCode": keyCode, "text": text})
			page.Send("Input.dispatchKeyEvent", cdp.Params{"type": "keyUp", "key": key, "windowsVirtualKeyCode": keyCode})
		}
		env.WaitUntil("the Tab key has focused the event list", func() (any, bool) {
			pressKey("Tab", 9, "")
			return page.Eval("document.activeElement.cloneNode().outerHTML"), page.GetText(".rows:focus") != ""
		})
		env.WaitUntilContains("repair proposed", func() string {
			pressKey("ArrowUp", 38, "")
			return page.GetText("summary:focus")
		})
		pressKey("Enter", 13, "\r")
		page.WaitForText(".detail pre .good", `"show-receipt"`)
		assertEqual(t, page.GetText("summary:focus b.bad"), "flow run")
		page.SaveScreenshot("repair")
		pressKey("Enter", 13, "\r")
		pressKey("Tab", 9, "")
		assertEqual(t, page.GetText(".rows:focus-within"), "")
	})

	t.Run("a broken edit replaces the build line", func(t *testing.T) {
		env := env.ForTest(t)
		page := page.ForTest(t)
		t.Cleanup(func() { env.MustRun(dir, "reload") }) // Expo's error overlay stays after the file is restored
		fixture{env, dir}.restoreSourceOnCleanup("app/_layout.tsx")
		openProjectPage(page)
		env.ReplaceInFile(filepath.Join(dir, "app", "_layout.tsx"), "export default", "export = = default")
		page.WaitForText(".summary .bad", "failed at app/_layout.tsx:")
		page.SaveScreenshot("broken-build")
	})

	t.Run("performance", func(t *testing.T) {
		env := env.ForTest(t)
		page := page.ForTest(t)
		openProjectPage(page)
		env.MustRun(dir, "route", "navigate", "/labs/network")
		env.MustRun(dir, "tap", "503")
		page.Click(".state a", "Performance")
		page.WaitForText(".tab .item", "503")
		page.WaitForText(".charts .item", "heap")
		page.SaveScreenshot("performance")
	})

	t.Run("timeline", func(t *testing.T) {
		env := env.ForTest(t)
		page := page.ForTest(t)
		openProjectPage(page)
		env.MustRun(dir, "route", "navigate", "/labs/network")
		env.MustRun(dir, "screenshot")
		page.Click(".row summary", "screenshot")
		env.WaitUntilContains("true", func() string { return page.Eval("document.querySelector('.detail img')?.naturalWidth > 0") })
		page.SaveScreenshot("timeline")
		page.Click(".row summary", "screenshot")

		env.MustRun(dir, "eval", "console.error('<img src=x id=planted> password=hunter2secret')")
		page.WaitForText(".row[data-family=console]", "<img src=x id=planted>")
		page.Click(".row summary", "eval")
		page.WaitForText(".detail", "Arguments")
		assertEqual(t, page.Eval("!document.getElementById('planted') && !document.body.textContent.includes('hunter2secret')"), "true")

		page.Click(".timeline label", "Errors")
		env.WaitUntil("only error rows are visible", func() (any, bool) {
			otherRows := page.GetText(".row:not(:has(.bad))")
			return otherRows, otherRows == ""
		})
		page.WaitForText(".row", "planted")
		page.Click(".timeline label", "Errors")
		page.Fill(".timeline select", "navigation")
		page.WaitForText(".row", "/labs/network")
		assertEqual(t, page.GetText(".row:not([data-family=navigation])"), "")
		page.Fill(".timeline select", "")
	})

	t.Run("rows of a running app", func(t *testing.T) { checkRowsOfRunningApp(t, env.ForTest(t), page.ForTest(t), dir) })

	t.Run("follows and pages a burst of events while another tab is stalled", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		page := page.ForTest(t)
		openProjectPage(page)
		stalledSocket, _, err := websocket.Dial(t.Context(), buildAPIURL(page.URL, projectID+"/live"), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer stalledSocket.CloseNow() //nolint:errcheck // //nolint:errcheck // the test never reads from this socket
		phone.Eval("for (let i = 1; i <= 20000; i++) console.debug('burst ' + i + ';')")
		page.WaitForText(".row", "burst 20000;")
		env.WaitUntilContains("burst 18500;", func() string {
			page.Eval("document.querySelector('.rows').scrollTop = 0")
			return page.GetText(".row")
		})
		assertEqual(t, page.Eval("document.querySelectorAll('.row').length <= 1200"), "true")
		page.Click(".latest", "Jump to latest")
		page.Fill(".timeline input[type=search]", "burst 77;")
		page.WaitForText(".row", "burst 77;")
		page.Fill(".timeline input[type=search]", "")
	})

	t.Run("supervisor restart, blocked mirror and request guards", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		page := page.ForTest(t)
		openProjectPage(page)
		checkResumeAfterSupervisorCrash(t, env, page, phone)
		checkMirrorIsBlockedAfterRelease(t, env, page, dir)
		checkRequestGuards(t, env, page, dir)
	})
}

// openProjectPage reloads the dashboard, which resets its tabs and filters, and opens the main worktree with the browser's mirror.
func openProjectPage(page *harness.Page) {
	page.Load()
	page.Click(".card", "demo-expo@demo-expo")
	page.WaitForText(".mirror canvas", "") // the phone's mirror, which is drawn from screenshots
	page.Click(".summary a", "Chromium")
	page.WaitForText(".mirror h2", "Chromium")
	page.WaitForText(".mirror canvas", "")
}

func checkResumeAfterSupervisorCrash(t *testing.T, env *harness.Env, page *harness.Page, phone *adbtest.Phone) {
	phone.Eval("console.log('before the crash')")
	page.WaitForText(".row", "before the crash")
	env.KillProcess(env.GetSupervisorPID())
	page.WaitForText("#connection", "reconnecting")
	phone.Eval("console.log('during the outage')")
	env.GetSupervisorPID()
	page.WaitForText(".row", "during the outage")
	page.WaitForText(".mirror .pill", "mirror live")
	assertEqual(t, strings.Count(page.GetText(".row"), "before the crash"), 1)
}

func checkMirrorIsBlockedAfterRelease(t *testing.T, env *harness.Env, page *harness.Page, dir string) {
	page.Send("Emulation.setEmulatedMedia", cdp.Params{"features": []cdp.Params{{"name": "prefers-color-scheme", "value": "dark"}}})
	page.Resize(720, 860)
	env.MustRun(dir, "release")
	env.MustRun(dir, "release", "--session", "reviewer")
	page.WaitForText(".mirror .pill", "mirror blocked")
	assertEqual(t, page.Eval("document.querySelector('canvas').checkVisibility()"), "false")
	assertEqual(t, page.Eval("document.documentElement.scrollWidth <= innerWidth"), "true")
	page.SaveScreenshot("narrow")
}

// checkRequestGuards requires that the supervisor has restarted since page was opened, which invalidates the token in page.URL.
func checkRequestGuards(t *testing.T, env *harness.Env, page *harness.Page, dir string) {
	projectID := workspace.ShortHash(dir)
	expiredURL := page.URL
	page.URL = env.MustRun(dir, "open")
	getStatusCode := func(requestURL, body string, headerPairs ...string) int {
		method := http.MethodGet
		if body != "" {
			method = http.MethodPost
		}
		request, _ := http.NewRequest(method, requestURL, strings.NewReader(body))
		for i := 0; i < len(headerPairs); i += 2 {
			request.Header.Set(headerPairs[i], headerPairs[i+1])
		}
		request.Host = request.Header.Get("Host")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return 0
		}
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body)
		return response.StatusCode
	}
	baseURL, _, _ := strings.Cut(page.URL, "?")
	assertEqual(t, getStatusCode(page.URL, ""), http.StatusOK)
	assertEqual(t, getStatusCode(expiredURL, ""), http.StatusUnauthorized) // the page kept sending this token while no supervisor was listening
	assertContains(t, page.Eval("location.href"), page.URL)
	assertEqual(t, getStatusCode(baseURL, ""), http.StatusUnauthorized)
	assertEqual(t, getStatusCode(baseURL+"api/"+projectID+"/events?token=wrong", ""), http.StatusUnauthorized)
	assertEqual(t, getStatusCode(page.URL, "", "Host", "rebound.example"), http.StatusForbidden)
	assertEqual(t, getStatusCode(page.URL, "", "Origin", "http://127.0.0.1:8081"), http.StatusForbidden)
	assertEqual(t, getStatusCode(page.URL, "", "Sec-Fetch-Site", "same-site"), http.StatusForbidden)

	callURL := buildAPIURL(page.URL, projectID+"/call")
	csrfToken := strings.Trim(page.Eval("import('/page/api.js').then((api) => api.server.csrf)"), `"`)
	assertEqual(t, getStatusCode(callURL, `{"operation":"tree"}`), http.StatusForbidden)
	assertEqual(t, getStatusCode(callURL, `{"operation":"tree"}`, "X-CSRF-Token", csrfToken), http.StatusOK)
	for _, body := range []string{`{"operation":"down"}`, `{"operation":"tree","args":{"depth":1}}`, `{"operation":"flow run","args":{"flow":"login"}}`} {
		assertEqual(t, getStatusCode(callURL, body, "X-CSRF-Token", csrfToken), http.StatusBadRequest)
	}

	artifactDir := project.GetArtifactDir(env.Home.ProjectDir(dir))
	outsidePath := filepath.Join(t.TempDir(), "outside.png")
	env.WriteFile(outsidePath, "image")
	env.RequireNoError(os.MkdirAll(artifactDir, 0o700))
	env.RequireNoError(os.Symlink(outsidePath, filepath.Join(artifactDir, "link.png")))
	relativePath, _ := filepath.Rel(artifactDir, outsidePath)
	for _, name := range []string{outsidePath, relativePath, "link.png"} {
		assertEqual(t, getStatusCode(buildAPIURL(page.URL, projectID+"/artifact")+"&name="+url.QueryEscape(name), ""), http.StatusNotFound)
	}

	env.MustRun(dir, "open", "--stop")
	assertEqual(t, getStatusCode(page.URL, ""), 0)
	page.WaitForText("#connection", "reconnecting")
	assertContains(t, env.MustRun(dir, "open"), baseURL)
	page.WaitForText("#connection", "events live")

	env.WriteFile(env.Home.Path("config.json"), `{"dashboard": {"port": "high"}}`)
	assertContains(t, env.MustFail(workspace.ErrConfigInvalid, dir, "open", "--restart").Message, "config.json", "port")
	env.WriteFile(env.Home.Path("config.json"), `{"dashboard": {"enabled": false}}`)
	env.MustRun(dir, "shutdown", "--keep")
	assertEqual(t, strings.Contains(env.MustRun(dir, "status"), "?token="), false)
}

// buildAPIURL returns the URL of the dashboard's API endpoint at path, with the token of pageURL.
func buildAPIURL(pageURL, path string) string {
	return strings.Replace(pageURL, "/?", "/api/"+path+"?", 1)
}
