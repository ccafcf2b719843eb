//go:build long

package e2e

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"rnws/observe/freshness"
	"rnws/test/harness"
)

func TestSaveDuringLoadIsFreshOnlyIfDelivered(t *testing.T) {
	env := harness.New(t)
	dir := env.CopyApp(harness.DemoExpo)
	// Block the app between loading its bundle and registering for Fast Refresh.
	env.ReplaceInFile(dir+"/src/Card.tsx", "export function", "globalThis.saved = 0;\nfor (const end = Date.now() + 4000; !globalThis.hasSpun && Date.now() < end; );\nglobalThis.hasSpun = true;\nexport function")
	phone := env.StartPhone(env.RunUp(dir).Port)
	env.WaitForAttached(dir, 1)
	stack := phone.Eval("try { __r.unpackModuleId({valueOf() { throw new Error() }}) } catch (error) { error.stack }")
	bundleURL := strings.ReplaceAll(regexp.MustCompile(`(http://\S+?):\d+:\d+\)`).FindStringSubmatch(stack)[1], `\u0026`, "&")

	for round, isConsumed := range []bool{false, true} {
		bundleCount := len(env.WaitForLog(dir, "Bundled"))
		pendingReload := env.RunAsync(dir, "reload")
		env.WaitUntil("Metro has logged another bundle", func() (any, bool) {
			events := env.GetLogs(dir, "--grep", "Bundled")
			return events, len(events) > bundleCount
		})
		env.ReplaceInFile(dir+"/src/Card.tsx", "saved = "+strconv.Itoa(round), "saved = "+strconv.Itoa(round+1))
		for attempt := 0; isConsumed && attempt < 100; attempt++ { // consume the update, as a second device would
			response, err := http.Head(bundleURL)
			if err != nil {
				t.Fatal(err)
			}
			_ = response.Body.Close()
			if response.Header.Get("X-Metro-Files-Changed-Count") != "0" {
				break
			}
		}
		<-pendingReload
		var status freshness.CheckResult
		env.WaitUntil("the app is fresh or needs a reload", func() (any, bool) {
			status = getFreshness(env, dir)
			return status, status.State == freshness.Fresh || strings.Contains(status.NextStep, "rnws reload")
		})
		hasEdit := env.MustRun(dir, "eval", "saved") == strconv.Itoa(round+1)
		t.Logf("consumed by another request: %v; app has the edit: %v; %s", isConsumed, hasEdit, status.Text())
		isFresh := status.State == freshness.Fresh
		if isFresh && !hasEdit || !isFresh && !isConsumed {
			t.Errorf("freshness = %s, although hasEdit = %v and isConsumed = %v", status.State, hasEdit, isConsumed)
		}
	}
	env.MustRun(dir, "reload")
	env.MustRun(dir, "wait", "--fresh", "--timeout", "60s")
	assertEqual(t, env.MustRun(dir, "eval", "saved"), "2")
}

func TestBuildTrackingWithExpo(t *testing.T) {
	for _, app := range []string{harness.DemoExpo, harness.LegacyExpo} {
		t.Run(filepath.Base(app)+" owned", func(t *testing.T) { checkOwnedMetro(t, app) })
		t.Run(filepath.Base(app)+" external", func(t *testing.T) { checkExternalMetro(t, app) })
	}
}

func TestBuildTrackingWithExternalMetro(t *testing.T) {
	t.Parallel()
	checkExternalMetro(t, harness.BareApp)
}
