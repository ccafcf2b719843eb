//go:build tools && long && unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/devices/build"
	"rnws/observe/app"
	"rnws/test/adbtest"
	"rnws/test/harness"
)

func TestWorktreesShareOneNativeBuild(t *testing.T) {
	env := harness.New(t)
	adb := env.StartADB()
	unblockPath := filepath.Join(t.TempDir(), "unblock")
	env.Environ = append(env.Environ, "UNBLOCK_FILE="+unblockPath)
	mainDir := env.CopyApp(harness.DemoExpo)
	env.WriteFile(filepath.Join(writeFakeAndroidProject(t, mainDir), "mode"), "block")
	env.RunGit(mainDir, "add", ".")
	env.RunGit(mainDir, "commit", "--message=Add the native project")
	dirs := []string{mainDir, env.AddWorktree(harness.DemoExpo, "feature")}
	phones := []*adbtest.Phone{adb.StartPhone(), adb.StartPhone()}
	countBuilds := func() int {
		log, _ := os.ReadFile(unblockPath + ".log") // there is no log before the first build
		return strings.Count(string(log), "\n")
	}

	// Nine runs wait for the first one, whose client is then killed.
	builder := env.NewCommand(mainDir, "run", "android", "--device", phones[0].Serial)
	assertEqual(t, builder.Start(), nil)
	env.WaitUntil("the first build has started", func() (any, bool) { return countBuilds(), countBuilds() == 1 })
	var waiters []func() error
	outputDir := t.TempDir()
	for i := range 9 {
		output, err := os.CreateTemp(outputDir, "")
		assertEqual(t, err, nil)
		defer output.Close()
		waiter := env.NewCommand(dirs[i%2], "run", "android", "--device", phones[i%2].Serial)
		waiter.Stdout, waiter.Stderr = output, output
		assertEqual(t, waiter.Start(), nil)
		waiters = append(waiters, waiter.Wait)
		env.WaitUntilContains("waiting for the same build", func() string {
			text, _ := os.ReadFile(output.Name())
			return string(text)
		})
	}
	assertEqual(t, countBuilds(), 1)
	assertEqual(t, builder.Process.Kill(), nil)
	_ = builder.Wait()
	env.WaitUntil("a waiter has taken over", func() (any, bool) { return countBuilds(), countBuilds() == 2 })
	env.WriteFile(unblockPath, "")
	for _, waitForExit := range waiters {
		assertEqual(t, waitForExit(), nil)
	}
	assertEqual(t, countBuilds(), 2)

	// A miss names its cause. Once the edit is undone, up restores the first build from the cache.
	dir, phone := dirs[1], phones[1]
	sourcePath := filepath.Join(dir, "android", "built.apk")
	copyFile(t, adbtest.WriteVersionedAPK(t, harness.DemoAppID, "bare", "2"), sourcePath)
	result := harness.RunJSON[app.BuildResult](env, dir, "run", "android")
	assertEqual(t, strings.Join(result.ChangedInputs, " "), "android/built.apk")
	env.RunGit(dir, "checkout", "android")
	assertEqual(t, env.GetStatus(dir).Bindings[0].Native.State, build.Stale)
	assertContains(t, env.Run(dir, "up", "--device", phone.Serial).String(), "installed the cached build")
	assertEqual(t, env.GetStatus(dir).Bindings[0].Native.State, build.Fresh)

	// On a device without the app, up installs the cached build, or else builds.
	for _, expectedText := range []string{"installed the cached build", "built and installed"} {
		env.MustRun(dir, "release")
		assertContains(t, env.Run(dir, "up", "--device", adb.StartPhone().Serial).String(), expectedText)
		assertEqual(t, isBindingVerified(env, dir), true)
		env.WriteFile(filepath.Join(dir, "android", "Main.kt"), "")
	}
	assertEqual(t, countBuilds(), 4)
}
