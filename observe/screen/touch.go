package screen

import (
	"cmp"
	"context"
	"errors"
	"time"

	"rnws/devices"
	"rnws/observe/inject"
)

// GesturePlan computes a gesture from its target. It is called again whenever the target has been located again.
type GesturePlan func(Target) devices.Gesture

// PlanAtTarget plans a gesture that starts at the target's own point.
func PlanAtTarget(gesture devices.Gesture) GesturePlan {
	return func(target Target) devices.Gesture {
		gesture.Start = target.Point
		return gesture
	}
}

// Touch waits until target is stationary and unobstructed, sends the gesture, confirms that target received it, and
// waits until the screen is stable. It updates target to the element and snapshot that were used.
func (c *Controller) Touch(ctx context.Context, target *Target, plan GesturePlan) (Outcome, error) {
	var result touchResult
	action := &Action{}
	outcome, err := c.performOnTarget(ctx, target, action, func(devices.Driver, string) (err error) {
		result, err = c.toucher.deliverTouch(ctx, target, plan)
		action.Kind = string(result.gesture.Kind)
		action.Point = &result.gesture.Start
		action.Scale = result.gesture.Scale
		if result.gesture.Kind == devices.Swipe {
			action.EndPoint = &result.gesture.End
		}
		if target.Element != nil {
			action.Element = target.Snapshot.DescribeElement(*target.Element)
		}
		return err
	})
	outcome.Note = cmp.Or(outcome.Note, result.note)
	return outcome, err
}

// tapField taps a text field, which is the target or inside it, and returns the field as it was when tapped.
func (ts *touchSender) tapField(ctx context.Context, target Target, field Element) (Element, error) {
	fieldTarget := target.Snapshot.NewTarget(field)
	fieldTarget.Deadline = target.Deadline
	if target.Element != nil && target.Element.Ref == field.Ref {
		fieldTarget.Locate = target.Locate
	}
	_, err := ts.deliverTouch(ctx, &fieldTarget, PlanAtTarget(devices.Gesture{Kind: devices.Tap}))
	return *fieldTarget.Element, err
}

// touchSender sends gestures to targets and confirms that the app received them.
type touchSender struct{ *screenReader }

type touchResult struct {
	gesture devices.Gesture
	note    string
}

// deliverTouch is the only function that sends a gesture to an element. It resends the gesture only if the app's
// handlers did not receive the previous attempt.
func (ts *touchSender) deliverTouch(ctx context.Context, target *Target, plan GesturePlan) (touchResult, error) {
	if target.Deadline.IsZero() {
		target.Deadline = time.Now().Add(DefaultTimeout)
	}
	var motion motionTracker
	for attempt := 0; ; attempt++ {
		result, err := ts.attemptTouch(ctx, target, plan, &motion)
		retryableErr, isRetryable := errors.AsType[retryableError](err)
		if !isRetryable {
			return result, err
		}
		// The first snapshot may be older than the call, so it gets a second attempt even after the deadline.
		if attempt > 0 && time.Now().After(target.Deadline) {
			return result, retryableErr.error
		}
		if err := ts.relocateTarget(ctx, target); err != nil {
			return result, err
		}
		motion.recordPosition(*target, time.Now())
	}
}

// retryableError is a failed attempt that had no effect on the app.
type retryableError struct{ error }

func (ts *touchSender) attemptTouch(ctx context.Context, target *Target, plan GesturePlan, motion *motionTracker) (result touchResult, err error) {
	if target.Element == nil {
		return ts.touchPoint(ctx, target, plan(*target))
	}
	if err := target.checkTouchBlocker(); err != nil {
		return result, retryableError{err}
	}
	ts.refineSpanPoint(ctx, target)
	result.gesture = plan(*target)
	receiver, note, err := target.getReceiver(result.gesture.Kind)
	if err != nil {
		return result, err
	}
	isWatched, err := ts.prepareTouch(ctx, *target, receiver, result.gesture, motion)
	if err != nil {
		return result, err
	}
	result.note = note
	target.IsConfirmed, err = ts.sendTouch(ctx, *target, result.gesture, isWatched)
	if err == nil && receiver.isNativeTab() && !receiver.IsDisabled && result.gesture.Kind == devices.Tap {
		target.IsConfirmed, err = confirmTabSelection(ctx, receiver, ts.Read)
	}
	return result, err
}

// touchPoint sends a gesture to a point without waiting. If one of React's controls is there, the app must receive it.
func (ts *touchSender) touchPoint(ctx context.Context, point *Target, gesture devices.Gesture) (result touchResult, err error) {
	snapshot := point.Snapshot
	result.gesture = gesture
	control, isWatched := snapshot.findFirst(func(element Element) bool {
		return isPress(gesture.Kind) && element.IsPressable && element.VisibleRect.Contains(gesture.Start) && !snapshot.IsCoveredAt(element, gesture.Start)
	})
	target := Target{Snapshot: snapshot, Element: &control, HasCustomPoint: true}
	if isWatched {
		isWatched, _ = ts.prepareTouch(ctx, target, control, gesture, &motionTracker{}) // if the control moves, the touch is not watched
	}
	point.IsConfirmed, err = ts.sendTouch(ctx, target, gesture, isWatched)
	if errors.Is(err, ErrNotReceived) && ts.getInputTraits().MayHaveUndetectedOverlay { // an undetected alert or keyboard may have received it
		result.note = "React did not receive the touch: a native view intercepted it, or the device dropped it"
		err = nil
	}
	return result, err
}

func isPress(kind devices.GestureKind) bool { return kind != devices.Swipe && kind != devices.Pinch }

func (ts *touchSender) sendTouch(ctx context.Context, target Target, gesture devices.Gesture, isWatched bool) (isConfirmed bool, err error) {
	driver, id := ts.getDriver()
	err = driver.PerformGesture(ctx, id, gesture)
	if !isWatched {
		return false, err
	}
	if err != nil {
		ts.cancelTouchWatch(ctx)
		return false, err
	}
	return ts.confirmTouch(ctx, target, gesture)
}

func (t Target) checkTouchBlocker() error {
	if t.Element.touchBlocker == "" {
		return nil
	}
	name := t.Element.touchBlocker
	if blocker, isFound := t.Snapshot.FindByRef(name); isFound {
		name = blocker.FormatBrief()
	}
	return ErrBlocked.New("%s is visible, but a touch would go to %s, which is transparent and in front of it", t.Element.FormatBrief(), name).
		WithNext("rnws screen --all").WithDetail("ref", t.Element.Ref).WithDetail("blocked", Covered).WithDetail("coveredBy", t.Element.touchBlocker)
}

// getReceiver returns the element that must receive the gesture: the target, or the one control that fills it.
func (t Target) getReceiver(kind devices.GestureKind) (receiver Element, note string, err error) {
	element := t.Element
	if element.touchTargetRef == "" || !isPress(kind) {
		return *element, "", nil
	}
	if element.hasMultipleTouchTargets {
		innerControls := t.Snapshot.Filter(func(candidate Element) bool {
			return candidate.IsControl && candidate.z > element.z && candidate.z <= element.zEnd
		})
		return Element{}, "", newErrorWithCandidates(ErrAmbiguous, "a touch on "+element.FormatBrief()+" would go to one of the controls in it", innerControls).WithNext("specify one control by its ref")
	}
	innerControl, _ := t.Snapshot.FindByRef(element.touchTargetRef)
	return innerControl, "the touch went to " + innerControl.FormatBrief() + ", which fills it", nil
}

// prepareTouch calls the app to verify that receiver is stationary and under the gesture's point, and to start watching
// for the touch. isWatched is false if React cannot observe the touch.
func (ts *touchSender) prepareTouch(ctx context.Context, target Target, receiver Element, gesture devices.Gesture, motion *motionTracker) (isWatched bool, err error) {
	if receiver.hostID == 0 || ts.app == nil {
		return false, nil
	}
	element := target.Element
	anchor := target.Snapshot.getAnchor(*target.Element)
	// On iOS a transparent field receives no touches: the view behind it focuses it.
	acceptsAnyReceiver := target.HasCustomPoint || receiver.isOverlayField && ts.getInputTraits().SkipsTransparentViews
	request := inject.TouchRequest{
		HostID: receiver.hostID, AnchorID: anchor.hostID, AnchorRect: anchor.windowRect, X: gesture.Start.X, Y: gesture.Start.Y, Gesture: gesture.Kind,
		RestMs: motion.getRestDuration().Milliseconds(), Tolerance: motion.tolerance, AcceptsAnyReceiver: acceptsAnyReceiver,
	}
	callCtx, cancel := context.WithTimeout(ctx, prepareTimeout)
	defer cancel()
	response, err := inject.PrepareTouch(callCtx, ts.app, request)
	switch {
	case err != nil && ctx.Err() == nil: // the next snapshot shows whether the app has reloaded, paused or moved to the background
		return false, retryableError{err}
	case err != nil:
		return false, err
	case response.IsMoving:
		return false, retryableError{ErrBlocked.New("%s was still moving at the timeout, so it was not touched", element.FormatBrief()).
			WithNext("retry with a longer --timeout").WithDetail("ref", element.Ref).WithDetail("blocked", Moving)}
	case response.Obstacle != "":
		return false, retryableError{ErrBlocked.New("%s is covered by the page's %s", element.FormatBrief(), response.Obstacle).
			WithNext("rnws screen --native").WithDetail("ref", element.Ref).WithDetail("blocked", Covered)}
	}
	return response.IsWatched, nil
}

const prepareTimeout = 8 * time.Second
