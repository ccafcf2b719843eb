//go:build bench && linux

package bench

import (
	"archive/zip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"rnws/devices"
	"rnws/test/adbtest"
	"rnws/test/fakexcode"
	"rnws/test/harness"
	"rnws/test/monorepo"
	"rnws/test/require"
)

// In a large scenario, an operation with noInput still runs against a large app, phone and store.
const noInput, largeApp = "none that grows", "300 routes"

// newDeviceScenario returns the cases that start and stop the app.
func newDeviceScenario() scenario {
	newRoundAfter := func(command, expected string) func(*fixture) {
		return func(r *fixture) {
			r.mustRun(strings.Fields(command)...)
			r.timeOperation(expected, args{"device": r.phone.Serial})
		}
	}
	return scenario{"device", buildDemo, []benchCase{
		{"bundle", largeApp, withWarmup(newCallRound("android", args{"platform": []string{"android"}}))},
		{"devices", "200 shut-down emulators", newCallRound("Pixel", nil)},
		{"app list", "300 apps", newCallRound(harness.DemoAppID, nil)},
		{"app state", "300 apps", newCallRound("foreground", nil)},
		{"app open-url", "2,000 characters", func(r *fixture) {
			r.timeOperation("opened", args{"url": "demoexpo://login?from=" + strings.Repeat("x", selectBySize(r, 10, 2000))})
		}},
		{"app permission", noInput, newCallRound("camera", args{"change": "grant", "permission": "camera"})},
		{"app dev-menu", noInput, withWarmup(newCallRound("menu", nil))},
		{"settings", noInput, newCallRound("off", nil)},
		{"settings set", noInput, newCallRound("1.5", args{"darkMode": "on", "textSize": "1.5"})},
		{"settings add-media", "20 MB", func(r *fixture) {
			r.prepareOnce(func() { r.writeFiles(monorepo.Files{"clip.mp4": strings.Repeat("x", selectBySize(r, 1<<10, 20<<20))}) })
			r.timeOperation("added", args{"files": []string{"clip.mp4"}})
		}},
		{"handoff", noInput, func(r *fixture) {
			r.timeOperation("other", args{"to": "other"})
			r.mustRun("handoff", "demo-expo@demo-expo", "--session=other")
		}},
		{"reload", largeApp, newCallRound("reloaded", nil)},
		{"app restart", largeApp, newCallRound("proved", nil)},
		{"app launch", largeApp, newRoundAfter("app stop", "proved")},
		{"selftest", largeApp, newCallRound("\n0 of ", nil)},
		{"app stop", noInput, newRoundAfter("app launch", "stopped")},
		{"release", noInput, func(r *fixture) { newRoundAfter("bind "+r.phone.Serial, "released")(r) }},
		{"bind", largeApp + "; it launches the app", func(r *fixture) {
			r.Run(r.dir, "release") // fails if no device is bound
			r.timeOperation("proved", args{"device": r.phone.Serial})
		}},
		{"app install", "100 MB", func(r *fixture) {
			r.prepareOnce(func() { r.writeAPK("other.apk", "com.example.other") })
			r.timeOperation("installed", args{"file": "other.apk"})
		}},
		{"run", "100 MB, and 20,000 lines from Gradle", func(r *fixture) {
			const outputDir = "android/app/build/outputs/apk/debug/"
			r.prepareOnce(func() {
				r.writeFiles(monorepo.Files{outputDir + "output-metadata.json": `{"applicationId":"` + harness.DemoAppID + `","variantName":"debug","elements":[{"outputFile":"app.apk"}]}`})
				r.writeAPK(outputDir+"app.apk", harness.DemoAppID)
				writeScript(r, filepath.Join(r.dir, "android", "gradlew"), fmt.Sprintf("seq -f '> Task :lib%%g:compile' %d; touch ../%s*", selectBySize(r, 20, 20_000), outputDir))
			})
			r.timeOperation("proved", args{"platform": "android", "rebuild": true})
		}},
		{"boot", "200 shut-down emulators", func(r *fixture) {
			r.adb.RunADB("disconnect")
			r.WaitUntilContains("avd:Pixel", func() string { return r.mustRun("devices") })
			r.timeOperation(r.phone.Serial, args{"device": "avd:Pixel"})
		}},
	}}
}

// buildDemo runs the demo on an emulator, with as many routes and stored events as the scenario's size requires.
func buildDemo(r *fixture) {
	r.adb = r.StartADB()
	apps := harness.DemoAppID + ":bare:demoexpo" + repeatNumbered(",com.example.app%d:release:none", selectBySize(r, 0, 299))
	r.phone = r.adb.StartPhone("--avd", "Pixel", "--debugging", "--installed", apps)
	// The emulator script runs until the simulated phone disconnects.
	writeScript(r, filepath.Join(r.adb.Home, "emulator", "emulator"), fmt.Sprintf(
		`[ "$1" = -list-avds ] && { echo Pixel; seq -f Tablet%%g %d; exit; }; adb connect %[2]s && exec adb -s %[2]s logcat`, selectBySize(r, 1, 200), r.phone.Serial))
	r.writeDemo()
	r.RunUp(r.dir, "--device", r.phone.Serial)
	r.mustRun("wait", "increment", "--timeout=2m")
}

func (r *fixture) writeDemo() {
	r.dir = r.CopyApp(harness.DemoExpo)
	page, err := os.ReadFile("testdata/Heavy.js")
	require.NoError(r.T, err)
	r.writeFiles(monorepo.Files{"app/heavy.js": string(page), "src/steps.js": repeatNumbered("export function step%d(n) {\n  return n + 1;\n}\n", 100)})
	for n := range selectBySize(r, 0, 300) {
		r.writeFiles(monorepo.Files{fmt.Sprintf("app/pages/page%d.js", n): "export default function Page() {\n  return null;\n}\n"})
	}
	r.fillStore()
	r.writeFlows()
}

func writeScript(r *fixture, path, script string) {
	require.NoError(r.T, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(r.T, os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
}

func (r *fixture) writeAPK(name, id string) {
	sourceAPK, err := zip.OpenReader(adbtest.WriteAPK(r.T, id, "bare"))
	require.NoError(r.T, err)
	file, err := os.Create(filepath.Join(r.dir, name))
	require.NoError(r.T, err)
	archive := zip.NewWriter(file)
	require.NoError(r.T, archive.Copy(sourceAPK.File[0]))
	library, err := archive.CreateHeader(&zip.FileHeader{Name: "lib/libapp.so"})
	require.NoError(r.T, err)
	_, err = io.CopyN(library, rand.Reader, selectBySize[int64](r, 0, 100<<20))
	require.NoError(r.T, errors.Join(err, archive.Close(), file.Close(), sourceAPK.Close()))
}

// newWebScenario returns the cases that Android's input program does not support.
func newWebScenario() scenario {
	build := func(r *fixture) {
		r.writeDemo()
		r.RunUp(r.dir, "--web")
		r.mustRun("wait", "increment", "--timeout=2m")
	}
	return scenario{"web", build, []benchCase{{"pinch", largePage + ", in Chromium", withHeavyPage(newCallRound("pinched", args{"scale": "2", "target": "counter"}))}}}
}

// newSimulatorScenario returns the cases that only an iOS simulator supports.
func newSimulatorScenario() scenario {
	build := func(r *fixture) {
		xcode := fakexcode.New(r.T, fakexcode.Options{})
		simulator := xcode.Add("iPhone 16")
		simulator.Install(devices.App{ID: harness.DemoAppID, Host: devices.BareApp})
		simulator.Boot()
		r.Environ = append(r.Environ, "PATH="+xcode.Path())
		r.dir = r.CopyApp(harness.DemoExpo)
		r.mustRun("bind", simulator.UDID)
	}
	return scenario{"simulator", build, []benchCase{
		{"app push", "4 KB, through a fake `xcrun`", func(r *fixture) {
			r.timeOperation("sent", args{"payload": strings.Repeat("x", selectBySize(r, 10, 4000))})
		}},
		{"settings reset-keychain", noInput + "; through a fake `xcrun`", newCallRound("reset", nil)},
	}}
}
