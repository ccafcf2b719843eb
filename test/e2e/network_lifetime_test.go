package e2e

import (
	"strings"
	"testing"

	"rnws/test/harness"
)

// checkRuleLifetime checks that a mock rule survives reloads and a supervisor crash.
func (f networkFixture) checkRuleLifetime(t *testing.T) {
	f = f.forTest(t)
	f.runNet("mock", "/kept", "--body", "mocked")
	f.mustRun("reload")
	f.installHelpers()
	assertEqual(t, f.eval("both('/kept')"), "200 mocked|200 mocked")

	f.KillProcess(f.GetSupervisorPID())
	assertEqual(t, f.eval("both('/kept')"), "200 mocked|200 mocked")
	assertContains(t, f.runNet(), "/kept answers 200")
	// The new supervisor has read the mock's body from the app, and installs it again after the reload.
	f.mustRun("reload")
	f.installHelpers()
	assertEqual(t, f.eval("both('/kept')"), "200 mocked|200 mocked")
	assertEqual(t, len(f.backend.getRequests("/kept")), 0)
}

// checkStartupMocks requires an app that addStartupRequest has edited.
func (f networkFixture) checkStartupMocks(t *testing.T) {
	f = f.forTest(t)
	assertEqual(t, f.waitForRequests(1, "--url", "/delay/1", "--status", "200")[0].Method, "GET")
	f.eval("both('/before-reload')")
	f.mustRun("assert", "--request", "/before-reload")

	mockResult := f.Run(f.dir, "net", "mock", "/delay/1", "--status", "202", "--times", "1")
	reloadResult := f.Run(f.dir, "reload")
	if mockResult.ExitCode != 0 || reloadResult.ExitCode != 0 {
		t.Fatalf("expected both commands to succeed\nnet mock: %s\nreload: %s", mockResult, reloadResult)
	}
	waitResult := f.Run(f.dir, "wait", "--request", "/delay/1", "--status", "202", "--timeout", "60s")
	if waitResult.ExitCode != 0 {
		t.Fatalf("wait for the mocked startup request: %s\nrequests:\n%s\nlogs:\n%s", waitResult, f.runNet(), f.mustRun("logs"))
	}
	f.waitForRequests(1, "--url", "/delay/1", "--status", "202")
	output := mockResult.Stderr + reloadResult.Stderr + f.runNet()
	if strings.Contains(output, "not mocked") {
		t.Errorf("expected no warning about unmocked startup requests, got:\n%s", output)
	}

	assertContains(t, f.Run(f.dir, "assert", "--request", "/before-reload").Stdout, "FAILED")
	f.mustRun("assert", "--request", "/before-reload", "--since", "10m")
	f.installHelpers()
}

// checkUnmockedStartupWarning requires an app on an external Metro.
func checkUnmockedStartupWarning(t *testing.T, env *harness.Env, dir string) {
	t.Helper()
	const warning = "requests that the app makes as it starts are not mocked"
	assertContains(t, env.Run(dir, "net", "mock", "/charge", "--status", "500").Stderr, warning)
	assertContains(t, env.Run(dir, "reload").Stderr, warning)
	assertContains(t, env.MustRun(dir, "net"), "gap: requests from before rnws attached")
}
