package ios

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rnws/devices"
	"rnws/devices/appid"
	"rnws/devices/internal/plists"
	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/workspace"
	"rnws/workspace/manifest"
)

const (
	effectTimeout      = 15 * time.Second
	effectPollInterval = 100 * time.Millisecond
)

func listInstalledApps(ctx context.Context, id string) (map[string]appBundle, error) {
	output, err := runSimctl(ctx, "listapps", id)
	if err != nil {
		return nil, err
	}
	return parseApps(output)
}

func findBundle(ctx context.Context, id, appID string) (appBundle, error) {
	apps, err := listInstalledApps(ctx, id)
	app, ok := apps[appID]
	if err == nil && !ok {
		err = devices.ErrNotInstalled.New("%s is not installed on %s", appID, id).WithNext("rnws run ios --device %s", id)
	}
	return app, err
}

// infoPlist is the Info.plist of an .app directory.
type infoPlist struct {
	CFBundleIdentifier         string
	CFBundleShortVersionString string
	CFBundleURLTypes           []struct{ CFBundleURLSchemes []string }
}

func readInfoPlist(directory string) (info infoPlist, err error) {
	data, err := manifest.ReadText(filepath.Join(directory, "Info.plist"))
	if err == nil {
		err = plists.Decode(data, &info)
	}
	return info, err
}

func (info infoPlist) hasURLScheme(scheme string) bool {
	for _, urlType := range info.CFBundleURLTypes {
		if slices.ContainsFunc(urlType.CFBundleURLSchemes, func(appScheme string) bool { return strings.EqualFold(appScheme, scheme) }) {
			return true
		}
	}
	return false
}

func (d *driver) ListApps(ctx context.Context, id string) ([]string, error) {
	apps, err := listInstalledApps(ctx, id)
	var ids []string
	for appID, app := range apps {
		if app.Type == "User" {
			ids = append(ids, appID)
		}
	}
	slices.Sort(ids)
	return ids, err
}

func (d *driver) FindApp(ctx context.Context, id string, project workspace.Project, environ []string) (devices.App, error) {
	d.storeCallerEnviron(environ)
	candidates, err := appid.ListCandidates(ctx, project, devices.IOS, environ)
	if err != nil {
		return devices.App{}, err
	}
	ids, err := d.ListApps(ctx, id)
	if err != nil {
		return devices.App{}, err
	}
	return appid.SelectInstalled(candidates, ids, id)
}

func (d *driver) InstallApp(ctx context.Context, id, path string) error {
	info, err := readInfoPlist(path)
	if err != nil {
		return apierror.InvalidInput.New("%s is not an app for a simulator: %w", path, err).
			WithNext("pass the unpacked .app directory of a simulator build; an .ipa runs only on a physical device")
	}
	if _, err := runSimctl(ctx, "install", id, path); err != nil {
		return err
	}
	_, err = findBundle(ctx, id, info.CFBundleIdentifier)
	return err
}

func getAppPID(ctx context.Context, id, appID string) (int, error) {
	output, err := runSimctl(ctx, "spawn", id, "launchctl", "list")
	return parsePID(output, appID), err
}

func (d *driver) GetAppState(ctx context.Context, id string, app devices.App) (devices.AppState, error) {
	pid, err := getAppPID(ctx, id, app.ID)
	if err != nil {
		return devices.AppState{}, err
	}
	if pid != 0 {
		return devices.AppState{State: "running", PID: pid}, nil
	}
	apps, err := listInstalledApps(ctx, id)
	if _, ok := apps[app.ID]; !ok {
		return devices.AppState{State: "not-installed"}, err
	}
	return devices.AppState{State: "stopped"}, nil
}

// waitForRunningState polls for up to effectTimeout until the app's process exists or, if expectedRunning is false,
// has exited.
func waitForRunningState(ctx context.Context, id, appID string, expectedRunning bool) error {
	for deadline := time.Now().Add(effectTimeout); time.Now().Before(deadline); _ = syncutil.Sleep(ctx, effectPollInterval) {
		pid, err := getAppPID(ctx, id, appID)
		if err != nil || (pid != 0) == expectedRunning {
			return err
		}
	}
	description := "is still running"
	if expectedRunning {
		description = "did not start, or exited immediately"
	}
	return devices.ErrCommand.New("app %s %s on %s", appID, description, id).WithNext("rnws logs --source native")
}

func (d *driver) StopApp(ctx context.Context, id string, app devices.App) error {
	_, err := runSimctl(ctx, "terminate", id, app.ID)
	if err == nil {
		return waitForRunningState(ctx, id, app.ID, false)
	}
	// terminate also fails for an app that is not running, and its message varies between versions.
	pid, pidErr := getAppPID(ctx, id, app.ID)
	if pidErr != nil || pid != 0 {
		return err
	}
	return nil
}

var privacyServices = []string{
	"all", "calendar", "camera", "contacts", "contacts-limited", "location", "location-always",
	"media-library", "microphone", "motion", "photos", "photos-add", "reminders", "siri",
}

func (d *driver) ChangePermission(ctx context.Context, id string, app devices.App, action, permission string) error {
	permission = strings.ToLower(permission)
	if !slices.Contains(privacyServices, permission) {
		return devices.ErrUnsupported.New("a simulator cannot set the permission %q, only %s", permission, strings.Join(privacyServices, ", ")).
			WithNext("respond to the app's permission prompt, or use the simulator's Settings app")
	}
	_, err := runSimctl(ctx, "privacy", id, action, permission, app.ID)
	return err
}

// OpenDevMenu sends the shake notification, like the Simulator's Device > Shake command.
func (d *driver) OpenDevMenu(ctx context.Context, id string, app devices.App) error {
	pid, err := getAppPID(ctx, id, app.ID)
	if err != nil {
		return err
	}
	if pid == 0 {
		return devices.ErrCommand.New("%s is not running on %s", app.ID, id).WithNext("rnws app launch")
	}
	_, err = runSimctl(ctx, "spawn", id, "notifyutil", "-p", "com.apple.UIKit.SimulatorShake")
	return err
}
