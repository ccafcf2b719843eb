package screen

import (
	"context"
	"errors"
	"time"

	"rnws/devices"
	"rnws/internal/syncutil"
)

// PollInterval is the delay between two snapshots while waiting for the screen.
const PollInterval = 40 * time.Millisecond

// DefaultTimeout is how long an action waits for its target.
const DefaultTimeout = 5 * time.Second

// Target is the element or point that an action applies to, with the snapshot in which it was found.
type Target struct {
	Snapshot *Snapshot
	Element  *Element // nil if the target is only a point
	Point    devices.Point

	// Locate finds the target again after it has moved or been covered. If nil, the same host view is searched for.
	Locate func(context.Context) (Target, error)
	// Deadline limits the retries of a touch. If zero, they last DefaultTimeout.
	Deadline time.Time
	// HasCustomPoint is set if the user chose a point relative to Element, so any view at that point may receive the
	// touch.
	HasCustomPoint bool
	// IsConfirmed is set by Touch if the app reported that Element received the touch.
	IsConfirmed bool
}

// NewTarget returns a Target for element, at its TouchPoint.
func (s *Snapshot) NewTarget(element Element) Target {
	return Target{Snapshot: s, Element: &element, Point: element.TouchPoint}
}

// FindTarget waits until selector matches exactly one touchable element. If React's tree has no match after timeout,
// it searches the native tree, and then the screenshot with OCR.
func (sr *screenReader) FindTarget(ctx context.Context, selector Selector, timeout time.Duration) (Target, error) {
	deadline := time.Now().Add(timeout)
	locate := func(ctx context.Context) (Target, error) {
		snapshot, target, err := sr.pollTarget(ctx, deadline, func(snapshot *Snapshot) (Target, error) { return snapshot.resolveTarget(selector) })
		if errors.Is(err, ErrStale) || errors.Is(err, ErrNotFound) {
			return sr.findOutsideReact(ctx, snapshot, selector, err)
		}
		return target, err
	}
	target, err := locate(ctx)
	target.Locate = locate
	target.Deadline = deadline
	return target, err
}

// pollTarget reads snapshots until match succeeds or deadline passes, and returns the last one. ErrAmbiguous and
// ErrStale end the wait once the screen is stable, since only a transition could resolve them.
func (sr *screenReader) pollTarget(ctx context.Context, deadline time.Time, match func(*Snapshot) (Target, error)) (*Snapshot, Target, error) {
	var previous *Snapshot
	for {
		snapshot, err := sr.Read(ctx)
		if err != nil {
			return nil, Target{}, err
		}
		target, err := match(snapshot)
		isFinal := (errors.Is(err, ErrAmbiguous) || errors.Is(err, ErrStale)) && previous != nil && snapshot.IsSameAs(previous)
		if err == nil || isFinal || !time.Now().Before(deadline) {
			return snapshot, target, err
		}
		previous = snapshot
		if err := syncutil.Sleep(ctx, 2*PollInterval); err != nil {
			return nil, Target{}, err
		}
	}
}

// relocateTarget updates target from a new snapshot.
func (sr *screenReader) relocateTarget(ctx context.Context, target *Target) error {
	if err := syncutil.Sleep(ctx, PollInterval); err != nil {
		return err
	}
	var newTarget Target
	var err error
	if target.Locate != nil {
		newTarget, err = target.Locate(ctx)
	} else {
		_, newTarget, err = sr.pollTarget(ctx, target.Deadline, func(snapshot *Snapshot) (Target, error) {
			element, exists := snapshot.FindSameView(*target.Element)
			if !exists {
				return Target{}, ErrStale.New("%s left the screen before it could be touched", target.Element.FormatBrief()).WithNext("rnws screen")
			}
			return snapshot.NewTarget(element), snapshot.RequireTouchable(element)
		})
	}
	if err == nil {
		target.Snapshot = newTarget.Snapshot
		target.Element = newTarget.Element
		target.Point = newTarget.Point
	}
	return err
}

// FindSameView returns the element with the same ref as element, or else with the same host view.
func (s *Snapshot) FindSameView(element Element) (Element, bool) {
	if match, isFound := s.FindByRef(element.Ref); isFound {
		return match, true
	}
	return s.findFirst(func(candidate Element) bool {
		return element.hostID != 0 && candidate.hostID == element.hostID && candidate.hostIDScope == element.hostIDScope
	})
}

func (s *Snapshot) resolveTarget(selector Selector) (Target, error) {
	if selector.Point != nil {
		matches := s.FindMatches(Selector{Text: selector.input})
		if len(matches) > 0 {
			return Target{}, newErrorWithCandidates(ErrAmbiguous, selector.String()+" matches both a point and a text", matches).
				WithNext("write text=%s for the text, or add .0 for the point", selector.input)
		}
		return Target{Snapshot: s, Point: *selector.Point}, nil
	}
	element, err := s.FindUnique(selector)
	if err != nil {
		return Target{}, err
	}
	return s.NewTarget(element), s.RequireTouchable(element)
}

func (sr *screenReader) findOutsideReact(ctx context.Context, snapshot *Snapshot, selector Selector, notFoundErr error) (Target, error) {
	if snapshot.absenceState == NotRunning || selector.Component != "" || selector.Ref != "" && !sr.env.Screens().isNativeRef(selector.Ref) {
		return Target{}, notFoundErr
	}
	if nativeSnapshot, err := sr.ReadNative(ctx); err == nil {
		if target, err := nativeSnapshot.resolveTarget(selector); !errors.Is(err, ErrNotFound) {
			return target, err
		}
	}
	text := selector.Text + selector.TestIDOrText
	if text != "" {
		matches := sr.findByOCR(ctx, snapshot, text)
		switch {
		case len(matches) == 1:
			return snapshot.NewTarget(matches[0]), nil
		case len(matches) > 1:
			return Target{}, newErrorWithCandidates(ErrAmbiguous, "OCR finds "+selector.String()+" at several positions", matches).WithNext("specify one of them by its coordinates")
		}
	}
	return Target{}, notFoundErr
}
