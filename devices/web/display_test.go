//go:build tools

package web

import (
	"errors"
	"slices"
	"testing"
	"time"

	"rnws/devices"
	"rnws/devices/nativetree"
	"rnws/test/await"
)

func TestDisplayOperations(t *testing.T) {
	f := newFixture(t)
	f.launchApp()
	ctx := t.Context()
	f.assertEvaluatesTo(`document.documentElement.innerHTML += '<body style="margin:0;height:3000px">' +
		'<button data-testid=go style="position:absolute;left:20px;top:600px;width:100px;height:50px" onclick="clicks++">Go</button>' +
		'<input data-testid=name placeholder=Name style="position:absolute;top:700px"><div style="touch-action:none;height:200px">';
		clicks = fingers = 0; ontouchmove = (event) => { fingers = event.touches.length }; 'ready'`, "ready")
	findNode := func(testID string) devices.Node {
		tree, err := f.GetNativeTree(ctx, f.id)
		f.requireNoError(err)
		nodes := nativetree.Flatten(tree)
		return nodes[slices.IndexFunc(nodes, func(node devices.Node) bool { return node.TestID == testID })]
	}
	performGesture := func(gesture devices.Gesture) {
		t.Helper()
		f.requireNoError(f.PerformGesture(ctx, f.id, gesture))
	}

	button := findNode("go")
	if button.Role != "button" || button.Rect != (devices.Rect{X: 20, Y: 600, Width: 100, Height: 50}) {
		t.Fatalf("node go = %+v, expected a button at 20,600 of size 100x50", button)
	}
	performGesture(devices.Gesture{Kind: devices.Pinch, Start: devices.Point{X: 200, Y: 100}, Scale: 2, Duration: 100 * time.Millisecond})
	f.assertEvaluatesTo("String(fingers)", "2")

	performGesture(devices.Gesture{Kind: devices.Swipe, Start: devices.Point{X: 300, Y: 600}, End: devices.Point{X: 300, Y: 400}, Duration: time.Second})
	currentY := 600.0
	await.Until(t, "the page has scrolled and stopped", func() (float64, bool) {
		previousY := currentY
		f.assertEvaluatesTo("new Promise((done) => setTimeout(done, 200, 'later'))", "later")
		currentY = findNode("go").Rect.Y
		return currentY, currentY < 450 && currentY == previousY
	})
	performGesture(devices.Gesture{Kind: devices.DoubleTap, Start: findNode("go").Rect.Center()})
	performGesture(devices.Gesture{Kind: devices.Tap, Start: findNode("name").Rect.Center()})
	f.requireNoError(f.TypeText(ctx, f.id, `a.'"%s é😀!`))
	f.requireNoError(f.PressKeys(ctx, f.id, devices.KeyEnd, devices.KeyDelete))
	f.assertEvaluatesTo("String(clicks)", "2")
	field := findNode("name")
	if field.Value != `a.'"%s é😀` || !field.IsFocused || field.Hint != "Name" {
		t.Errorf("node name = %+v, expected a focused field with the typed text and the hint Name", field)
	}
	if err := f.PressKeys(ctx, f.id, devices.KeyBack); !errors.Is(err, devices.ErrCommand) {
		t.Errorf("PressKeys(back) on the first page: error = %v, expected ErrCommand", err)
	}

	for _, orientation := range []devices.Orientation{devices.Landscape, devices.Portrait} {
		f.requireNoError(f.RotateScreen(ctx, f.id, orientation, nil))
		_, err := f.CaptureScreenshot(ctx, f.id)
		f.requireNoError(err)
		f.assertEvaluatesTo("String(matchMedia('(orientation: "+string(orientation)+")').matches)", "true")
	}
}

func TestPinchDoesNotZoomThePage(t *testing.T) {
	f := newFixture(t)
	f.launchApp()
	f.assertEvaluatesTo(`ontouchmove = (event) => { globalThis.fingers = event.touches.length }; 'ready'`, "ready")
	f.requireNoError(f.PerformGesture(t.Context(), f.id, devices.Gesture{Kind: devices.Pinch, Start: devices.Point{X: 200, Y: 100}, Scale: 3, Duration: 300 * time.Millisecond}))
	f.assertEvaluatesTo("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(`${fingers} at ${visualViewport.scale}`))))", "2 at 1")
}
