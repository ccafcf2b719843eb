//go:build tools && long

package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rnws/devices/build"
	"rnws/observe/diff"
	"rnws/test/adbtest"
	"rnws/test/harness"
)

// startDiffUntilBaseRuns starts a diff whose flow waits on the base, and returns once it does.
func (f diffFixture) startDiffUntilBaseRuns() *exec.Cmd {
	f.T.Helper()
	f.writeFile(".rnws/flows/stuck.yaml", "appId: demo\n---\n- launchApp\n- extendedWaitUntil: {visible: Never, timeout: 600000}\n")
	cmd := f.NewCommand(f.dir, "diff", "stuck")
	stderr, err := cmd.StderrPipe()
	f.RequireNoError(err)
	f.RequireNoError(cmd.Start())
	f.T.Cleanup(func() { killCommand(cmd) })
	var lines []string
	for scanner := bufio.NewScanner(stderr); scanner.Scan(); {
		lines = append(lines, scanner.Text())
		if containsAll(scanner.Text(), "base", "step 2 of 2") {
			return cmd
		}
	}
	f.T.Fatalf("rnws diff ended before the base's second step:\n%s", strings.Join(lines, "\n"))
	return nil
}

func checkDeviceReturns(t *testing.T, f diffFixture, deviceID string) {
	t.Run("cancellation", func(t *testing.T) {
		f := f.forTest(t)
		f.RequireNoError(f.startDiffUntilBaseRuns().Process.Signal(os.Interrupt))
		f.assertRunsWorktree(deviceID)
	})
	t.Run("killed supervisor", func(t *testing.T) {
		f := f.forTest(t)
		supervisorPID := f.GetSupervisorPID()
		f.startDiffUntilBaseRuns()
		f.KillProcess(supervisorPID)
		f.assertRunsWorktree(deviceID)
	})
	t.Run("base that does not build", func(t *testing.T) {
		f := f.forTest(t)
		f.RunGit(f.dir, "worktree", "add", "-b", "broken", filepath.Join(f.dir, ".expo", "broken"))
		f.WriteFile(filepath.Join(f.dir, ".expo", "broken", shopFile), "export default (")
		f.RunGit(filepath.Join(f.dir, ".expo", "broken"), "commit", "--all", "--message=Break the build")
		f.RunGit(f.dir, "worktree", "remove", filepath.Join(f.dir, ".expo", "broken"))
		f.MustFail(diff.ErrBaseFailed, f.dir, "diff", "order", "--base", "broken")
		f.assertRunsWorktree(deviceID)
	})
}

// The base checkout is not warm here, so the first diff copies node_modules and seeds the Metro cache.
func TestDiffReturnsThePhone(t *testing.T) {
	t.Parallel()
	f := newDiffFixture(harness.New(t))
	checkDeviceReturns(t, f, f.startOnPhone())
}

func TestDiffReturnsTheBrowser(t *testing.T) {
	t.Parallel()
	f := newDiffFixture(harness.New(t))
	f.WarmBaseCheckout(harness.DemoExpo, f.dir)
	f.RunUp(f.dir, "--web")
	checkDeviceReturns(t, f, "web")
}

func TestDiffInstallsTheCachedBuildOfABaseWithOtherNativeCode(t *testing.T) {
	t.Parallel()
	f := newDiffFixture(harness.New(t))
	f.addClearStateToOrderFlow()
	androidDir := writeFakeAndroidProject(t, f.dir)
	f.writeFile("android/mode", "")
	f.writeFile("android/.gitignore", "build\n")
	f.RunGit(f.dir, "add", ".")
	f.RunGit(f.dir, "commit", "--message=Add the native project")
	f.WarmBaseCheckout(harness.DemoExpo, f.dir)
	phone := f.StartADB().StartPhone()
	f.mustRun("run", "android", "--device", phone.Serial)

	copyFile(t, adbtest.WriteVersionedAPK(t, harness.DemoAppID, "bare", "2"), filepath.Join(androidDir, "built.apk"))
	f.writeFile("android/Main.kt", "")
	assertContains(t, f.MustFail(build.ErrNotCached, f.dir, "diff", "order").Message, "the base has other native code", "android/Main.kt")
	f.assertRunsWorktree(phone.Serial)

	f.mustRun("run", "android", "--device", phone.Serial)
	output := f.Run(f.dir, "diff", "order")
	assertContains(t, output.String(), "exit status 0", "no change")
	assertEqual(t, strings.Count(output.Stderr, "installed the cached build"), 2)
	assertEqual(t, f.GetStatus(f.dir).Bindings[0].Native.State, build.Fresh)
}
