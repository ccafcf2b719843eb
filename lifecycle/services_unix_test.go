//go:build unix

package lifecycle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/syncutil"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/ports"
	"rnws/test/await"
	"rnws/test/fakemetro"
	"rnws/workspace"
)

// backendProgram serves its environment on PORT. /health succeeds once the file "healthy" exists. It appends its start
// and its stop to events.log.
const backendProgram = `
const fs = require('fs');
const log = (event) => fs.appendFileSync('events.log', event + ' ' + process.argv[2] + '\n');
log('start');
process.on('SIGTERM', () => { log('stop'); process.exit(); });
require('http').createServer((request, response) => {
  if (request.url === '/health' && !fs.existsSync('healthy')) { response.statusCode = 503; console.log('probed'); }
  response.end(JSON.stringify(process.env));
}).listen(process.env.PORT, '127.0.0.1');
`

// serviceApp is a project with a fake Metro and services.
type serviceApp struct {
	*testApp
	services *Services
}

func newServiceApp(env *testEnv, config string) *serviceApp {
	app := &serviceApp{testApp: env.newApp(fakemetro.Options{})}
	app.Write("backend.js", []byte(backendProgram))
	app.writeConfig(config)
	app.openServices()
	env.Cleanup(func() {
		_, err := app.services.Stop(context.Background(), StopOptions{Kill: true})
		app.services.Close()
		env.assertNoError(err)
	})
	return app
}

func (app *serviceApp) writeConfig(config string) {
	app.Write(".rnws/config.json", []byte(config))
	project, err := workspace.Load(app.Root)
	app.assertNoError(err)
	app.Project.Project = project
}

func (app *serviceApp) openServices() {
	app.services = OpenServices(app.Root, app.stateDir, app.allocator, func(string) Recorder { return app.recorder })
}

func (app *serviceApp) tryUpAll(options launch.Options) error {
	_, err := app.services.UpWithMetro(op.WithReporter(app.Context(), app.recorder), app.metro, app.Project.Project, addTestEnviron(options))
	return err
}

func (app *serviceApp) mustUpAll(options launch.Options) []ServiceStatus {
	app.Helper()
	app.assertNoError(app.tryUpAll(options))
	return app.services.ListStatuses(app.Project.Project)
}

func (app *serviceApp) mustStopServices() {
	app.Helper()
	_, err := app.services.Stop(app.Context(), StopOptions{})
	app.assertNoError(err)
	app.assertTrue(!app.services.IsActive() && len(listServiceRecords(app.stateDir)) == 0, "a service or its record remains after Stop")
}

func (app *serviceApp) waitForService(description string, isExpected func(ServiceStatus) bool) ServiceStatus {
	app.Helper()
	return await.Until(app.T, description, func() (ServiceStatus, bool) {
		status := app.services.ListStatuses(app.Project.Project)[0]
		return status, isExpected(status)
	})
}

func (app *serviceApp) readFile(path string) string {
	content, _ := os.ReadFile(path) // a missing file reads as empty
	return string(content)
}

func (app *serviceApp) fetchEnvironment(port int) (environment map[string]string) {
	app.Helper()
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/", port))
	app.assertNoError(err)
	defer response.Body.Close()
	app.assertNoError(json.NewDecoder(response.Body).Decode(&environment))
	return environment
}

func TestServicesStartAndStopInDependencyOrder(t *testing.T) {
	app := newServiceApp(newTestEnv(t), `{"env": {"API_URL": "${services.api.url}"}, "services": {
		"api": {"start": "node backend.js api", "dependsOn": ["db"], "env": {"DB_ADMIN": "${services.db.ports.admin}"}},
		"db": {"start": "node backend.js db", "ports": ["admin"], "ready": {"path": "/health"}}}}`)
	eventsPath := filepath.Join(app.Root, "events.log")
	app.mustUpAll(launch.Options{NoWait: true, Environ: []string{"CALLER_SECRET=s3cret"}})
	app.waitForLines("probed")
	app.waitForState(StateReady)
	app.assertTrue(app.readFile(eventsPath) == "start db\n", "events before db is healthy = %q, expected only its start", app.readFile(eventsPath))

	app.Write("healthy", nil)
	statuses := app.mustUpAll(launch.Options{})
	api, db := statuses[0], statuses[1]
	apiEnv := app.fetchEnvironment(api.Port)
	adminPort := strconv.Itoa(db.NamedPorts["admin"])
	app.assertTrue(api.State == StateReady && isProcessRunning(api.PID) && app.metro.Status().Port == app.firstPort, "statuses = %+v, expected ready services, and Metro on the first port", statuses)
	app.assertTrue(apiEnv["DB_ADMIN"] == adminPort && app.fetchEnvironment(db.Port)["PORT_ADMIN"] == adminPort && apiEnv["CALLER_SECRET"] == "s3cret", "expected the admin port and the caller's variable in the environment")
	metroURL := app.ListStarts()[0].Env["API_URL"]
	app.assertTrue(metroURL == fmt.Sprint("http://127.0.0.1:", api.Port), "Metro's API_URL = %q, expected port %d", metroURL, api.Port)
	app.assertTrue(!strings.Contains(app.readFile(listServiceRecords(app.stateDir)["api"]), "s3cret"), "the record contains the caller's environment")

	_, err := app.services.RestartWithMetro(t.Context(), app.metro, app.Project.Project, addTestEnviron(launch.Options{WatchFolders: []string{"missing"}}))
	app.assertError(err, apierror.InvalidInput)
	app.assertTrue(isProcessRunning(api.PID), "a rejected restart stopped a service")
	_, err = app.services.RestartWithMetro(t.Context(), app.metro, app.Project.Project, addTestEnviron(launch.Options{}))
	app.assertNoError(err)
	app.assertTrue(app.fetchEnvironment(api.Port)["DB_ADMIN"] == adminPort && !isProcessRunning(api.PID), "expected a new process with the same ports after the restart")
	app.mustStopServices()
	expectedEvents := strings.Repeat("start db\nstart api\nstop api\nstop db\n", 2)
	app.assertTrue(app.readFile(eventsPath) == expectedEvents, "events = %q, expected %q", app.readFile(eventsPath), expectedEvents)
}

func TestServiceIsRestartedAndAdopted(t *testing.T) {
	app := newServiceApp(newTestEnv(t), `{"services": {"api": {"start": "node backend.js"}}}`)
	first := app.mustUpAll(launch.Options{})[0]
	app.assertNoError(killProcess(first.PID))
	second := app.waitForService("the service has restarted", func(status ServiceStatus) bool { return status.RestartCount == 1 && status.State == StateReady })
	app.assertTrue(second.Port == first.Port && second.PID != first.PID, "status after the crash = %+v, expected a new PID on port %d", second, first.Port)

	app.mustDown()
	app.services.Close()
	root, hasRecord := ReadRecordedRoot(app.stateDir)
	app.assertTrue(hasRecord && root == app.Root, "ReadRecordedRoot() = %q, expected the root from the service's record", root)
	app.openServices()
	adopted := app.mustUpAll(launch.Options{})[0]
	app.assertTrue(adopted.State == StateReady && adopted.PID == second.PID, "status after adoption = %+v, expected pid %d", adopted, second.PID)
	app.assertTrue(len(app.recorder.warnings) == 0, "warnings = %q, expected none for an unchanged config", app.recorder.warnings)
	app.writeConfig(`{"services": {"api": {"start": "node backend.js edited"}}}`)
	app.mustUpAll(launch.Options{})
	app.assertTrue(strings.Contains(fmt.Sprint(app.recorder.warnings), "configuration of service api has changed"), "warnings = %q, expected one for the edited config", app.recorder.warnings)
	app.assertNoError(killProcess(adopted.PID))
	app.waitForService("the adopted service has crashed", func(status ServiceStatus) bool { return status.State == StateCrashed })
	app.assertTrue(app.mustUpAll(launch.Options{})[0].Port == first.Port, "expected the same port after the next start")
}

func TestServiceMayReplaceItsListener(t *testing.T) {
	app := newServiceApp(newTestEnv(t), `{"services": {"api": {"start": "node backend.js; until [ -f edited ]; do sleep 0.1; done; node backend.js"}}}`)
	first := app.mustUpAll(launch.Options{})[0]
	app.assertNoError(killProcess(first.PID))
	app.waitForService("the status reports the closed port", func(status ServiceStatus) bool { return strings.Contains(status.Reason, "nothing listens") })
	app.Write("edited", nil)
	app.waitForService("the same start command listens again", func(status ServiceStatus) bool { return status.Reason == "" })
	last := app.mustUpAll(launch.Options{})[0]
	app.assertTrue(last.State == StateReady && last.RestartCount == 0 && app.fetchEnvironment(first.Port) != nil, "status = %+v, expected StateReady without a restart", last)
}

func TestServiceStartFailures(t *testing.T) {
	for name, testCase := range map[string]struct {
		service      string
		expectedCode apierror.Code
		expectedText string
	}{
		"exit":          {`"start": "echo 'Error: no database' >&2; exit 3"`, ErrServiceStartFailed, "(exit status 3). Its output:\nError: no database"},
		"directory":     {`"start": "true", "cwd": "missing"`, ErrServiceStartFailed, "services.db.cwd"},
		"ready command": {`"start": "sleep 60", "ready": {"command": "echo not yet; exit 1", "timeout": "1ms"}`, ErrServiceStartTimeout, "exit status 1: not yet"},
	} {
		t.Run(name, func(t *testing.T) {
			app := newServiceApp(newTestEnv(t), `{"services": {"api": {"start": "node backend.js", "dependsOn": ["db"]}, "db": {`+testCase.service+`}}}`)
			app.assertError(app.tryUpAll(launch.Options{}), testCase.expectedCode, testCase.expectedText)
			app.waitForService("the dependent service has failed", func(status ServiceStatus) bool {
				return strings.Contains(status.Reason, "service db did not become ready")
			})
			app.assertTrue(app.metro.Status().State == StateReady && !app.services.IsActive(), "expected a ready Metro and no service")
		})
	}
}

func TestFailedMetroLeavesNoService(t *testing.T) {
	app := newServiceApp(newTestEnv(t), `{"services": {"api": {"start": "node backend.js"}}}`)
	app.SetBehavior(fakemetro.Behavior{Fail: "broken config"})
	app.assertError(app.tryUpAll(launch.Options{}), ErrStartFailed, "broken config")
	app.assertTrue(!app.services.IsActive(), "a service runs after the failed start")
	app.assertCleanedUp()
}

func TestServicePortsAreDistinctAndMoveOnlyIfTaken(t *testing.T) {
	const config = `{"env": {"API": "${services.api.port}"}, "services": {"api": {"start": "sleep 60", "ready": {"command": "true"}}}}`
	env := newTestEnv(t)
	app := newServiceApp(env, config)
	port := app.mustUpAll(launch.Options{})[0].Port
	app.mustStopServices()
	otherPort := newServiceApp(env, config).mustUpAll(launch.Options{})[0].Port
	app.assertTrue(otherPort != port, "another project received port %d of a stopped service", port)

	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	app.assertNoError(err)
	defer listener.Close()
	movedPort := app.mustUpAll(launch.Options{})[0].Port
	warnings := strings.Join(app.recorder.warnings, "\n")
	app.assertTrue(strings.Contains(warnings, fmt.Sprint("moves to port ", movedPort)) && strings.Contains(warnings, "rnws restart applies it"), "warnings = %q, expected the move and Metro's outdated variable", warnings)

	app.assertNoError(env.allocator.Reassign(app.Root, "/renamed é"))
	app.assertTrue(env.allocator.GetAssignedPort(ports.GetServiceKey("/renamed é", "api", "")) == movedPort, "Reassign did not transfer port %d", movedPort)
	app.assertNoError(env.allocator.Unassign("/renamed é"))
	app.assertTrue(!env.allocator.IsAssigned(movedPort) && env.allocator.IsAssigned(otherPort), "expected Unassign to free only port %d", movedPort)
}

// startContainerDaemon stands in for Docker: while the returned file exists, this process listens on the port in it.
func startContainerDaemon(t *testing.T) (portFile string) {
	portFile = filepath.Join(t.TempDir(), "port")
	var daemon sync.WaitGroup
	t.Cleanup(daemon.Wait)
	daemon.Go(func() {
		var server *http.Server
		for isTestRunning := true; isTestRunning; {
			isTestRunning = syncutil.Sleep(t.Context(), portPollInterval) == nil
			port, _ := os.ReadFile(portFile)
			shouldListen := isTestRunning && len(port) > 0
			if shouldListen && server == nil {
				server = &http.Server{Addr: "127.0.0.1:" + strings.TrimSpace(string(port))}
				go server.ListenAndServe() //nolint:errcheck // it always returns an error
			} else if !shouldListen && server != nil {
				server.Close()
				server = nil
			}
		}
	})
	return portFile
}

func TestStopCommandIsTheRecordedOne(t *testing.T) {
	env := newTestEnv(t)
	portFile := startContainerDaemon(t)
	app := newServiceApp(env, `{"services": {"db": {"start": "echo $PORT > $FILE", "stop": "echo $COMPOSE_PROJECT_NAME > $FILE.stopped; rm $FILE",
		"env": {"FILE": "`+portFile+`", "COMPOSE_PROJECT_NAME": "${project.id}"}}}}`)
	port := app.mustUpAll(launch.Options{})[0].Port
	app.assertNoError(os.Remove(portFile))
	app.waitForService("the closed port causes a restart", func(status ServiceStatus) bool { return status.RestartCount == 1 && status.State == StateReady })

	app.services.Close()
	app.assertNoError(errors.Join(os.Remove(portFile+".stopped"), os.RemoveAll(app.Root)))
	app.openServices()
	app.assertTrue(app.services.MapPorts()[port] == "db", "expected the service without processes to be adopted")
	app.mustStopServices()
	app.assertTrue(app.readFile(portFile+".stopped") == app.ID()+"\n" && !fakemetro.IsListening(port), "expected the stop command to run with the project's ID, and to close port %d", port)
}

func TestStopFailsWhileDetachedServiceListens(t *testing.T) {
	env := newTestEnv(t)
	app := newServiceApp(env, `{"services": {"db": {"start": "echo $PORT > `+startContainerDaemon(t)+`", "stop": "echo no daemon; exit 1"}}}`)
	app.mustUpAll(launch.Options{})
	_, err := app.services.Stop(t.Context(), StopOptions{})
	app.assertError(err, ErrServiceStopFailed, "exit status 1: no daemon", "is still open")
	app.assertTrue(app.services.IsActive(), "the record was removed although the service still listens")
}

func TestForeignListenerIsNotTheService(t *testing.T) {
	env := newTestEnv(t)
	app := newServiceApp(env, `{"services": {"db": {"start": "echo $PORT > `+startContainerDaemon(t)+`; sleep 60"}}}`)
	app.assertError(app.tryUpAll(launch.Options{}), ports.ErrPortInUse, "services.db.stop")
}
