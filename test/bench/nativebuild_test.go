//go:build bench && linux

package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"rnws/test/adbtest"
	"rnws/test/harness"
)

// The row shows what the check of the installed app's native code adds to the commands that run most often.
func init() {
	registerRow(26, "native-check", func(t *testing.T) {
		env := harness.New(t)
		adb := env.StartADB()
		dir := env.CopyApp(harness.DemoExpo)
		const outputDir = "app/build/outputs/apk/debug"
		writeScript(&fixture{Env: env}, filepath.Join(dir, "android", "gradlew"), fmt.Sprintf(
			`mkdir -p %[1]s && cp %[2]q %[1]s/app.apk && echo '{"variantName":"debug","elements":[{"outputFile":"app.apk"}]}' >%[1]s/output-metadata.json`,
			outputDir, adbtest.WriteAPK(t, harness.DemoAppID, "bare")))
		phone := adb.StartPhone()
		env.MustRun(dir, "run", "android")
		measureCommand := func(expected string, args ...string) measurement {
			return measureMedians(9, newCommandRunner(t, args[0], expected, func() *exec.Cmd { return env.NewCommand(dir, args...) }))[0]
		}
		checkedStatus := measureCommand(`"native"`, "status", "--json")
		checkedUp := measureCommand("already ready", "up", "--device", phone.Serial)
		cachedRun := measureCommand("already installed", "run", "android")

		env.MustRun(dir, "app", "install", adbtest.WriteVersionedAPK(t, harness.DemoAppID, "bare", "2"))
		env.MustRun(dir, "app", "launch")
		const baseline = "%s for an app of unknown origin"
		reportRow("`status` with the native check", checkedStatus.formatWithUnit(), fmt.Sprintf(baseline, measureCommand("no record", "status", "--json").formatWithUnit()), "", "none", true)
		reportRow("A warm `up --device` with the native check", checkedUp.formatWithUnit(), fmt.Sprintf(baseline, measureCommand("already ready", "up", "--device", phone.Serial).formatWithUnit()), "", "none", true)
		reportRow("`run` with a cached build, including the launch", cachedRun.formatWithUnit(), "", "", "none", true)
	})
}
