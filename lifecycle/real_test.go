//go:build long && unix

package lifecycle

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"rnws/lifecycle/launch"
	"rnws/lifecycle/metro"
	"rnws/lifecycle/ports"
	"rnws/lifecycle/tail"
	"rnws/test/await"
	"rnws/test/fakemetro"
	"rnws/workspace"
)

var offlineEnviron = []string{"RNDT_DEV=1", "EXPO_OFFLINE=1", "EXPO_NO_TELEMETRY=1"}

// openInstalledApp returns a testApp for one of the repository's real apps.
func (env *testEnv) openInstalledApp(path string, kind workspace.Kind, script string) *testApp {
	root, err := filepath.Abs(path)
	env.assertNoError(err)
	root, err = filepath.EvalSymlinks(root)
	env.assertNoError(err)
	app := env.newApp(fakemetro.Options{})
	app.metro.Close()
	app.Project.Project = workspace.Project{Name: filepath.Base(root), Root: root, Kind: kind, StartScript: script}
	app.openMetro()
	return app
}

func TestRealCLIs(t *testing.T) {
	for _, testCase := range []struct {
		path  string
		kind  workspace.Kind
		start string
	}{
		{"../demo-expo", workspace.Expo, "expo start"},
		{"../test/legacy-expo-app", workspace.Expo, "expo start"},
		{"../test/bare-app", workspace.Bare, "react-native start"},
	} {
		t.Run(filepath.Base(testCase.path), func(t *testing.T) {
			app := newTestEnv(t).openInstalledApp(testCase.path, testCase.kind, testCase.start)
			sharedDir := filepath.Join(t.TempDir(), `shared, "é" $x`)
			app.assertNoError(os.Mkdir(sharedDir, 0o755))
			writeSharedModule := func(text string) {
				app.assertNoError(os.WriteFile(filepath.Join(sharedDir, "shared.js"), []byte(text), 0o644))
			}
			writeSharedModule("firstText();")

			status := app.mustUp(launch.Options{Environ: append(offlineEnviron, "CI=1"), WatchFolders: []string{sharedDir}})
			listener, isListening := ports.FindListener(ports.ListListeners(t.Context(), status.PID), app.firstPort)
			app.assertTrue(status.Owner == OwnerRnws && isListening && !listener.IsExposed, "status = %+v, listener = %#v; expected an owned Metro on loopback", status, listener)
			client := metro.Client{Addr: status.Addr}
			app.assertTrue(bundleContains(app, client, sharedDir, "firstText"), "the watch folder's file is not in the bundle")
			writeSharedModule("secondText();")
			await.Until(t, "the bundle contains the edit", func() (Status, bool) {
				return app.metro.Status(), bundleContains(app, client, sharedDir, "secondText")
			})
			if testCase.kind == workspace.Expo { // the community CLI does not echo console calls
				assertConsoleEcho(app, client)
			}

			for _, start := range []string{"(NODE_OPTIONS=--no-warnings " + testCase.start + " --port 1)", ""} {
				app.Config.Start = start
				app.StartScript = ""
				app.assertNoError(app.tryRestart(launch.Options{Environ: offlineEnviron, ResetCache: true}))
				app.assertTrue(app.metro.Status().Port == app.firstPort, "start command %q: status = %+v, expected the first port", start, app.metro.Status())
			}
			app.assertTrue(app.mustDown().WasStopped && !fakemetro.IsListening(app.firstPort), "Down did not stop Metro and free its port")
		})
	}
}

// bundleContains builds shared.js in directory and reports whether the result contains text.
func bundleContains(app *testApp, client metro.Client, directory, text string) bool {
	entry, err := filepath.Rel(app.Root, filepath.Join(directory, "shared.bundle"))
	app.assertNoError(err)
	path := "/shared.bundle?platform=android&modulesOnly=true&runModule=false&bundleEntry=" + url.PathEscape(entry)
	response, err := client.Do(app.Context(), http.MethodGet, path, nil, nil)
	app.assertNoError(err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	app.assertTrue(response.StatusCode == http.StatusOK, "bundle response is not 200: %.300s", body)
	return strings.Contains(string(body), text)
}

func assertConsoleEcho(app *testApp, client metro.Client) {
	socket, err := client.Dial(app.Context(), "/hot")
	app.assertNoError(err)
	defer socket.CloseNow() //nolint:errcheck // a close error does not affect the test
	app.assertNoError(socket.Write(app.Context(), websocket.MessageText, []byte(`{"type":"log","level":"warn","data":["100% two\nlines","here"]}`)))
	got := app.waitForLines("lines here")
	app.assertTrue(slices.Equal(got, []tail.Line{{Text: " WARN  100% two\nlines here", IsEcho: true}}), "stored lines = %+v, expected one echo of the console call", got)
}

func TestEveryPackageManagerRunsTheStartScript(t *testing.T) {
	for _, testCase := range []struct {
		manager     workspace.PackageManager
		packageSpec string
	}{
		{workspace.Yarn, "yarn@1.22.22"}, {workspace.Yarn, "@yarnpkg/cli-dist@4"}, {workspace.PNPM, "pnpm@10"}, {workspace.Bun, "bun@1"},
	} {
		t.Run(testCase.packageSpec, func(t *testing.T) {
			app := newTestEnv(t).newApp(fakemetro.Options{Script: fakemetro.Command + " --port 1"})
			toolsDir := t.TempDir()
			output, err := exec.Command("npm", "install", "--prefix", toolsDir, "--no-audit", testCase.packageSpec).CombinedOutput()
			app.assertTrue(err == nil, "npm install failed: %s", output)
			app.Write("package.json", fmt.Appendf(nil, `{"name":"app","scripts":{"start":%q}}`, app.StartScript))
			app.Write(".yarnrc", []byte("disable-self-update-check true\n"))
			app.Write(".yarnrc.yml", []byte("nodeLinker: node-modules\nenableTelemetry: false\n"))

			status := app.mustUp(launch.Options{PackageManager: testCase.manager, Install: true, Environ: []string{
				"PATH=" + filepath.Join(toolsDir, "node_modules", ".bin") + ":" + os.Getenv("PATH"),
			}})
			userAgent := app.ListStarts()[0].Env["npm_config_user_agent"]
			app.assertTrue(status.Port == app.firstPort && strings.HasPrefix(userAgent, string(testCase.manager)), "user agent = %q, status = %+v; expected the selected package manager and the first port", userAgent, status)
			app.mustDown()
			app.assertCleanedUp()
		})
	}
}
