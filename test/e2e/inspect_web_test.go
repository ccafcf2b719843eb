//go:build tools

package e2e

import (
	"testing"

	"rnws/test/harness"
)

func TestInspectInBrowser(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir := env.StartDemoOnWeb()
	checkInspection(t, env, dir, func(t *testing.T, testID string) {
		env.ForTest(t).MustRun(dir, "eval", "document.querySelector('[data-testid="+testID+"]').click()")
	})
}
