package harness

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"rnws/lifecycle/launch"
	"rnws/test/fakemetro"
)

// StartExternalMetro starts a Metro for the copy of app in dir without rnws, so its bundles have no prelude.
func (env *Env) StartExternalMetro(app, dir string) (port, pid int) {
	env.T.Helper()
	port = fakemetro.ReservePortRange()
	args := []string{"node_modules/expo/bin/cli", "start", "--localhost"}
	if app == BareApp {
		args = []string{"node_modules/react-native/cli.js", "start", "--host", "127.0.0.1"}
	}
	command := exec.Command("node", append(args, "--port", strconv.Itoa(port))...)
	command.Dir = dir
	// Metro watches no files if CI is set.
	command.Env = slices.DeleteFunc(slices.Clone(env.Environ), func(entry string) bool { return strings.HasPrefix(entry, "CI=") })
	command.Env = append(command.Env, "EXPO_UNSTABLE_BONJOUR=0", "TMPDIR="+launch.GetTempDir(env.Home.ProjectDir(dir)))
	env.RequireNoError(command.Start())
	env.T.Cleanup(func() {
		_ = command.Process.Kill() // fails if the test has already stopped the process
		_ = command.Wait()
	})
	env.WaitUntil("Metro listens on its port", func() (any, bool) { return port, fakemetro.IsListening(port) })
	return port, command.Process.Pid
}
