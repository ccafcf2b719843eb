//go:build tools

package e2e

import (
	"testing"

	"rnws/observe/inspect"
	"rnws/observe/screen"
	"rnws/test/harness"
)

// checkNativeHeader returns to the route on which it started.
func (f fixture) checkNativeHeader(t *testing.T) {
	f = f.forTest(t)
	startPath := harness.RunJSON[inspect.RouteState](f.Env, f.dir, "route").Path
	assertContains(t, f.mustRun("route", "navigate", "/header"), "/header")
	assertContains(t, f.mustRun("screen"), `button "Back" label="Navigate up" 0,24 56x56`)
	assertContains(t, f.MustFail(screen.ErrBlocked, f.dir, "tap", "under-header", "--timeout", "1ms").Message, "covered by the header")
	assertContains(t, f.mustRun("tap", "Save"), "Saved 1 times")
	assertContains(t, f.mustRun("tap", "Back"), "now at "+startPath)
}
