package replay

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/observe/flow/maestro"
	"rnws/observe/screen"
)

// runLeafCommand runs a command that has no nested steps.
func (r *runner) runLeafCommand(ctx context.Context, cmd command) (err error) {
	switch cmd.Command {
	case "launchApp", "stopApp", "killApp", "clearState", "openLink", "setPermissions":
		return r.runAppCommand(ctx, cmd)
	case "clearKeychain", "setDarkMode", "toggleDarkMode", "setAirplaneMode", "toggleAirplaneMode", "setLocation", "travel", "addMedia":
		return r.runDeviceCommand(ctx, cmd)
	case "tapOn", "doubleTapOn", "longPressOn":
		return r.runTap(ctx, cmd)
	case "inputText", "pasteText", "eraseText", "inputRandomText", "inputRandomNumber", "inputRandomEmail", "inputRandomPersonName",
		"inputRandomCityName", "inputRandomCountryName", "inputRandomColorName":
		return r.runInputCommand(ctx, cmd)
	case "pressKey":
		return r.pressKey(ctx, cmd)
	case "back", "hideKeyboard":
		return r.sendKey(ctx, cmp.Or(maestro.ParseKey(cmd.Command), devices.KeyHideKeyboard))
	case "swipe":
		return r.runSwipe(ctx, cmd)
	case "scroll", "scrollUntilVisible":
		return r.runScroll(ctx, cmd)
	case "setOrientation":
		return r.setOrientation(ctx, cmd)
	case "setClipboard":
		r.clipboard = cmd.args["text"]
	case "copyTextFrom":
		var target screen.Target
		if target, err = r.waitForElement(ctx, cmd.Selector, r.getDeadline(cmd.isOptional()), false); err == nil {
			r.clipboard = cmp.Or(target.Element.Value, target.Element.Name())
		}
	case "evalScript":
		_, err = r.expandText(ctx, cmd.args["script"])
	case "runScript":
		return r.runScript(ctx, cmd)
	case "takeScreenshot":
		return r.takeScreenshot(ctx, cmd)
	case "startRecording":
		return r.startRecording(ctx, cmd)
	case "stopRecording":
		return r.stopRecording(ctx)
	default:
		return r.runAssertion(ctx, cmd)
	}
	return err
}

func (r *runner) runAssertion(ctx context.Context, cmd command) (err error) {
	switch cmd.Command {
	case "assertVisible":
		_, err = r.waitForElement(ctx, cmd.Selector, r.getDeadline(cmd.isOptional()), false)
	case "assertNotVisible":
		err = r.waitUntilNotVisible(ctx, cmd.Selector, r.getDeadline(cmd.isOptional()))
	case maestro.AssertRoute:
		err = r.waitForRoute(ctx, cmd)
	case "extendedWaitUntil":
		err = r.waitForSelectors(ctx, cmd.Conditions, time.Now().Add(cmd.getDuration("timeout", r.ElementTimeout)))
	case "waitForAnimationToEnd":
		err = r.waitUntilStable(ctx, time.Now().Add(cmd.getDuration("timeout", animationTimeout)), func(*screen.Snapshot) bool { return true })
	case "assertScreenshot":
		err = r.assertScreenshot(ctx, cmd)
	case "assertDarkMode", "assertLightMode":
		err = r.assertDarkMode(ctx, cmd.Command == "assertDarkMode")
	case "assertWithAI", "assertNoDefectsWithAI", "extractTextWithAI":
		err = ErrAssertion.New("%s needs Maestro's AI service, which rnws does not call", cmd.Command)
	case "assertTrue":
		if maestro.IsFalse(cmd.args["condition"]) {
			err = ErrAssertion.New("the condition %s is not true", cmd.Args["condition"])
		}
	default:
		err = apierror.Internal.New("no handler for the command %s", cmd.Command)
	}
	if err == nil && (cmd.Command == "assertVisible" || cmd.Conditions["visible"] != nil) {
		_, r.assertedFailure = r.lastSnapshot.GetState()
	}
	return err
}

// runInteraction calls execute, and stores the resulting stable snapshot for the next step.
func (r *runner) runInteraction(execute func() (screen.Outcome, error)) error {
	r.lastActionSeq = r.env.Timeline().LatestSeq()
	outcome, err := execute()
	r.lastActionTime = time.Now()
	r.isSnapshotCurrent = err == nil && !outcome.IsUnstable
	if err == nil {
		r.lastSnapshot = outcome.After
	}
	return err
}

// waitForScreen waits until r.lastSnapshot shows the running app.
func (r *runner) waitForScreen(ctx context.Context) error {
	isAvailable, err := r.pollUntil(ctx, r.getDeadline(false), false, func(*screen.Snapshot) bool { return true })
	if err != nil {
		return err
	}
	if !isAvailable {
		_, evidence := r.lastSnapshot.GetState()
		return screen.ErrNotFound.New("the app's screen is not available: %s", evidence)
	}
	return nil
}

func (r *runner) interactWithScreen(ctx context.Context, execute func(*screen.Snapshot) (screen.Outcome, error)) error {
	if err := r.waitForScreen(ctx); err != nil {
		return err
	}
	return r.runInteraction(func() (screen.Outcome, error) { return execute(r.lastSnapshot) })
}

func resolvePoint(snapshot *screen.Snapshot, text string, area devices.Rect) devices.Point {
	scale := maestro.GetUnitsPerPoint(snapshot)
	point, _ := maestro.ParsePoint(text, area.Scale(scale)) // validated by maestro.ValidateValue
	return devices.Point{X: point.X / scale, Y: point.Y / scale}
}

func (r *runner) sendKey(ctx context.Context, key devices.Key) error {
	return r.interactWithScreen(ctx, func(snapshot *screen.Snapshot) (screen.Outcome, error) {
		// Maestro's back does nothing on iOS.
		if key == devices.KeyBack && r.getPlatform() == devices.IOS || key == devices.KeyHideKeyboard && r.getPlatform() != devices.IOS && !snapshot.HasKeyboard() {
			return screen.Outcome{After: snapshot}, nil
		}
		return r.controller.PressKey(ctx, snapshot, key)
	})
}

func (r *runner) runScroll(ctx context.Context, cmd command) error {
	options := screen.ScrollOptions{Direction: screen.Direction(strings.ToLower(cmp.Or(cmd.args["direction"], "down"))), Timeout: cmd.getDuration("timeout", scrollTimeout)}
	scrollList := func(snapshot *screen.Snapshot) (screen.Outcome, error) {
		return r.controller.Scroll(ctx, snapshot, options)
	}
	if cmd.Selector == nil {
		if err := r.interactWithScreen(ctx, scrollList); !errors.Is(err, screen.ErrNoScroller) {
			return err
		}
		return nil
	}
	matcher, err := r.newMatcher(ctx, cmd.Selector)
	if err != nil {
		return err
	}
	options.FindTarget = func(snapshot *screen.Snapshot) (screen.Element, error) {
		matches := append(matcher.Find(snapshot), matcher.FindMounted(snapshot)...)
		if len(matches) > 0 {
			return matches[0], nil
		}
		return screen.Element{}, missingElementError{screen.ErrNotFound.New("scrolling %s did not show %s", options.Direction, cmd.Selector), cmd.Selector, matcher}
	}
	// The list may still be loading, so reaching its end does not end the wait.
	for deadline := time.Now().Add(min(options.Timeout, r.ElementTimeout)); ; {
		if err = r.interactWithScreen(ctx, scrollList); err == nil || !isAppFailure(err) || time.Now().After(deadline) {
			return err
		}
		if err := syncutil.Sleep(ctx, 4*screen.PollInterval); err != nil {
			return err
		}
	}
}
