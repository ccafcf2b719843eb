//go:build long

package e2e

import (
	"path/filepath"
	"testing"

	"rnws/test/harness"
)

func TestEachCLIServesBundleOnWake(t *testing.T) {
	t.Parallel()
	const expoEntry = "/.expo/.virtual-metro-entry"
	for app, entry := range map[string]string{harness.DemoExpo: expoEntry, harness.LegacyExpo: expoEntry, harness.BareApp: "/index"} {
		t.Run(filepath.Base(app), func(t *testing.T) {
			t.Parallel()
			env := harness.New(t)
			dir := env.CopyApp(app)
			env.RunUp(dir)
			for range 2 { // the second wake follows a Metro that received its socket
				assertWakesWithoutRefusal(t, env, dir, entry+".bundle?platform=android&dev=true&minify=false&lazy=true", "200 ", "__BUNDLE_START_TIME__")
			}
		})
	}
}
