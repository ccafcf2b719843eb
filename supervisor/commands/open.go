package commands

import (
	"context"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/workspace"
)

// Open is `rnws open`.
var Open = op.Define(op.Spec{
	Name:     "open",
	Summary:  "Open the dashboard in a browser",
	Examples: []string{"rnws open"},
	Help:     "Prints the dashboard's URL, and in a terminal also opens the URL in the browser. Starts the dashboard if it is disabled.",
	Tool:     "metro_start", Action: "dashboard", Effect: op.Act, Timeout: time.Minute, NeedsEnviron: true,
}, runOpen)

// Dashboard is the dashboard's HTTP server.
type Dashboard interface {
	URL() (string, error)
	Start(environ []string, isForced bool)
	Stop()
}

type openInput struct {
	Stop    bool `json:"stop" help:"stop the dashboard until the next rnws open or supervisor start" op:"cli"`
	Restart bool `json:"restart" help:"restart the dashboard with the current settings and RNWS_DASHBOARD" op:"cli"`
}

// OpenResult is the output of Open.
type OpenResult struct {
	Dashboard string `json:"dashboard" redact:"-"` // the URL; empty if the dashboard is stopped
}

// Text returns the URL.
func (o OpenResult) Text() string {
	if o.Dashboard == "" {
		return "the dashboard is stopped"
	}
	return o.Dashboard
}

// BrowserURL returns the URL to open in the caller's browser.
func (o OpenResult) BrowserURL() string { return o.Dashboard }

func runOpen(_ context.Context, env env, input openInput) (OpenResult, error) {
	if input.Stop && input.Restart {
		return OpenResult{}, apierror.InvalidInput.New("pass either --stop or --restart, not both").WithNext("rnws open --help")
	}
	if input.Stop || input.Restart {
		env.Dashboard().Stop()
	}
	if input.Stop {
		return OpenResult{}, nil
	}
	// Open one project, so that the dashboard lists this workspace.
	if currentWorkspace, err := workspace.DiscoverInWorktree(env.Caller().Dir); err == nil && len(currentWorkspace.Projects) > 0 {
		_, _ = env.Registry().Open(currentWorkspace.Projects[0]) // `rnws status` reports the error
	}
	env.Dashboard().Start(env.Caller().Environ, true)
	url, err := env.Dashboard().URL()
	return OpenResult{url}, err
}
