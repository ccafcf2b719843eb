//go:build long && tools && linux

package libraries

import (
	"testing"

	"rnws/observe/inject"
)

func TestReactNavigation(t *testing.T) {
	app := startOfflineApp(t)
	if app == nil {
		expo := fetchPackage(t, "expo")
		runOffline(t, installApp(t, "navigation", "testdata/navigation", expo.getSpecForSDK(t, expo.DistTags["latest"].Major())), "web")
		return
	}
	for _, version := range []string{"6", "7", "8"} {
		app.assertOutput([]string{"tap", "Version " + version, "--timeout", "2m"}, "Feed of "+version)
		app.assertOutput([]string{"route", "list"}, "Tabs", "Feed", "Profile", "Help")
		app.assertOutput([]string{"route", "navigate", "Profile", "--params", `{"id":` + version + `}`}, `Profile {"id":`+version+`}`, "tab: Feed, Profile*")
		app.WaitForLog(app.directory, "route Profile")
		app.assertOutput([]string{"route", "navigate", "Help"}, "stack: Tabs, Help*")
		app.assertOutput([]string{"tree"}, "Help of "+version, "(hidden)")
		app.MustRun(app.directory, "assert", "--gone", "Profile of "+version)
		app.assertOutput([]string{"route", "back"}, "Profile*")
		app.assertOutput([]string{"screen"}, "at Profile", "Profile of "+version)
		app.MustFail(inject.ErrNotFound, app.directory, "route", "navigate", "Absent")
	}
	events := app.GetLogs(app.directory, "--grep", "route Help")
	if len(events) != 3 {
		t.Errorf("expected one route event for each version, got %+v", events)
	}
}
