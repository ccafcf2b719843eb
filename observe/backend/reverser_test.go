package backend

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/devices/inventory"
	"rnws/lifecycle/ports"
	"rnws/observe/timeline"
	"rnws/observe/timeline/timelinetest"
	"rnws/workspace"
	"rnws/workspace/store"
)

var phone = devices.Device{ID: "a", Platform: devices.Android, State: devices.Ready}

// fixture is a Host, and the driver of phone.
type fixture struct {
	devices.Driver
	binding.Listener

	mu              sync.Mutex // guards the fields below
	configuredPorts []int
	exposures       map[int]ports.Exposure
	reversedPorts   []int
}

func (f *fixture) withLock(action func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	action()
}

func (*fixture) OnBound(*binding.Binding)                          {}
func (*fixture) Platform() devices.Platform                        { return devices.Android }
func (*fixture) GetBootID(context.Context, string) (string, error) { return "1", nil }
func (*fixture) ListDevices(context.Context) ([]devices.Device, error) {
	return []devices.Device{phone}, nil
}
func (*fixture) ListWorktreePorts(context.Context) []int { return []int{3000, 4000} }

func (f *fixture) ReversePort(_ context.Context, _ devices.SettingsTarget, port int) error {
	f.withLock(func() { f.reversedPorts = append(f.reversedPorts, port) })
	return nil
}

func (f *fixture) ListConfiguredPorts() (configuredPorts []int) {
	f.withLock(func() { configuredPorts = slices.Clone(f.configuredPorts) })
	return configuredPorts
}

func (f *fixture) GetExposure(_ context.Context, port int) (exposure ports.Exposure) {
	f.withLock(func() { exposure = f.exposures[port] })
	return exposure
}

func (f *fixture) bindPhone(t *testing.T) (*binding.Manager, *binding.Binding) {
	db, err := store.Open(filepath.Join(t.TempDir(), "machine.db"), store.Machine)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	manager, err := binding.OpenManager(workspace.Home(t.TempDir()), db, inventory.New(func(string) []devices.Device { return nil }, f), f, binding.DefaultIdleTimeout)
	if err != nil {
		t.Fatal(err)
	}
	manager.Inventory.RefreshOrWarn(t.Context())
	deviceBinding, err := manager.Bind(t.Context(), binding.Request{Device: phone, Session: binding.Session{Key: "s", Name: "s"}, Project: workspace.Project{Root: "/app"}})
	if err != nil {
		t.Fatal(err)
	}
	return manager, deviceBinding
}

func TestReverserReversesOnlyConfiguredAndExposedPorts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{configuredPorts: []int{4000}, exposures: map[int]ports.Exposure{5001: ports.OpenToNetwork, 5002: ports.LoopbackOnly, 5003: ports.AssignedToProject}}
		manager, deviceBinding := f.bindPhone(t)
		log := timelinetest.Open(t)
		reverser := NewReverser(f, log)
		assertReversed := func(stage string, expected ...int) {
			t.Helper()
			synctest.Wait()
			f.withLock(func() {
				if !slices.Equal(f.reversedPorts, expected) {
					t.Errorf("%s: reversed ports = %v, expected %v", stage, f.reversedPorts, expected)
				}
				f.reversedPorts = nil
			})
		}
		requestAllPorts := func() {
			for port := 5001; port <= 5004; port++ {
				reverser.HandleFailedRequest(phone.Key(), port)
			}
		}

		reverser.ReverseBeforeLaunch(t.Context(), deviceBinding)
		assertReversed("launch", 3000, 4000)
		go reverser.Maintain(deviceBinding)
		assertReversed("binding", 4000)
		f.withLock(func() { f.configuredPorts = []int{4000, 4001} })
		reverser.Refresh()
		assertReversed("new service", 4001)
		requestAllPorts()
		assertReversed("failed requests", 5001)
		f.withLock(func() { f.exposures[5004] = ports.OpenToNetwork })
		requestAllPorts()
		assertReversed("a backend that started later", 5004)

		page, err := log.Read(t.Context(), timeline.Query{Grep: "port 5002 failed", Limit: 10})
		if err != nil || len(page.Events) != 1 || !strings.Contains(page.Events[0].Text, "reversePorts") {
			t.Errorf("events for the loopback-only port = %v, %v; expected one that names reversePorts", page.Events, err)
		}
		if err := manager.Release(t.Context(), deviceBinding, "the test ends"); err != nil {
			t.Error(err)
		}
	})
}
