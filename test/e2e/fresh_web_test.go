//go:build tools

package e2e

import (
	"testing"

	"rnws/test/harness"
)

func TestFreshnessInBrowser(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	checkFreshness(t, env, env.StartDemoOnWeb())
}
