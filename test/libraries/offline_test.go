//go:build long && tools && linux

package libraries

import (
	"flag"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"rnws/test/harness"
)

// In a test process that runOffline has started, these variables name the installed app and the platform to run it on.
const (
	appVariable      = "LIBRARIES_TEST_APP"
	platformVariable = "LIBRARIES_TEST_PLATFORM"
)

// runOffline runs the current top-level test again, in a network namespace that has only loopback.
func runOffline(t *testing.T, appDirectory, platform string) {
	t.Helper()
	testName, _, _ := strings.Cut(t.Name(), "/")
	command := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh",
		os.Args[0], "-test.run=^"+testName+"$", "-test.timeout="+flag.Lookup("test.timeout").Value.String(), "-update="+strconv.FormatBool(*shouldUpdate))
	command.Env = append(os.Environ(), appVariable+"="+appDirectory, platformVariable+"="+platform)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Errorf("%s on platform %s: %v\n%s", testName, platform, err, output)
	}
}

// runningApp is an app that rnws has started in Chromium or on the simulated phone.
type runningApp struct {
	*harness.Env
	directory string
}

// startOfflineApp starts the app that runOffline has passed in appVariable. It returns nil if that variable is not
// set.
func startOfflineApp(t *testing.T) *runningApp {
	t.Helper()
	if os.Getenv(appVariable) == "" {
		return nil
	}
	env := harness.New(t)
	upFlags := []string{"--web"}
	if os.Getenv(platformVariable) == "phone" {
		upFlags = []string{"--device", env.StartADB().StartPhone("--installed", "host.exp.exponent:expo-go").Serial}
	}
	app := &runningApp{Env: env, directory: env.CopyApp(os.Getenv(appVariable))}
	env.RunUp(app.directory, append(upFlags, "--timeout", "10m")...)
	return app
}

// assertOutput runs a command, which must succeed and print each of the expected texts. It returns the output.
func (a *runningApp) assertOutput(args []string, expected ...string) string {
	a.T.Helper()
	output := a.MustRun(a.directory, args...)
	for _, text := range expected {
		if !strings.Contains(output, text) {
			a.T.Errorf("rnws %s: expected %q in:\n%s", strings.Join(args, " "), text, output)
		}
	}
	return output
}
