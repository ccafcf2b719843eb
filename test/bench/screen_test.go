//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"rnws/test/harness"
	"rnws/test/require"
)

func init() {
	registerRow(35, "screen", func(t *testing.T) {
		env := harness.New(t)
		phone := env.StartADB().StartPhone("--installed", "host.exp.exponent:expo-go")
		dir := env.CopyApp(harness.DemoExpo)
		page, err := os.ReadFile("testdata/Buttons.js")
		require.NoError(t, err)
		require.NoError(t, os.Remove(filepath.Join(dir, "app", "index.tsx")))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "app", "index.js"), page, 0o600))
		env.RunUp(dir, "--device", phone.Serial)
		agent := env.StartAgent(dir)
		agent.MustCall("wait", harness.Args{"target": "counter", "timeout": "1m"})

		var measurements [2][]measurement
		for i, buttonCount := range []int{2000, 200} {
			name := []string{"rnws", "of 200:"}[i]
			agent.MustCall("evaluate", harness.Args{"expression": fmt.Sprintf("showButtons(%d)", buttonCount)})
			env.WaitUntil("the buttons are drawn", func() (any, bool) {
				elementCount := len(harness.RunJSON[struct{ Elements []any }](env, dir, "screen").Elements)
				return elementCount, elementCount == buttonCount+2
			})
			measurements[0] = append(measurements[0], measureMedians(15, newTimedRunner(name, func() { assertContains(t, name, agent.MustCall("screen", nil), "#button-1 ") }))...)
			measurements[1] = append(measurements[1], measureMedians(15, newTimedRunner(name, func() {
				assertContains(t, name, agent.MustCall("act", harness.Args{"action": "tap", "target": "counter"}), "Taps:")
			}))...)
		}
		linear := ratioTarget{"at worst linear: 10×, and a tenth for noise", 11}
		reportComparison("`screen`, of 2,000 buttons", linear, measurements[0])
		reportComparison("`tap` until settled, among 2,000", linear, measurements[1])
	})
}
