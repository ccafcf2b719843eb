package ios

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/test/await"
	"rnws/test/fakexcode"
	"rnws/workspace"
)

var (
	bareApp   = devices.App{ID: "com.example.bare", Host: devices.BareApp, Scheme: "bare"}
	devClient = devices.App{ID: "com.example.dev", Host: devices.DevClient, Scheme: "exp+demo"}
	expoGo    = devices.App{ID: "host.exp.Exponent", Host: devices.ExpoGo}
)

// fixture is a driver with one booted simulator, on which an app of each Host is installed.
type fixture struct {
	devices.Driver
	t         *testing.T
	xcode     *fakexcode.Xcode
	simulator *fakexcode.Simulator
	journal   []devices.Change
}

func newFixture(t *testing.T, options fakexcode.Options) *fixture {
	f := &fixture{Driver: New(), t: t, xcode: fakexcode.New(t, options)}
	t.Setenv("PATH", f.xcode.Path())
	f.simulator = f.xcode.Add("iPhone 16")
	f.simulator.Boot()
	for _, app := range []devices.App{bareApp, devClient, expoGo} {
		f.simulator.Install(app)
	}
	return f
}

func (f *fixture) requireNoError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) assertErrorCode(err error, code apierror.Code) {
	f.t.Helper()
	if !errors.Is(err, code) {
		f.t.Errorf("error = %v, expected the code %s", err, code)
	}
}

func (f *fixture) launchApp(app devices.App, port int) error {
	return f.LaunchApp(f.t.Context(), f.simulator.UDID, devices.LaunchRequest{App: app, Port: port, Journal: f.recordChange})
}

func (f *fixture) recordChange(change devices.Change) error {
	if !slices.ContainsFunc(f.journal, func(c devices.Change) bool { return c.Kind == change.Kind }) {
		f.journal = append(f.journal, change)
	}
	return nil
}

func TestMissingXcrunReturnsErrToolMissing(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := New().ListDevices(t.Context()); !errors.Is(err, devices.ErrToolMissing) {
		t.Errorf("ListDevices error = %v, expected ErrToolMissing", err)
	}
}

func TestLaunchSetsMetroPortAndUndoRestoresIt(t *testing.T) {
	for _, app := range []devices.App{bareApp, devClient, expoGo} {
		t.Run(string(app.Host), func(t *testing.T) {
			f := newFixture(t, fakexcode.Options{})
			f.simulator.SetDefault(bareApp.ID, "RCT_jsLocation", "192.0.2.1:8081")
			initialDefaults := f.simulator.ListDefaults()
			for _, port := range []int{8090, 8091} {
				f.requireNoError(f.launchApp(app, port))
				if _, got := f.simulator.GetAppProcess(app.ID); got != port {
					t.Fatalf("app's Metro port = %d, expected %d", got, port)
				}
			}
			for _, change := range slices.Backward(f.journal) {
				f.requireNoError(New().UndoChange(t.Context(), f.simulator.UDID, change))
			}
			pid, _ := f.simulator.GetAppProcess(app.ID)
			if pid != 0 || !slices.Equal(f.simulator.ListDefaults(), initialDefaults) {
				t.Errorf("after the undo: pid = %d, defaults = %q; expected 0 and %q", pid, f.simulator.ListDefaults(), initialDefaults)
			}
		})
	}
}

func TestBareAppKeepsMetroPortAfterManualLaunch(t *testing.T) {
	f := newFixture(t, fakexcode.Options{})
	f.requireNoError(f.launchApp(bareApp, 8090))
	f.simulator.Open(bareApp.ID)
	_, port := f.simulator.GetAppProcess(bareApp.ID)
	if port != 8090 {
		t.Errorf("app's Metro port = %d, expected 8090", port)
	}
}

func TestJournalErrorPreventsChanges(t *testing.T) {
	f := newFixture(t, fakexcode.Options{})
	journalErr := errors.New("the disk is full")
	err := f.LaunchApp(t.Context(), f.simulator.UDID, devices.LaunchRequest{App: bareApp, Port: 8090, Journal: func(devices.Change) error { return journalErr }})
	pid, _ := f.simulator.GetAppProcess(bareApp.ID)
	if !errors.Is(err, journalErr) || pid != 0 || len(f.simulator.ListDefaults()) > 0 {
		t.Errorf("LaunchApp error = %v, pid = %d, defaults = %q; expected the journal's error and no change", err, pid, f.simulator.ListDefaults())
	}
}

func TestRebootIsReportedAndChangesBootID(t *testing.T) {
	f := newFixture(t, fakexcode.Options{})
	var changeCount atomic.Int32
	go f.WatchDevices(t.Context(), func() { changeCount.Add(1) })
	waitForChangeCount := func(expected int32) {
		t.Helper()
		await.Until(t, fmt.Sprintf("onChange has been called %d times", expected), func() (int32, bool) { return changeCount.Load(), changeCount.Load() == expected })
	}
	waitForChangeCount(1)
	firstBootID, err := f.GetBootID(t.Context(), f.simulator.UDID)
	f.requireNoError(err)
	repeatedBootID, _ := New().GetBootID(t.Context(), f.simulator.UDID)
	if repeatedBootID != firstBootID {
		t.Errorf("GetBootID in a new driver = %s, expected %s", repeatedBootID, firstBootID)
	}

	f.simulator.Shutdown()
	waitForChangeCount(2)
	_, err = f.GetBootID(t.Context(), f.simulator.UDID)
	f.assertErrorCode(err, devices.ErrNotReady)
	f.assertErrorCode(f.launchApp(bareApp, 8090), devices.ErrNotReady)

	device, err := f.BootDevice(t.Context(), f.simulator.UDID, nil)
	f.requireNoError(err)
	waitForChangeCount(3)
	secondBootID, _ := f.GetBootID(t.Context(), f.simulator.UDID)
	if secondBootID == firstBootID || device.State != devices.Ready {
		t.Errorf("after the reboot: boot ID = %s, device = %+v; expected a new boot ID and a Ready device", secondBootID, device)
	}
}

func TestAppLifecycle(t *testing.T) {
	f := newFixture(t, fakexcode.Options{})
	ctx := t.Context()
	id := f.simulator.UDID
	app := devices.App{ID: "com.example.new", Host: devices.BareApp, Scheme: "new"}
	assertAppState := func(expected string) {
		t.Helper()
		if state, err := f.GetAppState(ctx, id, app); err != nil || state.State != expected {
			t.Errorf("GetAppState = %+v, %v, expected %s", state, err, expected)
		}
	}
	assertAppState("not-installed")
	f.assertErrorCode(f.launchApp(app, 8090), devices.ErrNotInstalled)
	f.assertErrorCode(f.InstallApp(ctx, id, "app.ipa"), apierror.InvalidInput)
	f.requireNoError(f.InstallApp(ctx, id, f.xcode.Build(app)))
	assertAppState("stopped")
	f.assertErrorCode(f.OpenDevMenu(ctx, id, app), devices.ErrCommand)

	url := `new://item?name=a b&c=$(d);"e"`
	f.requireNoError(f.OpenURL(ctx, id, app, url))
	assertAppState("running")
	f.assertErrorCode(f.OpenURL(ctx, id, app, "nobody://home"), devices.ErrCommand)
	f.assertErrorCode(f.OpenURL(ctx, id, app, "--help"), apierror.InvalidInput)
	f.requireNoError(f.OpenDevMenu(ctx, id, app))
	f.requireNoError(f.ChangePermission(ctx, id, app, "grant", "Photos"))
	f.assertErrorCode(f.ChangePermission(ctx, id, app, "grant", "notifications"), devices.ErrUnsupported)
	expected := []string{"open com.example.new " + url, "shake", "grant photos com.example.new"}
	if !slices.Equal(f.simulator.ListActions(), expected) {
		t.Errorf("simulator actions = %q, expected %q", f.simulator.ListActions(), expected)
	}
	f.requireNoError(f.StopApp(ctx, id, app))
	assertAppState("stopped")
}

func TestFindAppFallsBackToExpoGo(t *testing.T) {
	f := newFixture(t, fakexcode.Options{})
	project, err := workspace.Load("../../demo-expo")
	f.requireNoError(err)
	if app, err := f.FindApp(t.Context(), f.simulator.UDID, project, nil); err != nil || app != expoGo {
		t.Errorf("FindApp = %+v, %v, expected Expo Go", app, err)
	}
	emptySimulator := f.xcode.Add("iPhone 16")
	emptySimulator.Boot()
	_, err = f.FindApp(t.Context(), emptySimulator.UDID, project, nil)
	f.assertErrorCode(err, devices.ErrNotInstalled)
	nextStep := apierror.From(err).Next
	if expectedPrefix := "rnws up --device " + emptySimulator.UDID; !strings.HasPrefix(nextStep, expectedPrefix) {
		t.Errorf("next step = %q, expected the prefix %q", nextStep, expectedPrefix)
	}
}
