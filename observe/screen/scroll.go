package screen

import (
	"context"
	"math"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
)

// ErrNoScroller reports that no visible view scrolls in the requested direction.
var ErrNoScroller = apierror.Define("NOTHING_TO_SCROLL", "No view on the screen scrolls in that direction.", "rnws screen --all")

// Direction is up, down, left or right.
type Direction string

// The values of Direction.
const (
	Up    Direction = "up"
	Down  Direction = "down"
	Left  Direction = "left"
	Right Direction = "right"
)

// UnitVector returns the vector of length 1 in direction d, or the zero value if d is invalid.
func (d Direction) UnitVector() devices.Point {
	return map[Direction]devices.Point{Up: {Y: -1}, Down: {Y: 1}, Left: {X: -1}, Right: {X: 1}}[d]
}

func (d Direction) getAxis() string {
	if d == Left || d == Right {
		return "x"
	}
	return "y"
}

// GetSwipeEndpoints returns the endpoints of a centered swipe in direction d that covers fraction of rect.
func (d Direction) GetSwipeEndpoints(rect devices.Rect, fraction float64) (start, end devices.Point) {
	center := rect.Center()
	dx := d.UnitVector().X * rect.Width * fraction / 2
	dy := d.UnitVector().Y * rect.Height * fraction / 2
	return devices.Point{X: center.X - dx, Y: center.Y - dy}, devices.Point{X: center.X + dx, Y: center.Y + dy}
}

// ClipToKeyboard returns the part of rect above the keyboard.
func (s *Snapshot) ClipToKeyboard(rect devices.Rect) devices.Rect {
	if s.HasKeyboard() && getArea(s.Screen.Keyboard.Rect) > 0 {
		return intersectRects(rect, devices.Rect{Width: s.Screen.Width, Height: s.Screen.Keyboard.Rect.Y})
	}
	return rect
}

// ScrollOptions selects the list to scroll and the stop condition.
type ScrollOptions struct {
	// Direction is the side from which content comes into view. If empty, it is the target's side; if the target is
	// not mounted, Down to the end and then Up.
	Direction Direction
	Container Selector // if zero, the list that contains the target, or else the largest list
	// FindTarget returns the element to scroll into view, if it is mounted. If nil, one page is scrolled.
	FindTarget func(*Snapshot) (Element, error)
	Timeout    time.Duration
}

// Scroll scrolls a list with swipe gestures.
func (c *Controller) Scroll(ctx context.Context, beforeSnapshot *Snapshot, options ScrollOptions) (Outcome, error) {
	action := &Action{Kind: "scroll"}
	return c.performAction(ctx, beforeSnapshot, action, func(driver devices.Driver, id string) error {
		snapshot := beforeSnapshot
		direction := options.Direction
		unchangedCount := 0
		for deadline := time.Now().Add(options.Timeout); ; {
			plan, targetErr := snapshot.planScroll(options, direction)
			if plan.targetElement != nil {
				action.Element = snapshot.DescribeElement(*plan.targetElement)
			}
			if plan.distance == 0 {
				return targetErr
			}
			if options.FindTarget != nil && time.Now().After(deadline) {
				if targetErr == nil {
					return nil
				}
				timeoutCause := apierror.From(targetErr)
				return timeoutCause.Code.New("after scrolling for %s, %w", options.Timeout, timeoutCause).WithNext("scroll again with a longer --timeout")
			}
			action.Argument = string(plan.direction)
			if err := driver.PerformGesture(ctx, id, plan.buildGesture()); err != nil || options.FindTarget == nil {
				return err
			}
			outcome, err := c.WaitUntilStable(ctx, snapshot, math.MaxInt64)
			if err != nil {
				return err
			}
			// An unchanged screen is retried once, since the list may load more items at its end.
			unchangedCount++
			if !outcome.After.IsSameAs(snapshot) {
				unchangedCount = 0
			}
			snapshot = outcome.After
			switch {
			case unchangedCount < 2:
			case direction == "" && plan.targetElement == nil:
				direction = map[Direction]Direction{Down: Up, Right: Left}[plan.direction]
				unchangedCount = 0
			case plan.targetElement != nil && plan.targetElement.IsVisible():
				return nil
			default:
				endCause := apierror.From(targetErr)
				return endCause.Code.New("the list is at its end, and %w", endCause).WithNext("rnws screen --all, or select another list with --within")
			}
		}
	})
}

type scrollPlan struct {
	targetElement *Element
	viewport      devices.Rect
	direction     Direction
	distance      float64 // 0 if no scrolling is needed or possible
}

// buildGesture returns a swipe that is slow enough to avoid momentum scrolling.
func (p scrollPlan) buildGesture() devices.Gesture {
	length := p.viewport.Height
	if p.direction.getAxis() == "x" {
		length = p.viewport.Width
	}
	const pageFraction = 0.75
	const touchSlop = 24
	distance := min(p.distance+touchSlop, pageFraction*length)
	end, start := p.direction.GetSwipeEndpoints(p.viewport, distance/length)
	return devices.Gesture{Kind: devices.Swipe, Start: start, End: end, Duration: 150*time.Millisecond + time.Duration(distance)*time.Millisecond/2}
}

// planScroll returns the next scroll step, and the reason why the target is not visible yet.
func (s *Snapshot) planScroll(options ScrollOptions, direction Direction) (plan scrollPlan, targetErr error) {
	if options.FindTarget != nil {
		var targetElement Element
		targetElement, targetErr = options.FindTarget(s)
		if targetErr == nil {
			return s.planReveal(targetElement)
		}
		code := apierror.From(targetErr).Code
		if code != ErrNotFound && code != ErrStale {
			return plan, targetErr
		}
	}
	var scrollView Element
	if !options.Container.IsZero() {
		var err error
		if scrollView, err = s.FindUnique(options.Container); err != nil {
			return plan, err
		}
		if !scrollView.IsVisible() {
			return plan, s.RequireTouchable(scrollView)
		}
	} else {
		for _, element := range s.Elements {
			if isScroller(element) && element.IsVisible() && element.axis == direction.getAxis() && getArea(element.VisibleRect) >= getArea(scrollView.VisibleRect) {
				scrollView = element
			}
		}
	}
	plan.direction = direction
	if direction == "" {
		plan.direction = map[bool]Direction{true: Right, false: Down}[scrollView.axis == "x"]
	}
	plan.viewport = s.ClipToKeyboard(scrollView.VisibleRect)
	if getArea(plan.viewport) > 0 {
		plan.distance = math.Inf(1)
	} else if targetErr == nil {
		targetErr = ErrNoScroller.New("no view on the screen scrolls %s", plan.direction).WithNext("rnws swipe, for a view that handles gestures itself")
	}
	return plan, targetErr
}

// planReveal plans to center element in the innermost visible list that clips it.
func (s *Snapshot) planReveal(targetElement Element) (scrollPlan, error) {
	plan := scrollPlan{targetElement: &targetElement}
	_, isFound := s.FindAncestor(targetElement, func(scrollView Element) bool {
		plan.viewport = s.ClipToKeyboard(scrollView.VisibleRect)
		if !isScroller(scrollView) || !scrollView.IsVisible() || getArea(plan.viewport) == 0 {
			return false
		}
		directions := [2]Direction{Up, Down}
		viewport := plan.viewport
		rect := targetElement.Rect
		start := rect.Y
		size := rect.Height
		viewportStart := viewport.Y
		viewportSize := viewport.Height
		if scrollView.axis == "x" {
			directions = [2]Direction{Left, Right}
			start = rect.X
			size = rect.Width
			viewportStart = viewport.X
			viewportSize = viewport.Width
		}
		offset := start + size/2 - (viewportStart + viewportSize/2)
		plan.direction = directions[1]
		plan.distance = math.Abs(offset)
		if offset < 0 {
			plan.direction = directions[0]
		}
		isInView := min(start+size, viewportStart+viewportSize)-max(start, viewportStart) >= min(size, viewportSize*0.8)-1
		return !isInView || targetElement.BlockReason == Covered && plan.distance > viewportSize/4 // the element is covered, for example by a bar at the list's edge
	})
	if !isFound {
		plan.distance = 0
	}
	if targetElement.IsVisible() {
		return plan, nil
	}
	return plan, s.RequireTouchable(targetElement)
}
