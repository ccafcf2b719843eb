package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/observe/firstrender"
	"rnws/observe/inject"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
)

// Route is `rnws route`.
var Route = op.Define(op.Spec{
	Name:     "route",
	Summary:  "Show the current route, params and stack",
	Examples: []string{"rnws route"},
	Help:     "Supports React Navigation and Expo Router. Prints one line per navigator, with an asterisk on the focused route.",
	Tool:     "app_state", Action: "route", Effect: op.Read, Requires: op.Runtime, Timeout: 15 * time.Second, HasAppData: true,
}, func(ctx context.Context, env runtimeEnv, _ struct{}) (RouteState, error) {
	return inject.GetRoute[RouteState](ctx, env.Runtime())
})

// ListRoutes is `rnws route list`.
var ListRoutes = op.Define(op.Spec{
	Name:     "route list",
	Summary:  "List the routes that the app declares",
	Examples: []string{"rnws route list"},
	Help:     "Lists all routes for Expo Router. For React Navigation, lists the routes of the mounted navigators.",
	Tool:     "app_state", Action: "routes", Effect: op.Read, Requires: op.Runtime, Timeout: 15 * time.Second, HasAppData: true,
}, func(ctx context.Context, env runtimeEnv, _ struct{}) (RouteListResult, error) {
	return inject.ListRoutes[RouteListResult](ctx, env.Runtime())
})

// Navigate is `rnws route navigate`.
var Navigate = op.Define(op.Spec{
	Name:     "route navigate",
	Summary:  "Navigate to a route without tapping",
	Examples: []string{"rnws route navigate /settings"},
	Help:     "Waits for the app to mount its navigator. The reply is the route after any redirects, which may differ from the requested route. Fails if the app crashes on that route.",
	Tool:     "app_change", Action: "navigate", Effect: op.Act, Requires: op.Runtime, Timeout: 30 * time.Second, HasAppData: true,
}, runNavigate)

// Back is `rnws route back`.
var Back = op.Define(op.Spec{
	Name:     "route back",
	Summary:  "Go back to the previous route",
	Examples: []string{"rnws route back"},
	Tool:     "app_change", Action: "back", Effect: op.Act, Requires: op.Runtime, Timeout: 30 * time.Second, HasAppData: true,
}, func(ctx context.Context, env runtimeEnv, _ struct{}) (RouteState, error) {
	return inject.GoBack[RouteState](ctx, env.Runtime())
})

// Navigator is a stack, a set of tabs or a drawer.
type Navigator struct {
	Type   string   `json:"type"`
	Routes []string `json:"routes"`
	Index  int      `json:"index"` // the index of the focused route
}

// RouteState is the app's current route and the state of its navigators.
type RouteState struct {
	Name       string          `json:"name"`           // a screen's name, or Expo Router's pattern
	Path       string          `json:"path,omitempty"` // set only for Expo Router
	Params     json.RawMessage `json:"params"`
	Navigators []Navigator     `json:"navigators"` // sorted from the outermost navigator to the innermost
}

// Text returns the route, and a line for each navigator.
func (r RouteState) Text() string {
	heading := cmp.Or(r.Path, r.Name)
	if heading != r.Name {
		heading += " (" + r.Name + ")"
	}
	if string(r.Params) != "{}" {
		heading += " " + string(r.Params)
	}
	lines := []string{heading}
	for _, navigator := range r.Navigators {
		routes := slices.Clone(navigator.Routes)
		if navigator.Index >= 0 && navigator.Index < len(routes) {
			routes[navigator.Index] += "*"
		}
		lines = append(lines, navigator.Type+": "+strings.Join(routes, ", "))
	}
	return strings.Join(lines, "\n")
}

// RouteListResult lists the routes that the app can navigate to.
type RouteListResult struct {
	Routes []struct {
		Name          string   `json:"name"`
		File          string   `json:"file,omitempty"`   // relative to Expo Router's app directory
		ParentScreens []string `json:"within,omitempty"` // the screens that contain its navigator
	} `json:"routes"`
}

// Text returns a line for each route.
func (r RouteListResult) Text() string {
	rows := make([][]string, len(r.Routes))
	for i, route := range r.Routes {
		rows[i] = []string{route.Name, route.File}
		if len(route.ParentScreens) > 0 {
			rows[i][1] = "in " + strings.Join(route.ParentScreens, " > ")
		}
	}
	return textfmt.FormatTable(rows)
}

type navigateInput struct {
	Destination string `json:"to" help:"a path for Expo Router, a screen's name for React Navigation" hint:"path or screen name" op:"positional,required"`
	Params      string `json:"params" help:"the route's parameters, as a JSON object" hint:"route JSON"`
}

type navigateEnv interface {
	runtimeEnv
	Timeline() *timeline.Log
}

func runNavigate(ctx context.Context, env navigateEnv, input navigateInput) (RouteState, error) {
	if err := validateJSONObject("params", cmp.Or(input.Params, "{}")); err != nil {
		return RouteState{}, err
	}
	input.Destination = strings.TrimSpace(input.Destination)
	if err := waitForNavigator(ctx, env); err != nil {
		return RouteState{}, err
	}
	renderWaiter := firstrender.Waiter{Log: env.Timeline(), After: env.Timeline().LatestSeq(), GetRuntime: func(context.Context) (*jsruntime.Client, error) {
		return env.Runtime(), nil
	}}
	route, err := inject.Navigate[RouteState](ctx, env.Runtime(), input.Destination, input.Params)
	if err == nil {
		err = renderWaiter.Wait(ctx)
	} else if crashErr := renderWaiter.CheckCrash(ctx); crashErr != nil {
		err = crashErr // the crash is the reason why the navigator is missing or did not navigate
	}
	if err == nil && !route.matchesRoute(input.Destination) {
		op.Warn(ctx, "the app went to %s instead", cmp.Or(route.Path, route.Name))
	}
	return route, err
}

// waitForNavigator waits until the app has mounted a navigator. It returns early enough before ctx's deadline to leave
// time for the navigation.
func waitForNavigator(ctx context.Context, env runtimeEnv) error {
	const navigationReserve = 3 * time.Second
	if _, err := env.Runtime().WaitForRunID(ctx); err != nil { // waiting for the attach counts against the timeout
		return err
	}
	deadline, _ := ctx.Deadline() // every operation has a deadline
	remainingTime := time.Until(deadline)
	return inject.WaitForNavigator(ctx, env.Runtime(), remainingTime-min(navigationReserve, remainingTime/4))
}

// matchesRoute reports whether requestedRoute is the current route or one of its focused ancestors.
func (r RouteState) matchesRoute(requestedRoute string) bool {
	path, _, _ := strings.Cut(requestedRoute, "?")
	path = "/" + strings.Trim(path, "/")
	return path == r.Path || path == r.Name || slices.ContainsFunc(r.Navigators, func(navigator Navigator) bool {
		return slices.Index(navigator.Routes, strings.Trim(requestedRoute, "/")) == navigator.Index
	})
}
