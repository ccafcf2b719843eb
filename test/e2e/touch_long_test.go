//go:build tools && long

package e2e

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"rnws/observe/screen"
	"rnws/test/harness"
)

func TestTapsOnMovingTargetsInBrowser(t *testing.T) {
	startDemoWithTestPages(t, harness.New(t), "--web").tapMovingTargets(t)
}

func TestTapsOnMovingTargetsOnPhone(t *testing.T) {
	env := harness.New(t)
	phone := env.StartADB().StartPhone("--installed", "host.exp.exponent:expo-go")
	startDemoWithTestPages(t, env, "--device", phone.Serial).tapMovingTargets(t)
}

// tapMovingTargets starts half of the motions before the tap, and half at a random time during it.
func (f fixture) tapMovingTargets(t *testing.T) {
	const tapCount, maxDelayMs, maxFailureCount = 200, 250, 20
	f.mustRun("wait", "increment", "--timeout", "120s")
	f.openTouchPage(t, "moving", "Keep")
	random := rand.New(rand.NewPCG(1, 2))
	var pressCount, failureCount, wrongPressCount int
	for index := range tapCount {
		kind := motionKinds[index%len(motionKinds)]
		delayMs := random.IntN(2) * random.IntN(maxDelayMs)
		f.startMotion(t, kind, delayMs)
		result := f.Run(f.dir, "tap", "Keep", "--timeout", "20s")
		presses := f.takePresses(t)
		switch {
		case result.ExitCode == 0 && slices.Equal(presses, []string{"Keep"}):
			pressCount++
		case len(presses) == 0 && strings.Contains(result.Stderr, string(screen.ErrNotReceived)):
			failureCount++
			t.Logf("tap %d, %s after %d ms: %s", index, kind, delayMs, result.Stderr)
		default:
			wrongPressCount++
			t.Errorf("tap %d, %s after %d ms: expected one press of Keep or an error, got %q: %v", index, kind, delayMs, presses, result)
		}
	}
	t.Logf("%d taps: %d pressed the target, %d failed with no press, %d had a wrong result", tapCount, pressCount, failureCount, wrongPressCount)
	if failureCount > maxFailureCount {
		t.Errorf("expected at most %d failed taps, got %d", maxFailureCount, failureCount)
	}
	f.startMotion(t, "oscillate", 0)
	f.mustRun("tap", "Keep")
	f.assertPresses(t, "Keep")
}
