//go:build tools && long && unix

package e2e

import (
	"fmt"
	"testing"

	"rnws/lifecycle"
	"rnws/test/harness"
)

func TestExpoProjectWakesWithItsBrowser(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir := env.StartDemoOnWeb()
	port := env.GetStatus(dir).Port

	// A manifest request wakes the project, and the page is loaded again.
	assertWakesWithoutRefusal(t, env, dir, "/", "200 ", fmt.Sprintf(":%d/", port), "launchAsset")
	assertContains(t, env.MustRun(dir, "eval", "location.port"), fmt.Sprint(port))

	// The connected page does not prevent an automatic suspend, and a command that needs the page launches it again.
	configPath := env.Home.Path("config.json")
	env.WriteFile(configPath, `{"suspend": {"idleTimeout": "1s"}}`)
	env.WaitUntil("the project is suspended", func() (any, bool) {
		report := env.GetStatus(dir)
		return report, report.State == lifecycle.StateSuspended
	})
	env.WriteFile(configPath, `{}`)
	assertContains(t, env.MustRun(dir, "screen"), "Coffee counter")
}
