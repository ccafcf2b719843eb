package screen

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/devices"
)

func TestWrappedLinkTouchPointIsOnOneOfItsLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		firstWidth := float64(rapid.IntRange(1, 400).Draw(t, "first"))
		secondWidth := float64(rapid.IntRange(1, 400).Draw(t, "second"))
		y := float64(rapid.IntRange(-30, 790).Draw(t, "y"))
		lines := []devices.Rect{{X: 400 - firstWidth, Y: y, Width: firstWidth, Height: 20}, {Y: y + 20, Width: secondWidth, Height: 20}}
		link := buildTestSnapshot(new(Tracker), newView("button", "link", 0, y, 400, 40, "lines", lines)).Elements[0]
		isOnLine := slices.ContainsFunc(lines, func(line devices.Rect) bool { return line.Contains(link.TouchPoint) })
		if !link.IsPressable || !isOnLine || link.TouchPoint.Y < 0 || link.TouchPoint.Y > 800 {
			t.Fatalf("%s: TouchPoint = %v, expected an on-screen point on one of the lines %v", link, link.TouchPoint, lines)
		}
	})
}

func TestTransparentControlBlocksTouchesWithoutOccluding(t *testing.T) {
	snapshot := buildTestSnapshot(new(Tracker), newView("button", "Save", 0, 0, 400, 50), newView("button", "Delete", 0, 0, 400, 50, "opacity", "zero"))
	saveButton := snapshot.Elements[0]
	deleteButton := snapshot.Elements[1]
	if !saveButton.IsVisible() || saveButton.IsPressable || deleteButton.IsVisible() || !errors.Is(snapshot.RequireTouchable(deleteButton), ErrBlocked) {
		t.Errorf("Save button = %s, Delete button = %s, expected Save visible but not pressable, and Delete invisible and blocked", saveButton, deleteButton)
	}
	if err := snapshot.NewTarget(saveButton).checkTouchBlocker(); !errors.Is(err, ErrBlocked) || !strings.Contains(err.Error(), `"Delete"`) {
		t.Errorf("checkTouchBlocker() for Save = %v, expected ErrBlocked with the name Delete", err)
	}
}

func TestTouchOnCodeBoxTargetsTransparentField(t *testing.T) {
	snapshot := buildTestSnapshot(new(Tracker), newView("text", "7", 0, 0, 50, 50), newView("textbox", "", 0, 0, 400, 50, "opacity", "zero", "isAloneInGroup", true))
	box := snapshot.Elements[0]
	field := snapshot.Elements[1]
	receiver, _, err := snapshot.NewTarget(box).getReceiver(devices.Tap)
	if err != nil || receiver.Ref != field.Ref || !box.IsVisible() || field.IsVisible() || snapshot.RequireTouchable(field) != nil {
		t.Errorf("getReceiver(%s) = %v, %v, expected the invisible but touchable field %s", box, receiver, err, field)
	}
}

func TestControlTextOmitsTransparentText(t *testing.T) {
	snapshot := buildTestSnapshot(new(Tracker),
		newView("button", "", 0, 0, 400, 50, "inside", 2.0),
		newView("text", "Pay", 0, 0, 100, 50, "parentId", 1), newView("text", "Paid", 0, 0, 100, 50, "parentId", 1, "opacity", "zero"),
	)
	if slices.ContainsFunc(append(snapshot.FindContaining("Paid"), snapshot.FindMatches(ParseSelector("Paid"))...), Element.IsVisible) || snapshot.Elements[0].Text != "Pay" {
		t.Errorf("snapshot.Elements = %v, expected the text Pay to be visible and Paid to be invisible", snapshot.Elements)
	}
}

func TestLinksWithOneTextAreMatchedToTheNativeTreeInOrder(t *testing.T) {
	newSpan := func(x float64) rawView {
		return newView("button", "here", x, 0, 30, 20, "parentId", 1, "isEstimated", true, "lines", []devices.Rect{{X: x, Width: 30, Height: 20}})
	}
	snapshot := buildTestSnapshot(new(Tracker), newView("text", "Tap here or here", 0, 0, 400, 40, "inside", 2.0), newSpan(30), newSpan(90))
	newLink := func(x, y, width float64) devices.Node {
		return devices.Node{Label: "here", IsPressable: true, Rect: devices.Rect{X: x, Y: y, Width: width, Height: 20}}
	}
	nodes := []devices.Node{newLink(0, 300, 50), newLink(40, 0, 50), newLink(150, 0, 250)}
	if point, isFound := snapshot.findSpanPoint(snapshot.Elements[2], nodes); !isFound || point != (devices.Point{X: 160, Y: 10}) {
		t.Errorf("findSpanPoint(%s) = %v, %v, expected 160,10 and true", snapshot.Elements[2], point, isFound)
	}
	if point, isFound := snapshot.findSpanPoint(snapshot.Elements[2], nodes[:2]); isFound {
		t.Errorf("findSpanPoint() with a link missing from the native tree = %v, expected no point", point)
	}
}

func TestOnlyATargetThatStaysUnderItsPointGetsATolerance(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 48
		const step = 100 * time.Millisecond
		amplitude := rapid.Float64Range(0, size/4).Draw(t, "amplitude")
		speed := rapid.Float64Range(size/4+1, 500).Draw(t, "points per second")
		var oscillatingTracker, driftingTracker motionTracker
		element := &Element{VisibleRect: devices.Rect{Width: size, Height: size}}
		for index := range 30 {
			elapsed := time.Duration(index) * step
			now := time.Unix(1, 0).Add(elapsed)
			oscillatingTracker.recordPosition(Target{Element: element, Point: devices.Point{X: amplitude * float64(index%2)}}, now)
			driftingTracker.recordPosition(Target{Element: element, Point: devices.Point{X: speed * elapsed.Seconds()}}, now)
			if driftingTracker.tolerance > 0 || (oscillatingTracker.tolerance > 0) != (elapsed >= oscillationPeriod) {
				t.Fatalf("after %s: tolerance = %g when oscillating and %g when drifting, expected a positive tolerance only after oscillationPeriod of oscillation", elapsed, oscillatingTracker.tolerance, driftingTracker.tolerance)
			}
		}
	})
}
