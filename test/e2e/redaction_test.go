package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"rnws/test/harness"
)

// checkRedaction requires demo-expo with no user signed in.
func checkRedaction(t *testing.T, env *harness.Env, dir string) {
	const password = "violetkettle"
	fixture{env, dir}.popRoutesOnCleanup()
	env.MustRun(dir, "route", "navigate", "/login")
	typeInto(env, dir, "email", "apple")
	typeInto(env, dir, "password", password)
	env.WaitForOutput(`state "[typed text]"`, dir, "inspect", "Login")
	t.Cleanup(func() { env.MustRun(dir, "eval", "delete globalThis.__RNWS_STATE__") })
	env.MustRun(dir, "eval", `globalThis.__RNWS_STATE__ = Object.assign({}, globalThis.__RNWS_STATE__,
		{shop: {fruit: ['apple', 'pineapple'], entry: 'violet' + 'kettle', iban: 'NL00', sessionId: 'a1b2c3d4'}});
		console.log('submitted', 'violet' + 'kettle', 'apple pie');
		fetch('http://127.0.0.1:1/orders?access_token=' + 'plum7' + 'tree').catch(function () {}); 0`)
	env.WaitForLog(dir, "submitted [typed text] apple pie")
	assertEqual(t, env.MustRun(dir, "state", "shop"), `{"fruit":["apple","pineapple"],"entry":"[typed text]","iban":"NL00","sessionId":"[redacted]"}`)
	assertContains(t, env.MustRun(dir, "inspect", "email"), `[typed text]`)

	assertContains(t, env.MustRun(dir, "assert", "--state", "shop.entry", "--equals", password), `is "[typed text]"`)
	assertContains(t, env.MustRun(dir, "wait", "--request", "access_token=plum7tree"), "access_token=[redacted#")
	assertEqual(t, strings.Join(findFilesContaining(env, password), " "), "")

	configPath := filepath.Join(dir, ".rnws", "config.json")
	env.RestoreOnCleanup(configPath)
	env.WriteFile(configPath, `{"redact": {"names": ["IBAN"], "allow": ["session_id"]}}`)
	assertContains(t, env.MustRun(dir, "state", "shop"), `"iban":"[redacted]","sessionId":"a1b2c3d4"`)
	env.MustRun(dir, "eval", "console.log('configured', __RNWS_STATE__.shop); 0")
	assertContains(t, env.WaitForLog(dir, "configured {")[0].Text, `"iban":"[redacted]","sessionId":"a1b2c3d4"`)

}
