package inject

import (
	"context"
	"time"
)

// RequestFrames requests every animation frame for duration, so that an idle app has a measurable frame rate.
func RequestFrames(ctx context.Context, app Evaluator, duration time.Duration) error {
	return callVoidMethod(ctx, app, "requestFrames", duration.Milliseconds())
}

// GetVitals returns the frames, heap samples and unnecessary renders between start and end.
func GetVitals[Vitals any](ctx context.Context, app Evaluator, start, end time.Time) (Vitals, error) {
	// The range is sent as ages, because the device's clock can differ from the host's.
	ages := map[string]int64{"startAgeMs": time.Since(start).Milliseconds(), "endAgeMs": time.Since(end).Milliseconds()}
	return callMethod[Vitals](ctx, app, "getVitals", ages)
}

// StartReactProfile starts to record renders. canObserveCommits is false if React does not report commits in this app.
func StartReactProfile(ctx context.Context, app Evaluator) (canObserveCommits bool, err error) {
	return callMethod[bool](ctx, app, "startReactProfile", nil)
}

// StopReactProfile stops recording, and returns the commits and the statistics per component.
func StopReactProfile[Profile any](ctx context.Context, app Evaluator) (Profile, error) {
	return callMethod[Profile](ctx, app, "stopReactProfile", nil)
}

// TakeRenderCounts returns how often each app component has rendered since the previous call, by name. Mounts and
// renders before the attach are not counted.
func TakeRenderCounts(ctx context.Context, app Evaluator) (map[string]int, error) {
	return callMethod[map[string]int](ctx, app, "takeRenderCounts", nil)
}
