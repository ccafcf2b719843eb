//go:build bench && linux

package bench

import (
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"rnws/lifecycle/launch"
	"rnws/test/fakemetro"
	"rnws/test/harness"
)

func init() {
	registerRow(20, "up", func(t *testing.T) {
		env := harness.New(t)
		dir, port := env.CopyApp(harness.DemoExpo), fakemetro.ReservePortRange()

		// The measurement includes the supervisor's startup.
		rnwsRunner := runner{"rnws", func() time.Duration {
			defer env.MustRun(dir, "shutdown", "--kill")
			startTime := time.Now()
			env.MustRun(dir, "up")
			return time.Since(startTime)
		}}
		npmRunner := runner{"`npm start`", func() time.Duration {
			cmd := exec.Command("npm", "start", "--", "--port", strconv.Itoa(port))
			cmd.Dir, cmd.Env = dir, slices.Concat(env.Environ, []string{"TMPDIR=" + launch.GetTempDir(env.Home.ProjectDir(dir))})
			startTime := time.Now()
			defer startAndWaitUntilReady(env, cmd, port)()
			return time.Since(startTime)
		}}
		reportComparison("`rnws up` until ready", newMaxRatioTarget(1.1), measureMedians(7, rnwsRunner, npmRunner))
	})
}

// startAndWaitUntilReady starts cmd, which runs a Metro on port, and returns a function that kills its processes.
func startAndWaitUntilReady(env *harness.Env, cmd *exec.Cmd, port int) (stopMetro func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a new session, as in rnws, because Linux can schedule the CPU per session
	env.RequireNoError(cmd.Start())
	// await.Until would lengthen its interval, which adds to the measurement.
	for deadline := time.Now().Add(2 * time.Minute); !isReady(port); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			env.T.Fatalf("%v: no Metro is ready on port %d", cmd.Args, port)
		}
	}
	return func() {
		env.RequireNoError(syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
		_ = cmd.Wait()
		env.WaitUntil("the port is free", func() (any, bool) { return port, !fakemetro.IsListening(port) })
	}
}

func isReady(port int) bool {
	response, err := http.Get("http://127.0.0.1:" + strconv.Itoa(port) + "/status")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body) == "packager-status:running"
}
