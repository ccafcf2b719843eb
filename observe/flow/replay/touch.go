package replay

import (
	"context"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/syncutil"
	"rnws/observe/flow/maestro"
	"rnws/observe/screen"
)

// findTouchTarget returns the element that the command's selector matches, or only the screen if it has no selector.
func (r *runner) findTouchTarget(ctx context.Context, cmd command) (screen.Target, error) {
	if cmd.Selector == nil || cmd.Selector.IsEmpty() {
		err := r.waitForScreen(ctx)
		return screen.Target{Snapshot: r.lastSnapshot}, err
	}
	deadline := r.getDeadline(cmd.isOptional())
	locate := func(ctx context.Context) (screen.Target, error) {
		return r.waitForElement(ctx, cmd.Selector, deadline, true)
	}
	target, err := locate(ctx)
	// The deadline counts from the last interaction, so earlier assertions may have consumed the timeout.
	target.Locate = locate
	target.Deadline = time.Now().Add(max(time.Until(deadline), min(r.ElementTimeout, screen.DefaultTimeout)))
	return target, err
}

func (r *runner) touchTarget(ctx context.Context, target *screen.Target, plan screen.GesturePlan) error {
	r.isSnapshotCurrent = false
	return r.runInteraction(func() (screen.Outcome, error) { return r.controller.Touch(ctx, target, plan) })
}

func (r *runner) runTap(ctx context.Context, cmd command) error {
	kind := map[string]devices.GestureKind{"tapOn": devices.Tap, "doubleTapOn": devices.DoubleTap, "longPressOn": devices.LongPress}[cmd.Command]
	point := cmd.args["point"]
	plan := func(target screen.Target) devices.Gesture {
		switch {
		case point == "":
		case target.Element == nil:
			target.Point = resolvePoint(target.Snapshot, point, target.Snapshot.Screen.Bounds())
		default:
			target.Point = resolvePoint(target.Snapshot, point, target.Element.Rect)
		}
		return devices.Gesture{Kind: kind, Start: target.Point}
	}
	var target screen.Target
	for index := range min(cmd.getInt("repeat", 1), maxIterations) {
		if index > 0 {
			if err := syncutil.Sleep(ctx, cmd.getDuration("delay", 0)); err != nil {
				return err
			}
		}
		var err error
		if target, err = r.findNextTapTarget(ctx, cmd, target); err != nil {
			return err
		}
		target.HasCustomPoint = point != ""
		err = r.touchTarget(ctx, &target, plan)
		isIneffective := err == nil && !target.IsConfirmed && r.lastSnapshot.IsSameAs(target.Snapshot)
		if isIneffective && !maestro.IsFalse(cmd.args["retryTapIfNoChange"]) {
			err = r.touchTarget(ctx, &target, plan)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findNextTapTarget keeps a repeated tap on its view, whose text the previous tap may have changed.
func (r *runner) findNextTapTarget(ctx context.Context, cmd command, previous screen.Target) (screen.Target, error) {
	if previous.Element != nil {
		if element, isFound := r.lastSnapshot.FindSameView(*previous.Element); isFound && element.IsVisible() {
			return r.lastSnapshot.NewTarget(element), nil
		}
	}
	return r.findTouchTarget(ctx, cmd)
}

func (r *runner) runSwipe(ctx context.Context, cmd command) error {
	direction := screen.Direction(strings.ToLower(cmd.args["direction"]))
	endpoints := map[screen.Direction][2]string{
		screen.Up: {"50%,50%", "50%,10%"}, screen.Down: {"50%,20%", "50%,90%"}, screen.Left: {"90%,50%", "10%,50%"}, screen.Right: {"10%,50%", "90%,50%"},
		"": {cmd.args["start"], cmd.args["end"]},
	}[direction]
	target, err := r.findTouchTarget(ctx, cmd)
	if err != nil {
		return err
	}
	target.HasCustomPoint = cmd.args["point"] != ""
	return r.touchTarget(ctx, &target, func(start screen.Target) devices.Gesture {
		snapshot := start.Snapshot
		if start.Element != nil && cmd.args["point"] != "" {
			start.Point = resolvePoint(snapshot, cmd.args["point"], start.Element.Rect)
		}
		gesture := devices.Gesture{Kind: devices.Swipe, Start: start.Point, End: resolvePoint(snapshot, endpoints[1], snapshot.Screen.Bounds()), Duration: cmd.getDuration("duration", 0)}
		switch {
		case start.Element == nil:
			gesture.Start = resolvePoint(snapshot, endpoints[0], snapshot.Screen.Bounds())
		case direction.UnitVector().Y != 0:
			gesture.End.X = start.Point.X
		case direction.UnitVector().X != 0:
			gesture.End.Y = start.Point.Y
		}
		return gesture
	})
}
