package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
)

// newAppSpec fills in the fields that the app commands share.
func newAppSpec(action string, spec op.Spec) op.Spec {
	spec.Name = "app " + action
	spec.Action = action
	spec.Tool = cmp.Or(spec.Tool, "app")
	spec.Effect = cmp.Or(spec.Effect, op.Act)
	spec.Requires = cmp.Or(spec.Requires, op.Project)
	spec.Timeout = cmp.Or(spec.Timeout, time.Minute)
	spec.NeedsDevice = true
	spec.NeedsEnviron = true
	return spec
}

type env interface {
	Caller() op.Caller
	Launcher() Launcher
}

type launchInput struct {
	Headed bool     `json:"headed" help:"show the browser's window" op:"cli"`
	Arg    []string `json:"arg" help:"NAME=VALUE: an intent extra on Android, a process argument on iOS; restarts the app" hint:"launch NAME=VALUE" op:"secret"`
	op.TimeoutInput
}

func (in launchInput) launchApp(ctx context.Context, env env, isRestart bool) (LaunchResult, error) {
	arguments, err := parseLaunchArguments(in.Arg)
	if err != nil {
		return LaunchResult{}, err
	}
	launcher := env.Launcher()
	launcher.IsHeaded = in.Headed
	launcher.Arguments = arguments
	if len(arguments) > 0 && launcher.Binding.Device.Platform == devices.Web {
		op.Warn(ctx, "a browser ignores launch arguments")
	}
	if isRestart || len(arguments) > 0 {
		return launcher.LaunchAndRender(ctx, launcher.Relaunch)
	}
	return launcher.LaunchAndRender(ctx, launcher.EnsureRunning)
}

// Launch is `rnws app launch`.
var Launch = op.Define(newAppSpec("launch", op.Spec{
	Summary:  "Launch the app from this project's Metro",
	Examples: []string{"rnws app launch --arg onboarding=false"},
	Requires: op.Metro, Timeout: LaunchTimeout, HasAppData: true,
	Help: "Configures the app to use the project's Metro, starts the app, verifies that it runs on this device, and waits for its first " +
		"render. An app already in the foreground is not restarted.",
}), func(ctx context.Context, env env, in launchInput) (LaunchResult, error) {
	return in.launchApp(ctx, env, false)
})

// Restart is `rnws app restart`.
var Restart = op.Define(newAppSpec("restart", op.Spec{Summary: "Stop the app and launch it again",
	Examples: []string{"rnws app restart"},
	Requires: op.Metro, Timeout: LaunchTimeout, HasAppData: true}),
	func(ctx context.Context, env env, in launchInput) (LaunchResult, error) {
		return in.launchApp(ctx, env, true)
	})

// ActionResult is the output of the app commands that return no data.
type ActionResult struct {
	App     string `json:"app"`
	Outcome string `json:"done"`
}

// Text returns the app's ID and the outcome.
func (r ActionResult) Text() string { return r.App + ": " + r.Outcome }

// runOnApp calls execute for the project's app on the bound device. outcome describes a success.
func runOnApp(ctx context.Context, env env, outcome string, execute func(driver devices.Driver, deviceID string, app devices.App) error) (ActionResult, error) {
	launcher := env.Launcher()
	app, err := launcher.Binding.GetOrFindApp(ctx, launcher.Project, launcher.Environ)
	if err == nil {
		err = execute(launcher.Binding.Driver, launcher.Binding.Device.ID, app)
	}
	return ActionResult{App: app.ID, Outcome: outcome}, err
}

// Stop is `rnws app stop`.
var Stop = op.Define(newAppSpec("stop", op.Spec{Summary: "Stop the app on the bound device",
	Examples: []string{"rnws app stop"},
}), func(ctx context.Context, env env, _ struct{}) (ActionResult, error) {
	return runOnApp(ctx, env, "stopped", func(driver devices.Driver, deviceID string, app devices.App) error {
		return driver.StopApp(ctx, deviceID, app)
	})
})

// DevMenu is `rnws app dev-menu`.
var DevMenu = op.Define(newAppSpec("dev-menu", op.Spec{Summary: "Open React Native's developer menu",
	Examples: []string{"rnws app dev-menu"},
}), func(ctx context.Context, env env, _ struct{}) (ActionResult, error) {
	return runOnApp(ctx, env, "asked for the developer menu", func(driver devices.Driver, deviceID string, app devices.App) error {
		return driver.OpenDevMenu(ctx, deviceID, app)
	})
})

type openURLInput struct {
	URL string `json:"url" help:"the URL to open; a browser also accepts a path" hint:"deep link" op:"positional,required"`
}

// OpenURL is `rnws app open-url`.
var OpenURL = op.Define(newAppSpec("open-url", op.Spec{
	Summary:    "Open a deep link in the app",
	Examples:   []string{"rnws app open-url shop://orders/42"},
	HasAppData: true,
	Help:       "If the project's app handles the link, the command waits for the app to render, and fails if the app crashes.",
}), func(ctx context.Context, env env, in openURLInput) (ActionResult, error) {
	return runOnApp(ctx, env, "opened "+in.URL, func(_ devices.Driver, _ string, app devices.App) error {
		return env.Launcher().openLink(ctx, app, in.URL)
	})
})

type permissionInput struct {
	Change     string `json:"change" help:"the change to apply to the permission" hint:"to the permission" enum:"grant,revoke,reset" op:"positional,required"`
	Permission string `json:"permission" help:"the platform's name for the permission, such as camera or location" hint:"name, as camera" op:"positional,required"`
}

// Permission is `rnws app permission`.
var Permission = op.Define(newAppSpec("permission", op.Spec{
	Summary:  "Grant, revoke or reset one of the app's permissions",
	Examples: []string{"rnws app permission grant camera"},
	Help:     "The platform may kill the app when a permission is revoked.",
}), func(ctx context.Context, env env, in permissionInput) (ActionResult, error) {
	return runOnApp(ctx, env, in.Change+" "+in.Permission, func(driver devices.Driver, deviceID string, app devices.App) error {
		return driver.ChangePermission(ctx, deviceID, app, in.Change, in.Permission)
	})
})

type installInput struct {
	File string `json:"file" help:"an .apk file or .app bundle" hint:".apk or .app" op:"positional,required"`
}

// Install is `rnws app install`.
var Install = op.Define(newAppSpec("install", op.Spec{Summary: "Install an .apk or .app on the bound device",
	Examples: []string{"rnws app install build/app-debug.apk"},
	Timeout:  10 * time.Minute}),
	func(ctx context.Context, env env, in installInput) (ActionResult, error) {
		launcher := env.Launcher()
		file := env.Caller().ResolvePath(in.File)
		binding := launcher.Binding
		if _, err := os.Stat(file); err != nil {
			return ActionResult{}, apierror.InvalidInput.New("%w", err).WithNext("pass the path of a build, or create one: rnws run %s", binding.Device.Platform)
		}
		if err := binding.Driver.InstallApp(ctx, binding.Device.ID, file); err != nil {
			return ActionResult{}, err
		}
		_, _ = binding.FindApp(ctx, launcher.Project, launcher.Environ) // refreshes the cached app; the installed file may be an unrelated app
		return ActionResult{App: filepath.Base(file), Outcome: "installed"}, nil
	})

// ListResult is the output of List.
type ListResult struct {
	Apps []string `json:"apps"`
}

// Text returns one line per app.
func (r ListResult) Text() string { return cmp.Or(strings.Join(r.Apps, "\n"), "no apps are installed") }

// List is `rnws app list`.
var List = op.Define(newAppSpec("list", op.Spec{Summary: "List the apps that are installed on the bound device",
	Examples: []string{"rnws app list"},
	Effect:   op.Read, Tool: "app_info"}),
	func(ctx context.Context, env env, _ struct{}) (ListResult, error) {
		binding := env.Launcher().Binding
		apps, err := binding.Driver.ListApps(ctx, binding.Device.ID)
		return ListResult{append([]string{}, apps...)}, err
	})

// StateResult is the output of State.
type StateResult struct {
	App string `json:"app"`
	devices.AppState
}

// Text returns the state and, if the app is running, its pid.
func (r StateResult) Text() string {
	text := cmp.Or(r.App, "the app") + ": " + r.State
	if r.PID != 0 {
		text += ", pid " + strconv.Itoa(r.PID)
	}
	return text
}

// State is `rnws app state`.
var State = op.Define(newAppSpec("state", op.Spec{Summary: "Show whether the app is installed, running and in the foreground",
	Hint:     "is it running",
	Examples: []string{"rnws app state"},
	Effect:   op.Read, Tool: "app_info"}),
	func(ctx context.Context, env env, _ struct{}) (result StateResult, err error) {
		actionResult, err := runOnApp(ctx, env, "", func(driver devices.Driver, deviceID string, app devices.App) (err error) {
			result.AppState, err = driver.GetAppState(ctx, deviceID, app)
			return err
		})
		result.App = actionResult.App
		if errors.Is(err, devices.ErrNotInstalled) {
			result.State = "not-installed"
			err = nil
		}
		return result, err
	})
