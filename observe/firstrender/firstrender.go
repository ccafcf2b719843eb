// Package firstrender waits until an app has rendered after a launch or a navigation, and reports a crash during that
// render.
package firstrender

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/syncutil"
	"rnws/observe/errorlog"
	"rnws/observe/inject"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
)

// ErrCrashed reports an app that failed instead of rendering.
var ErrCrashed = apierror.Define("APP_CRASHED", "The app threw during startup or navigation, and shows an error or a blank screen. Metro and the binding are unaffected.", "rnws errors")

const (
	pollInterval = 50 * time.Millisecond
	// renderTimeout is how long a responsive app may render nothing, as behind a splash screen.
	renderTimeout = 10 * time.Second
	// contentTimeout applies once the app has views, because a canvas or a game may never render detectable content.
	contentTimeout = 3 * time.Second
)

// Waiter waits for one render.
type Waiter struct {
	Log *timeline.Log
	// After is the seq of the newest event before the action. Only later errors are attributed to the action.
	After int64
	// GetRuntime is called for each check, because the app can reload between checks.
	GetRuntime func(context.Context) (*jsruntime.Client, error)
}

// appError is the first line of an error that the app has reported.
type appError struct {
	text       string
	isUncaught bool
}

// Wait returns nil once the app shows content, or ErrCrashed. If the app shows nothing and reports no error, Wait only
// emits a warning.
func (w Waiter) Wait(ctx context.Context) error {
	op.ReportProgress(ctx, "waiting for the app to render")
	var (
		firstReplyTime time.Time
		hasReloaded    bool
		hadContent     bool // an effect can throw just after the commit, so two consecutive checks must find content
	)
	for {
		state, reportedError, err := w.readState(ctx)
		if err == nil && firstReplyTime.IsZero() {
			firstReplyTime = time.Now()
		}
		switch elapsed := time.Since(firstReplyTime); {
		case errors.Is(err, jsruntime.ErrPaused):
			op.Warn(ctx, "the app is paused in the debugger, so its render was not checked")
			return nil
		case jsruntime.IsPageBlocked(err):
			op.Warn(ctx, "the app's render was not checked: %v; see rnws screen", err)
			return nil
		case errors.Is(err, jsruntime.ErrReloaded) && !hasReloaded:
			hasReloaded = true
			hadContent = false
		case err != nil:
			return err
		case hasCrashed(state, reportedError):
			return newCrashError(state, reportedError)
		case state.HasContent && hadContent:
			if state.Failure != "" {
				op.Warn(ctx, "the app shows an earlier error: %s", state.Failure)
			}
			return nil
		case !state.HasContent && (elapsed > renderTimeout || state.HasViews && elapsed > contentTimeout):
			op.Warn(ctx, "the app runs, but shows no text, image or control after %s; see rnws screen", elapsed.Round(time.Second))
			return nil
		default:
			hadContent = state.HasContent
		}
		if err := syncutil.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// CheckCrash returns ErrCrashed if the app has crashed, and nil if it has not or its state cannot be read.
func (w Waiter) CheckCrash(ctx context.Context) error {
	if state, reportedError, err := w.readState(ctx); err == nil && hasCrashed(state, reportedError) {
		return newCrashError(state, reportedError)
	}
	return nil
}

func (w Waiter) readState(ctx context.Context) (state inject.RenderState, reportedError appError, err error) {
	app, err := w.GetRuntime(ctx)
	if err != nil {
		return state, reportedError, err
	}
	state, err = inject.GetRenderState(ctx, app)
	if err != nil {
		return state, reportedError, err
	}
	const maxErrors = 100
	query := timeline.Query{
		Sources: []string{string(timeline.Console)}, Kinds: []timeline.Kind{timeline.Exception, timeline.Line}, MinLevel: timeline.Error,
		Device: timeline.NewDeviceFilter(app.Device().Key()), After: w.After, Forward: true, Limit: maxErrors,
	}
	page, err := w.Log.Read(ctx, query)
	if err == nil && len(page.Events) == 0 && !state.HasContent { // the run may have crashed before the action
		query.After = 0
		query.Since = time.Now().Add(-time.Duration(state.AgeMs) * time.Millisecond)
		page, err = w.Log.Read(ctx, query)
	}
	reportedError = findCause(page.Events)
	if app.Device().Platform == devices.Web && state.HasContent {
		reportedError.isUncaught = false // a page continues after an uncaught error; a native app exits, or shows LogBox in development
	}
	return state, reportedError, err
}

// findCause returns the first uncaught error, or else the first error of any kind.
func findCause(events []timeline.Event) appError {
	events = slices.DeleteFunc(events, errorlog.IsRethrownBuildError)
	if len(events) == 0 {
		return appError{}
	}
	uncaughtIndex := slices.IndexFunc(events, func(event timeline.Event) bool {
		return event.Kind == timeline.Exception && !strings.HasPrefix(event.Text, "Uncaught (in promise)")
	})
	firstLine, _, _ := strings.Cut(events[max(uncaughtIndex, 0)].Text, "\n")
	return appError{text: firstLine, isUncaught: uncaughtIndex >= 0}
}

func hasCrashed(state inject.RenderState, reportedError appError) bool {
	return reportedError.isUncaught || state.Failure != "" && (reportedError.text != "" || !state.HasContent)
}

func newCrashError(state inject.RenderState, reportedError appError) error {
	cause := reportedError.text
	if !reportedError.isUncaught {
		cause = strings.Trim(state.Failure+": "+reportedError.text, ": ")
	}
	return ErrCrashed.New("the app crashed: %.500s", cause).WithNext("rnws errors")
}
