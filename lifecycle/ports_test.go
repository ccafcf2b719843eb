package lifecycle

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"testing"

	"rnws/lifecycle/launch"
	"rnws/lifecycle/ports"
	"rnws/test/fakemetro"
)

func TestConcurrentProjectsGetDistinctStablePorts(t *testing.T) {
	env := newTestEnv(t)
	apps := []*testApp{env.newApp(fakemetro.Options{Expo: true}), env.newApp(fakemetro.Options{Expo: true}), env.newApp(fakemetro.Options{})}
	var callers sync.WaitGroup
	for _, app := range apps {
		callers.Go(func() {
			if _, err := app.tryUp(launch.Options{}); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	appsByPort := map[int]*testApp{}
	for _, app := range apps {
		env.assertNoError(app.metro.Verify(t.Context()))
		env.assertTrue(len(app.ListStarts()) == 1, "got %d Metro starts, expected 1", len(app.ListStarts()))
		appsByPort[app.metro.Status().Port] = app
		app.mustDown()
	}
	env.assertTrue(appsByPort[env.firstPort+2].mustUp(launch.Options{}).Port == env.firstPort+2, "a restarted project did not get its assigned port")
	env.assertTrue(env.newApp(fakemetro.Options{}).mustUp(launch.Options{}).Port == env.firstPort+3, "a new project did not get the first unassigned port")

	env.assertNoError(env.allocator.Unassign(appsByPort[env.firstPort].Root))
	env.assertTrue(env.newApp(fakemetro.Options{}).mustUp(launch.Options{}).Port == env.firstPort, "an unassigned port was not reused")
}

func TestPortOfStartingMetroIsReserved(t *testing.T) {
	env := newTestEnv(t)
	startingApp := env.newAppWithBehavior(fakemetro.Behavior{WaitsForRelease: true})
	startingApp.mustUp(launch.Options{NoWait: true})
	_, err := env.newApp(fakemetro.Options{}).tryUp(launch.Options{Port: env.firstPort})
	env.assertError(err, ports.ErrPortInUse, startingApp.Root)
}

// startHTTPServer serves body on port from the test process, whose working directory is in no project.
func (env *testEnv) startHTTPServer(port int, body string) {
	socket, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	env.assertNoError(err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })}
	go server.Serve(socket) //nolint:errcheck // it returns when the server is closed
	env.Cleanup(func() { server.Close() })
}

func TestUpClassifiesPortStates(t *testing.T) {
	killWithoutSupervisor := func(app *testApp) {
		pid := app.mustUp(launch.Options{}).PID
		app.metro.Close()
		app.assertNoError(killProcess(pid))
		app.waitForProcessExit(pid)
	}
	for state, setUp := range map[PortState]func(*testApp){
		PortFree:                 func(*testApp) {},
		PortOwnedRunning:         func(app *testApp) { app.mustUp(launch.Options{}) },
		PortOwnedOtherPort:       func(app *testApp) { app.mustUp(launch.Options{Port: app.firstPort + 1}) },
		PortExternalSameProject:  func(app *testApp) { app.StartExternal(app.firstPort) },
		PortExternalOtherProject: func(app *testApp) { app.newApp(fakemetro.Options{}).StartExternal(app.firstPort) },
		PortTakenNotMetro:        func(app *testApp) { app.startHTTPServer(app.firstPort, "hello") },
		PortStaleLockFree:        func(app *testApp) { killWithoutSupervisor(app); app.openMetro() },
		PortStaleLockExternal:    func(app *testApp) { killWithoutSupervisor(app); app.StartExternal(app.firstPort); app.openMetro() },
	} {
		t.Run(string(state), func(t *testing.T) {
			app := newTestEnv(t).newApp(fakemetro.Options{})
			setUp(app)
			result, err := app.tryUp(launch.Options{Port: app.firstPort})
			switch state {
			case PortOwnedOtherPort:
				result.PortState = app.assertError(err, ErrOptionsDiffer)
			case PortExternalOtherProject, PortTakenNotMetro:
				result.PortState = app.assertError(err, ports.ErrPortInUse)
			default:
				app.assertNoError(err)
			}
			app.assertTrue(result.PortState == state, "PortState = %s, expected %s", result.PortState, state)
		})
	}
	t.Run("Metro without a root header or a known process", func(t *testing.T) {
		env := newTestEnv(t)
		env.startHTTPServer(env.firstPort, "packager-status:running")
		owner, err := probeStatus(t.Context(), ports.Listener{Port: env.firstPort}, ports.FindListeningAddr(env.firstPort), env.home)
		env.assertNoError(err)
		portState := env.assertError(owner.newConflictError(env.home), ports.ErrPortInUse, "owner unknown")
		env.assertTrue(portState == PortExternalUnknownProject, "port state = %s, expected PortExternalUnknownProject", portState)
	})
}

func TestUpReportsAndAvoidsPortOfWebServer(t *testing.T) {
	app := newTestEnv(t).newApp(fakemetro.Options{})
	app.mustUp(launch.Options{})
	app.mustDown()
	app.startHTTPServer(app.firstPort, "OK")

	_, err := app.tryUp(launch.Options{Port: app.firstPort})
	app.assertError(err, ports.ErrPortInUse, "not Metro", fmt.Sprintf("pid %d: %s", os.Getpid(), os.Args[0]))
	app.assertTrue(app.mustUp(launch.Options{}).Port == app.firstPort+1 && len(app.recorder.warnings) == 1, "status = %+v, warnings = %q; expected the next port and one warning", app.metro.Status(), app.recorder.warnings)
}

func TestPortConflictDuringStart(t *testing.T) {
	for _, isPortRequested := range []bool{false, true} {
		t.Run(fmt.Sprint("port requested: ", isPortRequested), func(t *testing.T) {
			app := newTestEnv(t).newAppWithBehavior(fakemetro.Behavior{WaitsForRelease: true})
			if isPortRequested {
				app.Config.Port = app.firstPort
			}
			errCh := app.startHeldMetro(launch.Options{})
			app.startHTTPServer(app.firstPort, "packager-status:running")
			app.Release()
			if isPortRequested {
				app.assertError(<-errCh, ports.ErrPortInUse)
				app.assertCleanedUp()
				return
			}
			app.assertNoError(<-errCh)
			app.assertTrue(app.metro.Status().Port == app.firstPort+1 && !isProcessRunning(app.ListStarts()[0].PID), "status = %+v, expected the next port and the first process stopped", app.metro.Status())
		})
	}
}

func TestExternalMetroIsMonitoredButNotSignaled(t *testing.T) {
	env := newTestEnv(t)
	app := env.newApp(fakemetro.Options{})
	otherApp := env.newApp(fakemetro.Options{})
	pid := app.StartExternal(env.firstPort)
	env.assertTrue(otherApp.mustUp(launch.Options{}).Port == env.firstPort+1, "status of the other project = %+v, expected the next port", otherApp.metro.Status())

	app.metro.Discover(t.Context(), app.Project.Project)
	externalStatus := app.metro.Status()
	env.assertTrue(externalStatus.State == StateReady && externalStatus.Owner == OwnerExternal && externalStatus.PID == pid && externalStatus.Port == env.firstPort, "status = %+v, expected a ready external Metro on the first port", externalStatus)
	env.assertNoError(app.metro.Verify(t.Context()))
	env.assertError(app.tryRestart(launch.Options{}), ErrExternal)

	app.metro.Close()
	app.openMetro()
	env.assertTrue(app.metro.Status().Instance == externalStatus.Instance, "status after adoption = %+v, expected the same Instance", app.metro.Status())
	env.assertTrue(!app.mustDown().WasStopped && isProcessRunning(pid), "Down stopped an external Metro")
	env.assertError(app.tryRestart(launch.Options{}), ErrExternal)

	fakemetro.Crash(t, env.firstPort)
	app.waitForState(StateStopped)
	env.assertTrue(len(app.ListStarts()) == 1, "an external Metro was restarted")
}

func TestTruncatedRootHeaderDoesNotMatchOtherProject(t *testing.T) {
	env := newTestEnv(t)
	app := env.newApp(fakemetro.Options{})
	env.newApp(fakemetro.Options{Dir: app.Root + "#2", Behavior: fakemetro.Behavior{Header: "cut"}}).StartExternal(env.firstPort)
	_, err := app.tryUp(launch.Options{Port: env.firstPort})
	env.assertError(err, ports.ErrPortInUse, app.Root+"#2")
}
