package replay

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/observe/app"
	"rnws/observe/firstrender"
	"rnws/observe/flow/maestro"
	"rnws/observe/screen"
	"rnws/observe/timeline"
)

// Launch is the Kind of the screen.Action that a flow records when it starts the app.
const Launch = "launch"

// runAppCommand runs a command on the project's app, regardless of the header's appId, unless the step specifies
// another app.
func (r *runner) runAppCommand(ctx context.Context, cmd command) error {
	binding := r.env.Binding()
	launcher := r.env.Launcher()
	targetApp, err := binding.GetOrFindApp(ctx, launcher.Project, launcher.Environ)
	if err != nil {
		return err
	}
	r.lastActionSeq = r.env.Timeline().LatestSeq()
	r.isSnapshotCurrent = false
	defer func() { r.lastActionTime = time.Now() }()
	if cmd.OtherAppID != "" && cmd.OtherAppID != targetApp.ID {
		return r.runOnOtherApp(ctx, cmd)
	}
	if !maestro.IsFalse(cmd.args["clearKeychain"]) {
		if err := r.clearKeychain(ctx); err != nil {
			return err
		}
	}
	clearsState := cmd.Command == "clearState" || !maestro.IsFalse(cmd.args["clearState"])
	if clearsState {
		if err := binding.ClearState(ctx, targetApp); err != nil {
			return err
		}
	}
	switch cmd.Command {
	case "clearState":
		_, err = binding.SetPermissions(ctx, targetApp, []devices.PermissionChange{{Name: devices.AllPermissions, Value: "unset"}})
		return r.warnIfUnsupported(cmd, err)
	case "setPermissions":
		return r.setPermissions(ctx, targetApp, cmd)
	case "stopApp", "killApp":
		return binding.Driver.StopApp(ctx, binding.Device.ID, targetApp)
	case "openLink":
		return r.openLink(ctx, targetApp, cmd)
	case "launchApp":
		if launcher.Arguments, err = r.expandArguments(ctx, cmd.Arguments); err != nil {
			return err
		}
		if err := r.setPermissions(ctx, targetApp, cmd); err != nil {
			return err
		}
		if stopApp, ok := cmd.args["stopApp"]; ok && maestro.IsFalse(stopApp) && !clearsState {
			return r.launchApp(ctx, launcher.EnsureRunning)
		}
		return r.launchApp(ctx, launcher.Relaunch)
	}
	return err
}

func (r *runner) openLink(ctx context.Context, targetApp devices.App, cmd command) error {
	binding := r.env.Binding()
	launcher := r.env.Launcher()
	if !maestro.IsFalse(cmd.args["browser"]) && r.getPlatform() == devices.Android {
		r.addStepWarning(cmd.Step, "ignored browser: rnws sends every link to the project's app")
	}
	if r.getPlatform() == devices.Web && !r.isAppRunning(ctx) {
		launcher.InitialURL = cmd.args["link"]
		return r.launchApp(ctx, launcher.Relaunch)
	}
	// A link would start a stopped app on its default Metro, which may not be this project's.
	if err := r.ensureAppRunning(ctx); err != nil {
		return err
	}
	if err := binding.Driver.OpenURL(ctx, binding.Device.ID, targetApp, cmd.args["link"]); err != nil {
		return err
	}
	return r.waitForContent(ctx)
}

func (r *runner) runOnOtherApp(ctx context.Context, cmd command) error {
	binding := r.env.Binding()
	otherApp := devices.App{ID: cmd.OtherAppID, Host: devices.BareApp}
	if cmd.Command == "launchApp" {
		err := devices.ErrUnsupported.New("rnws launches only the project's app, and %.80s is neither that nor the header's appId", otherApp.ID).
			WithNext("remove the step's appId, or mark the step optional")
		if cmd.isOptional() {
			return r.warnIfUnsupported(cmd, err)
		}
		return err
	}
	var installedIDs []string
	if r.getPlatform() != devices.Web {
		var err error
		if installedIDs, err = binding.Driver.ListApps(ctx, binding.Device.ID); err != nil {
			return err
		}
	}
	switch {
	case !slices.Contains(installedIDs, otherApp.ID):
		r.addStepWarning(cmd.Step, "did nothing: "+otherApp.ID+" is not among the apps that the user has installed")
		return nil
	case cmd.Command == "clearState":
		return binding.ClearState(ctx, otherApp)
	case cmd.Command == "setPermissions":
		return r.setPermissions(ctx, otherApp, cmd)
	default:
		return binding.Driver.StopApp(ctx, binding.Device.ID, otherApp)
	}
}

func (r *runner) isAppRunning(ctx context.Context) bool {
	launcher := r.env.Launcher()
	return launcher.Runtimes != nil && launcher.Runtimes.IsAppResponding(ctx, launcher.Binding.Device)
}

func (r *runner) ensureAppRunning(ctx context.Context) error {
	if r.isAppRunning(ctx) {
		return nil
	}
	return r.launchApp(ctx, r.env.Launcher().Relaunch)
}

func (r *runner) launchApp(ctx context.Context, launchFunc func(context.Context) (app.LaunchResult, error)) error {
	launchCtx, cancel := app.WithLaunchTimeout(ctx, time.Now(), 0)
	defer cancel()
	launchResult, err := r.env.Launcher().LaunchAndRender(launchCtx, launchFunc)
	r.assertedFailure = ""
	if errors.Is(err, firstrender.ErrCrashed) && r.showsPartialFallback(ctx) {
		r.addWarning("an error boundary replaced a part of the first screen: " + r.masker.Text(apierror.From(err).Message))
	} else if err != nil {
		return err
	}
	if !launchResult.IsAlreadyRunning {
		data, _ := json.Marshal(screen.Action{Kind: Launch, Session: r.env.Session().Name}) // cannot fail: only strings
		labels := timeline.Labels{Source: timeline.Rnws, Kind: screen.ActionEvent, Level: timeline.Info, DeviceRef: timeline.NewDeviceRef(r.env.Binding().Device)}
		r.env.Timeline().Append(timeline.Event{Labels: labels, Text: Launch, Data: data})
	}
	return r.waitForContent(ctx)
}

// showsPartialFallback reports whether the app's only failure is an error boundary's fallback that replaces just a
// part of the screen.
func (r *runner) showsPartialFallback(ctx context.Context) bool {
	snapshot, err := screen.NewController(r.env).Read(ctx)
	if err != nil {
		return false
	}
	_, evidence := snapshot.GetState()
	fallback := r.getFallbackState(ctx)
	return fallback.Failure == evidence && !fallback.IsScreenReplaced
}

func (r *runner) waitForContent(ctx context.Context) error {
	r.controller = screen.NewController(r.env)
	r.isSnapshotCurrent = false
	err := r.waitUntilStable(ctx, time.Now().Add(defaultElementTimeout), func(snapshot *screen.Snapshot) bool {
		state, _ := snapshot.GetState()
		return state != screen.Blank
	})
	r.lastActionTime = time.Now()
	return err
}

// setPermissions applies the step's permissions. As in Maestro, a launchApp without any allows all of them.
func (r *runner) setPermissions(ctx context.Context, targetApp devices.App, cmd command) error {
	var changes []devices.PermissionChange
	for _, permission := range cmd.Permissions {
		value, err := r.expandText(ctx, permission.Value)
		if err != nil {
			return err
		}
		changes = append(changes, devices.PermissionChange{Name: permission.Name, Value: value})
	}
	if len(changes) == 0 && cmd.Command == "launchApp" {
		changes = []devices.PermissionChange{{Name: devices.AllPermissions, Value: "allow"}}
	}
	skippedNames, err := r.env.Binding().SetPermissions(ctx, targetApp, changes)
	if len(skippedNames) > 0 && len(cmd.Permissions) > 0 {
		r.addStepWarning(cmd.Step, "skipped permissions that the app does not request or the platform cannot set: "+strings.Join(skippedNames, ", "))
	}
	return r.warnIfUnsupported(cmd, err)
}
