//go:build tools

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"rnws/observe/screen"
	"rnws/test/adbtest"
)

// motionKinds are the keys of startMotion in testdata/pages/touch.tsx.
var motionKinds = []string{"timing", "spring", "native", "css", "jump", "steps", "scroll", "cover"}

func (f fixture) openTouchPage(t *testing.T, name, expectedText string) {
	t.Helper()
	f.mustRun("route", "navigate", "/touch?show="+name)
	f.mustRun("wait", "--text", expectedText)
}

func (f fixture) startMotion(t *testing.T, kind string, delayMs int) {
	t.Helper()
	f.mustRun("eval", fmt.Sprintf("void startMotion(%q, %d)", kind, delayMs))
}

// takePresses returns the names of the controls whose onPress has run since the last call.
func (f fixture) takePresses(t *testing.T) []string {
	t.Helper()
	var result struct{ Value []string }
	if err := json.Unmarshal([]byte(f.mustRun("eval", "presses.splice(0)", "--json")), &result); err != nil {
		t.Fatal(err)
	}
	return result.Value
}

func (f fixture) assertPresses(t *testing.T, expected ...string) {
	t.Helper()
	presses := f.takePresses(t)
	if !slices.Equal(presses, expected) {
		t.Fatalf("expected presses %q, got %q", expected, presses)
	}
}

// checkTouches tests taps on any platform. extraKinds are the motionKinds that only this platform supports.
func (f fixture) checkTouches(t *testing.T, extraKinds ...string) {
	t.Run("a tap waits for a moving or covered target", func(t *testing.T) {
		f := f.forTest(t)
		f.openTouchPage(t, "moving", "Keep")
		for _, kind := range append(extraKinds, "timing", "cover") {
			f.startMotion(t, kind, 0)
			f.mustRun("tap", "Keep")
			f.assertPresses(t, "Keep")
		}
	})
	t.Run("a target that moves after the last check is tapped again, and its neighbour is not pressed", func(t *testing.T) {
		f := f.forTest(t)
		f.openTouchPage(t, "moving", "Keep")
		// The row moves just before the first touch is sent. watchCount counts the attempts.
		f.mustRun("eval", `var watch; globalThis.watchCount = 0; void Object.defineProperty(__rnws, 'touchWatch', {
			get: function () { return watch; },
			set: function (next) { watch = next; if (next && ++watchCount === 1) startMotion('jump', 0); },
		})`)
		f.mustRun("tap", "Keep")
		f.assertPresses(t, "Keep")
		f.mustRun("assert", "--expression", "watchCount", "--equals", "2")
	})
	t.Run("a target that does not stop is not tapped", func(t *testing.T) {
		f := f.forTest(t)
		f.openTouchPage(t, "moving", "Keep")
		f.startMotion(t, "endless", 0)
		assertContains(t, f.MustFail(screen.ErrBlocked, f.dir, "tap", "Keep", "--timeout", "200ms").Message, "still moving")
		f.assertPresses(t)
	})
	t.Run("tap does not report a stable screen during a React transition", func(t *testing.T) {
		f := f.forTest(t)
		f.openTouchPage(t, "transition", "0 rows")
		output := f.mustRun("tap", "Load")
		if !strings.Contains(output, `"50 rows"`) && !strings.Contains(output, "still changing") {
			t.Errorf("expected the transition's result, or that the screen is still changing, got:\n%s", output)
		}
	})
	t.Run("a wrapped link is pressed on its own text", func(t *testing.T) {
		f := f.forTest(t)
		f.openTouchPage(t, "links", "the rules")
		f.mustRun("steps", "tap our data policy", "tap the rules")
		f.assertPresses(t, "policy", "rules")
	})
	t.Run("a transparent element is not visible, but a code field takes text", func(t *testing.T) {
		f := f.forTest(t)
		f.openTouchPage(t, "opacity", "Code 0")
		f.mustRun("steps", "assert --gone --text 'Order sent'", "assert --gone --text 'Fading in'")
		assertContains(t, f.MustFail(screen.ErrBlocked, f.dir, "tap", "Wipe", "--timeout", "1ms").Message, "is transparent")
		f.MustFail(screen.ErrBlocked, f.dir, "type", "--target", "hidden-form", "x", "--timeout", "1ms")
		assertContains(t, f.mustRun("steps", "type --target code 1234", "key dismiss"), `"Code 4"`)
		f.assertPresses(t)
	})
}

func (f fixture) checkNativeTouches(t *testing.T, phone *adbtest.Phone) {
	f.checkTouches(t, "native")
	t.Run("opacity is unknown while the native driver animates it", func(t *testing.T) {
		f := f.forTest(t)
		f.openTouchPage(t, "opacity", "Code")
		f.startMotion(t, "fade", 60_000)
		assertContains(t, f.mustRun("assert", "--text", "Fading in"), "opacity is unknown")
		f.startMotion(t, "fade", 1)
		f.WaitUntil("the opacity is known", func() (any, bool) {
			output := f.mustRun("screen")
			return output, !strings.Contains(output, "opacity unknown")
		})
		f.mustRun("assert", "--text", "Fading in")
	})
	t.Run("a tap that does not become a press fails", func(t *testing.T) {
		phone := phone.ForTest(t)
		f := f.forTest(t)
		f.openTouchPage(t, "form", "Send")
		f.mustRun("tap", "note")
		assertContains(t, f.MustFail(screen.ErrNotReceived, f.dir, "tap", "Send").Message, "keyboard")
		phone.SendCommand("drop-input", adbtest.Fields{"hold": true})
		t.Cleanup(func() { phone.SendCommand("drop-input", nil) })
		assertContains(t, f.MustFail(screen.ErrNotReceived, f.dir, "tap", "Send").Message, "never received")
		f.MustFail(screen.ErrNotReceived, f.dir, "tap", fmt.Sprintf("20,%.0f", f.findElement(t, "note").Rect.Center().Y))
		f.assertPresses(t)
	})
}
