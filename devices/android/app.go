package android

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/devices/appid"
	"rnws/internal/apierror"
	"rnws/internal/lazy"
	"rnws/internal/syncutil"
	"rnws/workspace"
)

var (
	packageNamePattern     = lazy.Regexp(`^[A-Za-z]\w*(\.\w+)*$`)
	resumedActivityPattern = lazy.Regexp(`ResumedActivity[:=] ?ActivityRecord\{\S+ u\d+ ([\w.]+)/`)
)

// deviceApp is a handle for one package on one device.
type deviceApp struct {
	adb.Device
	packageName string
}

// getApp validates id, because quoting does not prevent it from being parsed as an option or a path.
func (d *driver) getApp(serial, id string) (deviceApp, error) {
	if !packageNamePattern().MatchString(id) {
		return deviceApp{}, apierror.InvalidInput.New("%q is not an Android application id", id).
			WithNext("use an id such as com.example.app")
	}
	return deviceApp{d.server.Device(serial), id}, nil
}

// getInstalledApp is getApp, but returns ErrNotInstalled if the package is not on the device.
func (d *driver) getInstalledApp(ctx context.Context, serial, id string) (deviceApp, error) {
	app, err := d.getApp(serial, id)
	if err != nil {
		return app, err
	}
	matches, err := listPackages(ctx, app.Device, id)
	if err == nil && !slices.Contains(matches, id) {
		err = devices.ErrNotInstalled.New("%s is not installed on %s", id, serial).WithNext("rnws run android")
	}
	return app, err
}

func listPackages(ctx context.Context, device adb.Device, filter ...string) ([]string, error) {
	output, err := device.RunCommand(ctx, append([]string{"cmd", "package", "list", "packages"}, filter...)...)
	var ids []string
	for line := range strings.Lines(output) {
		if id, ok := strings.CutPrefix(strings.TrimSpace(line), "package:"); ok {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

func (d *driver) ListApps(ctx context.Context, id string) ([]string, error) {
	return listPackages(ctx, d.server.Device(id), "-3")
}

func (d *driver) FindApp(ctx context.Context, id string, project workspace.Project, environ []string) (devices.App, error) {
	installedIDs, err := d.ListApps(ctx, id)
	if err != nil {
		return devices.App{}, err
	}
	candidates, err := appid.ListCandidates(ctx, project, devices.Android, environ)
	if err != nil {
		return devices.App{}, err
	}
	return appid.SelectInstalled(candidates, installedIDs, id)
}

func (d *driver) GetAppState(ctx context.Context, id string, app devices.App) (devices.AppState, error) {
	target, err := d.getInstalledApp(ctx, id, app.ID)
	if errors.Is(err, devices.ErrNotInstalled) {
		return devices.AppState{State: "not-installed"}, nil
	}
	if err != nil {
		return devices.AppState{}, err
	}
	pid, err := target.getPID(ctx)
	if err != nil {
		return devices.AppState{}, err
	}
	if pid == 0 {
		return devices.AppState{State: "stopped"}, nil
	}
	activities, err := target.RunCommand(ctx, "dumpsys", "activity", "activities")
	if slices.Contains(parseResumedApps(activities), app.ID) {
		return devices.AppState{State: "foreground", PID: pid}, err
	}
	return devices.AppState{State: "background", PID: pid}, err
}

// parseResumedApps returns the packages of the foreground activities. A split screen has several.
func parseResumedApps(activities string) []string {
	var ids []string
	for _, match := range resumedActivityPattern().FindAllStringSubmatch(activities, -1) {
		ids = append(ids, match[1])
	}
	return ids
}

// getPID returns 0 if the app is not running.
func (a deviceApp) getPID(ctx context.Context) (int, error) {
	result, err := a.RunShell(ctx, adb.QuoteArgs("pidof", a.packageName), nil)
	if err == nil && result.ExitCode > 1 {
		err = devices.ErrCommand.New("pidof failed on %s: %s", a.Serial, result.CombinedOutput())
	}
	firstPID, _, _ := strings.Cut(strings.TrimSpace(result.Stdout), " ")
	pid, _ := strconv.Atoi(firstPID)
	return pid, err
}

// waitForProcess polls the app's PID and reports whether it satisfied condition within effectTimeout.
func (a deviceApp) waitForProcess(ctx context.Context, condition func(pid int) bool) (bool, error) {
	for deadline := time.Now().Add(effectTimeout); time.Now().Before(deadline); {
		pid, err := a.getPID(ctx)
		if err != nil || condition(pid) {
			return err == nil, err
		}
		if syncutil.Sleep(ctx, pollInterval) != nil {
			return false, ctx.Err()
		}
	}
	return false, nil
}

func (d *driver) StopApp(ctx context.Context, id string, app devices.App) error {
	target, err := d.getApp(id, app.ID)
	if err != nil {
		return err
	}
	return target.forceStop(ctx)
}

func (a deviceApp) forceStop(ctx context.Context) error {
	if _, err := a.RunCommand(ctx, "am", "force-stop", a.packageName); err != nil {
		return err
	}
	hasStopped, err := a.waitForProcess(ctx, func(pid int) bool { return pid == 0 })
	if err == nil && !hasStopped {
		return devices.ErrCommand.New("%s is still running on %s after am force-stop", a.packageName, a.Serial)
	}
	return err
}

func (d *driver) OpenDevMenu(ctx context.Context, id string, app devices.App) error {
	state, err := d.GetAppState(ctx, id, app)
	if err != nil {
		return err
	}
	if state.State != "foreground" {
		return devices.ErrCommand.New("%s is not in the foreground on %s (%s), so another app would receive the menu key", app.ID, id, state.State).
			WithNext("rnws app launch")
	}
	_, err = d.server.Device(id).RunCommand(ctx, "input", "keyevent", "KEYCODE_MENU")
	return err
}
