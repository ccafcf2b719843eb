//go:build tools

package e2e

import (
	"testing"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/test/harness"
)

func TestDeviceSettingsAreUndoneAfterSupervisorKill(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	adb := env.StartADB()
	phone := adb.StartPhone("--installed", expoGoAppID+":expo-go")
	dir := env.CopyApp(harness.DemoExpo)
	readSettings := func() string {
		return adb.RunADB("-s", phone.Serial, "shell", "cmd uimode night; cmd connectivity airplane-mode; cmd locale get-app-locales "+expoGoAppID+"; dumpsys location")
	}
	initialSettings := readSettings()
	env.MustRun(dir, "bind", phone.Serial)

	env.MustFail(apierror.InvalidInput, dir, "settings", "set", "--dark-mode", "on", "--location", "91,0")
	env.MustFail(devices.ErrHeld, dir, "settings", "set", "--dark-mode", "on", "--session", "other")
	env.MustFail(devices.ErrUnsupported, dir, "settings", "reset-keychain")
	assertEqual(t, readSettings(), initialSettings)

	env.MustRun(dir, "settings", "set", "--dark-mode", "on", "--location", "-33.9,18.4", "--locale", "de_de")
	env.StartAgent(dir).MustCall("device", harness.Args{"action": "set", "airplaneMode": "on"})
	assertContains(t, readSettings(), "Night mode: yes", "enabled", "[de-DE]", "-33.900000,18.400000")

	env.KillProcess(env.GetSupervisorPID())
	assertContains(t, env.MustRun(dir, "settings"), "-33.9,18.4", "de-DE")
	env.MustRun(dir, "release")
	assertEqual(t, readSettings(), initialSettings)
}
