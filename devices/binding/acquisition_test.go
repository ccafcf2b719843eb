package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/workspace"
)

// simulatorDriver creates devices that boot in 10 s, and retains them when they are stopped.
type simulatorDriver struct {
	*fakeDriver
	simulators []devices.Device // guarded by fakeDriver.mu
	maxRunning int              // the highest number of simulators that were running at once
	startErr   error            // returned after the simulator has been created
}

func (d *simulatorDriver) ListDevices(ctx context.Context) ([]devices.Device, error) {
	deviceList, err := d.fakeDriver.ListDevices(ctx)
	d.mu.Lock()
	defer d.mu.Unlock()
	return append(deviceList, d.simulators...), err
}

// setState returns the device id, which it creates if necessary.
func (d *simulatorDriver) setState(id string, state devices.State) devices.Device {
	d.mu.Lock()
	defer d.mu.Unlock()
	device := devices.Device{ID: id, Name: id, Platform: devices.Android, State: state}
	d.simulators = append(slices.DeleteFunc(d.simulators, func(simulator devices.Device) bool { return simulator.ID == id }), device)
	d.maxRunning = max(d.maxRunning, len(slices.DeleteFunc(slices.Clone(d.simulators), func(simulator devices.Device) bool { return simulator.State == devices.Shutdown })))
	return device
}

func (d *simulatorDriver) StartInstance(ctx context.Context, request devices.InstanceRequest) (devices.Device, error) {
	id := "created-" + request.Project.Name
	if err := request.Save(devices.Instance{Name: id, DeviceID: id}); err != nil {
		return devices.Device{}, err
	}
	d.setState(id, devices.Booting)
	if err := cmp.Or(syncutil.Sleep(ctx, 10*time.Second), d.startErr); err != nil {
		return devices.Device{}, err
	}
	return d.setState(id, devices.Ready), nil
}

func (d *simulatorDriver) StopInstance(_ context.Context, instance devices.Instance) error {
	d.setState(instance.DeviceID, devices.Shutdown)
	return nil
}

func (d *simulatorDriver) DeleteInstance(_ context.Context, instance devices.Instance) error {
	d.withLock(func() {
		d.simulators = slices.DeleteFunc(d.simulators, func(simulator devices.Device) bool { return simulator.ID == instance.DeviceID })
	})
	return nil
}

// poolFixture has the shared deviceA, and a simulatorDriver.
type poolFixture struct {
	*fixture
	driver      *simulatorDriver
	projectsDir string
}

func newPoolFixture(t *testing.T, maxRunning int) poolFixture {
	f := poolFixture{fixture: newFixture(t), projectsDir: t.TempDir()}
	f.driver = &simulatorDriver{fakeDriver: f.fixture.driver}
	f.listedDriver = f.driver
	f.requireNoError(os.WriteFile(f.home.Path("config.json"), fmt.Appendf(nil, `{"devices": {"maxRunning": %d}}`, maxRunning), 0o600))
	f.restartManager()
	f.setConnected(deviceB, false)
	return f
}

func (f poolFixture) requireNoError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f poolFixture) getRoot(projectName string) string {
	return filepath.Join(f.projectsDir, projectName)
}

// acquireDevice returns the ID of the device that the project's own session gets, or else the error's code.
func (f poolFixture) acquireDevice(projectName, deviceName string, request Request) string {
	root := f.getRoot(projectName)
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err.Error()
	}
	request.Project = workspace.Project{Name: projectName, Root: root, Worktree: root}
	request.Session = NewProjectSession(request.Project)
	binding, err := f.manager.Acquire(f.t.Context(), request, deviceName, nil)
	if err != nil {
		return string(apierror.From(err).Code)
	}
	return binding.Device.ID
}

func (f poolFixture) assertAcquires(projectName, deviceName, expected string) {
	f.t.Helper()
	actual := f.acquireDevice(projectName, deviceName, Request{})
	if actual != expected {
		f.t.Fatalf("Acquire(%q) for %s = %s, expected %s", deviceName, projectName, actual, expected)
	}
}

// startWaiter returns once the request is blocked.
func (f poolFixture) startWaiter(projectName, deviceName string) <-chan string {
	results := make(chan string, 1)
	go func() { results <- f.acquireDevice(projectName, deviceName, Request{Wait: true}) }()
	synctest.Wait()
	return results
}

func (f poolFixture) stopDevices(projectName string) {
	f.t.Helper()
	_, err := f.manager.Pool.Stop(f.t.Context(), f.getRoot(projectName))
	f.requireNoError(err)
}

// assertSimulators compares expected with "ID STATE" for each created device, sorted.
func (f poolFixture) assertSimulators(expected ...string) {
	f.t.Helper()
	var actual []string
	f.driver.withLock(func() {
		for _, simulator := range f.driver.simulators {
			actual = append(actual, simulator.ID+" "+string(simulator.State))
		}
	})
	slices.Sort(actual)
	if !slices.Equal(actual, expected) {
		f.t.Fatalf("created devices = %q, expected %q", actual, expected)
	}
}

func TestConcurrentRequestsRespectTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newPoolFixture(t, 3)
		results := make([]string, 10)
		var requests sync.WaitGroup
		for i := range results {
			requests.Go(func() { results[i], _, _ = strings.Cut(f.acquireDevice(fmt.Sprint("p", i), "android", Request{}), "-") })
		}
		requests.Wait()
		slices.Sort(results)
		expected := slices.Concat(slices.Repeat([]string{"DEVICE_HELD"}, 6), []string{"a"}, slices.Repeat([]string{"created"}, 3))
		if !slices.Equal(results, expected) || f.driver.maxRunning != 3 {
			t.Errorf("results = %q with %d devices running, expected %q with 3", results, f.driver.maxRunning, expected)
		}
	})
}

func TestWaitersGetCapacityInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newPoolFixture(t, 1)
		f.assertAcquires("shared", "android", "a")
		f.assertAcquires("first", "ANDROID:New", "created-first")
		secondResult := f.startWaiter("second", "android") // also queues for deviceA
		thirdResult := f.startWaiter("third", "android:new")
		fourthResult := f.startWaiter("fourth", "android")

		f.stopDevices("first")
		f.assertAcquires("late", "android:new", "DEVICE_HELD")
		actual := []string{<-secondResult}
		f.requireNoError(f.manager.Release(t.Context(), f.manager.FindByDevice("a"), "test"))
		actual = append(actual, <-fourthResult)
		f.stopDevices("second")
		actual = append(actual, <-thirdResult)
		expected := []string{"created-second", "a", "created-third"}
		if !slices.Equal(actual, expected) || f.driver.maxRunning != 1 {
			t.Errorf("results = %q with %d devices running, expected %q with 1", actual, f.driver.maxRunning, expected)
		}
	})
}

func TestPlatformFallsBackToSharedDevice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newPoolFixture(t, 1)
		f.assertAcquires("first", "android", "a")
		f.driver.startErr = errors.New("no memory")
		f.assertAcquires("second", "android", "DEVICE_HELD")
		f.assertSimulators("created-second shutdown")
		if actual := f.acquireDevice("second", "android", Request{Force: true}); actual != "a" {
			t.Fatalf("Acquire with Force = %s, expected a", actual)
		}
		time.Sleep(DefaultIdleTimeout)
		f.assertAcquires("first", "android", "a")

		// A waiter whose device failed to start does not reserve capacity.
		result := f.startWaiter("second", "android")
		time.Sleep(time.Minute)
		f.driver.withLock(func() { f.driver.startErr = nil })
		f.assertAcquires("third", "android:new", "created-third")
		if actual := <-result; actual != "a" {
			t.Errorf("Acquire with Wait = %s, expected a", actual)
		}
	})
}

func TestCreatedDeviceIsLentOnlyByName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newPoolFixture(t, 1)
		f.setConnected(deviceA, false)
		f.assertAcquires("owner", "android:new", "created-owner")
		f.requireNoError(f.manager.Release(t.Context(), f.manager.FindByDevice("created-owner"), "test"))
		f.assertAcquires("other", "android", "DEVICE_HELD")
		f.assertAcquires("other", "", "DEVICE_NOT_FOUND")
		f.assertAcquires("other", "created-owner", "created-owner")

		f.stopDevices("owner")
		f.requireNoError(os.Remove(f.getRoot("owner")))
		f.manager.Pool.Sweep(t.Context(), func(string) bool { return false })
		f.assertSimulators("created-owner ready")

		f.requireNoError(f.manager.Release(t.Context(), f.manager.FindByDevice("created-owner"), "test"))
		f.manager.Pool.Sweep(t.Context(), func(string) bool { return false })
		f.assertSimulators()
	})
}

func TestSweepStopsOnlyUnusedDevices(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newPoolFixture(t, 4)
		for _, projectName := range []string{"bound", "unused", "up"} {
			f.assertAcquires(projectName, "android:new", "created-"+projectName)
		}
		for _, id := range []string{"created-unused", "created-up"} {
			f.requireNoError(f.manager.Release(t.Context(), f.manager.FindByDevice(id), "test"))
		}
		f.restartManager()
		result := f.startWaiter("starting", "android:new")
		f.manager.Pool.Sweep(t.Context(), func(root string) bool { return root == f.getRoot("up") })
		f.assertSimulators("created-bound ready", "created-starting booting", "created-unused shutdown", "created-up ready")
		<-result
	})
}

func TestPlatformSkipsDeviceThatDisconnectedDuringWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newPoolFixture(t, 1)
		f.setConnected(deviceB, true)
		f.assertAcquires("first", "a", "a")
		f.assertAcquires("second", "b", "b")
		f.assertAcquires("third", "android", "created-third")
		result := f.startWaiter("fourth", "android")
		f.driver.withLock(func() { f.driver.isDisconnected["a"] = true }) // the inventory still lists it
		f.requireNoError(f.manager.Release(t.Context(), f.manager.FindByDevice("a"), "test"))
		time.Sleep(time.Minute)
		f.stopDevices("third")
		if actual := <-result; actual != "created-fourth" {
			t.Errorf("Acquire = %s, expected created-fourth", actual)
		}
	})
}
