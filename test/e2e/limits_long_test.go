//go:build long && tools && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"rnws/internal/apierror"
	"rnws/test/adbtest"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/test/monorepo"
)

const (
	kb = 1 << 10
	mb = 1 << 20

	memoryCap = 1024 * mb // per process, enforced with RLIMIT_DATA
)

// limitCase tests one limit of docs/limits.md.
type limitCase struct {
	name                           string
	sizeWithinLimit, sizeOverLimit int
	textWithinLimit, textOverLimit string // expected in the output of run, for each of the two sizes
	run                            func(size int) string
}

// limitFixture is an environment in which an rnws process is killed if it allocates more than memoryCap.
type limitFixture struct {
	*harness.Env
	demoDir        string
	phone          *adbtest.Phone
	fakeMetroPort  int // a fake Metro with a real inspector proxy, which serves fakeProjectDir
	fakeProjectDir string
	uncappedBinary string // the rnws binary without the prlimit wrapper
}

func newLimitFixture(t *testing.T) *limitFixture {
	f := &limitFixture{Env: harness.New(t)}
	f.Environ = append(f.Environ, "RNWS_DASHBOARD="+strconv.Itoa(fakemetro.ReservePortRange()))
	f.WriteFile(f.Home.Path("config.json"), `{"suspend": {"enabled": false}}`) // the fake project is unused for longer than the default idleTimeout
	f.demoDir, f.phone = f.StartDemoOnAndroid("--debugging")
	f.fakeProjectDir = fakemetro.New(t, fakemetro.Options{Behavior: fakemetro.Behavior{Inspector: filepath.Join(harness.GetRepoRoot(), harness.BareApp)}}).Root
	f.fakeMetroPort = f.RunUp(f.fakeProjectDir).Port

	// Metro is started without the memory cap, which it would inherit. The next, capped supervisor adopts it.
	f.MustRun(f.demoDir, "shutdown", "--keep")
	binDir := string(f.Home)
	monorepo.Add(t, binDir, monorepo.Files{"capped": fmt.Sprintf("#!/bin/sh\nexec prlimit --data=%d %s \"$@\"\n", memoryCap, apierror.QuoteShellArg(f.Binary))})
	f.uncappedBinary = f.Binary
	f.Binary = filepath.Join(binDir, "capped")
	f.RequireNoError(os.Chmod(f.Binary, 0o700))
	f.WaitForAttached(f.demoDir, 1)
	return f
}

// getOutput returns a command's stdout and stderr, regardless of its exit code.
func (f *limitFixture) getOutput(dir string, args ...string) string {
	result := f.Run(dir, args...)
	return result.Stdout + result.Stderr
}

// callTool is getOutput over MCP, for arguments that are too long for a command line.
func (f *limitFixture) callTool(tool string, args harness.Args) string {
	output, _ := f.StartAgent(f.demoDir).Call(tool, args)
	return output
}

// getCursor returns the position after the last event of the project in dir.
func (f *limitFixture) getCursor(dir string) int {
	return harness.RunJSON[struct{ Next int }](f.Env, dir, "logs", "--limit=1").Next
}

// readSupervisorProcField returns the line that starts with label in the supervisor's file under /proc.
func (f *limitFixture) readSupervisorProcField(file, label string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", f.GetSupervisorPID(), file))
	f.RequireNoError(err)
	return strings.Join(strings.Fields(regexp.MustCompile(label+".*").FindString(string(text))), " ")
}

func TestLimitsAreEnforcedUnderMemoryCap(t *testing.T) {
	f := newLimitFixture(t)
	assertContains(t, f.readSupervisorProcField("limits", "Max data size"), strconv.Itoa(memoryCap))
	for _, getLimits := range []func(*limitFixture) []limitCase{
		(*limitFixture).getFileLimits, (*limitFixture).getFlowLimits, (*limitFixture).getProfileLimits,
		(*limitFixture).getMetroLimits, (*limitFixture).getStoreLimits, (*limitFixture).getAttachLimits,
		(*limitFixture).getQueryLimits, (*limitFixture).getDeviceLimits, (*limitFixture).getInputLimits,
		(*limitFixture).getCallLimits, (*limitFixture).getAppLimits,
	} {
		for index, testCase := range getLimits(f) {
			t.Run(testCase.name, func(t *testing.T) {
				// The cases capture their fixture, so they are built again for the subtest's copy.
				subtestFixture := f.forTest(t)
				subtestFixture.checkLimit(t, getLimits(subtestFixture)[index])
			})
		}
	}
}

// forTest returns a copy of the fixture that reports failures to the subtest t.
func (f *limitFixture) forTest(t *testing.T) *limitFixture {
	subtestFixture := *f
	subtestFixture.Env = f.ForTest(t)
	subtestFixture.phone = f.phone.ForTest(t)
	return &subtestFixture
}

func (f *limitFixture) checkLimit(t *testing.T, testCase limitCase) {
	for _, size := range []int{testCase.sizeWithinLimit, testCase.sizeOverLimit} {
		startTime := time.Now()
		output := testCase.run(size)
		t.Logf("size %d took %.1f s; supervisor %s", size, time.Since(startTime).Seconds(), f.readSupervisorProcField("status", "VmHWM"))
		isLimited := strings.Contains(output, testCase.textOverLimit)
		if isLimited != (size == testCase.sizeOverLimit) || !isLimited && !strings.Contains(output, testCase.textWithinLimit) {
			t.Errorf("size %d: expected %q within the limit and %q over it, got %.400s … %s", size, testCase.textWithinLimit, testCase.textOverLimit, output, output[max(0, len(output)-300):])
		}
		supervisorLog, _ := os.ReadFile(f.Home.Path("supervisor.log"))
		if len(supervisorLog) > 0 {
			f.RequireNoError(os.Truncate(f.Home.Path("supervisor.log"), 0))
			t.Fatalf("size %d: expected an empty supervisor.log, got:\n%.3500s", size, supervisorLog)
		}
	}
}

// repeatNumbered formats each number from 1 to count with format, and concatenates the results.
func repeatNumbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

func buildFiller(count int) string { return strings.Repeat("x", count) }

func buildNestedText(opening, middle, closing string, count int) string {
	return strings.Repeat(opening, count) + middle + strings.Repeat(closing, count)
}
