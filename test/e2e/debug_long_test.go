//go:build long

package e2e

import (
	"testing"

	"rnws/test/harness"
)

func TestErrorsAndDebuggerOnLegacyHermes(t *testing.T) {
	env, dir, _ := startApp(t, harness.DemoExpo, "--debugging", "--legacy-hermes", "--single-debugger")
	checkErrorsAndDebugger(t, env, dir)
}

func TestRejectionReportedOnlyToLogBoxIsRecorded(t *testing.T) {
	env, dir, phone := startApp(t, harness.LegacyExpo)
	phone.Eval("void Promise.reject(new TypeError('unheard'))")
	assertContains(t, fixture{env, dir}.waitForError("unheard"), "rejection: TypeError: unheard")
}
