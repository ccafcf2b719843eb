package web

import (
	"context"
	"errors"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/cdp"
)

const (
	moveInterval      = 16 * time.Millisecond
	doubleTapInterval = 60 * time.Millisecond
	maxPinchRadius    = 80 // the largest distance from the center of a pinch to a touch point
)

// PerformGesture dispatches touch events, from which the browser synthesizes clicks and scrolling.
func (d *Driver) PerformGesture(ctx context.Context, id string, gesture devices.Gesture) error {
	currentDialog := d.findDialog(id)
	if currentDialog != nil {
		return currentDialog.performGesture(ctx, gesture)
	}
	page, err := d.connectFrontTab(ctx, id)
	if err != nil {
		return err
	}
	size, err := page.measureScreen(ctx)
	if err != nil {
		return err
	}
	if err := gesture.Validate(size); err != nil {
		return err
	}
	startPoints := []devices.Point{gesture.Start}
	switch gesture.Kind {
	case devices.DoubleTap:
		if err := page.dispatchTouch(ctx, startPoints, startPoints, 0); err != nil {
			return err
		}
		time.Sleep(doubleTapInterval)
	case devices.LongPress:
		return page.dispatchTouch(ctx, startPoints, startPoints, gesture.GetDuration())
	case devices.Swipe:
		return page.dispatchTouch(ctx, startPoints, []devices.Point{gesture.End}, gesture.GetDuration())
	case devices.Pinch:
		getPinchPoints := func(radius float64) []devices.Point {
			return []devices.Point{{X: gesture.Start.X - radius, Y: gesture.Start.Y}, {X: gesture.Start.X + radius, Y: gesture.Start.Y}}
		}
		startRadius := min(maxPinchRadius, gesture.Start.X, size.Width-gesture.Start.X) / max(1, gesture.Scale)
		if err := page.dispatchTouch(ctx, getPinchPoints(startRadius), getPinchPoints(startRadius*gesture.Scale), gesture.GetDuration()); err != nil {
			return err
		}
		return page.resetZoom(ctx)
	case devices.Tap:
	}
	return page.dispatchTouch(ctx, startPoints, startPoints, 0)
}

// resetZoom undoes the zoom that the browser applies if the app does not handle a pinch. On a zoomed page, the
// coordinates of touches and of elements differ. The compositor passes its zoom to the page with the next frame, so the
// reset follows that frame. It does nothing if the pinch has opened a dialog or hit a breakpoint.
func (s pageSession) resetZoom(ctx context.Context) error {
	ctx, stop := s.cancelOnPause(ctx)
	defer stop()
	const waitForFrames = "new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))"
	err := s.callPage(ctx, "Runtime.evaluate", cdp.Params{"expression": waitForFrames, "awaitPromise": true}, nil)
	if err == nil {
		err = s.callPage(ctx, "Emulation.setPageScaleFactor", cdp.Params{"pageScaleFactor": 1}, nil)
	}
	if errors.Is(err, devices.ErrDialogOpen) || errors.Is(context.Cause(ctx), errPaused) {
		return nil
	}
	return err
}

// dispatchTouch moves each touch point in a straight line. It releases them even if ctx is canceled.
func (s pageSession) dispatchTouch(ctx context.Context, startPoints, endPoints []devices.Point, duration time.Duration) error {
	sendEvent := func(ctx context.Context, eventType string, origins []devices.Point, progress float64) error {
		points := []cdp.Params{}
		for i, point := range origins {
			points = append(points, cdp.Params{"id": i, "x": point.X + (endPoints[i].X-point.X)*progress, "y": point.Y + (endPoints[i].Y-point.Y)*progress})
		}
		return s.callPage(ctx, "Input.dispatchTouchEvent", cdp.Params{"type": eventType, "touchPoints": points}, nil)
	}
	err := sendEvent(ctx, "touchStart", startPoints, 0)
	startTime := time.Now()
	for progress := 0.0; err == nil && duration > 0 && progress < 1; {
		time.Sleep(moveInterval)
		progress = min(1, float64(time.Since(startTime))/float64(duration))
		err = sendEvent(ctx, "touchMove", startPoints, progress)
	}
	releaseCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), responseTimeout)
	defer cancel()
	if err != nil {
		_ = sendEvent(releaseCtx, "touchCancel", nil, 0) // return the original error instead
		return err
	}
	return sendEvent(releaseCtx, "touchEnd", nil, 1)
}

// TypeText accepts any text. It inserts characters that have no key as an input method would.
func (d *Driver) TypeText(ctx context.Context, id, text string) error {
	currentDialog := d.findDialog(id)
	if currentDialog != nil {
		return currentDialog.typeText(text)
	}
	page, err := d.connectFrontTab(ctx, id)
	if err != nil {
		return err
	}
	for _, r := range text {
		character := string(r)
		switch {
		case r == '\n':
			err = page.pressKey(ctx, devices.KeyEnter)
		case devices.ValidateTypableText(character) == nil:
			err = page.dispatchKey(ctx, cdp.Params{"key": character, "text": character})
		default:
			err = page.callPage(ctx, "Input.insertText", cdp.Params{"text": character}, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// PressKeys maps KeyBack to the browser's back button, and KeyHideKeyboard to blurring the focused field.
func (d *Driver) PressKeys(ctx context.Context, id string, keys ...devices.Key) error {
	currentDialog := d.findDialog(id)
	if currentDialog != nil {
		return currentDialog.pressKeys(ctx, keys)
	}
	page, err := d.connectFrontTab(ctx, id)
	for i := 0; err == nil && i < len(keys); i++ {
		err = page.pressKey(ctx, keys[i])
	}
	return err
}

func (s pageSession) pressKey(ctx context.Context, key devices.Key) error {
	switch key {
	case devices.KeyEnter:
		return s.dispatchKey(ctx, cdp.Params{"key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 13, "text": "\r"})
	case devices.KeyDelete:
		return s.dispatchKey(ctx, cdp.Params{"key": "Backspace", "code": "Backspace", "windowsVirtualKeyCode": 8, "commands": []string{"deleteBackward"}})
	case devices.KeyTab:
		return s.dispatchKey(ctx, cdp.Params{"key": "Tab", "code": "Tab", "windowsVirtualKeyCode": 9})
	case devices.KeyEscape:
		return s.dispatchKey(ctx, cdp.Params{"key": "Escape", "code": "Escape", "windowsVirtualKeyCode": 27})
	case devices.KeyEnd:
		return s.dispatchKey(ctx, cdp.Params{"key": "End", "code": "End", "windowsVirtualKeyCode": 35, "commands": []string{"moveToEndOfDocument"}})
	case devices.KeyHideKeyboard:
		return s.evaluateScript(ctx, "document.activeElement?.blur()")
	case devices.KeyBack:
		return s.navigateBack(ctx)
	case devices.KeyHome:
		return devices.ErrUnsupported.New("a browser has no home screen; the home key requires Android or iOS").WithNext("rnws key back")
	default:
		return apierror.InvalidInput.New("%q is not a valid key name", key)
	}
}

func (s pageSession) dispatchKey(ctx context.Context, event cdp.Params) error {
	event["type"] = "keyDown"
	if err := s.callPage(ctx, "Input.dispatchKeyEvent", event, nil); err != nil {
		return err
	}
	event["type"] = "keyUp"
	delete(event, "commands")
	return s.callPage(ctx, "Input.dispatchKeyEvent", event, nil)
}

// navigateBack closes an open modal, as on Android, and otherwise goes back in the history. On a popup's first page it
// closes the popup.
func (s pageSession) navigateBack(ctx context.Context) error {
	var modalCheck struct{ Result struct{ Value bool } }
	var history struct {
		CurrentIndex int
		Entries      []struct {
			ID  int
			URL string
		}
	}
	if err := errors.Join(
		s.callPage(ctx, "Runtime.evaluate", cdp.Params{"expression": "!!document.querySelector('[role=dialog][aria-modal=true]')"}, &modalCheck),
		s.callPage(ctx, "Page.getNavigationHistory", nil, &history),
	); err != nil {
		return err
	}
	if modalCheck.Result.Value {
		return s.dispatchKey(ctx, cdp.Params{"key": "Escape", "code": "Escape", "windowsVirtualKeyCode": 27})
	}
	if history.CurrentIndex < 1 || history.Entries[history.CurrentIndex-1].URL == blankURL {
		if s.tab.isPopup {
			return s.tab.session.closePopup(ctx, s.tab)
		}
		return devices.ErrCommand.New("cannot go back: this is the app's first page").WithNext("rnws route navigate ROUTE")
	}
	return callBrowser(ctx, s.Conn, "Page.navigateToHistoryEntry", cdp.Params{"entryId": history.Entries[history.CurrentIndex-1].ID}, nil)
}
