//go:build tools

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"rnws/internal/cdp"
	"rnws/locks"
	"rnws/observe/diff"
	"rnws/observe/flow"
	"rnws/supervisor/project"
	"rnws/test/adbtest"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/workspace"
	"rnws/workspace/gitbase"
)

const longWorktreePrefix = "feature-checkout-redesign-with-saved-cards-"

// workspacePageFixture is the dashboard of a repository with 20 worktrees, whose main checkout runs on a phone.
type workspacePageFixture struct {
	fixture
	page         *harness.Page
	adb          *adbtest.Server
	phone        *adbtest.Phone
	worktreeDirs []string
}

func newWorkspacePageFixture(t *testing.T) workspacePageFixture {
	env := harness.New(t)
	env.Environ = append(env.Environ, "RNWS_DASHBOARD="+strconv.Itoa(fakemetro.ReservePortRange()))
	f := workspacePageFixture{adb: env.StartADB()}
	f.phone = f.startPhone("Pixel 7")
	app := fakemetro.New(t, fakemetro.Options{Name: "shop", NoScript: true})
	f.fixture = fixture{env, app.Root}
	f.writeFile("index.js", "require('react'); require('ui');")
	f.writePackage("node_modules/react", "19.2.3", "")
	f.writePackage("node_modules/ui", "1.0.0", "require('react');")
	f.writeFile(".rnws/config.json", `{"appIds": {"android": "com.example.shop"}}`)
	env.RunGit(f.dir, "init", "--initial-branch=main")
	env.RunGit(f.dir, "add", "--force", ".")
	env.RunGit(f.dir, "commit", "--message=Start")
	for i := range 19 {
		name := fmt.Sprintf("fix-%d", 100+i)
		if i%6 < 2 {
			name = fmt.Sprintf("%sstep-%d", longWorktreePrefix, i)
		}
		f.worktreeDirs = append(f.worktreeDirs, filepath.Join(filepath.Dir(f.dir), name))
		env.RunGit(f.dir, "worktree", "add", "-b", name, f.worktreeDirs[i])
	}
	app.SetBehavior(fakemetro.Behavior{Inspector: filepath.Join(harness.GetRepoRoot(), harness.BareApp)})
	env.RunUp(f.dir)
	f.mustRun("bind", f.phone.Serial)
	f.page = env.OpenDashboard()
	f.page.Resize(1280, 800)
	return f
}

func (f workspacePageFixture) forTest(t *testing.T) workspacePageFixture {
	f.fixture = f.fixture.forTest(t)
	f.page = f.page.ForTest(t)
	f.adb = f.adb.ForTest(t)
	return f
}

func (f workspacePageFixture) startPhone(name string) *adbtest.Phone {
	return f.adb.StartPhone("--name", name, "--installed", "com.example.shop:bare")
}

func (f workspacePageFixture) writePackage(directory, version, code string) {
	f.writeFile(directory+"/package.json", fmt.Sprintf(`{"name": %q, "version": %q}`, filepath.Base(directory), version))
	f.writeFile(directory+"/index.js", code)
}

// openTab loads a new document, and opens a tab of the main checkout.
func (f workspacePageFixture) openTab(name string) {
	f.page.Load()
	f.page.Click(".card", "shop@shop")
	f.page.Click(".state a", name)
}

// listClippedElements returns the text of each element that matches selector and overflows its parent or the viewport.
func (f workspacePageFixture) listClippedElements(selector string) string {
	return f.page.Eval(`[...document.querySelectorAll(` + cdp.FormatLiteral(selector) + `)].filter((element) =>
		element.getBoundingClientRect().right > Math.min(innerWidth, element.parentElement.getBoundingClientRect().right) + 1 ||
		element.scrollWidth > element.clientWidth + 1).map((element) => element.textContent)`)
}

// postFromPage sends a request with the page's tokens, and returns its error code, or "".
func (f workspacePageFixture) postFromPage(path, body string) string {
	path = cdp.FormatLiteral(workspace.ShortHash(f.dir) + "/" + path)
	return strings.Trim(f.page.Eval("import('/page/api.js').then((api) => api.postRequest("+path+", "+body+")).then((error) => error?.code ?? '')"), `"`)
}

// lockBlockingFlow locks a flow that requests the URL in its parameter BACKEND_TOKEN. A request for the returned URL gets
// its response only when the test sends on the returned channel.
func (f workspacePageFixture) lockBlockingFlow() (url string, responses chan<- struct{}) {
	permits := make(chan struct{})
	backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/blocked-secret" {
			select {
			case <-permits:
			case <-r.Context().Done():
			}
		}
	}))
	f.T.Cleanup(backend.Close)
	f.T.Cleanup(func() { close(permits) })
	f.RestoreOnCleanup(filepath.Join(f.dir, ".rnws"))
	f.writeFile(".rnws/flows/order.yaml", "appId: com.example.shop\nname: Place an order\n---\n- runScript:\n    file: order.js\n    env: {target: '${BACKEND_TOKEN}'}\n")
	f.writeFile(".rnws/flows/order.js", "http.get(target)")
	f.mustRun("flow", "lock", "order", "-e", "BACKEND_TOKEN="+backend.URL)
	return backend.URL + "/blocked-secret", permits
}

func (f workspacePageFixture) getSuiteRunCount() int {
	return len(harness.RunJSON[flow.HistoryResult](f.Env, f.dir, "flow", "history").Runs)
}

func TestDashboardOfWorkspace(t *testing.T) {
	t.Parallel()
	f := newWorkspacePageFixture(t)
	t.Run("the overview shows 20 worktrees", func(t *testing.T) { checkOverviewOfWorktrees(t, f.forTest(t)) })
	t.Run("a card follows the build, the branch and the installation", func(t *testing.T) { checkCardIsCurrent(t, f.forTest(t)) })
	t.Run("all tabs and the focus ring are visible", func(t *testing.T) { checkLayout(t, f.forTest(t)) })
	t.Run("the mirror falls back to the remaining device", func(t *testing.T) { checkMirrorFallback(f.forTest(t)) })
	t.Run("a saved flow appears", func(t *testing.T) { checkSavedFlowAppears(t, f.forTest(t)) })
	t.Run("the Diffs tab opens a stored report", func(t *testing.T) { checkDiffsTab(f.forTest(t)) })
	t.Run("a suite run outlives its page", func(t *testing.T) { checkSuiteOutlivesPage(t, f.forTest(t)) })
	t.Run("the suite tab survives a supervisor restart", func(t *testing.T) { checkSuiteTabAfterRestart(t, f.forTest(t)) })
}

func checkOverviewOfWorktrees(t *testing.T, f workspacePageFixture) {
	page := f.page
	for _, dir := range f.worktreeDirs[:3] {
		if dir != f.worktreeDirs[1] {
			f.WriteFile(filepath.Join(dir, "api.js"), apiProgram)
			f.WriteFile(filepath.Join(dir, ".rnws", "config.json"), apiConfig)
		}
		f.RunUp(dir)
		t.Cleanup(func() { f.MustRun(dir, "down") })
	}
	f.MustRun(f.worktreeDirs[2], "suspend")
	page.Load()
	page.WaitForText(".overview", "3 ready, 1 suspended, 16 stopped · ")
	page.WaitForText(".card.panel dd", " MB")
	page.WaitForText(".card.panel .pill", "api :")
	page.WaitForText(".card.compact", "suspendedshop@fix-102")
	page.WaitForText(".card.compact .pill", "api")
	page.WaitForText(".card img", "")
	page.WaitForText(".card", "no findings")
	page.SaveScreenshot("overview-20")
	assertContains(t, page.GetText(".card.panel h2"), longWorktreePrefix+"step-0", longWorktreePrefix+"step-1")
	assertEqual(t, f.listClippedElements(".card h2, .card h2 > *, #projects > *"), "[]")
	assertEqual(t, page.Eval("document.querySelector('.idle').getBoundingClientRect().bottom < 1.5 * innerHeight"), "true")

	page.Fill(".overview input", "FIX-10")
	page.WaitForText(".overview", "6 shown")
	assertEqual(t, strings.Count(page.GetText(".card h2"), "shop@fix-10"), 6)
	page.Fill("#projects select", workspace.ShortHash(f.worktreeDirs[1]))
	page.WaitForText(".summary h1", longWorktreePrefix+"step-1")
	page.WaitForText(".mirror .pill", "mirror blocked")
	page.WaitForText(".row .session", longWorktreePrefix)
	page.SaveScreenshot("long-name")
	assertEqual(t, f.listClippedElements(".summary h1, .rows"), "[]")
}

func checkCardIsCurrent(t *testing.T, f workspacePageFixture) {
	page := f.page
	port := f.GetStatus(f.dir).Port
	printBuild := func(bundle, text string, buildError any) {
		now := time.Now().UnixMilli()
		record, err := json.Marshal(map[string]any{"bundle": bundle, "text": text, "startTime": now, "endTime": now, "error": buildError})
		f.RequireNoError(err)
		fakemetro.Print(t, port, "stdout", strings.Replace("\x1ernws-build "+string(record)+"\n", `"error":null,`, "", 1))
	}
	page.Load()
	page.WaitForText(".card", "no findings")

	printBuild("android index.js", "Unexpected token", map[string]any{"filename": filepath.Join(f.dir, "index.js"), "lineNumber": 3, "message": "Unexpected token"})
	printBuild("web index.js", "Web Bundled", nil)
	fakemetro.Print(t, port, "stdout", strings.Repeat("other output\n", 60)+"last output\n")
	f.WaitForLog(f.dir, "last output")
	f.RunGit(f.dir, "switch", "--create", "renamed-branch")
	t.Cleanup(func() { f.RunGit(f.dir, "switch", "main") })
	page.WaitForText(".card dd", "renamed-branch")
	assertContains(t, page.GetText(".card dd .bad"), "failed at index.js:3")

	f.RestoreOnCleanup(filepath.Join(f.dir, "node_modules", "ui"))
	f.writePackage("node_modules/ui/node_modules/react", "18.3.1", "")
	page.WaitForText(".card dd", "1 finding")
	page.SaveScreenshot("card-faults")
	printBuild("android index.js", "android index.js builds again", nil)
	page.WaitForText(".card dd", "builds again")
}

func checkLayout(t *testing.T, f workspacePageFixture) {
	page := f.page
	f.RestoreOnCleanup(filepath.Join(f.dir, ".rnws"))
	f.writeFile(".rnws/flows/start.yaml", "appId: com.example.shop\n---\n- launchApp\n")
	f.openTab("Flows")
	page.WaitForText(".tab button", "Run")
	assertEqual(t, f.listClippedElements(".state nav a"), "[]")
	page.Eval("document.querySelector('.state nav a:last-child').focus()")
	f.WaitUntilContains("Run", func() string {
		page.Send("Input.dispatchKeyEvent", cdp.Params{"type": "keyDown", "key": "Tab", "windowsVirtualKeyCode": 9})
		return page.GetText("button:focus-visible")
	})
	assertEqual(t, page.Eval(`((style) => style.outlineStyle === 'solid' && style.outlineColor !== style.backgroundColor &&
		parseFloat(style.outlineOffset) > 0)(getComputedStyle(document.activeElement))`), "true")
	page.SaveScreenshot("focus")
}

func checkMirrorFallback(f workspacePageFixture) {
	otherPhone := f.startPhone("Pixel 9")
	f.mustRun("bind", otherPhone.Serial, "--session", "reviewer")
	f.openTab("Route")
	f.page.Click(".summary a", "Pixel 9")
	f.page.WaitForText(".mirror h2", "Pixel 9")
	f.mustRun("release", "--session", "reviewer")
	waitForRemainingDevice := func() {
		f.page.WaitForText(".mirror h2", "Pixel 7")
		f.page.WaitForText(".mirror canvas", "")
	}
	waitForRemainingDevice()
	f.reloadPage()
	waitForRemainingDevice()
}

// reloadPage reloads the page's current URL, and waits for the new document.
func (f workspacePageFixture) reloadPage() {
	f.page.Eval("window.isPreviousDocument = true")
	f.page.Send("Page.reload", nil)
	f.WaitUntilContains("undefined", func() string { return f.page.Eval("typeof isPreviousDocument") })
}

func checkSavedFlowAppears(t *testing.T, f workspacePageFixture) {
	page := f.page
	f.RestoreOnCleanup(filepath.Join(f.dir, ".rnws"))
	f.openTab("Flows")
	page.WaitForText(".tab", "No flows")
	f.writeFile(".rnws/flows/search.yaml", "appId: com.example.shop\n---\n- inputText: ${QUERY}\n")
	page.Fill("form[aria-label=search] input", "typed before")
	f.mustRun("key", "enter")
	f.mustRun("flow", "save", "confirm")
	page.WaitForText("form[aria-label=confirm]", "experimental")
	assertEqual(t, page.Eval("document.querySelector('[name=QUERY]').value"), `"typed before"`)
}

func checkDiffsTab(f workspacePageFixture) {
	stem := filepath.Join(project.GetArtifactDir(f.Home.ProjectDir(f.dir)), "stored")
	f.WriteFile(stem+".diff.html", "<h1>The stored report</h1>")
	f.RequireNoError(locks.WriteRecord(stem+".diff.json", diff.ReportEntry{
		Name: "stored.diff.html", Time: time.Now(), Device: f.phone.Serial, Flows: []string{"order", "search"}, ChangeCount: 3,
		Base: gitbase.Base{Commit: strings.Repeat("ab", 20), Description: "merge base with main"},
	}))
	f.openTab("Diffs")
	f.page.WaitForText(".tab .item", "3 changesorder, search")
	f.page.SaveScreenshot("diffs")
	f.page.Eval("Object.assign(document.querySelector('.tab .item a'), {target: '_self'}).click()")
	f.page.WaitForText("h1", "The stored report")
}

func checkSuiteOutlivesPage(t *testing.T, f workspacePageFixture) {
	page := f.page
	url, responses := f.lockBlockingFlow()
	initialRunCount := f.getSuiteRunCount()
	f.openTab("Suite")
	page.WaitForText(".tab label", "BACKEND_TOKEN")
	page.Click(".tab button", "Run the suite")
	page.WaitForText(".tab [role=alert]", "Enter a value for BACKEND_TOKEN")
	page.SaveScreenshot("suite-parameters")
	assertEqual(t, f.postFromPage("runs/start", "{}"), string(flow.ErrParameters))
	assertEqual(t, f.postFromPage("runs/start", "{flow: '../order'}"), "INVALID_INPUT")
	assertEqual(t, f.getSuiteRunCount(), initialRunCount)

	startSuite := func() {
		page.Fill(".tab input[name=BACKEND_TOKEN][type=password]", url)
		page.Click(".tab button:enabled", "Run the suite")
		page.WaitForText(".tab [role=status] pre", "flow 1 of 1, order: step 1")
	}
	waitUntilShownAsRunning := func() {
		page.WaitForText(".tab [role=status] .pill", "running")
		page.WaitForText(".tab button:disabled", "Run the suite")
	}
	startSuite()
	page.Click(".state a", "Route")
	page.WaitForText(".summary .pill", "suite running")
	page.Click(".state a", "Suite")
	waitUntilShownAsRunning()
	f.reloadPage()
	waitUntilShownAsRunning()
	page.WaitForText(".mirror canvas", "")
	page.SaveScreenshot("suite-running")
	assertEqual(t, f.postFromPage("runs/start", "{env: ['BACKEND_TOKEN=none']}"), "FLOW_ALREADY_RUNNING")
	responses <- struct{}{}
	page.WaitForText(".tab [role=status] .pill", "passed")
	page.WaitForText(".tab details summary", "passed")
	assertEqual(t, len(findFilesContaining(f.Env, "blocked-secret")), 0)

	startSuite()
	page.Click(".tab button", "Stop")
	page.WaitForText(".tab [role=status] .pill", "stopped")
	page.Click(".tab details:first-child summary", "failed")
	page.WaitForText(".tab details pre", "the run was interrupted")
	page.SaveScreenshot("suite-stopped")
	assertEqual(t, strings.Contains(page.GetText(".tab [role=status]"), "newly failing"), false)
	assertEqual(t, f.getSuiteRunCount(), initialRunCount+2)

	pendingResult := f.RunAsync(f.dir, "flow", "suite", "-e", "BACKEND_TOKEN="+url)
	page.WaitForText(".tab [role=status]", "started by an agent or on the command line")
	waitUntilShownAsRunning()
	responses <- struct{}{}
	assertEqual(t, (<-pendingResult).ExitCode, 0)
}

func checkSuiteTabAfterRestart(_ *testing.T, f workspacePageFixture) {
	page := f.page
	url, responses := f.lockBlockingFlow()
	f.openTab("Suite")
	page.Fill(".tab input", url)
	page.Click(".tab button", "Run the suite")
	page.WaitForText(".tab [role=status] pre", "step 1")
	f.mustRun("shutdown", "--keep")
	page.WaitForText("#connection", "reconnecting")
	runCount := f.getSuiteRunCount() // starts the next supervisor
	f.WaitUntil("the history contains the interrupted run", func() (any, bool) {
		history := page.GetText(".tab details summary")
		return history, strings.HasPrefix(history, "failed") && strings.Count(history, "1 flow") == runCount
	})
	page.Click(".tab button:enabled", "Run the suite")
	page.WaitForText(".tab [role=status] .pill", "running")
	responses <- struct{}{}
	page.WaitForText(".tab [role=status] .pill", "passed")
}
