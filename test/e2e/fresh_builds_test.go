package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"rnws/lifecycle"
	"rnws/observe/errorlog"
	"rnws/observe/freshness"
	"rnws/observe/wait"
	"rnws/test/harness"
)

// editedApp is a running app with a module probe.js that Fast Refresh can replace.
type editedApp struct {
	env     *harness.Env
	dir     string
	port    int
	phone   *harness.Phone
	version *int // the latest version of probe.js, shared by all copies
}

// forTest returns a copy of a that reports failures to the subtest t.
func (a *editedApp) forTest(t *testing.T) *editedApp {
	subtestApp := *a
	subtestApp.env = a.env.ForTest(t)
	subtestApp.phone = a.phone.ForTest(t)
	return &subtestApp
}

func newEditedApp(t *testing.T, app string) *editedApp {
	env := harness.New(t)
	a := &editedApp{env: env, dir: env.CopyApp(app), version: new(int)}
	a.saveProbe("")
	if app == harness.DemoExpo {
		env.ReplaceInFile(filepath.Join(a.dir, "src", "Card.tsx"), "import ", "import '../probe';\nimport ")
	} else {
		env.ReplaceInFile(filepath.Join(a.dir, "index.js"), "import ", "import './probe';\nimport ")
	}
	return a
}

func (a *editedApp) writeFile(name, content string) {
	a.env.WriteFile(filepath.Join(a.dir, name), content)
}

// saveProbe writes the next version of probe.js, with prefix before its code.
func (a *editedApp) saveProbe(prefix string) {
	*a.version++
	a.writeFile("probe.js", fmt.Sprintf("%sglobalThis.version = %d;\n"+
		"globalThis.logError = (text) => console.error(new Error(text));\n"+
		"export default function Probe() { return null; }\n", prefix, *a.version))
}

func (a *editedApp) startExternalMetro(app string) {
	a.port, _ = a.env.StartExternalMetro(app, a.dir)
	a.env.WaitUntil("rnws has detected the external Metro", func() (any, bool) {
		report := a.env.GetStatus(a.dir)
		return report, report.Owner == lifecycle.OwnerExternal
	})
}

func (a *editedApp) startOnPhone(phoneFlags ...string) {
	a.port = a.env.RunUp(a.dir).Port
	a.env.MustRun(a.dir, "bundle", "--platform", "android") // a cold build can exceed the phone's boot timeout
	a.phone = a.env.StartPhone(a.port, phoneFlags...)
}

// assertBecomesFresh returns the output of wait --fresh.
func (a *editedApp) assertBecomesFresh(t *testing.T) string {
	t.Helper()
	output := a.env.MustRun(a.dir, "wait", "--fresh", "--timeout", "120s")
	assertEqual(t, a.phone.Eval("version"), strconv.Itoa(*a.version))
	return output
}

func (a *editedApp) waitForError(errorType errorlog.Type, text string) (matchingGroup errorlog.Group) {
	a.env.T.Helper()
	a.env.WaitUntil("rnws errors lists "+text, func() (any, bool) {
		groups := harness.RunJSON[errorlog.ErrorsResult](a.env, a.dir, "errors").Groups.Groups
		index := slices.IndexFunc(groups, func(g errorlog.Group) bool { return g.Type == errorType && strings.Contains(g.Message, text) })
		if index >= 0 {
			matchingGroup = groups[index]
		}
		return groups, index >= 0
	})
	return matchingGroup
}

// consumeChange requests the app's bundle, as a second device would, until Metro has built the latest save for that request
// or for the app.
func (a *editedApp) consumeChange() {
	stack := a.phone.Eval("try { __r.unpackModuleId({valueOf() { throw new Error() }}) } catch (error) { error.stack }")
	bundleURL := strings.ReplaceAll(regexp.MustCompile(`(http://\S+?):\d+:\d+\)`).FindStringSubmatch(stack)[1], `\u0026`, "&")
	getRevision := func() string {
		response, err := http.Head(bundleURL)
		if err != nil {
			a.env.T.Fatal(err)
		}
		_ = response.Body.Close()
		return response.Header.Get("X-Metro-Delta-ID")
	}
	initialRevision := getRevision()
	a.saveProbe("")
	for attempt := 0; getRevision() == initialRevision; attempt++ {
		if attempt == 5000 {
			a.env.T.Fatal("X-Metro-Delta-ID did not change within 5000 requests after the save")
		}
	}
}

// checkBuilds tests the behavior that is the same with and without the Metro preload script.
func (a *editedApp) checkBuilds(t *testing.T) {
	t.Run("a build error fails wait early, and appears in errors and diagnose", func(t *testing.T) {
		a := a.forTest(t)
		a.assertBecomesFresh(t)
		for code, cause := range map[string]string{"const a = ;": "Unexpected token", "import './nope';": "./nope"} {
			a.saveProbe(code)
			message := a.env.MustFail(wait.ErrNotMet, a.dir, "wait", "--fresh", "--timeout", "120s").Message
			if !strings.HasPrefix(message, "code is stale: the app does not build") || !strings.Contains(message, cause) {
				t.Errorf("wait --fresh error = %q, expected a build failure that contains %q", message, cause)
			}
			failure := a.waitForError(errorlog.Build, cause)
			assertEqual(t, failure.Edit, nil)
			assertContains(t, a.env.Run(a.dir, "diagnose").Stdout, "critical build", cause)

			a.saveProbe("")
			a.assertBecomesFresh(t)
			a.env.WaitUntil("the build error is marked as fixed", func() (any, bool) {
				group := a.waitForError(errorlog.Build, cause)
				return group, group.Edit != nil
			})
		}
	})
	t.Run("bundle requests from rnws do not consume a Fast Refresh update", func(t *testing.T) {
		a := a.forTest(t)
		a.assertBecomesFresh(t)
		for range 2 {
			pendingBundle := a.env.RunAsync(a.dir, "bundle", "--platform", "android")
			a.saveProbe("")
			a.env.MustRun(a.dir, "status")
			assertEqual(t, (<-pendingBundle).ExitCode, 0)
			a.assertBecomesFresh(t)
		}
		assertEqual(t, a.phone.BootCount(), 1)
	})
}

// checkSourceMapAfterEarlySave edits probe.js before rnws attaches, and checks that an error from the original
// bundle is mapped with that bundle's source map. It requires a phone with --hold-inspector, and leaves it attached.
func (a *editedApp) checkSourceMapAfterEarlySave(t *testing.T) {
	a.phone.Eval("globalThis.logFromBundle = logError")
	a.saveProbe(strings.Repeat("globalThis.padding = 1;\n", 20))
	a.env.WaitUntil("the app runs the saved version of probe.js", func() (any, bool) {
		version := a.phone.Eval("version")
		return version, version == strconv.Itoa(*a.version)
	})
	a.phone.SendCommand("join-inspector", nil)
	a.env.WaitForAttached(a.dir, 1)
	a.phone.Eval("logFromBundle('from the bundle')")
	matchingGroup := a.waitForError(errorlog.Logged, "from the bundle")
	if !regexp.MustCompile(`^probe\.js:2:\d+$`).MatchString(matchingGroup.Location) || matchingGroup.CodeFrame != "" {
		t.Errorf("expected the location probe.js:2 without a code frame, got %q with the code frame %q", matchingGroup.Location, matchingGroup.CodeFrame)
	}
}

func checkOwnedMetro(t *testing.T, app string) {
	a := newEditedApp(t, app)
	a.startOnPhone("--hold-inspector")
	a.checkSourceMapAfterEarlySave(t)
	a.checkBuilds(t)
	t.Run("another client's bundle request does not consume a Fast Refresh update", func(t *testing.T) {
		a := a.forTest(t)
		for range 3 {
			a.consumeChange()
			a.assertBecomesFresh(t)
		}
		assertEqual(t, a.phone.BootCount(), 1)
	})
	if app != harness.BareApp {
		t.Run("a new .env file is tracked", func(t *testing.T) {
			a := a.forTest(t)
			a.saveProbe("globalThis.readEnv = () => process.env.EXPO_PUBLIC_NAME;")
			a.assertBecomesFresh(t)
			for _, value := range []string{"one", "two"} {
				a.writeFile(".env", "EXPO_PUBLIC_NAME="+value)
				a.assertBecomesFresh(t)
				assertEqual(t, a.phone.Eval("readEnv()"), strconv.Quote(value))
			}
		})
	}
	t.Run("a save just before a reload becomes fresh", func(t *testing.T) {
		a := a.forTest(t)
		a.saveProbe("")
		a.env.MustRun(a.dir, "reload")
		assertEqual(t, strings.Contains(a.assertBecomesFresh(t), "reloaded"), false)
	})
	t.Run("errors lists a build that failed while no supervisor was running", func(t *testing.T) {
		a := a.forTest(t)
		t.Cleanup(func() { a.saveProbe("") })
		a.env.KillProcess(a.env.GetSupervisorPID())
		a.saveProbe("import './unsupervised';")
		a.env.WaitUntilContains("./unsupervised", func() string {
			output, _ := os.ReadFile(filepath.Join(a.env.Home.ProjectDir(a.dir), "metro.stdout"))
			return string(output)
		})
		assertContains(t, a.env.MustRun(a.dir, "errors"), "build: ", "./unsupervised")
		assertContains(t, a.env.MustFail(wait.ErrNotMet, a.dir, "wait", "--fresh", "--timeout", "120s").Message, "./unsupervised")
	})
}

func checkExternalMetro(t *testing.T, app string) {
	a := newEditedApp(t, app)
	a.startExternalMetro(app)
	a.startOnPhone()
	a.checkBuilds(t)
	t.Run("wait --fresh reloads the app when another client consumed the update", func(t *testing.T) {
		a := a.forTest(t)
		a.assertBecomesFresh(t)
		// Fast Refresh can win the race for a save.
		status := freshness.CheckResult{State: freshness.Fresh}
		for attempt := 0; status.State == freshness.Fresh; attempt++ {
			if attempt == 10 {
				t.Fatal("no request consumed a change before Fast Refresh did")
			}
			a.consumeChange()
			a.env.WaitUntil("the app is fresh or needs a reload", func() (any, bool) {
				status = getFreshness(a.env, a.dir)
				return status, status.State == freshness.Fresh || strings.HasPrefix(status.NextStep, "rnws reload")
			})
		}
		assertEqual(t, a.env.Run(a.dir, "assert", "--fresh").ExitCode, 1)
		assertEqual(t, a.phone.BootCount(), 1)
		assertContains(t, a.assertBecomesFresh(t), "the app was reloaded")
		assertEqual(t, a.phone.BootCount(), 2)
	})
}

func TestBuildTrackingWithOwnedMetro(t *testing.T) {
	t.Parallel()
	checkOwnedMetro(t, harness.BareApp)
}
