//go:build tools

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rnws/devices"
	"rnws/observe/flow"
	"rnws/observe/screen"
	"rnws/observe/screen/screencmd"
	"rnws/test/adbtest"
	"rnws/test/harness"
)

// manualInput sends input directly to a device, bypassing the supervisor, as a person would.
type manualInput struct {
	fixture
	drag     func(from, to devices.Point)
	typeText func(text string)
	sendKey  func(devices.Key)
}

func newPhoneInput(env *harness.Env, dir string, phone *adbtest.Phone) manualInput {
	sendEvents := func(events ...adbtest.Fields) { phone.SendCommand("input", adbtest.Fields{"events": events}) }
	newTouchEvent := func(phase string, point devices.Point) adbtest.Fields {
		return adbtest.Fields{"touch": phase, "x": point.X, "y": point.Y}
	}
	return manualInput{
		fixture: fixture{env, dir},
		drag: func(from, to devices.Point) {
			sendEvents(newTouchEvent("down", from), newTouchEvent("move", devices.Point{X: from.X, Y: (3*from.Y + to.Y) / 4}), newTouchEvent("move", to), newTouchEvent("up", to))
		},
		typeText: func(text string) {
			for _, character := range text {
				sendEvents(adbtest.Fields{"character": string(character)})
			}
		},
		sendKey: func(key devices.Key) { sendEvents(adbtest.Fields{"key": strings.ToUpper(string(key))}) },
	}
}

// tap scrolls until the element is visible and stationary, taps it, and waits for the app's interaction event.
func (input manualInput) tap(testID string) {
	input.T.Helper()
	var previousRect devices.Rect
	input.WaitUntil(testID+" is visible and stationary", func() (any, bool) {
		elements := harness.RunJSON[screencmd.ScreenResult](input.Env, input.dir, "screen", "--all").Elements
		index := slices.IndexFunc(elements, func(candidate screen.Element) bool { return candidate.TestID == testID })
		if index < 0 {
			return elements, false
		}
		element := elements[index]
		if element.Rect != previousRect {
			previousRect = element.Rect
			return element, false
		}
		upperPoint := devices.Point{X: 200, Y: 500}
		lowerPoint := devices.Point{X: 200, Y: 790}
		switch {
		case element.IsVisible() && isInsideParent(elements, element):
			return element, true
		case previousRect.Y > upperPoint.Y:
			input.drag(lowerPoint, upperPoint)
		default:
			input.drag(upperPoint, lowerPoint)
		}
		return element, false
	})
	input.runAndWaitForEvent("#"+testID, func() { input.drag(previousRect.Center(), previousRect.Center()) })
}

func isInsideParent(elements []screen.Element, candidate screen.Element) bool {
	return !slices.ContainsFunc(elements, func(parent screen.Element) bool {
		return parent.Ref == candidate.Parent && !parent.Rect.Contains(candidate.Rect.Center())
	})
}

func (input manualInput) runAndWaitForEvent(text string, action func()) {
	input.T.Helper()
	countEvents := func() int { return len(input.GetLogs(input.dir, "--grep", text)) }
	initialCount := countEvents()
	action()
	input.WaitUntil(fmt.Sprintf("more than %d events contain %q", initialCount, text), func() (any, bool) {
		eventCount := countEvents()
		return eventCount, eventCount > initialCount
	})
}

// saveFlow saves the recorded steps as the flow id, and returns its command names, element IDs and scroll directions
// on one line.
func (input manualInput) saveFlow(id string) string {
	var tokens []string
	yaml := harness.RunJSON[flow.SaveResult](input.Env, input.dir, "flow", "save", id).YAML
	for _, match := range regexp.MustCompile(`(?m)^- (\w+)|(?: id|direction): (.+)`).FindAllStringSubmatch(yaml, -1) {
		tokens = append(tokens, match[1]+match[2])
	}
	return strings.ReplaceAll(strings.Join(tokens, " "), "assertTrue ", "")
}

// checkManualScrollingReplays requires an app that has just been launched.
func checkManualScrollingReplays(t *testing.T, input manualInput) {
	for _, testID := range []string{"lab-visual", "decaf", "row-18"} {
		input.tap(testID)
	}
	input.mustRun("tap", "decaf")
	input.tap("row-2")
	assertContains(t, input.saveFlow("by-hand"),
		"tapOn lab-visual tapOn decaf scrollUntilVisible DOWN row-18 tapOn row-18 tapOn decaf scrollUntilVisible UP row-2 tapOn row-2")
	input.mustRun("flow", "run", "by-hand")
	input.mustRun("assert", "--text", "Chosen: order 2")
}
