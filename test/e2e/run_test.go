//go:build tools && unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rnws/devices"
	"rnws/devices/build"
	"rnws/internal/apierror"
	"rnws/observe/app"
	"rnws/test/adbtest"
	"rnws/test/harness"
)

// fakeGradlew fails, hangs, waits for the file $UNBLOCK_FILE or succeeds, depending on the file named mode in its
// directory.
const fakeGradlew = `#!/bin/sh
echo "> Task :app:preBuild with $*"
case $(cat mode) in
fail)
  printf 'e: file:///Main.kt:3:1 Unresolved reference\n\nFAILURE: Build failed.\n\n* What went wrong:\nCompilation error\n\n* Try:\n' >&2
  seq 100 >&2; exit 1;;
hang)
  sleep 7654 & echo "hanging in $$"; wait;;
block)
  echo $$ >>"$UNBLOCK_FILE.log"; until [ -e "$UNBLOCK_FILE" ]; do sleep 0.2; done;;
esac
out=app/build/outputs/apk/debug
mkdir -p $out && cp built.apk $out/app-debug.apk
echo '{"applicationId":"com.example.demoexpo","variantName":"debug","elements":[{"outputFile":"app-debug.apk"}]}' >$out/output-metadata.json
`

func writeExecutable(t *testing.T, path, content string) {
	t.Helper()
	assertEqual(t, os.MkdirAll(filepath.Dir(path), 0o700), nil)
	assertEqual(t, os.WriteFile(path, []byte(content), 0o700), nil)
}

// writeFakeAndroidProject writes a native project whose build copies built.apk, and returns its directory.
func writeFakeAndroidProject(t *testing.T, dir string) (androidDir string) {
	t.Helper()
	androidDir = filepath.Join(dir, "android")
	writeExecutable(t, filepath.Join(androidDir, "gradlew"), fakeGradlew)
	copyFile(t, adbtest.WriteAPK(t, harness.DemoAppID, "bare"), filepath.Join(androidDir, "built.apk"))
	return androidDir
}

func copyFile(t *testing.T, source, destination string) {
	t.Helper()
	content, err := os.ReadFile(source)
	assertEqual(t, err, nil)
	writeExecutable(t, destination, string(content))
}

// checkInstalledBuild continues after a run of the project in dir on phone.
func checkInstalledBuild(t *testing.T, env *harness.Env, dir string, phone *adbtest.Phone) {
	t.Helper()
	assertEqual(t, env.GetStatus(dir).Bindings[0].Native.State, build.Fresh)
	const warning = "built from other native code: it differs in android/Main.kt; rnws run android"
	sourcePath := filepath.Join(dir, "android", "Main.kt")
	env.WriteFile(sourcePath, "")
	assertContains(t, env.MustRun(dir, "status"), warning)
	assertContains(t, env.MustRun(dir, "wait", "--fresh"), warning)
	assertContains(t, env.Run(dir, "up", "--device", phone.Serial).String(), warning)
	assertEqual(t, os.Remove(sourcePath), nil)

	// After an installation by another program, the cached build is installed again, but only once.
	env.MustRun(dir, "app", "install", adbtest.WriteVersionedAPK(t, harness.DemoAppID, "bare", "2"))
	assertEqual(t, env.GetStatus(dir).Bindings[0].Native.State, build.Unknown)
	for _, isExpectedInstalled := range []bool{false, true} {
		result := harness.RunJSON[app.BuildResult](env, dir, "run", "android")
		assertEqual(t, result.Source, build.FromCache)
		assertEqual(t, result.WasAlreadyInstalled, isExpectedInstalled)
	}

	configPath := env.Home.Path("config.json")
	env.RestoreOnCleanup(configPath)
	env.WriteFile(configPath, `{"buildCache": {"maxMegabytes": 0}}`)
	assertContains(t, env.MustRun(dir, "gc"), "from the native build cache")
	assertEqual(t, env.GetStatus(dir).Bindings[0].Native.State, build.Fresh)
}

// checkExpoGoInstall requires a phone without apps. Expo CLI is offline, so only its earlier downloads are available.
func checkExpoGoInstall(t *testing.T, env *harness.Env, dir string, phone *adbtest.Phone) {
	configPath := filepath.Join(dir, ".rnws", "config.json")
	env.RestoreOnCleanup(configPath)
	env.WriteFile(configPath, fmt.Sprintf(`{"appIds": {"android": %q}}`, expoGoAppID))
	expoHome := t.TempDir()
	env.Environ = append(env.Environ, "__UNSAFE_EXPO_HOME_DIRECTORY="+expoHome)
	t.Cleanup(func() { env.MustRun(dir, "release") })
	assertContains(t, env.MustFail(devices.ErrNotInstalled, dir, "up", "--device", phone.Serial).Message, "EXPO_OFFLINE is set")

	for _, version := range []string{"57.0.2", "58.0.1"} {
		copyFile(t, adbtest.WriteVersionedAPK(t, expoGoAppID, "expo-go", version), filepath.Join(expoHome, "android-apk-cache", "Expo-Go-"+version+".apk"))
	}
	env.MustRun(dir, "app", "install", filepath.Join(expoHome, "android-apk-cache", "Expo-Go-58.0.1.apk"))
	assertContains(t, env.Run(dir, "up", "--device", phone.Serial).String(), "removing Expo Go 58.0.1")
	assertEqual(t, isBindingVerified(env, dir), true)
}

func TestRunOnAndroid(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	adb := env.StartADB()
	otherPhone := adb.StartPhone("--name", "Pixel 7")
	phone := adb.StartPhone("--name", "Pixel 7", "--installed", expoGoAppID+":expo-go")
	dir := env.CopyApp(harness.DemoExpo)
	androidDir := writeFakeAndroidProject(t, dir)
	// prepareBuild selects the behavior of fakeGradlew, and binds the phone until the subtest ends.
	prepareBuild := func(env *harness.Env, mode string) {
		env.WriteFile(filepath.Join(androidDir, "mode"), mode)
		env.MustRun(dir, "bind", phone.Serial, "--no-launch")
		env.T.Cleanup(func() { env.MustRun(dir, "release") })
	}
	isBuildRunning := func() bool {
		return slices.ContainsFunc(env.ListProcesses(), func(command string) bool { return strings.HasPrefix(command, "sleep 7654") })
	}

	t.Run("an ambiguous or mismatched device is rejected", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		env.MustFail(devices.ErrAmbiguous, dir, "run", "android")
		env.MustFail(apierror.InvalidInput, dir, "run", "ios", "--device", phone.Serial)
	})
	t.Run("a failed build shows its cause", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		env.WriteFile(filepath.Join(androidDir, "mode"), "fail")
		t.Cleanup(func() { env.MustRun(dir, "release") }) // run --device binds the phone
		failure := env.MustFail(build.ErrFailed, dir, "run", "android", "--device", phone.Serial)
		assertContains(t, failure.Message, "Main.kt:3:1 Unresolved reference\nCompilation error")
		assertEqual(t, assertLoggedOnce(t, env, dir, "FAILURE: Build failed").Level, "error")
	})
	t.Run("a build stops when its client exits", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		prepareBuild(env, "hang")
		client := env.NewCommand(dir, "run", "android")
		assertEqual(t, client.Start(), nil)
		env.WaitUntil("the build is running", func() (any, bool) { return env.ListProcesses(), isBuildRunning() })
		env.MustFail(build.ErrRunning, dir, "run", "android", "--variant", "stagingDebug")
		env.MustFail(devices.ErrHeld, dir, "run", "android", "--device", phone.Serial, "--session", "other")
		_ = client.Process.Signal(os.Interrupt)
		_ = client.Wait()
		env.WaitUntil("the build has stopped", func() (any, bool) { return env.ListProcesses(), !isBuildRunning() })
	})
	t.Run("a new supervisor stops the build of a crashed one", func(t *testing.T) {
		env := env.ForTest(t)
		prepareBuild(env, "hang")
		var client <-chan harness.Result
		env.WaitUntil("the build is running", func() (any, bool) {
			if client == nil || len(client) > 0 { // retry while a canceled build still holds the build lock
				client = env.RunAsync(dir, "run", "android")
			}
			return env.ListProcesses(), isBuildRunning()
		})
		env.KillProcess(env.GetSupervisorPID())
		assertEqual(t, (<-client).ExitCode, 2)
		env.GetStatus(dir)
		assertEqual(t, isBuildRunning(), false)
	})
	t.Run("the app is built without a port and runs only on the bound phone", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		prepareBuild(env, "succeed")
		runResult := harness.RunJSON[app.BuildResult](env, dir, "run", "android")
		port := env.GetStatus(dir).Port
		assertEqual(t, runResult.App.ID, harness.DemoAppID)
		assertEqual(t, phone.GetState().Apps[harness.DemoAppID].MetroPort, port)
		assertEqual(t, len(otherPhone.GetState().Apps), 0)
		assertEqual(t, isBindingVerified(env, dir), true)
		assertEqual(t, env.WaitForLog(dir, "> Task :app:preBuild", "--source", "native")[0].Text, "> Task :app:preBuild with app:assembleDebug --no-daemon --console=plain --build-cache")
		checkInstalledBuild(t, env, dir, phone)
	})
	t.Run("up installs the Expo Go of the project's SDK", func(t *testing.T) { checkExpoGoInstall(t, env.ForTest(t), dir, adb.ForTest(t).StartPhone()) })
}
