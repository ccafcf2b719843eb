package android

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/lazy"
)

// A bare app reads its Metro address from the debug_http_host preference. A reverse port is not sufficient, because on
// an emulator the app connects to 10.0.2.2. Android escapes "<" in every value, so devHostPattern cannot match inside
// one.
var (
	devHostPattern  = lazy.Regexp(`\s*(<string name="debug_http_host"\s*(?:/>|>[^<]*</string>))`)
	emptyMapPattern = lazy.Regexp(`<map\s*/>`)
)

const emptyPreferences = "<?xml version='1.0' encoding='utf-8' standalone='yes' ?>\n<map />\n"

func formatDevHost(port int) string {
	return fmt.Sprintf(`<string name="debug_http_host">localhost:%d</string>`, port)
}

// findDevHost returns the complete debug_http_host element, or "".
func findDevHost(preferences string) string {
	match := devHostPattern().FindStringSubmatch(preferences)
	if match != nil {
		return match[1]
	}
	return ""
}

// replaceDevHost replaces the debug_http_host element, or removes it if element is empty. All other bytes are
// preserved.
func replaceDevHost(preferences, element string) (_ string, isValid bool) {
	preferences = devHostPattern().ReplaceAllString(preferences, "")
	preferences = emptyMapPattern().ReplaceAllString(preferences, "<map>\n</map>")
	endIndex := strings.LastIndex(preferences, "</map>")
	if endIndex < 0 || element == "" {
		return preferences, endIndex >= 0
	}
	endIndex = len(strings.TrimRight(preferences[:endIndex], " \t\r\n"))
	return preferences[:endIndex] + "\n    " + element + preferences[endIndex:], true
}

// setDevHost requires the app to be stopped, or the app would overwrite the file from its cache.
func (a deviceApp) setDevHost(ctx context.Context, launch devices.LaunchRequest) error {
	preferences, err := a.readPreferences(ctx)
	if err != nil {
		return err
	}
	change := launchChange{Setting: devHostSetting, App: a.packageName, Port: launch.Port, PreviousValue: findDevHost(preferences)}
	if change.PreviousValue == formatDevHost(change.Port) {
		return nil
	}
	if err := change.writeToJournal(launch); err != nil {
		return err
	}
	return a.writeDevHost(ctx, preferences, formatDevHost(change.Port))
}

func (a deviceApp) undoDevHost(ctx context.Context, change launchChange) error {
	preferences, err := a.readPreferences(ctx)
	if errors.Is(err, devices.ErrNotInstalled) || errors.Is(err, devices.ErrUnsupported) {
		return nil // the debug build has been uninstalled
	}
	if err != nil || findDevHost(preferences) != formatDevHost(change.Port) {
		return err
	}
	if err := a.forceStop(ctx); err != nil {
		return err
	}
	if preferences, err = a.readPreferences(ctx); err != nil {
		return err
	}
	return a.writeDevHost(ctx, preferences, change.PreviousValue)
}

func (a deviceApp) getPreferencesPath() string {
	return "shared_prefs/" + a.packageName + "_preferences.xml"
}

func (a deviceApp) formatRunAs(args ...string) string {
	return adb.QuoteArgs("run-as", a.packageName) + " " + adb.QuoteArgs(args...)
}

func (a deviceApp) readPreferences(ctx context.Context) (string, error) {
	// An interrupted write leaves a .bak file, which Android then reads instead of the main file.
	for _, path := range []string{a.getPreferencesPath() + ".bak", a.getPreferencesPath()} {
		result, err := a.RunShell(ctx, a.formatRunAs("cat", path), nil)
		switch {
		case err != nil:
			return "", err
		case result.ExitCode == 0 && result.CombinedOutput() != "":
			return result.Stdout, nil
		case result.ExitCode != 0 && !strings.Contains(result.Stderr, path+": No such file"):
			return "", a.newRunAsError(result)
		}
	}
	return emptyPreferences, nil
}

func (a deviceApp) writeDevHost(ctx context.Context, preferences, element string) error {
	path := a.getPreferencesPath()
	preferences, isValid := replaceDevHost(preferences, element)
	if !isValid {
		return devices.ErrCommand.New("%s of %s on %s is not a preferences file", path, a.packageName, a.Serial).
			WithNext("clear the app's data, or reinstall the app")
	}
	result, err := a.RunShell(ctx, a.formatRunAs("mkdir", "-p", "shared_prefs")+" && "+a.formatRunAs("tee", path+".rnws"), []byte(preferences))
	// Replace the app's file only after the temporary copy is complete.
	if err == nil && result.ExitCode == 0 {
		result, err = a.RunShell(ctx, a.formatRunAs("mv", path+".rnws", path)+" && "+a.formatRunAs("rm", "-f", path+".bak")+" && "+a.formatRunAs("cat", path), nil)
	}
	if err == nil && (result.ExitCode != 0 || result.Stdout != preferences) {
		result.Stdout = "" // omit the app's data from the error message
		return a.newRunAsError(result)
	}
	return err
}

func (a deviceApp) newRunAsError(result adb.Result) error {
	output := result.CombinedOutput()
	switch {
	case strings.Contains(output, "not debuggable"):
		return devices.ErrUnsupported.New("%s on %s is a release build, which cannot load from Metro", a.packageName, a.Serial).
			WithNext("install a debug build: rnws run android")
	case strings.Contains(output, "unknown package"), strings.Contains(output, "is unknown"):
		return devices.ErrNotInstalled.New("%s is not installed on %s", a.packageName, a.Serial).WithNext("rnws run android")
	default:
		return devices.ErrCommand.New("cannot set the dev server of %s on %s: %s", a.packageName, a.Serial, output)
	}
}
