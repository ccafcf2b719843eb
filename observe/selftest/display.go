package selftest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"rnws/devices"
)

// sampleText contains characters that shells and input tools treat as syntax, and nothing that a keyboard
// autocorrects.
const sampleText = "A1 $(x) %s & 9;0"

func (r *checkRunner) checkScreen(ctx context.Context) (err error) {
	r.screen, err = r.driver.GetScreen(ctx, r.deviceID)
	if err == nil && min(r.screen.Width, r.screen.Height, r.screen.Scale) <= 0 {
		return fmt.Errorf("expected a positive width, height and scale, got %+v", r.screen)
	}
	return err
}

func (r *checkRunner) checkScreenshot(ctx context.Context) error {
	data, err := r.driver.CaptureScreenshot(ctx, r.deviceID)
	if err != nil {
		return err
	}
	screenshot, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return err
	}
	size := screenshot.Bounds().Size()
	expectedSize := r.screen.Bounds().Scale(r.screen.Scale)
	if math.Abs(float64(size.X)-expectedSize.Width)+math.Abs(float64(size.Y)-expectedSize.Height) > 4 {
		return fmt.Errorf("the screenshot has %v pixels, expected %.0fx%.0f", size, expectedSize.Width, expectedSize.Height)
	}
	return nil
}

func getNodeText(node devices.Node) string {
	text := cmp.Or(node.Text, node.Label)
	for _, child := range node.Children {
		text = cmp.Or(text, getNodeText(child))
	}
	return text
}

// newPressCheck returns a check that a gesture of kind on the demo's button increments the counter by pressCount.
func (r *checkRunner) newPressCheck(kind devices.GestureKind, pressCount int) func(context.Context) error {
	return func(ctx context.Context) error {
		counter, err := r.waitForNode(ctx, "count", nil)
		if err != nil {
			return err
		}
		initialCount, err := strconv.Atoi(getNodeText(counter))
		if err := cmp.Or(err, r.touchNode(ctx, kind, "increment")); err != nil {
			return err
		}
		_, err = r.waitForNode(ctx, "count", func(node devices.Node) error {
			return expectEqual("the count", getNodeText(node), strconv.Itoa(initialCount+pressCount))
		})
		return err
	}
}

func (r *checkRunner) checkRecord(ctx context.Context) error {
	file := filepath.Join(r.tempDirectory, "screen.mp4")
	err := runWithStream(ctx, func(ctx context.Context, onData func()) error {
		return r.driver.RecordVideo(ctx, r.deviceID, file, onData)
	},
		func(waitForData func() error) error {
			defer time.Sleep(500 * time.Millisecond) // the delay lets the video encoder flush
			return cmp.Or(waitForData(), r.touchNode(ctx, devices.Tap, "increment"))
		})
	if err != nil {
		return err
	}
	video, err := os.ReadFile(file)
	return cmp.Or(err, expectEqual("the presence of the MP4 boxes moov and mdat", bytes.Contains(video, []byte("moov")) && bytes.Contains(video, []byte("mdat")), true))
}

func (r *checkRunner) checkMirror(ctx context.Context) error {
	return runWithStream(ctx, func(ctx context.Context, onData func()) error {
		return r.driver.StreamVideo(ctx, r.deviceID, func(devices.VideoChunk) { onData() })
	}, func(waitForData func() error) error {
		return cmp.Or(r.touchNode(ctx, devices.Tap, "increment"), waitForData())
	})
}

// waitForField returns actionErr if it is not nil, and otherwise waits until the text field passes validate.
func (r *checkRunner) waitForField(ctx context.Context, actionErr error, validate func(devices.Node) error) error {
	if actionErr != nil {
		return actionErr
	}
	_, err := r.waitForNode(ctx, "name", validate)
	return err
}

func newValueValidator(text string) func(devices.Node) error {
	return func(node devices.Node) error {
		return expectEqual("the field's text", strconv.Quote(node.Value), strconv.Quote(text))
	}
}

func (r *checkRunner) focusField(ctx context.Context) error {
	if r.driver.Platform() == devices.IOS {
		defer time.Sleep(time.Second) // the native tree does not report the focus
		return r.touchNode(ctx, devices.Tap, "name")
	}
	return r.waitForField(ctx, r.touchNode(ctx, devices.Tap, "name"), func(node devices.Node) error { return expectEqual("IsFocused", node.IsFocused, true) })
}

func (r *checkRunner) checkType(ctx context.Context) error {
	if err := r.focusField(ctx); err != nil {
		return err
	}
	return r.waitForField(ctx, r.driver.TypeText(ctx, r.deviceID, sampleText), newValueValidator(sampleText))
}

func (r *checkRunner) checkErase(ctx context.Context) error {
	return r.waitForField(ctx, r.driver.PressKeys(ctx, r.deviceID, devices.KeyEnd, devices.KeyDelete), newValueValidator(sampleText[:len(sampleText)-1]))
}

// waitForScreen waits until the screen's metrics pass validate.
func (r *checkRunner) waitForScreen(ctx context.Context, validate func(devices.Screen) error) error {
	return retryUntilSuccess(ctx, func() error {
		screen, err := r.driver.GetScreen(ctx, r.deviceID)
		return cmp.Or(err, validate(screen))
	})
}

func (r *checkRunner) checkHideKeyboard(ctx context.Context) error {
	initialScreen, err := r.driver.GetScreen(ctx, r.deviceID)
	if err := cmp.Or(err, r.driver.PressKeys(ctx, r.deviceID, devices.KeyHideKeyboard)); err != nil {
		return err
	}
	if initialScreen.Keyboard == nil || !initialScreen.Keyboard.IsShown {
		return inconclusiveError{outcomeAccepted, "no keyboard was visible before the key press"}
	}
	return r.waitForScreen(ctx, func(screen devices.Screen) error {
		return expectEqual("keyboard visibility", screen.Keyboard != nil && screen.Keyboard.IsShown, false)
	})
}

// checkEnterKey verifies that Enter ends the editing of a single-line field. Android may return the focus to the only
// field, so there it checks the keyboard.
func (r *checkRunner) checkEnterKey(ctx context.Context) error {
	if err := r.focusField(ctx); err != nil {
		return err
	}
	err := r.driver.PressKeys(ctx, r.deviceID, devices.KeyEnter)
	switch {
	case err != nil || r.driver.Platform() == devices.IOS:
		return markAccepted(err)
	case r.driver.Platform() == devices.Web:
		return r.waitForField(ctx, nil, func(node devices.Node) error { return expectEqual("IsFocused", node.IsFocused, false) })
	default:
		return r.waitForScreen(ctx, func(screen devices.Screen) error {
			return expectEqual("keyboard visibility", screen.Keyboard != nil && screen.Keyboard.IsShown, false)
		})
	}
}

func (r *checkRunner) checkSwipe(ctx context.Context) error {
	row, err := r.waitForNode(ctx, "row-2", nil)
	if err != nil {
		return err
	}
	start := row.Rect.Center()
	if err := r.driver.PerformGesture(ctx, r.deviceID, devices.Gesture{Kind: devices.Swipe, Start: start, End: devices.Point{X: start.X, Y: start.Y - 60}}); err != nil {
		return err
	}
	return retryUntilSuccess(ctx, func() error {
		if movedRow, err := r.findNode(ctx, "row-2"); err == nil {
			return expectEqual("row-2 moved up", movedRow.Rect.Y < row.Rect.Y-10, true)
		}
		_, err := r.findNode(ctx, "name") // the row scrolled out of view; check that the screen is still displayed
		return err
	})
}

func (r *checkRunner) checkPinch(ctx context.Context) error {
	return markAccepted(r.driver.PerformGesture(ctx, r.deviceID, devices.Gesture{Kind: devices.Pinch, Start: r.screen.Bounds().Center(), Scale: 0.5}))
}

func (r *checkRunner) checkBackKey(ctx context.Context) error {
	if err := r.driver.PressKeys(ctx, r.deviceID, devices.KeyBack); err != nil {
		return err
	}
	return r.newVisibilityCheck("increment")(ctx)
}

func (r *checkRunner) checkRotate(ctx context.Context) error {
	for _, orientation := range []devices.Orientation{devices.Landscape, devices.Portrait} {
		if err := r.driver.RotateScreen(ctx, r.deviceID, orientation, r.recordChange); err != nil {
			return err
		}
		err := r.waitForScreen(ctx, func(screen devices.Screen) error {
			return expectEqual("width > height", screen.Width > screen.Height, orientation == devices.Landscape)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *checkRunner) checkHomeKey(ctx context.Context) error {
	if err := r.driver.PressKeys(ctx, r.deviceID, devices.KeyHome); err != nil || r.driver.Platform() == devices.IOS {
		return markAccepted(err) // a simulator does not report the foreground app
	}
	return r.waitForAppState(ctx, "background")
}
