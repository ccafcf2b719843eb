package screencmd

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/screen"
)

// Tap is `rnws tap`.
var Tap = op.Define(newActionSpec(op.Spec{
	Name: "tap", Summary: "Tap an element or a point, and show what changed",
	Examples: []string{`rnws tap "Sign in"`, "rnws tap 120,480 --long"},
	Help: "TARGET is " + screen.SelectorHelp + ". Waits for the target, touches it, waits until the screen is stable, and " +
		"shows the changes. Text missing from both trees is located with tesseract, if it is on PATH.",
}), runTap)

// Swipe is `rnws swipe`.
var Swipe = op.Define(newActionSpec(op.Spec{
	Name: "swipe", Summary: "Swipe across an element or the screen",
	Examples: []string{"rnws swipe left --target carousel"},
	Help:     "Swipes across the target or the screen in the specified direction, or from the target to --to.",
}), runSwipe)

// Pinch is `rnws pinch`.
var Pinch = op.Define(newActionSpec(op.Spec{Name: "pinch", Summary: "Pinch with two fingers to zoom in or out",
	Examples: []string{"rnws pinch 2 --target map"},
	Help:     "The pinch gesture is not supported on Android."}), runPinch)

type tapInput struct {
	Target string `json:"target" help:"the element or point to tap" hint:"ref, testID, text or x,y" op:"positional,required"`
	Long   bool   `json:"long" help:"send a long press" hint:"long press"`
	Double bool   `json:"double" help:"send a double tap" hint:"double tap"`
	targetTimeoutInput
}

func runTap(ctx context.Context, env screen.Env, in tapInput) (ActionResult, error) {
	kind := devices.Tap
	verb := "tapped "
	switch {
	case screen.ParseSelector(in.Target).IsZero():
		return ActionResult{}, apierror.InvalidInput.New("target is required").WithNext("rnws screen")
	case in.Long && in.Double:
		return ActionResult{}, apierror.InvalidInput.New("--long and --double cannot be combined").WithNext("rnws tap --help")
	case in.Long:
		kind = devices.LongPress
		verb = "long-pressed "
	case in.Double:
		kind = devices.DoubleTap
		verb = "double-tapped "
	}
	controller := screen.NewController(env)
	target, err := in.findTarget(ctx, controller, in.Target)
	if err != nil {
		return ActionResult{}, err
	}
	outcome, err := controller.Touch(ctx, &target, screen.PlanAtTarget(devices.Gesture{Kind: kind}))
	return newActionResult(env, controller, verb+describeTarget(target), outcome, err)
}

func describeTarget(target screen.Target) string {
	element := target.Element
	switch {
	case element == nil:
		return formatPoint(target.Point)
	case element.Origin == screen.FromOCR:
		return element.FormatBrief() + " at " + formatPoint(target.Point) + ", found by OCR"
	default:
		return element.FormatBrief()
	}
}

func formatPoint(point devices.Point) string { return fmt.Sprintf("%.0f,%.0f", point.X, point.Y) }

type swipeInput struct {
	Direction screen.Direction `json:"direction" help:"direction of the gesture" enum:"up,down,left,right" op:"positional"`
	Target    string           `json:"target" short:"t" help:"the element or point at which the swipe starts"`
	To        string           `json:"to" help:"the target or point to end at, instead of a direction" hint:"swipe's end"`
	Duration  op.Duration      `json:"duration" help:"gesture duration" default:"300ms" op:"cli"`
	targetTimeoutInput
}

func runSwipe(ctx context.Context, env screen.Env, in swipeInput) (ActionResult, error) {
	const maxDuration = 30 * time.Second
	switch {
	case (in.Direction == "") == (in.To == ""):
		return ActionResult{}, apierror.InvalidInput.New("swipe requires exactly one of direction and --to").WithNext("rnws swipe --help")
	case time.Duration(in.Duration) > maxDuration:
		return ActionResult{}, apierror.InvalidInput.New("--duration must be at most %s, got %s", maxDuration, time.Duration(in.Duration)).WithNext("rnws swipe --help")
	}
	controller := screen.NewController(env)
	target, err := in.findTarget(ctx, controller, in.Target)
	if err != nil {
		return ActionResult{}, err
	}
	var end screen.Target
	if in.To != "" {
		if end, err = in.findTarget(ctx, controller, in.To); err != nil {
			return ActionResult{}, err
		}
	}
	var gesture devices.Gesture
	outcome, err := controller.Touch(ctx, &target, func(start screen.Target) devices.Gesture {
		gesture = in.planGesture(start, end)
		return gesture
	})
	return newActionResult(env, controller, "swiped from "+formatPoint(gesture.Start)+" to "+formatPoint(gesture.End), outcome, err)
}

func (in swipeInput) planGesture(start, end screen.Target) devices.Gesture {
	const lengthFraction = 0.7
	snapshot := start.Snapshot
	gesture := devices.Gesture{Kind: devices.Swipe, Start: start.Point, End: end.Point, Duration: time.Duration(in.Duration)}
	if end.Element != nil {
		if element, isFound := snapshot.FindSameView(*end.Element); isFound && element.IsVisible() { // the end element may have moved while the start was relocated
			gesture.End = element.TouchPoint
		}
	}
	if in.To != "" {
		return gesture
	}
	// The swipe starts at the element's opposite edge and may end outside it.
	viewport := snapshot.ClipToKeyboard(snapshot.Screen.Bounds())
	if element := start.Element; element != nil {
		oppositeEdge, _ := in.Direction.GetSwipeEndpoints(snapshot.ClipToKeyboard(element.VisibleRect), lengthFraction)
		if element.TouchPoint == element.VisibleRect.Center() && !snapshot.IsCoveredAt(*element, oppositeEdge) {
			gesture.Start = oppositeEdge
		}
	} else if in.Target == "" {
		gesture.Start, _ = in.Direction.GetSwipeEndpoints(viewport, lengthFraction)
	}
	unitVector := in.Direction.UnitVector()
	gesture.End.X = min(max(gesture.Start.X+unitVector.X*lengthFraction*viewport.Width, 1), viewport.Width-1)
	gesture.End.Y = min(max(gesture.Start.Y+unitVector.Y*lengthFraction*viewport.Height, 1), viewport.Height-1)
	return gesture
}

// scaleFactor is a JSON number or a numeric string.
type scaleFactor string

// UnmarshalJSON accepts a number or a string.
func (f *scaleFactor) UnmarshalJSON(raw []byte) error {
	*f = scaleFactor(raw)
	if raw[0] == '"' {
		*f = (*f)[1 : len(raw)-1]
	}
	return nil
}

type pinchInput struct {
	Scale  scaleFactor `json:"scale" help:"scale factor from 0.1 to 10; a value above 1 zooms in" hint:"over 1 zooms in" op:"positional,required"`
	Target string      `json:"target" short:"t" help:"center of the pinch (default: screen center)"`
	targetTimeoutInput
}

func runPinch(ctx context.Context, env screen.Env, in pinchInput) (ActionResult, error) {
	scale, err := strconv.ParseFloat(string(in.Scale), 64)
	if err != nil || math.IsNaN(scale) {
		return ActionResult{}, apierror.InvalidInput.New("scale must be a number, not %.40q", in.Scale).WithNext("rnws pinch 2")
	}
	controller := screen.NewController(env)
	target, err := in.findTarget(ctx, controller, in.Target)
	if err != nil {
		return ActionResult{}, err
	}
	outcome, err := controller.Touch(ctx, &target, screen.PlanAtTarget(devices.Gesture{Kind: devices.Pinch, Scale: scale}))
	return newActionResult(env, controller, fmt.Sprintf("pinched %s by %g", describeTarget(target), scale), outcome, err)
}
