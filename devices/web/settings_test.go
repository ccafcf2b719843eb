//go:build tools

package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"rnws/devices"
)

// startBackend returns the URL of a server that responds to any origin with the language that was requested.
func startBackend(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		fmt.Fprintf(w, "%.5s", request.Header.Get("Accept-Language"))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestSettingsPersistUntilUndone(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	target := devices.SettingsTarget{DeviceID: f.id, Root: f.launch.Project.Root, Journal: f.launch.Journal}
	backendURL := startBackend(t)
	fetchBackend := fmt.Sprintf(`fetch(%q).then((response) => response.text(), () => "failed")`, backendURL)
	assertEmulated := func() {
		t.Helper()
		f.assertEvaluatesTo(`[location.protocol, matchMedia("(prefers-color-scheme: dark)").matches, navigator.onLine, navigator.language, (1.5).toLocaleString()].join(" ")`,
			"http: true false de-DE 1,5")
		f.assertEvaluatesTo(`new Promise((resolve) => navigator.geolocation.getCurrentPosition(
			({coords}) => resolve(coords.latitude + "," + coords.longitude), (error) => resolve(error.message)))`, "52.5,-13.25")
		f.assertEvaluatesTo(`navigator.permissions.query({name: "camera"}).then((status) => status.state)`, "denied")
		f.assertEvaluatesTo(fetchBackend, "failed")
		f.assertEvaluatesTo(`fetch("/index.bundle").then((response) => response.status)`, "200")
	}

	// Dark mode and the camera permission are set before the browser starts.
	f.requireNoError(f.SetSetting(ctx, target, devices.DarkMode, devices.On))
	_, err := f.SetPermission(ctx, target, devices.PermissionChange{Name: "camera", Value: "deny"})
	f.requireNoError(err)
	f.launchApp()
	for setting, value := range map[devices.Setting]string{devices.Location: "52.5,-13.25", devices.Locale: "de-DE", devices.AirplaneMode: devices.On} {
		f.requireNoError(f.SetSetting(ctx, target, setting, value))
	}
	assertEmulated()
	if err := f.SetSetting(ctx, target, devices.TextSize, "2"); !errors.Is(err, devices.ErrUnsupported) {
		t.Errorf("setting the text size: expected %s, got %v", devices.ErrUnsupported, err)
	}

	t.Log("after a navigation")
	f.requireNoError(f.OpenURL(ctx, f.id, f.launch.App, "/other"))
	assertEmulated()

	t.Log("in a new driver")
	f.Close()
	f.Driver = New(f.home)
	assertEmulated()

	t.Log("in a new browser with a new profile")
	f.requireNoError(f.ClearState(ctx, f.id, f.launch.App))
	f.launchApp()
	assertEmulated()

	f.assertEvaluatesTo(`addEventListener("online", () => { window.onlineEventValue = navigator.onLine })`, "undefined")
	f.requireNoError(f.SetSetting(ctx, target, devices.AirplaneMode, devices.Off))
	f.assertEvaluatesTo(`(window.onlineEventValue ?? false) === navigator.onLine`, "true") // both values are false on a host without a network
	f.requireNoError(f.OpenURL(ctx, f.id, f.launch.App, "/"))
	f.assertEvaluatesTo(`Object.hasOwn(navigator, "onLine")`, "false")
	f.requireNoError(f.SetSetting(ctx, target, devices.Locale, "fr-FR"))
	f.assertEvaluatesTo(fetchBackend, "fr-FR")

	t.Log("after an undo by a driver that never connected to the browser")
	f.requireNoError(f.StopApp(ctx, f.id, f.launch.App))
	f.Close()
	f.Driver = New(f.home)
	for _, change := range f.journal {
		f.requireNoError(f.UndoChange(ctx, f.id, change))
	}
	f.launchApp()
	f.assertEvaluatesTo(`[matchMedia("(prefers-color-scheme: dark)").matches, navigator.language === "fr-FR"].join(" ")`, "false false")
	f.assertEvaluatesTo(`navigator.permissions.query({name: "camera"}).then((status) => status.state)`, "prompt")
}
