package web

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/coder/websocket"

	"rnws/devices"
	"rnws/devices/internal/mp4"
	"rnws/internal/apierror"
	"rnws/internal/cdp"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
)

// pageSession is a CDP session with a tab. The tab's primary session stays open, because an emulated rotation ends
// with the session that requested it.
type pageSession struct {
	*cdp.Conn

	tab *tab
}

// connectFrontTab returns the session with the front tab.
func (d *Driver) connectFrontTab(ctx context.Context, id string) (pageSession, error) {
	session, err := d.getBrowser(id).requireSession()
	if err != nil {
		return pageSession{}, err
	}
	return session.getFrontTab().connect(ctx)
}

// callPage returns ErrDialogOpen instead of waiting for a renderer that a dialog blocks. An input event counts as
// delivered if it opens a dialog, hits a breakpoint or closes its window. The remaining events of a touch or a key
// press are still sent.
func (s pageSession) callPage(ctx context.Context, method string, params cdp.Params, result any) error {
	callCtx, cancel := s.tab.session.cancelOnDialog(ctx)
	defer cancel()
	if callCtx.Err() != nil && method != "Input.dispatchTouchEvent" && params["type"] != "keyUp" {
		return context.Cause(callCtx)
	}
	isInput := strings.HasPrefix(method, "Input.")
	if isInput {
		var stop context.CancelFunc
		callCtx, stop = s.cancelOnPause(callCtx)
		defer stop()
	}
	err := s.Call(callCtx, method, params, result)
	isDialogOpen := errors.Is(err, devices.ErrDialogOpen)
	switch {
	case isInput && (isDialogOpen || errors.Is(err, errPaused) || s.tab.isPopup && s.Err() != nil):
		return nil
	case isDialogOpen:
		return err
	default:
		return wrapCallError(ctx, method, err)
	}
}

var errPaused = errors.New("the page is paused in a debugger")

// cancelOnPause returns a context that is canceled with errPaused once a debugger has paused the page. Chromium does
// not acknowledge an input event while its handler is paused.
func (s pageSession) cancelOnPause(ctx context.Context) (context.Context, context.CancelFunc) {
	const pollInterval = 200 * time.Millisecond
	ctx, cancel := context.WithCancelCause(ctx)
	panics.Go(func() {
		for syncutil.Sleep(ctx, pollInterval) == nil {
			var evaluation cdp.Evaluation
			if s.Call(ctx, "Runtime.evaluate", cdp.Params{"expression": cdp.IsPausedExpression}, &evaluation) == nil && evaluation.Result.String() == "true" {
				cancel(errPaused)
			}
		}
	})
	return ctx, func() { cancel(nil) }
}

// callBrowser sends a request that a dialog does not block, because the browser process handles it.
func callBrowser(ctx context.Context, conn *cdp.Conn, method string, params cdp.Params, result any) error {
	return wrapCallError(ctx, method, conn.Call(ctx, method, params, result))
}

func wrapCallError(ctx context.Context, method string, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	if errors.Is(err, websocket.ErrMessageTooBig) {
		return devices.ErrCommand.New("the browser's response to %s exceeds the limit of %d MB: %w", method, maxMessageBytes>>20, websocket.ErrMessageTooBig).
			WithNext("open a smaller page, or read this page with rnws tree")
	}
	return devices.ErrCommand.New("the browser rejected %s: %w", method, err)
}

// readFront calls readDialog if a dialog is open, and otherwise readPage with the front tab. It retries if a
// navigation, a dialog or a closing popup interrupts readPage.
func readFront[T any](ctx context.Context, d *Driver, id string, readDialog func(openDialog) (T, error), readPage func(pageSession) (T, error)) (result T, err error) {
	const maxAttempts, retryDelay = 5, 50 * time.Millisecond
	for attempt := 1; ; attempt++ {
		currentDialog := d.findDialog(id)
		if currentDialog != nil {
			return readDialog(*currentDialog)
		}
		var page pageSession
		page, err = d.connectFrontTab(ctx, id)
		if err == nil {
			result, err = readPage(page)
		}
		switch {
		case err == nil || attempt == maxAttempts || errors.Is(err, websocket.ErrMessageTooBig) || d.GetPage(id) == nil:
			return result, err
		case !errors.Is(err, devices.ErrDialogOpen) && syncutil.Sleep(ctx, retryDelay) != nil:
			return result, err
		}
	}
}

func (s pageSession) evaluateScript(ctx context.Context, expression string) error {
	return s.callPage(ctx, "Runtime.evaluate", cdp.Params{"expression": expression, "awaitPromise": true}, nil)
}

// GetScreen reports no insets and a hidden keyboard.
func (d *Driver) GetScreen(ctx context.Context, id string) (devices.Screen, error) {
	return readFront(ctx, d, id, func(currentDialog openDialog) (devices.Screen, error) {
		size := currentDialog.tab.describeScreen(currentDialog.tab.getSize(), "")
		size.FrontWindow.IsDialog = true
		size.FrontWindow.Page.Dialog = &currentDialog.Dialog
		return size, nil
	}, func(page pageSession) (devices.Screen, error) { return page.measureScreen(ctx) })
}

func (s pageSession) measureScreen(ctx context.Context) (devices.Screen, error) {
	var reply struct {
		Result struct {
			Value struct {
				devices.Screen

				Title string
			}
		}
	}
	const expression = "({width: innerWidth, height: innerHeight, scale: devicePixelRatio, title: document.title})"
	if err := s.callPage(ctx, "Runtime.evaluate", cdp.Params{"expression": expression, "returnByValue": true}, &reply); err != nil {
		return devices.Screen{}, err
	}
	measurement := reply.Result.Value
	s.tab.setSize(measurement.Screen)
	return s.tab.describeScreen(measurement.Screen, measurement.Title), nil
}

// describeScreen adds the orientation and the front window to a measured size.
func (t *tab) describeScreen(size devices.Screen, title string) devices.Screen {
	state, _ := t.session.GetState()
	size.FrontWindow = &devices.Window{App: "web", Title: title, IsDialog: state.Dialog != nil, Page: state}
	size.Keyboard = &devices.Keyboard{}
	size.Orientation = devices.Portrait
	if size.Width > size.Height {
		size.Orientation = devices.Landscape
	}
	return size
}

// CaptureScreenshot returns the page without the browser's frame, or a rendering of the dialog that blocks the page.
func (d *Driver) CaptureScreenshot(ctx context.Context, id string) ([]byte, error) {
	return readFront(ctx, d, id, openDialog.renderPNG, func(page pageSession) ([]byte, error) {
		var screenshot struct{ Data []byte }
		err := page.callPage(ctx, "Page.captureScreenshot", cdp.Params{"format": "png", "optimizeForSpeed": true}, &screenshot)
		return screenshot.Data, err
	})
}

// RotateScreen journals nothing: the rotation ends with the browser, which stops when the binding ends.
func (d *Driver) RotateScreen(ctx context.Context, id string, orientation devices.Orientation, _ func(devices.Change) error) error {
	if orientation != devices.Portrait && orientation != devices.Landscape {
		return apierror.InvalidInput.New("%q is not a valid orientation", orientation).WithNext("use portrait or landscape")
	}
	page, err := d.connectFrontTab(ctx, id)
	if err != nil {
		return err
	}
	currentScreen, err := page.measureScreen(ctx)
	if err != nil || currentScreen.Orientation == orientation {
		return err
	}
	angle := map[devices.Orientation]int{devices.Portrait: 0, devices.Landscape: 90}[orientation]
	width, height := math.Round(currentScreen.Height), math.Round(currentScreen.Width)
	err = page.callPage(ctx, "Emulation.setDeviceMetricsOverride", cdp.Params{
		"width": width, "height": height, "screenWidth": width, "screenHeight": height, "deviceScaleFactor": currentScreen.Scale, "mobile": false,
		"screenOrientation": cdp.Params{"type": string(orientation) + "Primary", "angle": angle},
	}, nil)
	if err != nil {
		return err
	}
	// The page receives its new size with the next frame.
	return page.evaluateScript(ctx, "new Promise(requestAnimationFrame)")
}

// RecordVideo writes Motion JPEG.
func (d *Driver) RecordVideo(ctx context.Context, id, path string, onStart func()) error {
	return mp4.Record(ctx, d, id, path, onStart)
}

// StreamVideo emits JPEG frames. Each call opens its own session, so that several streams can run concurrently.
func (d *Driver) StreamVideo(ctx context.Context, id string, emit func(devices.VideoChunk)) error {
	type frame struct {
		Data      []byte
		SessionID int
	}
	session, err := d.getBrowser(id).requireSession()
	if err != nil {
		return err
	}
	frames := make(chan frame, 8) // exceeds the number of frames that Chromium sends without an acknowledgement
	page, err := dialCDP(ctx, session.getPageSocketURL(), func(method string, params json.RawMessage) {
		var screencastFrame frame
		if method == "Page.screencastFrame" && json.Unmarshal(params, &screencastFrame) == nil && len(frames) < cap(frames) {
			frames <- screencastFrame
		}
	})
	if err != nil {
		return err
	}
	defer page.Close()
	err = pageSession{page, session.appTab}.callPage(ctx, "Page.startScreencast", cdp.Params{"format": "jpeg", "quality": 70}, nil)
	for err == nil {
		select {
		case screencastFrame := <-frames:
			emit(devices.VideoChunk{Format: devices.JPEG, Data: screencastFrame.Data})
			err = callBrowser(ctx, page, "Page.screencastFrameAck", cdp.Params{"sessionId": screencastFrame.SessionID}, nil)
		case <-page.Done():
			err = devices.ErrCommand.New("the browser's page was closed").WithNext("rnws app launch")
		case <-ctx.Done():
			return nil
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}
