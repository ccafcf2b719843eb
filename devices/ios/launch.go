package ios

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/devices/appid"
	"rnws/internal/apierror"
)

// Prefixes of Change.Kind. The app ID, or the domain and key, follow the prefix.
const (
	launchChange      = "ios-launch "
	userDefaultChange = "ios-default "
)

// userDefault is one of a simulator's user defaults. An empty Value means that it is not set.
type userDefault struct {
	Domain string `json:"domain"`
	Key    string `json:"key"`
	Value  string `json:"value"`
}

// newSchemeApproval returns the user default that suppresses the "Open in …?" prompt for scheme.
func newSchemeApproval(scheme, appID string) userDefault {
	return userDefault{"com.apple.launchservices.schemeapproval", "com.apple.CoreSimulator.CoreSimulatorBridge-->" + scheme, appID}
}

// getDevMenuDefaults returns the user defaults that prevent Expo's developer menu from opening at startup, where it
// would intercept touches. Older clients ignore the equivalent URL flags.
func getDevMenuDefaults(app devices.App) []userDefault {
	switch app.Host {
	case devices.ExpoGo:
		return []userDefault{
			{app.ID, "EXKernelDisableNuxDefaultsKey", "YES"}, {app.ID, "EXDevMenuIsOnboardingFinished", "YES"},
			{app.ID, "EXDevMenuShowFloatingActionButton", "NO"},
		}
	case devices.DevClient:
		return []userDefault{
			{app.ID, "EXDevMenuIsOnboardingFinished", "YES"}, {app.ID, "EXDevMenuShowsAtLaunch", "NO"},
			{app.ID, "EXDevMenuShowFloatingActionButton", "NO"},
		}
	default:
		return nil
	}
}

func (d *driver) LaunchApp(ctx context.Context, id string, launch devices.LaunchRequest) error {
	app := launch.App
	bundle, err := findBundle(ctx, id, app.ID)
	if err == nil && app.Host == devices.ExpoGo {
		info, _ := readInfoPlist(bundle.Path) // on failure, the version check is skipped
		err = appid.CheckExpoGo(launch.Project, devices.IOS, info.CFBundleShortVersionString)
	}
	if err != nil {
		return err
	}
	launchDefault, startCommands := planLaunch(id, launch)

	var pendingDefaults []userDefault
	for _, expected := range append(getDevMenuDefaults(app), launchDefault) {
		previous, err := expected.readCurrent(ctx, id)
		if err != nil {
			return err
		}
		if err := devices.JournalValue(launch.Journal, userDefaultChange+expected.Domain+" "+expected.Key, previous); err != nil {
			return err
		}
		if previous != expected {
			pendingDefaults = append(pendingDefaults, expected)
		}
	}
	if err := devices.JournalValue(launch.Journal, launchChange+app.ID, app); err != nil {
		return err
	}
	if err := d.StopApp(ctx, id, app); err != nil {
		return err
	}
	for _, expected := range pendingDefaults {
		if err := expected.writeAndVerify(ctx, id); err != nil {
			return err
		}
	}
	for _, args := range startCommands {
		if _, err := runSimctl(ctx, args...); err != nil {
			return err
		}
	}
	return waitForRunningState(ctx, id, app.ID, true)
}

// planLaunch returns the user default that the app needs to load from its Metro, and the simctl commands that start
// it.
func planLaunch(id string, launch devices.LaunchRequest) (launchDefault userDefault, commands [][]string) {
	app := launch.App
	metroAddress := "127.0.0.1:" + strconv.Itoa(launch.Port)
	appURL := appid.BuildLaunchURL(launch)
	newLaunchCommand := func(hostArgs ...string) []string {
		return slices.Concat([]string{"launch", id, app.ID}, hostArgs, formatArguments(launch.Arguments))
	}
	if appURL == "" {
		// The user default applies to launches from the home screen. The argument overrides an address entered in the
		// developer menu.
		return userDefault{app.ID, "RCT_jsLocation", metroAddress}, [][]string{newLaunchCommand("-RCT_jsLocation", metroAddress)}
	}
	scheme, _, _ := strings.Cut(appURL, ":")
	launchDefault = newSchemeApproval(scheme, app.ID)
	openCommand := []string{"openurl", id, appURL}
	switch { // openurl cannot pass arguments
	case len(launch.Arguments) == 0:
		return launchDefault, [][]string{openCommand}
	case app.Host == devices.DevClient: // without --initialUrl the app would load from its previous Metro
		return launchDefault, [][]string{newLaunchCommand("--initialUrl", "http://"+metroAddress)}
	default:
		return launchDefault, [][]string{newLaunchCommand(), openCommand}
	}
}

// formatArguments follows Maestro: it prefixes each name with a dash, which makes it a user default, unless the value
// is a bool.
func formatArguments(arguments []devices.LaunchArgument) (args []string) {
	for _, argument := range arguments {
		name := argument.Name
		text := fmt.Sprint(argument.Value)
		if floatValue, isFloat := argument.Value.(float64); isFloat {
			text = strconv.FormatFloat(floatValue, 'f', -1, 64)
		}
		if _, isBool := argument.Value.(bool); !isBool && !strings.HasPrefix(name, "-") {
			name = "-" + name
		}
		args = append(args, name, text)
	}
	return args
}

// UndoChange requires a running simulator to restore a user default, because those persist across reboots.
func (d *driver) UndoChange(ctx context.Context, id string, change devices.Change) error {
	kind := change.Kind
	switch {
	case kind == rotationChange:
		return d.undoRotation(ctx, id, change.Data)
	case kind == languagesChange:
		return undoLanguages(ctx, id, change.Data)
	case kind == locationChange:
		_, err := runSimctl(ctx, "location", id, "clear")
		return err
	case strings.HasPrefix(kind, uiChange):
		return undoUIOption(ctx, id, change.Data)
	case strings.HasPrefix(kind, privacyChange):
		return d.undoPrivacy(ctx, id, change.Data)
	case strings.HasPrefix(kind, userDefaultChange):
		var previous userDefault
		if err := json.Unmarshal(change.Data, &previous); err != nil {
			return err
		}
		return previous.writeAndVerify(ctx, id)
	}
	var app devices.App
	if err := json.Unmarshal(change.Data, &app); err != nil {
		return err
	}
	if err := d.StopApp(ctx, id, app); !errors.Is(err, devices.ErrNotReady) {
		return err
	}
	return nil
}

// OpenURL permanently approves the URL's scheme if the app registers it, like a tap on Open in the system prompt.
func (d *driver) OpenURL(ctx context.Context, id string, app devices.App, appURL string) error {
	parsedURL, err := url.Parse(appURL)
	if err != nil || parsedURL.Scheme == "" {
		return apierror.InvalidInput.New("%q is not a URL with a scheme", appURL).WithNext("use a URL such as myapp://settings")
	}
	bundle, err := findBundle(ctx, id, app.ID)
	if err != nil {
		return err
	}
	info, _ := readInfoPlist(bundle.Path) // on failure, the simulator shows its prompt
	isAppScheme := info.hasURLScheme(parsedURL.Scheme)
	if isAppScheme {
		if err := newSchemeApproval(parsedURL.Scheme, app.ID).writeAndVerify(ctx, id); err != nil {
			return err
		}
	}
	if _, err := runSimctl(ctx, "openurl", id, appURL); err != nil || !isAppScheme {
		return err
	}
	return waitForRunningState(ctx, id, app.ID, true)
}

// readCurrent returns a copy of d with the value that the simulator has.
func (d userDefault) readCurrent(ctx context.Context, id string) (userDefault, error) {
	output, err := runSimctl(ctx, "spawn", id, "defaults", "read", d.Domain, d.Key)
	d.Value = strings.TrimSuffix(string(output), "\n")
	if hasExitCode(err, 1) { // defaults exits with 1 for a missing key; simctl's own exit codes are higher
		err = nil
	}
	return d, err
}

func (d userDefault) writeAndVerify(ctx context.Context, id string) error {
	args := []string{"spawn", id, "defaults", "write", d.Domain, d.Key, "-string", d.Value}
	if d.Value == "" {
		args = []string{"spawn", id, "defaults", "delete", d.Domain, d.Key}
	}
	if _, err := runSimctl(ctx, args...); err != nil && !hasExitCode(err, 1) {
		return err
	}
	actual, err := d.readCurrent(ctx, id)
	if err == nil && actual != d {
		return devices.ErrCommand.New("%s of %s on %s: expected %q, got %q", d.Key, d.Domain, id, d.Value, actual.Value)
	}
	return err
}
