//go:build bench && linux

package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"rnws/test/harness"
	"rnws/test/monorepo"
)

// comparedFlow is a flow of the demo that `diff` runs.
type comparedFlow struct {
	id, description string
	// screenshotCount is the number of steps that launch the app or send input to it.
	screenshotCount int
}

const tapCount = 10

var (
	loginFlow = comparedFlow{"login", "the demo's login flow", 8}
	tapsFlow  = comparedFlow{"taps", fmt.Sprintf("%d taps on a screen full of text", tapCount), 1 + tapCount}
)

func init() {
	registerRow(46, "diff", func(t *testing.T) {
		t.Run("Chromium", func(t *testing.T) {
			env := harness.New(t)
			dir := env.StartDemoOnWeb()
			env.WarmBaseCheckout(harness.DemoExpo, dir)
			measureDiff(t, env, dir, loginFlow, "Chromium")
		})
		t.Run("simulated phone", func(t *testing.T) {
			env := harness.New(t)
			dir, phone := env.StartDemoOnAndroid()
			env.WarmBaseCheckout(harness.DemoExpo, dir)
			monorepo.Add(t, dir, monorepo.Files{".rnws/flows/taps.yaml": "appId: demo\n---\n- launchApp\n" + strings.Repeat(tapStepPair, tapCount)})
			for _, flow := range []comparedFlow{loginFlow, tapsFlow} {
				// Every run of the flow ends on the same screen, so each of these screenshots shows that one.
				screenshotRunner := newTimedRunner("screencap", func() {
					output := phone.RunADB("exec-out", strings.Join(slices.Repeat([]string{"screencap -p"}, flow.screenshotCount), "; "))
					if count := strings.Count(output, "\x89PNG"); count != flow.screenshotCount {
						t.Fatalf("screencap: expected %d images, got %d", flow.screenshotCount, count)
					}
				})
				measurements := measureDiff(t, env, dir, flow, "simulated phone", screenshotRunner)
				flowTime, floorTime := measurements[1], measurements[2]
				floorTime.value += flowTime.value
				workload := fmt.Sprintf("Its floor: one run of the flow, and %d screenshots by `adb` alone", flow.screenshotCount)
				reportComparison(workload, newMaxRatioTarget(1.5), []measurement{floorTime, flowTime})
			}
		})
	})
}

// measureDiff reports the row of flow in dir, and returns the medians of diff, of the flow and of otherRunners.
func measureDiff(t *testing.T, env *harness.Env, dir string, flow comparedFlow, deviceName string, otherRunners ...runner) []measurement {
	runDiff := func() { assertContains(t, "diff", env.MustRun(dir, "diff", flow.id), "no change in 1 flow") }
	runDiff() // caches the base
	flowRunner := newTimedRunner("one run of the flow", func() {
		assertContains(t, "flow run", env.MustRun(dir, "flow", "run", flow.id), flow.id+" passed")
	})
	measurements := measureMedians(3, append([]runner{newTimedRunner("rnws", runDiff), flowRunner}, otherRunners...)...)
	reportComparison(fmt.Sprintf("`diff` of %s with the base cached, %s", flow.description, deviceName), newMaxRatioTarget(1.5), measurements[:2])
	return measurements
}
