//go:build tools

package e2e

import (
	"testing"

	"rnws/observe/app"
	"rnws/test/harness"
)

func TestUpAppliesItsTimeoutToTheLaunch(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	env.StartADB().StartPhone("--installed", expoGoAppID+":expo-go", "--hold-inspector")
	dir := env.CopyApp(harness.DemoExpo)
	env.RunUp(dir)
	// With the default launch timeout of five minutes, this call would exceed the test's timeout.
	assertContains(t, env.MustFail(app.ErrLaunchNotVerified, dir, "up", "--device", "android", "--timeout", "2s").Message, "has not run a bundle")
}
