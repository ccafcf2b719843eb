package inject

import "context"

// Evaluate runs code in the app's global scope, as a console does, and waits for the result if it is a promise.
func Evaluate(ctx context.Context, app Evaluator, code string) (Value, error) {
	return app.Call(ctx, "evaluate", code)
}

const logNonceMethod = "logNonce"

// LogNonce writes nonce to the device's native log without recording a console event.
func LogNonce(ctx context.Context, app Evaluator, nonce string) error {
	return callVoidMethod(ctx, app, logNonceMethod, nonce)
}

// ReportPromiseState reports that the promise of TrackedPromiseExpression is "resolved" or "rejected".
func ReportPromiseState(ctx context.Context, app Evaluator, promiseID int, state string) error {
	return callVoidMethod(ctx, app, "reportPromiseState", map[string]any{"id": promiseID, "promiseState": state})
}

// BundleInfo identifies the bundle that the app runs.
type BundleInfo struct {
	AgeMs      float64 // since the bundle started to run; 0 if unknown
	SnapshotID string  // empty unless Metro runs with the preload
	Stack      string  // has a frame with the bundle's URL
}

// GetBundleInfo describes the running bundle.
func GetBundleInfo(ctx context.Context, app Evaluator) (BundleInfo, error) {
	return callMethod[BundleInfo](ctx, app, "getBundleInfo", nil)
}

// WaitForRefreshRegistration waits, for a few seconds at most, until the app has subscribed to Metro's updates.
func WaitForRefreshRegistration(ctx context.Context, app Evaluator) error {
	return callVoidMethod(ctx, app, "waitForRefreshRegistration", nil)
}

// GetRefreshReport returns the state of Fast Refresh and the app's modules. The report
// lists the modules only if their number differs from knownModuleCount.
func GetRefreshReport[Report any](ctx context.Context, app Evaluator, knownModuleCount int) (Report, error) {
	return callMethod[Report](ctx, app, "getRefreshReport", knownModuleCount)
}
