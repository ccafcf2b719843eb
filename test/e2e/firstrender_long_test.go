//go:build tools && long

package e2e

import (
	"path/filepath"
	"testing"

	"rnws/observe/firstrender"
	"rnws/observe/flow"
	"rnws/test/harness"
)

func TestLaunchAndNavigationReportACrashInTheFirstRender(t *testing.T) {
	t.Parallel()
	for _, platform := range []string{"android", "web"} {
		t.Run(platform, func(t *testing.T) {
			env := harness.New(t)
			crashURL := "/crash"
			if platform == "android" {
				env.StartADB().StartPhone("--installed", harness.DemoAppID+":bare:demoexpo")
				crashURL = "demoexpo://crash"
			}
			dir := env.CopyApp(harness.DemoExpo)
			env.WriteFile(filepath.Join(dir, "app", "crash.js"), "export default function Crash() { throw new Error('thrown in a route'); }\n")

			env.RunUp(dir, "--device", platform)
			assertContains(t, env.MustRun(dir, "screen"), "content") // screen does not wait, so up must have waited for the first render
			env.MustRun(dir, "reload")
			assertContains(t, env.MustRun(dir, "screen"), "content")
			assertContains(t, env.MustFail(firstrender.ErrCrashed, dir, "route", "navigate", "/crash").Message, "thrown in a route")
			env.MustRun(dir, "app", "restart")
			assertContains(t, env.MustFail(firstrender.ErrCrashed, dir, "app", "open-url", crashURL).Message, "thrown in a route")

			env.MustRun(dir, "app", "stop")
			env.ReplaceInFile(filepath.Join(dir, "src", "theme.ts"), "export const", "throw new Error('thrown at the top level');\nexport const")
			assertContains(t, env.MustFail(firstrender.ErrCrashed, dir, "up", "--device", platform).Message, "thrown at the top level")
			env.MustFail(firstrender.ErrCrashed, dir, "app", "launch")
			writeFlow(t, dir, "launch", "- launchApp\n")
			assertContains(t, runFailingCheck[flow.RunResult](env, dir, "flow", "run", "launch").Text(), "failed at step 1", "the app crashed", "thrown at the top level")
			assertContains(t, env.Run(dir, "reload").Stderr, "the app crashed", "thrown at the top level")
		})
	}
}
