//go:build long

package e2e

import (
	"testing"

	"rnws/test/harness"
)

func TestOutputOfUnattachedAppIsStoredOnce(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir := env.CopyApp(harness.DemoExpo)
	phone := env.StartPhone(env.RunUp(dir).Port, "--hold-inspector")
	phone.Eval("console.warn('final warning')")
	assertEqual(t, assertLoggedOnce(t, env, dir, "final warning").Level, "warn")

	phone.SendCommand("join-inspector", nil)
	env.WaitForAttached(dir, 1)
	assertLoggedOnce(t, env, dir, "final warning")
	assertLoggedOnce(t, env, dir, "Demo started")
}
