package android

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/devices/appid"
	"rnws/internal/apierror"
	"rnws/internal/lazy"
)

// The settings that a launch changes.
const (
	reversePortSetting = "reverse"
	devHostSetting     = "dev-host"
)

// launchChange is the Data of a Change that LaunchApp makes. It is undone only if the setting still has the value that
// LaunchApp set, so that later changes by others are preserved.
type launchChange struct {
	Setting       string `json:"setting"`
	App           string `json:"app"`
	Port          int    `json:"port"`
	PreviousValue string `json:"before"`
	BootID        string `json:"bootId,omitempty"` // set if a reboot resets the setting
}

// writeToJournal uses a distinct Kind for each distinct change, because each has its own previous value.
func (c launchChange) writeToJournal(launch devices.LaunchRequest) error {
	kind := fmt.Sprintf("%s %s %d %s", c.Setting, c.App, c.Port, c.PreviousValue)
	return devices.JournalValue(launch.Journal, kind, c)
}

func parseLaunchChange(change devices.Change) (launchChange, error) {
	var launchRecord launchChange
	if err := json.Unmarshal(change.Data, &launchRecord); err != nil || launchRecord.Setting != reversePortSetting && launchRecord.Setting != devHostSetting {
		return launchRecord, apierror.Internal.New("change kind %q is unknown to the Android driver", change.Kind)
	}
	return launchRecord, nil
}

var versionNamePattern = lazy.Regexp(`\bversionName=(\S+)`)

func (d *driver) LaunchApp(ctx context.Context, id string, launch devices.LaunchRequest) error {
	app, err := d.getInstalledApp(ctx, id, launch.App.ID)
	if err != nil {
		return err
	}
	if launch.App.Host == devices.ExpoGo {
		dump, err := app.dumpPackage(ctx)
		if err = cmp.Or(err, appid.CheckExpoGo(launch.Project, devices.Android, findFirstGroup(versionNamePattern, dump))); err != nil {
			return err
		}
	}
	intent, err := app.buildLaunchIntent(ctx, launch)
	if err != nil {
		return err
	}
	apiLevel, err := getAPILevel(ctx, app.Device)
	if err != nil {
		return err
	}
	if err := app.forceStop(ctx); err != nil {
		return err
	}
	if apiLevel >= localNetworkAPILevel {
		if err := app.grantLocalNetwork(ctx, launch.Journal); err != nil {
			return err
		}
	}
	if launch.App.Host == devices.BareApp {
		if err := app.setDevHost(ctx, launch); err != nil {
			return err
		}
	}
	if err := d.reversePorts.addPort(ctx, app, launch); err != nil {
		return err
	}
	return app.startActivity(ctx, append(formatExtras(launch.Arguments, apiLevel), intent...))
}

func (d *driver) UndoChange(ctx context.Context, id string, change devices.Change) error {
	kind := change.Kind
	switch {
	case kind == rotationChange:
		return d.undoRotation(ctx, id, change)
	case kind == locationChange:
		return undoMockLocation(ctx, d.server.Device(id), change.Data)
	case strings.HasPrefix(kind, settingChange):
		return d.undoSetting(ctx, id, change.Data)
	case strings.HasPrefix(kind, grantsChange):
		return d.undoGrants(ctx, id, change.Data)
	case strings.HasPrefix(kind, mediaChange):
		return undoMedia(ctx, d.server.Device(id), change.Data)
	}
	launchRecord, err := parseLaunchChange(change)
	if err != nil {
		return err
	}
	if launchRecord.Setting == reversePortSetting {
		return d.reversePorts.removePort(ctx, deviceApp{d.server.Device(id), launchRecord.App}, launchRecord)
	}
	app, err := d.getApp(id, launchRecord.App)
	if err != nil {
		return err
	}
	return app.undoDevHost(ctx, launchRecord)
}

// ResumeChange tracks a reverse port that an earlier supervisor added, and restores it if the device has lost it.
func (d *driver) ResumeChange(ctx context.Context, id string, change devices.Change) error {
	if !strings.HasPrefix(change.Kind, reversePortSetting+" ") {
		return nil
	}
	launchRecord, err := parseLaunchChange(change)
	if err != nil {
		return err
	}
	d.reversePorts.trackPort(id, launchRecord)
	return d.reversePorts.restorePorts(ctx, d.server.Device(id))
}

func (a deviceApp) buildLaunchIntent(ctx context.Context, launch devices.LaunchRequest) ([]string, error) {
	if launch.App.Host != devices.BareApp {
		// Disable Expo's developer menu, which would open over the app at startup and intercept touches. The first
		// extra is for development builds, the second for Expo Go.
		devMenuExtras := []string{"--ez", "EXDevMenuDisableAutoLaunch", "true", "--ez", "EXKernelDisableNuxDefaultsKey", "true"}
		return append(devMenuExtras, a.buildViewIntent(appid.BuildLaunchURL(launch))...), nil
	}
	// resolve-activity would return Android's chooser for an app with several launcher activities.
	intent := []string{"-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER"}
	output, err := a.RunCommand(ctx, slices.Concat([]string{"cmd", "package", "query-activities", "--brief"}, intent, []string{a.packageName})...)
	component := findLauncherActivity(output, a.packageName)
	if component != "" || err != nil {
		return append(intent, "-n", component), err
	}
	return nil, devices.ErrCommand.New("%s has no launcher activity on %s", a.packageName, a.Serial).WithNext("unlock the device, or: rnws run android")
}

// findLauncherActivity returns an activity of package id from listing, preferring React Native's default
// .MainActivity.
func findLauncherActivity(listing, id string) string {
	activity := ""
	for field := range strings.FieldsSeq(listing) {
		if strings.HasPrefix(field, id+"/") && (activity == "" || strings.HasSuffix(field, ".MainActivity")) {
			activity = field
		}
	}
	return activity
}

// buildViewIntent specifies the package, because several builds of an app can register the same scheme.
func (a deviceApp) buildViewIntent(url string) []string {
	return []string{"-a", "android.intent.action.VIEW", "-d", url, "-p", a.packageName}
}

func (d *driver) OpenURL(ctx context.Context, id string, app devices.App, url string) error {
	scheme, _, ok := strings.Cut(url, ":")
	if !ok || scheme == "" {
		return apierror.InvalidInput.New("%q is not a URL: it has no scheme", url).WithNext("use the format SCHEME://PATH")
	}
	target, err := d.getInstalledApp(ctx, id, app.ID)
	if err != nil {
		return err
	}
	return target.startActivity(ctx, target.buildViewIntent(url))
}

func (a deviceApp) startActivity(ctx context.Context, intent []string) error {
	// am -W can block indefinitely on an activity that only starts another one, such as Expo Go's launcher.
	startCtx, cancel := context.WithTimeout(ctx, effectTimeout)
	defer cancel()
	result, err := a.RunShell(startCtx, "am start -W "+adb.QuoteArgs(intent...), nil)
	if err != nil && startCtx.Err() == nil {
		return err
	}
	reason := parseStartError(result)
	if reason != "" {
		return devices.ErrCommand.New("%s did not start on %s: %s", a.packageName, a.Serial, reason).WithNext("rnws logs --source native")
	}
	isRunning, err := a.waitForProcess(ctx, func(pid int) bool { return pid != 0 })
	if err == nil && !isRunning {
		return devices.ErrCommand.New("%s started on %s, but its process is not running", a.packageName, a.Serial).WithNext("rnws logs --source native")
	}
	return err
}

// parseStartError returns the error that am reported, or "". It checks the output too, because am can exit with 0
// after an error.
func parseStartError(result adb.Result) string {
	for line := range strings.Lines(result.CombinedOutput()) {
		if reason, ok := strings.CutPrefix(line, "Error: "); ok {
			return strings.TrimSpace(reason)
		}
	}
	if result.ExitCode != 0 {
		return fmt.Sprintf("status %d: %s", result.ExitCode, result.CombinedOutput())
	}
	return ""
}
