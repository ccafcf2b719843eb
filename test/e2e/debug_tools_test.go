//go:build tools

package e2e

import (
	"testing"

	"rnws/test/harness"
)

func TestErrorsAndDebuggerInBrowser(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	checkErrorsAndDebugger(t, env, env.StartDemoOnWeb())
}
