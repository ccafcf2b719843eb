//go:build long && tools

package e2e

import (
	"strings"
	"testing"

	"rnws/observe/selftest"
	"rnws/test/adbtest"
	"rnws/test/harness"
)

// assertUnverifiedChecks checks that exactly expectedChecks, separated by "; ", have an outcome other than ok.
func assertUnverifiedChecks(t *testing.T, report selftest.Report, expectedChecks string) {
	t.Helper()
	t.Log(report.Text())
	var unverifiedChecks []string
	for _, result := range report.Results {
		if result.Outcome != "ok" {
			unverifiedChecks = append(unverifiedChecks, result.Check)
		}
	}
	assertEqual(t, strings.Join(unverifiedChecks, "; "), expectedChecks)
}

func TestSelftestOnAndroid(t *testing.T) {
	env := harness.New(t)
	dir, _ := env.StartDemoOnAndroid()
	report := harness.RunJSON[selftest.Report](env, dir, "selftest", "--install", adbtest.WriteAPK(t, "com.example.other", "bare"))
	assertUnverifiedChecks(t, report, "Watch; Boot; Permit; Touch: pinch; DevMenu")
	result := env.Run(dir, "selftest", "--install", "app.json")
	if result.ExitCode != 1 || !strings.Contains(result.Stdout, "1 of 32 checks failed") {
		t.Errorf("selftest --install app.json: expected exit status 1 with 1 failed check, got %s", result)
	}
}

func TestSelftestInBrowser(t *testing.T) {
	env := harness.New(t)
	assertUnverifiedChecks(t, harness.RunJSON[selftest.Report](env, env.StartDemoOnWeb(), "selftest"),
		"Watch; Boot; Install; Apps; Permit; Expect; Press: dismiss; Touch: pinch; DevMenu; Press: home; Logs, over a new launch")
}
