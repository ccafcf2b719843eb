package debugger

import (
	"context"
	"net/url"
	"time"

	"rnws/devices"
	"rnws/internal/op"
)

// DevTools is `rnws devtools`.
var DevTools = op.Define(op.Spec{
	Name:     "devtools",
	Summary:  "Open React Native DevTools for the app",
	Examples: []string{"rnws devtools"},
	Help: "Returns the address of React Native DevTools for this project's app, for Chrome or Edge. An app that allows only " +
		"one debugger, as before React Native 0.85, shares rnws's connection, so that DevTools and rnws can both stay connected.",
	Tool: "debug", Action: "devtools", Effect: op.Act, Requires: op.Runtime, Timeout: 15 * time.Second, IsConcurrent: true, OmitsResultRecord: true,
}, runDevTools)

// DevToolsResult is the output of DevTools.
type DevToolsResult struct {
	URL      string `json:"url" redact:"-"` // the caller needs the token in this URL
	IsShared bool   `json:"shared"`         // DevTools connects through rnws's proxy
}

// Text returns the URL of DevTools.
func (r DevToolsResult) Text() string { return r.URL }

// BrowserURL returns the URL that the command line opens in a browser.
func (r DevToolsResult) BrowserURL() string { return r.URL }

func runDevTools(_ context.Context, env debugEnv, _ struct{}) (DevToolsResult, error) {
	app := env.Runtime()
	socketAddress := app.Metro().Addr + app.Target().Path
	// A web page is not listed in Metro's inspector, and rejects a debugger from another origin.
	isShared := !app.Target().SupportsMultipleDebuggers || app.Device().Platform == devices.Web
	if isShared {
		devToolsProxy, err := env.Debugger().getOrStartProxy(env.Lifetimes().Binding, app)
		if err != nil {
			return DevToolsResult{}, err
		}
		socketAddress = devToolsProxy.address
	}
	query := url.Values{"ws": {socketAddress}, "sources.hide_add_folder": {"true"}, "appId": {app.Target().AppID}}
	return DevToolsResult{"http://" + app.Metro().Addr + "/debugger-frontend/rn_fusebox.html?" + query.Encode(), isShared}, nil
}
