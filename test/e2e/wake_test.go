package e2e

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"testing"

	"rnws/lifecycle"
	"rnws/supervisor/project"
	"rnws/test/fakemetro"
	"rnws/test/harness"
)

// fetchFromLocalhost returns the status and the body of the response to a GET of path that names localhost in its Host header.
func fetchFromLocalhost(env *harness.Env, port int, path string) string {
	env.T.Helper()
	request, err := http.NewRequestWithContext(env.T.Context(), http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d%s", port, path), nil)
	env.RequireNoError(err)
	request.Host = fmt.Sprintf("localhost:%d", port)
	request.Header.Set("Expo-Platform", "android")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	env.RequireNoError(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	env.RequireNoError(err)
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

// assertWakesWithoutRefusal suspends the project in dir, and wakes it with a request while another client connects in a loop.
func assertWakesWithoutRefusal(t *testing.T, env *harness.Env, dir, path string, expectedParts ...string) {
	t.Helper()
	port := env.GetStatus(dir).Port
	assertContains(t, env.MustRun(dir, "suspend"), ": suspended", "stopped Metro", fmt.Sprint("holds port ", port))
	assertEqual(t, len(env.ListProcesses()), 1) // the supervisor

	stopDialing := fakemetro.DialContinuously(t, port)
	assertContains(t, fetchFromLocalhost(env, port, path), expectedParts...)
	stopDialing()
	report := env.GetStatus(dir)
	assertEqual(t, report.State, lifecycle.StateReady)
	assertEqual(t, report.Port, port)
}

func TestCommunityCLIWakesAndOutlivesSupervisor(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir := env.CopyApp(harness.BareApp)
	port := env.RunUp(dir).Port
	assertWakesWithoutRefusal(t, env, dir, "/reload", "200 OK")

	metroPID := env.GetStatus(dir).PID
	env.KillProcess(env.GetSupervisorPID())
	assertContains(t, fetchFromLocalhost(env, port, "/status"), "200 packager-status:running")
	assertEqual(t, env.GetStatus(dir).PID, metroPID)
}

func TestIdleProjectWithServiceStaysSuspendedAcrossUpgrade(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{NoScript: true})
	app.Write("api.cjs", []byte("require('node:http').createServer().listen(process.env.PORT, '127.0.0.1');"))
	env.MustFail(project.ErrMetroDown, app.Root, "suspend")
	app.Write(filepath.Join(".rnws", "config.json"), []byte(`{"suspend": {"idleTimeout": "1s"}, "services": {"api": {"start": "node api.cjs"}}}`))
	report := env.RunUp(app.Root)
	servicePort := report.Services[0].Port
	env.WaitUntil("only the supervisor runs", func() (any, bool) { return env.GetStatus(app.Root), len(env.ListProcesses()) == 1 })
	app.Write(filepath.Join(".rnws", "config.json"), []byte(`{"services": {"api": {"start": "node api.cjs"}}}`))
	env.WaitForOutput(fmt.Sprint("suspended on port ", report.Port), app.Root, "status")

	// A request wakes the service too.
	assertContains(t, fetchFromLocalhost(env, report.Port, "/reload"), "200 OK")
	assertEqual(t, fakemetro.IsListening(servicePort), true)
	assertContains(t, env.StartAgent(app.Root).MustCall("metro_stop", harness.Args{"action": "suspend"}), "stopped the services")

	oldSupervisorPID := env.GetSupervisorPID()
	newerEnv := copyWithNewerBinary(t, env)
	env.WaitUntil("the supervisor is replaced", func() (any, bool) { pid := newerEnv.GetSupervisorPID(); return pid, pid != oldSupervisorPID })
	assertContains(t, newerEnv.MustRun(app.Root, "logs"), "it was idle for 1s")
	assertContains(t, newerEnv.MustRun(app.Root, "status"), "suspended on port", "only a command wakes it")
	assertContains(t, fetchFromLocalhost(env, report.Port, "/index.bundle"), "503", "rnws up")

	// A command that sends no environment at first wakes the project, and then finds no app.
	assertContains(t, newerEnv.Run(app.Root, "eval", "1").String(), "this command's environment", "NO_RUNTIME")
	assertEqual(t, newerEnv.GetStatus(app.Root).State, lifecycle.StateReady)

	newerEnv.MustRun(app.Root, "suspend")
	assertContains(t, newerEnv.MustRun(app.Root, "down"), ": stopped", "no longer holds port")
	assertEqual(t, fakemetro.IsListening(report.Port), false)
}
