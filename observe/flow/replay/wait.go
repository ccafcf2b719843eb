package replay

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/observe/flow/maestro"
	"rnws/observe/screen"
)

// Maestro's default timeouts. The first two count from the last interaction.
const (
	defaultElementTimeout  = 17 * time.Second
	optionalElementTimeout = 7 * time.Second
	animationTimeout       = 15 * time.Second
	scrollTimeout          = 20 * time.Second
)

// readSnapshot returns the last action's final snapshot if nothing has happened since, and otherwise reads a new one.
func (p *screenPoller) readSnapshot(ctx context.Context) (*screen.Snapshot, error) {
	if p.isSnapshotCurrent {
		p.isSnapshotCurrent = false
		return p.lastSnapshot, nil
	}
	snapshot, err := p.controller.Read(ctx)
	if err == nil {
		p.lastSnapshot = snapshot
	}
	return snapshot, err
}

// isAppAbsent reports whether the verified app renders nothing. The screen may then show another Metro's bundle, so it
// proves neither the presence nor the absence of an element.
func isAppAbsent(snapshot *screen.Snapshot) bool {
	state, _ := snapshot.GetState()
	return state == screen.NotRunning || state == screen.Loading && !slices.ContainsFunc(snapshot.Elements, func(element screen.Element) bool { return element.Origin == "" })
}

// pollUntil reads snapshots, at least one, until predicate is true or deadline passes. With includesNative it also
// periodically checks the native tree, which is slow but contains native views such as headers.
func (p *screenPoller) pollUntil(ctx context.Context, deadline time.Time, includesNative bool, predicate func(*screen.Snapshot) bool) (bool, error) {
	const nativeReadDelay = time.Second
	const nativeReadInterval = 4 * time.Second
	nextNativeReadTime := time.Now().Add(nativeReadDelay)
	for pollDelay := screen.PollInterval / 2; ; pollDelay = min(pollDelay*3/2, 4*screen.PollInterval) {
		wasCached := p.isSnapshotCurrent
		snapshot, err := p.readSnapshot(ctx)
		if err != nil {
			return false, err
		}
		isPastDeadline := !wasCached && !time.Now().Before(deadline)
		if !isAppAbsent(snapshot) {
			if predicate(snapshot) {
				return true, nil
			}
			if includesNative && (isPastDeadline || time.Now().After(nextNativeReadTime)) {
				if nativeSnapshot, err := p.controller.ReadNative(ctx); err == nil && !isAppAbsent(nativeSnapshot) && predicate(nativeSnapshot) {
					p.lastSnapshot = nativeSnapshot
					return true, nil
				}
				nextNativeReadTime = time.Now().Add(nativeReadInterval)
			}
		}
		if isPastDeadline {
			return false, nil
		}
		if err := syncutil.Sleep(ctx, pollDelay); err != nil {
			return false, err
		}
	}
}

func (r *runner) getDeadline(isOptional bool) time.Time {
	if isOptional {
		return r.lastActionTime.Add(min(optionalElementTimeout, r.ElementTimeout))
	}
	return r.lastActionTime.Add(r.ElementTimeout)
}

// missingElementError reports a selector that matched no visible element before the timeout.
type missingElementError struct {
	error
	selector *maestro.Selector
	matcher  *maestro.Matcher
}

func (e missingElementError) Unwrap() error { return e.error }

func (r *runner) newNotFoundError(selector *maestro.Selector, matcher *maestro.Matcher) error {
	if errors.Is(matcher.Err(), apierror.InvalidInput) { // a condition or an optional step must not treat this as an absent element
		return matcher.Err()
	}
	err := screen.ErrNotFound.New("no element on the screen matches %s", selector)
	state, evidence := r.lastSnapshot.GetState()
	if isAppAbsent(r.lastSnapshot) || state == screen.Background {
		err = screen.ErrNotFound.New("no element matches %s: %s", selector, evidence)
	} else if hiddenMatches := matcher.FindMounted(r.lastSnapshot); len(hiddenMatches) > 0 {
		err = screen.ErrBlocked.New("%s is mounted, but %s", selector, hiddenMatches[0].BlockReason)
	}
	return missingElementError{err, selector, matcher}
}

// waitForElement waits until selector matches a visible element. With isForTouch, a disabled element gets up to 2 s to
// become enabled.
func (r *runner) waitForElement(ctx context.Context, selector *maestro.Selector, deadline time.Time, isForTouch bool) (screen.Target, error) {
	matcher, err := r.newMatcher(ctx, selector)
	if err != nil {
		return screen.Target{}, err
	}
	const enableTimeout = 2 * time.Second
	var target screen.Target
	enableDeadline := time.Now().Add(enableTimeout)
	_, err = r.pollUntil(ctx, deadline, true, func(snapshot *screen.Snapshot) bool {
		matches := matcher.Find(snapshot)
		if len(matches) == 0 && isForTouch {
			matches = slices.DeleteFunc(matcher.FindMounted(snapshot), func(element screen.Element) bool { return !element.IsInvisibleField() })
		}
		target = (screen.Target{})
		if len(matches) == 0 {
			return false
		}
		target = snapshot.NewTarget(matches[0])
		return !isForTouch || !matches[0].IsDisabled || time.Now().After(enableDeadline)
	})
	switch {
	case err != nil:
		return target, err
	case target.Element == nil:
		return target, r.newNotFoundError(selector, matcher)
	case r.recordFingerprint(ctx, selector, target) && isForTouch: // the element may have moved during the source lookup
		return r.waitForElement(ctx, selector, deadline, isForTouch)
	default:
		return target, nil
	}
}

// waitForSelectors waits for the "visible" selector and then for the "notVisible" one. Either may be absent.
func (r *runner) waitForSelectors(ctx context.Context, selectors map[string]*maestro.Selector, deadline time.Time) (err error) {
	if selectors["visible"] != nil {
		_, err = r.waitForElement(ctx, selectors["visible"], deadline, false)
	}
	if selectors["notVisible"] != nil && err == nil {
		err = r.waitUntilNotVisible(ctx, selectors["notVisible"], deadline)
	}
	return err
}

func (r *runner) waitForRoute(ctx context.Context, cmd command) error {
	route := cmd.args["route"]
	isAtRoute, err := r.pollUntil(ctx, r.getDeadline(cmd.isOptional()), false, func(snapshot *screen.Snapshot) bool { return snapshot.Route == route })
	if err == nil && !isAtRoute {
		return ErrAssertion.New("the route is %q, not %q", r.lastSnapshot.Route, route)
	}
	return err
}

// waitUntilStable returns once two consecutive snapshots are equal and satisfy predicate, or at deadline.
func (p *screenPoller) waitUntilStable(ctx context.Context, deadline time.Time, predicate func(*screen.Snapshot) bool) error {
	var previousSnapshot *screen.Snapshot
	_, err := p.pollUntil(ctx, deadline, false, func(snapshot *screen.Snapshot) bool {
		isUnchanged := previousSnapshot != nil && snapshot.IsSameAs(previousSnapshot)
		previousSnapshot = snapshot
		return isUnchanged && predicate(snapshot)
	})
	p.isSnapshotCurrent = err == nil
	return err
}

func (r *runner) evaluateCondition(ctx context.Context, when *maestro.Condition) (bool, error) {
	if when == nil {
		return true, nil
	}
	args, err := r.expandArgs(ctx, when.Args)
	if err != nil {
		return false, err
	}
	if platform, isSet := args["platform"]; isSet && !strings.EqualFold(platform, string(r.getPlatform())) {
		return false, nil
	}
	if value, isSet := args["true"]; isSet && maestro.IsFalse(value) {
		return false, nil
	}
	if err = r.waitForSelectors(ctx, when.Selectors, r.getDeadline(true)); err != nil && isAppFailure(err) && !errors.As(err, &inconclusiveError{}) {
		return false, nil
	}
	return err == nil, err
}

// screenPoller reads snapshots until a condition is true, and caches the latest one.
type screenPoller struct {
	controller        *screen.Controller
	lastSnapshot      *screen.Snapshot
	isSnapshotCurrent bool // lastSnapshot is current, so the next read may return it
}
