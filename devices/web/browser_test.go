//go:build tools

package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"rnws/devices"
	"rnws/internal/cdp"
	"rnws/locks"
	"rnws/test/await"
	"rnws/workspace"
)

const testPage = `<meta name=viewport content="width=device-width,initial-scale=1"><script>console.log("first line")</script>`

// fixture is a Driver with one project, whose fake Metro serves testPage.
type fixture struct {
	*Driver
	t       *testing.T
	id      string
	launch  devices.LaunchRequest
	journal []devices.Change
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, testPage)
	}))
	t.Cleanup(server.Close)
	f := &fixture{Driver: New(workspace.Home(t.TempDir())), t: t}
	f.launch = devices.LaunchRequest{
		Project: workspace.Project{Name: "app", Root: t.TempDir()}, App: devices.App{Scheme: "demo"},
		Port: server.Listener.Addr().(*net.TCPAddr).Port,
		Journal: func(change devices.Change) error {
			f.journal = append(f.journal, change)
			return nil
		},
	}
	f.id = f.GetProjectDevice(f.launch.Project).ID
	t.Cleanup(func() {
		f.requireNoError(f.StopApp(context.Background(), f.id, f.launch.App))
		f.Close()
	})
	return f
}

func (f *fixture) requireNoError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) launchApp() {
	f.t.Helper()
	f.requireNoError(f.LaunchApp(f.t.Context(), f.id, f.launch))
}

func (f *fixture) getSocketURL() string {
	socketURL, err := f.GetPageSocketURL(f.t.Context(), f.id)
	f.requireNoError(err)
	return socketURL
}

func (f *fixture) attachToPage(onEvent func(string, json.RawMessage)) *cdp.Conn {
	f.t.Helper()
	page, err := dialCDP(f.t.Context(), f.getSocketURL(), onEvent)
	f.requireNoError(err)
	f.t.Cleanup(page.Close)
	return page
}

func ignoreEvent(string, json.RawMessage) {}

func (f *fixture) assertEvaluatesTo(expression, expected string) {
	f.t.Helper()
	page := f.attachToPage(ignoreEvent)
	defer page.Close()
	var got cdp.Evaluation
	f.requireNoError(page.Call(f.t.Context(), "Runtime.evaluate", cdp.Params{"expression": expression, "awaitPromise": true}, &got))
	if got.Result.String() != expected {
		f.t.Errorf("%s = %s, expected %s", expression, got.Result, expected)
	}
}

func (f *fixture) getRecordPath() string {
	return getRecordPath(f.home.ProjectDir(f.launch.Project.Root))
}

func (f *fixture) listProcesses() (browserRecord, []locks.Process) {
	f.t.Helper()
	storedRecord, err := locks.ReadRecord[browserRecord](f.getRecordPath())
	f.requireNoError(err)
	members, err := locks.Adopt(storedRecord.Claim).ListMembers()
	f.requireNoError(err)
	if len(members) < 3 {
		f.t.Fatalf("browser processes = %v, expected at least 3", members)
	}
	return storedRecord, members
}

func isAnyAlive(members []locks.Process) bool {
	return slices.ContainsFunc(members, func(process locks.Process) bool { return process.IsAlive() })
}

func TestPageEmulatesPhoneAndPersistsStorageButNotHistory(t *testing.T) {
	f := newFixture(t)
	f.launchApp()
	f.assertEvaluatesTo(`[innerWidth, innerHeight, devicePixelRatio, "ontouchstart" in window, navigator.maxTouchPoints, matchMedia("(pointer: coarse)").matches].join()`,
		"390,844,2,true,5,true")
	f.requireNoError(f.OpenURL(t.Context(), f.id, f.launch.App, "demo://item/42?a=b"))
	f.assertEvaluatesTo(`localStorage.kept = location.href`, getAppOrigin(f.launch.Port)+"/item/42?a=b")
	const secret = "planted-secret"
	f.requireNoError(f.OpenURL(t.Context(), f.id, f.launch.App, "/in?token="+secret))
	f.assertEvaluatesTo(`history.pushState({}, "", "/on" + location.search), fetch(location.href).then((reply) => reply.text()).then(() => 1)`, "1")

	_, members := f.listProcesses()
	f.requireNoError(f.UndoChange(t.Context(), f.id, f.journal[0]))
	if isAnyAlive(members) || f.getSocketURL() != "" {
		t.Fatal("the browser is still running after UndoChange")
	}
	f.requireNoError(filepath.WalkDir(string(f.home), func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // fails for a directory, which has no content
		if strings.Contains(strings.ReplaceAll(string(content), "\x00", ""), secret) {
			t.Errorf("%s contains the query of a visited URL", path)
		}
		return err
	}))
	f.launchApp()
	f.assertEvaluatesTo(`localStorage.kept`, getAppOrigin(f.launch.Port)+"/item/42?a=b")
}

func TestWatcherCanAttachBeforeFirstConsoleLine(t *testing.T) {
	f := newFixture(t)
	watchStarted := make(chan struct{})
	lines := make(chan string, 8)
	markWatchStarted := sync.OnceFunc(func() { close(watchStarted) })
	var attachOnce sync.Once
	go f.WatchDevices(t.Context(), func() {
		defer markWatchStarted()
		if f.getSocketURL() == "" {
			return
		}
		attachOnce.Do(func() {
			f.assertEvaluatesTo("location.href", blankURL)
			page := f.attachToPage(func(method string, params json.RawMessage) {
				if method == "Runtime.consoleAPICalled" {
					lines <- string(params)
				}
			})
			f.requireNoError(page.Call(t.Context(), "Runtime.enable", nil, nil))
		})
	})
	<-watchStarted
	for launchIndex := range 2 {
		f.launchApp()
		await.Until(t, "the launch's first console line arrives", func() (int, bool) { return len(lines), len(lines) > launchIndex })
	}
	line := <-lines
	if !strings.Contains(line, "first line") {
		t.Errorf("console event = %s, expected \"first line\"", line)
	}
}

func TestNewDriverAdoptsBrowserAndPermissions(t *testing.T) {
	f := newFixture(t)
	f.launchApp()
	f.requireNoError(f.ChangePermission(t.Context(), f.id, f.launch.App, "grant", "geolocation"))
	if err := f.ChangePermission(t.Context(), f.id, f.launch.App, "grant", "telepathy"); !errors.Is(err, devices.ErrCommand) {
		t.Errorf("ChangePermission(telepathy) error = %v, expected ErrCommand", err)
	}
	f.assertEvaluatesTo(`window.same = 1`, "1")
	originalSocketURL := f.getSocketURL()
	f.Close()

	f.Driver = New(f.home)
	deviceList, err := f.ListDevices(t.Context())
	if err != nil || len(deviceList) != 1 || deviceList[0].ID != f.id || f.getSocketURL() != originalSocketURL {
		t.Fatalf("after adoption: devices = %v, error = %v, socket URL = %s; expected device %s at %s", deviceList, err, f.getSocketURL(), f.id, originalSocketURL)
	}
	f.assertEvaluatesTo(`navigator.permissions.query({name: "geolocation"}).then((p) => p.state + same + innerWidth)`, "granted1390")
}

func TestBrowserWithoutRecordedLeaderIsStopped(t *testing.T) {
	f := newFixture(t)
	f.launchApp()
	storedRecord, members := f.listProcesses()
	f.Close()
	storedRecord.Claim.Leader = locks.Identity{}
	storedRecord.PageTargetID = ""
	f.requireNoError(locks.WriteRecord(f.getRecordPath(), storedRecord))

	f.Driver = New(f.home)
	if f.getSocketURL() != "" || isAnyAlive(members) {
		t.Error("the browser is still running after adoption, expected it stopped")
	}
}

func TestStaleRecordDoesNotAffectUnrelatedProcess(t *testing.T) {
	f := newFixture(t)
	unrelatedCmd := exec.Command("node", "-e", "setTimeout(() => {}, 6e4)")
	f.requireNoError(unrelatedCmd.Start())
	t.Cleanup(func() {
		_ = unrelatedCmd.Process.Kill()
		_ = unrelatedCmd.Wait()
	})
	identity, err := locks.Identify(unrelatedCmd.Process.Pid)
	f.requireNoError(err)
	f.requireNoError(os.MkdirAll(f.home.ProjectDir(f.launch.Project.Root), 0o700))
	claim := locks.Claim{Token: "old", Leader: locks.Identity{PID: identity.PID, StartTime: "earlier"}}
	f.requireNoError(locks.WriteRecord(f.getRecordPath(), browserRecord{Root: f.launch.Project.Root, PageTargetID: "p", Claim: claim}))

	f.Driver = New(f.home)
	if f.getSocketURL() != "" || !identity.IsAlive() {
		t.Error("the unrelated process was adopted or killed")
	}
}

func TestKilledBrowserIsCleanedUpAndCanRelaunch(t *testing.T) {
	f := newFixture(t)
	f.launchApp()
	_, members := f.listProcesses()
	state, err := f.GetAppState(t.Context(), f.id, f.launch.App)
	f.requireNoError(err)
	if !slices.ContainsFunc(members, func(process locks.Process) bool { return process.PID == state.PID }) {
		t.Fatalf("GetAppState PID = %d, expected one of %v", state.PID, members)
	}
	process, err := os.FindProcess(state.PID)
	f.requireNoError(errors.Join(err, process.Kill()))
	await.Until(t, "the socket is closed and all processes have exited", func() (string, bool) { return f.getSocketURL(), f.getSocketURL() == "" && !isAnyAlive(members) })
	f.launchApp()
	f.assertEvaluatesTo("location.pathname", "/")
}

func TestLaunchReplacesUnresponsivePage(t *testing.T) {
	f := newFixture(t)
	f.launchApp()
	loopStarted := make(chan struct{}, 8)
	page := f.attachToPage(func(method string, params json.RawMessage) {
		if method == "Runtime.consoleAPICalled" && strings.Contains(string(params), "stuck") {
			loopStarted <- struct{}{}
		}
	})
	f.requireNoError(page.Call(t.Context(), "Runtime.enable", nil, nil))
	f.requireNoError(page.Call(t.Context(), "Runtime.evaluate", cdp.Params{"expression": `setTimeout(() => { console.log("stuck"); for (;;); })`}, nil))
	<-loopStarted
	f.launchApp()
	f.assertEvaluatesTo("location.pathname", "/")
}

func TestLaunchFailsWhenMetroRefusesConnection(t *testing.T) {
	f := newFixture(t)
	closedServer := httptest.NewServer(nil)
	closedServer.Close()
	f.launch.Port = closedServer.Listener.Addr().(*net.TCPAddr).Port
	if err := f.LaunchApp(t.Context(), f.id, f.launch); !errors.Is(err, devices.ErrCommand) || !strings.Contains(err.Error(), "CONNECTION_REFUSED") {
		t.Errorf("LaunchApp error = %v, expected an ErrCommand with CONNECTION_REFUSED", err)
	}
}
