package replay

import (
	"cmp"
	"context"
	"slices"
	"time"

	"rnws/internal/apierror"
	"rnws/observe/firstrender"
	"rnws/observe/flow/maestro"
	"rnws/observe/inject"
	"rnws/observe/screen"
)

// inconclusiveError reports that the screen confirms neither the presence nor the absence of an element. Unlike other
// assertion errors, it also fails a step's condition.
type inconclusiveError struct{ error }

func (e inconclusiveError) Unwrap() error { return e.error }

func (r *runner) waitUntilNotVisible(ctx context.Context, selector *maestro.Selector, deadline time.Time) error {
	matcher, err := r.newMatcher(ctx, selector)
	if err != nil {
		return err
	}
	var verifyErr error
	isNotVisible, err := r.pollUntil(ctx, deadline, false, func(snapshot *screen.Snapshot) bool {
		verifyErr = r.verifyNotVisible(ctx, snapshot, selector, matcher)
		if verifyErr != nil {
			return false
		}
		// Also check the native tree, as waitForElement does, so that an element cannot be both visible and not
		// visible.
		if nativeSnapshot, err := r.controller.ReadNative(ctx); err != nil {
			cause := apierror.From(err)
			verifyErr = cause.Code.New("cannot verify that %s is not visible, since the native tree cannot be read: %w", selector, cause).WithNext("rnws screen --native")
		} else {
			verifyErr = r.verifyNotVisible(ctx, nativeSnapshot, selector, matcher)
		}
		return verifyErr == nil
	})
	switch {
	case err != nil || isNotVisible:
		return cmp.Or(err, context.Cause(ctx))
	case isAppAbsent(r.lastSnapshot):
		return r.verifyNotVisible(ctx, r.lastSnapshot, selector, matcher)
	default:
		return verifyErr
	}
}

// verifyNotVisible returns nil if snapshot confirms that no visible element matches. If another app is in the foreground, its
// screen is checked, as in Maestro.
func (r *runner) verifyNotVisible(ctx context.Context, snapshot *screen.Snapshot, selector *maestro.Selector, matcher *maestro.Matcher) error {
	state, evidence := snapshot.GetState()
	switch {
	case isAppAbsent(snapshot):
		return ErrAssertion.New("cannot verify that %s is not visible without the app's screen: %s", selector, evidence)
	case len(matcher.Find(snapshot)) > 0:
		return ErrAssertion.New("%s is still on the screen", selector)
	case matcher.Err() != nil:
		return matcher.Err()
	case slices.ContainsFunc(matcher.FindMounted(snapshot), snapshot.IsUnderLogBox):
		return inconclusiveError{ErrAssertion.New("%s is still mounted, covered by LogBox", selector)}
	case state == screen.Blank && snapshot.GetHiddenReason() == "":
		return r.checkCrash(ctx, selector)
	case state == screen.Failed && !snapshot.IsPartial && r.isFallbackExpected(ctx, evidence):
		return nil
	case snapshot.GetHiddenReason() != "" && state != screen.Background:
		return inconclusiveError{ErrAssertion.New("cannot verify that %s is not visible: %s", selector, snapshot.GetHiddenReason())}
	default:
		return nil
	}
}

// checkCrash returns an error if the screen is blank because an uncaught error unmounted the app.
func (r *runner) checkCrash(ctx context.Context, selector *maestro.Selector) error {
	err := firstrender.Waiter{Log: r.env.Timeline(), After: r.lastActionSeq, GetRuntime: r.env.ResolveRuntime}.CheckCrash(ctx)
	if err != nil {
		return inconclusiveError{ErrAssertion.New("%s is not visible only because the app has crashed and renders no content", selector)}
	}
	return nil
}

// isFallbackExpected reports whether failure is an error boundary's fallback that is partial or that the flow has
// asserted. It is false for LogBox, a native error screen, and an unasserted fallback that replaces the screen.
func (r *runner) isFallbackExpected(ctx context.Context, failure string) bool {
	state := r.getFallbackState(ctx)
	switch {
	case state.Failure != failure:
		return false
	case r.assertedFailure == failure:
		return true
	case !state.IsScreenReplaced:
		r.addWarning("notVisible was checked beside an error boundary's fallback: " + r.masker.Text(failure))
	}
	return !state.IsScreenReplaced
}

// getFallbackState returns the zero value if no error boundary fallback is displayed or the app does not respond.
func (r *runner) getFallbackState(ctx context.Context) inject.FallbackState {
	runtime, err := r.env.ResolveRuntime(ctx)
	if err != nil {
		return inject.FallbackState{}
	}
	state, err := inject.GetFallbackState(ctx, runtime)
	if err != nil {
		return inject.FallbackState{}
	}
	return state
}
