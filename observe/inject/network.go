package inject

import "context"

const configureNetworkMethod = "configureNetwork"

// ConfigureNetwork applies settings, which have the NetworkSettings shape of src/network/types.d.ts. It returns
// false and changes nothing if settings omit the body of a mock that the app does not have.
func ConfigureNetwork[Settings any](ctx context.Context, app Evaluator, settings Settings) (isApplied bool, err error) {
	return callMethod[bool](ctx, app, configureNetworkMethod, settings)
}

// PageEvaluator schedules calls in the future documents of a browser page.
type PageEvaluator interface {
	// CallBeforeApp registers DocumentStartCall, and replaces an earlier registration for method.
	CallBeforeApp(ctx context.Context, method string, argument any) error
}

// ConfigureNetworkAtDocumentStart makes each future document of page apply settings before the app's code runs.
func ConfigureNetworkAtDocumentStart[Settings any](ctx context.Context, page PageEvaluator, settings Settings) error {
	return page.CallBeforeApp(ctx, configureNetworkMethod, settings)
}

// GetNetworkState returns the run ID, whether the script was installed before the app's code and, if includesMocks, the active mocks.
func GetNetworkState[State any](ctx context.Context, app Evaluator, includesMocks bool) (State, error) {
	return callMethod[State](ctx, app, "getNetworkState", includesMocks)
}

// StartupSettings control the requests that a native app makes before ConfigureNetwork. They apply
// to every device and are written to disk, so they must contain no secret.
type StartupSettings struct {
	Patterns []string `json:"patterns"` // a request whose URL matches is deferred until ConfigureNetwork
	Bodies   []string `json:"bodies"`   // the body allowlist of the project's configuration
}
