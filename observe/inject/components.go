package inject

import (
	"context"
	"encoding/json"
	"time"

	"rnws/devices"
)

// Origin is the source location of an element or a callback: a Stack from React 19, or a position from React 18.
// Stored task events contain it under these field names.
type Origin struct {
	Stack, File  string
	Line, Column int
}

// TreeQuery selects the nodes that GetTree returns.
type TreeQuery struct {
	SearchText       string `json:"searchText"`
	MaxDepth         int    `json:"maxDepth"` // 0 is unlimited
	MaxNodes         int    `json:"maxNodes"`
	IsFull           bool   `json:"isFull"` // includes library components and layout-only views
	IncludesPackages bool   `json:"includesPackages"`
	IncludesHidden   bool   `json:"includesHidden"`
}

// GetTree returns the component tree.
func GetTree[Tree any](ctx context.Context, app Evaluator, query TreeQuery) (Tree, error) {
	return callMethod[Tree](ctx, app, "getTree", query)
}

// InspectQuery selects one component: by HostID if that is set, else by Point, else by Target.
type InspectQuery struct {
	Target    string         `json:"target"`            // a testID or a component name; with HostID or Point, used only in errors
	MatchBy   string         `json:"matchBy,omitempty"` // "testID" or "name", to restrict Target to one of them
	Point     *devices.Point `json:"point,omitempty"`
	HostID    int            `json:"hostID,omitempty"`
	Nth       int            `json:"nth"`       // 1-based; 0 requires a unique match
	MaxLength int            `json:"maxLength"` // of the serialized props and hooks, in characters
}

// InspectComponent returns the props, hooks and owners of a component.
func InspectComponent[Component any](ctx context.Context, app Evaluator, query InspectQuery) (Component, error) {
	return callMethod[Component](ctx, app, "inspectComponent", query)
}

// ListStores returns the app's stores with their first keys.
func ListStores[Stores any](ctx context.Context, app Evaluator) (Stores, error) {
	return callMethod[Stores](ctx, app, "listStores", nil)
}

// StateQuery selects a value in a store.
type StateQuery struct {
	Path      string `json:"path"` // starts with the store's name
	MaxDepth  int    `json:"maxDepth"`
	MaxLength int    `json:"maxLength"` // in characters
}

// StateValue is the value at a StateQuery's path.
type StateValue struct {
	Keys        []string // the resolved path
	Value       json.RawMessage
	IsTruncated bool
}

// ReadState returns a value from a store.
func ReadState(ctx context.Context, app Evaluator, query StateQuery) (StateValue, error) {
	return callMethod[StateValue](ctx, app, "readState", query)
}

// DispatchChange sends the JSON object changeJSON to a store, and returns up to 20 paths that changed.
func DispatchChange(ctx context.Context, app Evaluator, storeName, changeJSON string) (changedPaths []string, err error) {
	return callMethod[[]string](ctx, app, "dispatchChange", map[string]string{"storeName": storeName, "changeJSON": changeJSON})
}

// GetRoute returns the current route.
func GetRoute[Route any](ctx context.Context, app Evaluator) (Route, error) {
	return callMethod[Route](ctx, app, "getRoute", nil)
}

// ListRoutes returns the routes that the navigator defines.
func ListRoutes[Routes any](ctx context.Context, app Evaluator) (Routes, error) {
	return callMethod[Routes](ctx, app, "listRoutes", nil)
}

// WaitForNavigator waits until a navigator is mounted or timeout elapses. It returns immediately
// if the bundle contains no navigation library.
func WaitForNavigator(ctx context.Context, app Evaluator, timeout time.Duration) error {
	return callVoidMethod(ctx, app, "waitForNavigator", timeout.Milliseconds())
}

// Navigate opens destination, a path or a screen name, and returns the route after redirects. paramsJSON may be empty.
func Navigate[Route any](ctx context.Context, app Evaluator, destination, paramsJSON string) (Route, error) {
	return callMethod[Route](ctx, app, "navigate", map[string]string{"destination": destination, "paramsJSON": paramsJSON})
}

// GoBack navigates to the previous route and returns it.
func GoBack[Route any](ctx context.Context, app Evaluator) (Route, error) {
	return callMethod[Route](ctx, app, "goBack", nil)
}
